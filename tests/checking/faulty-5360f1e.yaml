format: 1
implementation: faulty
suite: 1.0.0
cases:
  documents/faithful:
    estimate: pass 13
    fitted: pass 13
    hat: pass 14
    residual: pass 13
    sigma: wrong 0
    std.error: pass 14
    vcov: pass 14
  hard/constant-x:
    estimate: pass 15
    estimate[(Intercept)]: wrong 0..15
    estimate[x]: wrong 0..15
    fitted[1]: wrong 0
    fitted[3]: wrong 0
    hat[1]: wrong 0
    hat[3]: wrong 0
    residual[1]: wrong 0
    residual[3]: wrong 0
    sigma: wrong 0
    std.error: pass 15
    std.error[(Intercept)]: wrong 0..15
    std.error[x]: wrong 0..15
    vcov: pass 15
    vcov[(Intercept), x]: wrong 0..15
  hard/offset-x-08:
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
    sigma: wrong 0
    std.error[(Intercept)]: wrong 0
    std.error[x]: wrong 0
    vcov[(Intercept), x]: wrong 0
  hard/plain:
    estimate: pass 13
    fitted: pass 14
    hat: pass 14
    residual: pass 13
    sigma: wrong 1
    std.error: pass 15
    vcov: pass 14
  nist/longley:
    estimate: pass 7
    estimate[x2]: wrong 6
    estimate[x5]: wrong 6
    fitted: pass 7
    hat: pass 7
    residual[16]: wrong 4
    residual[1]: wrong 4
    residual[5]: wrong 5
    sigma: wrong 1
    std.error: pass 7
    vcov: pass 7
  nist/smls07:
    estimate: pass 1
    fitted: pass 14
    hat: pass 15
    residual: pass 15
    sigma: pass 1
    std.error: pass 3
    vcov: pass 15
  nist/wampler3:
    estimate: pass 7
    estimate[(Intercept)]: wrong 2
    estimate[I(x^2)]: wrong 5
    estimate[I(x^3)]: wrong 6
    estimate[x]: wrong 3..5
    fitted: pass 10
    hat: pass 10
    residual: pass 7
    residual[1]: wrong 5
    residual[21]: wrong 6
    sigma: wrong 0
    std.error: pass 10
    vcov: pass 9
