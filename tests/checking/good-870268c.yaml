format: 2
implementation: solvers:good
suite: 1.2.0
cases:
  documents/faithful:
    estimate: {verdict: pass, digits: 14, values: 2}
    sigma: {verdict: pass, digits: 15}
    std.error: {verdict: pass, digits: 15, values: 2}
    vcov: {verdict: pass, digits: 15}
    fitted: {verdict: pass, digits: 14, values: 4}
    residual: {verdict: pass, digits: 14, values: 4}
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
    estimate: {verdict: pass, digits: 8, values: 2}
    sigma: {verdict: pass, digits: 8}
    std.error: {verdict: pass, digits: 8, values: 2}
    vcov: {verdict: pass, digits: 7}
  hard/plain:
    estimate: {verdict: pass, digits: 14, values: 2}
    sigma: {verdict: pass, digits: 15}
    std.error: {verdict: pass, digits: 15, values: 2}
    vcov: {verdict: pass, digits: 14}
    fitted: {verdict: pass, digits: 15, values: 2}
    residual: {verdict: pass, digits: 14, values: 2}
    hat: {verdict: pass, digits: 15, values: 2}
  nist/longley:
    estimate: {verdict: pass, digits: 10, values: 7}
    sigma: {verdict: pass, digits: 12}
    std.error: {verdict: pass, digits: 11, values: 7}
    vcov: {verdict: pass, digits: 11, values: 3}
    fitted: {verdict: pass, digits: 13, values: 3}
    residual: {verdict: pass, digits: 10, values: 3}
    hat: {verdict: pass, digits: 11, values: 3}
  nist/smls07:
    estimate: {verdict: pass, digits: 2, values: 9}
    sigma: {verdict: pass, digits: 4}
    std.error: {verdict: pass, digits: 4, values: 9}
    vcov: {verdict: pass, digits: 4, values: 3}
    fitted: {verdict: pass, digits: 14, values: 3}
    residual: {verdict: pass, values: 3}
    hat: {verdict: pass, digits: 14, values: 3}
  nist/wampler3:
    estimate: {verdict: pass, digits: 9, values: 6}
    sigma: {verdict: pass, digits: 13}
    std.error: {verdict: pass, digits: 13, values: 6}
    vcov: {verdict: pass, digits: 12, values: 3}
    fitted: {verdict: pass, digits: 9, values: 2}
    residual: {verdict: pass, digits: 11, values: 2}
    hat: {verdict: pass, digits: 13, values: 2}
