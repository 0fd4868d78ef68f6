format: 2
implementation: solvers:faulty
suite: 1.2.0
cases:
  documents/faithful:
    estimate: {verdict: pass, digits: 13, values: 2}
    sigma: {verdict: wrong, digits: 0, pinned: '0.44686164205277185', steady: 15}
    std.error: {verdict: pass, digits: 13, values: 2}
    vcov: {verdict: pass, digits: 13}
    fitted: {verdict: pass, digits: 13, values: 4}
    residual: {verdict: pass, digits: 13, values: 4}
    hat: {verdict: pass, digits: 13, values: 4}
  hard/constant-x:
    case: {verdict: wrong, steady: 0}
    estimate: {verdict: pass or wrong or not graded, digits: 0, values: 2}
    sigma: {verdict: wrong or not graded, digits: 0}
    std.error: {verdict: pass or wrong or not graded, digits: 0, values: 2}
    vcov: {verdict: pass or wrong, digits: 0}
    fitted: {verdict: wrong or not graded, digits: 0, values: 2}
    residual: {verdict: wrong or not graded, digits: 0, values: 2}
    hat: {verdict: wrong or not graded, digits: 0, values: 2}
  hard/offset-x-08:
    case: {verdict: wrong, steady: 0}
    estimate[(Intercept)]: {verdict: wrong, digits: 0}
    estimate[x]: {verdict: wrong, digits: 0}
    sigma: {verdict: wrong, digits: 0}
    std.error[(Intercept)]: {verdict: wrong, digits: 0}
    std.error[x]: {verdict: wrong, digits: 0}
    vcov[(Intercept), x]: {verdict: wrong, digits: 0}
  hard/plain:
    estimate: {verdict: pass, digits: 13, values: 2}
    sigma: {verdict: wrong, digits: 1, pinned: '1.0774970997640785', steady: 15}
    std.error: {verdict: pass, digits: 15, values: 2}
    vcov: {verdict: pass, digits: 14}
    fitted: {verdict: pass, digits: 14, values: 2}
    residual: {verdict: pass, digits: 13, values: 2}
    hat: {verdict: pass, digits: 15, values: 2}
  nist/longley:
    estimate: {verdict: pass or wrong, digits: 6, values: 7}
    sigma: {verdict: wrong, digits: 0, pinned: '274.36866620639233', steady: 9}
    std.error: {verdict: pass, digits: 7, values: 7}
    vcov: {verdict: pass, digits: 7, values: 3}
    fitted: {verdict: pass, digits: 7, values: 3}
    residual[1]: {verdict: wrong, digits: 4, pinned: '267.33952615223825', steady: 4}
    residual[5]: {verdict: wrong, digits: 4, pinned: '309.7140946248546', steady: 4}
    residual[16]: {verdict: wrong, digits: 4, pinned: '-206.7583136819303', steady: 4}
    hat: {verdict: pass, digits: 7, values: 3}
  nist/smls07:
    estimate: {verdict: pass, digits: 1, values: 9}
    sigma: {verdict: pass, digits: 1}
    std.error: {verdict: pass, digits: 3, values: 9}
    vcov: {verdict: pass, digits: 3, values: 3}
    fitted: {verdict: pass, digits: 14, values: 3}
    residual: {verdict: pass, values: 3}
    hat: {verdict: pass, digits: 15, values: 3}
  nist/wampler3:
    estimate: {verdict: pass or wrong, digits: 6, values: 6}
    estimate[(Intercept)]: {verdict: wrong, digits: 3, pinned: '0.9998612403869629', steady: 3}
    estimate[x]: {verdict: wrong, digits: 4, pinned: '0.9999923706054688', steady: 4}
    estimate[I(x^2)]: {verdict: wrong, digits: 5, pinned: '1.0000025033950806', steady: 5}
    sigma: {verdict: wrong, digits: 1, pinned: '2124.1305214134104', steady: 13}
    std.error: {verdict: pass, digits: 9, values: 6}
    vcov: {verdict: pass, digits: 9, values: 3}
    fitted: {verdict: pass, digits: 10, values: 2}
    fitted[1]: {verdict: wrong, digits: 3, pinned: '0.9998612403869629', steady: 3}
    residual[1]: {verdict: wrong, digits: 6, pinned: '759.000138759613', steady: 6}
    residual[21]: {verdict: wrong, digits: 6, pinned: '759.0001523941755', steady: 7}
    hat: {verdict: pass, digits: 10, values: 2}
