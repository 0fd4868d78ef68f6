format: 1
implementation: good
suite: 1.0.0
cases:
  documents/faithful:
    estimate: pass 14
    fitted: pass 14
    hat: pass 13
    residual: pass 14
    sigma: pass 15
    std.error: pass 15
    vcov: pass 15
  hard/constant-x:
    estimate: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
    fitted[1]: wrong 0
    fitted[3]: wrong 0
    hat[1]: wrong 0
    hat[3]: wrong 0
    residual[1]: wrong 0
    residual[3]: wrong 0
    sigma: wrong 0
    std.error: pass 15
    std.error[(Intercept)]: wrong 0
    std.error[x]: wrong 0
    vcov: pass 15
    vcov[(Intercept), x]: wrong 0
  hard/offset-x-08:
    estimate: pass 8
    sigma: pass 8
    std.error: pass 8
    vcov: pass 7
  hard/plain:
    estimate: pass 14
    fitted: pass 15
    hat: pass 15
    residual: pass 14
    sigma: pass 15
    std.error: pass 15
    vcov: pass 15
  nist/longley:
    estimate: pass 10
    fitted: pass 13
    hat: pass 12
    residual: pass 10
    sigma: pass 12
    std.error: pass 12
    vcov: pass 11
  nist/smls07:
    estimate: pass 2
    fitted: pass 14
    hat: pass 14
    residual: pass 15
    sigma: pass 4
    std.error: pass 4
    vcov: pass 15
  nist/wampler3:
    estimate: pass 9
    fitted: pass 15
    hat: pass 13
    residual: pass 12
    sigma: pass 13
    std.error: pass 13
    vcov: pass 12
