format: 1
implementation: numpy
suite: 1.0.0
cases:
  hard/cancellation-gross-outlier:
    cor: pass 13
    estimate: pass 13
  hard/cancellation-last-bit:
    estimate: pass 15
  hard/cancellation-timestamps:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/cancellation-weak-fit:
    cor: pass 10..15
    estimate: pass 9
  hard/collinear-01:
    estimate: pass 13
  hard/collinear-03:
    estimate: pass 11
  hard/collinear-05:
    estimate: pass 9
  hard/collinear-08:
    estimate: pass 7
  hard/collinear-10:
    estimate: pass 4
  hard/collinear-12:
    estimate: pass 3
  hard/constant-both:
    cor: wrong 0
    estimate[(Intercept)]: convention 1
    estimate[x]: convention 0
  hard/constant-x:
    cor: wrong 0
    estimate[(Intercept)]: convention 1
    estimate[x]: convention 0
  hard/constant-y:
    cor: wrong 0
    estimate: pass 15
  hard/constant-y-zero:
    cor: pass 15
    estimate: pass 15
  hard/constant-zero-column:
    estimate: pass 14
    estimate[z]: convention 0
  hard/definitions-level:
    cor: pass 15
    estimate: pass 14
  hard/definitions-level-order:
    estimate: pass 14
  hard/definitions-logical:
    estimate: pass 15
  hard/definitions-negative-adjusted:
    cor: pass 15
    estimate: pass 13
  hard/definitions-quartiles:
    cor: pass 15
    estimate: pass 14
  hard/definitions-term-order:
    estimate: pass 14
  hard/definitions-zero-slope:
    cor: pass 15
    estimate: pass 14
  hard/leverage-dummy:
    estimate: pass 14
  hard/leverage-lone-level:
    estimate: pass 14
  hard/leverage-nearly-one:
    cor: pass 15
    estimate: pass 15
  hard/missing-after-log:
    cor: pass 15
    estimate: pass 14
  hard/missing-each:
    cor: pass 15
    estimate: pass 14
  hard/missing-whole-level:
    cor: pass 15
    estimate: pass 14
  hard/missing-y:
    cor: pass 15
    estimate: pass 14
  hard/narrow-int16:
    cor: pass 15
    estimate: pass 15
  hard/narrow-int32:
    cor: pass 15
    estimate: pass 14
  hard/narrow-int8:
    cor: pass 15
    estimate: pass 15
  hard/near-perfect-02:
    cor: pass 15
    estimate: pass 14
  hard/near-perfect-04:
    cor: pass 15
    estimate: pass 14
  hard/near-perfect-06:
    cor: pass 15
    estimate: pass 14
  hard/near-perfect-08:
    cor: pass 15
    estimate: pass 14
  hard/near-perfect-10:
    cor: pass 15
    estimate: pass 14
  hard/near-perfect-12:
    cor: pass 15
    estimate: pass 13
  hard/no-intercept:
    estimate: pass 15
  hard/no-intercept-factor:
    estimate: pass 15
  hard/offset-x-02:
    cor: pass 15
    estimate: pass 14
  hard/offset-x-04:
    cor: pass 15
    estimate: pass 12
  hard/offset-x-06:
    cor: pass 15
    estimate: pass 10
  hard/offset-x-08:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/offset-x-10:
    cor: pass 13
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/offset-x-12:
    cor: pass 8..10
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/offset-x-14:
    cor: pass 6..15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/offset-y-02:
    cor: pass 15
    estimate: pass 13
  hard/offset-y-04:
    cor: pass 15
    estimate: pass 11
  hard/offset-y-06:
    cor: pass 15
    estimate: pass 10
  hard/offset-y-08:
    cor: pass 15
    estimate: pass 7
  hard/offset-y-10:
    cor: pass 12
    estimate: pass 5
  hard/offset-y-12:
    cor: pass 8
    estimate: pass 3
  hard/perfect-decimal-line:
    cor: pass 15
    estimate: pass 15
  hard/perfect-line:
    cor: pass 15
    estimate: pass 15
  hard/perfect-one-df:
    cor: pass 15
    estimate: pass 14
  hard/perfect-one-point:
    cor: pass 15
    estimate[(Intercept)]: convention 0
    estimate[x]: convention 0
  hard/perfect-two-points:
    cor: pass 15
    estimate: pass 14
  hard/plain:
    cor: pass 15
    estimate: pass 14
  hard/polynomial-02:
    estimate: pass 13
  hard/polynomial-04:
    estimate: pass 10
  hard/polynomial-06:
    estimate: pass 7
  hard/polynomial-08:
    estimate: pass 7
    estimate[(Intercept)]: wrong 0..5
    estimate[poly(x, 8, raw = TRUE)1]: wrong 0..6
    estimate[poly(x, 8, raw = TRUE)2]: wrong 0..6
    estimate[poly(x, 8, raw = TRUE)3]: wrong 0..6
    estimate[poly(x, 8, raw = TRUE)4]: wrong 0..7
    estimate[poly(x, 8, raw = TRUE)5]: wrong 0..7
    estimate[poly(x, 8, raw = TRUE)6]: wrong 0..7
    estimate[poly(x, 8, raw = TRUE)7]: wrong 0..7
    estimate[poly(x, 8, raw = TRUE)8]: wrong 0..7
  hard/polynomial-10:
    estimate[(Intercept)]: wrong 0
    estimate[poly(x, 10, raw = TRUE)10]: wrong 0
    estimate[poly(x, 10, raw = TRUE)1]: wrong 0
    estimate[poly(x, 10, raw = TRUE)2]: wrong 0
    estimate[poly(x, 10, raw = TRUE)3]: wrong 0
    estimate[poly(x, 10, raw = TRUE)4]: wrong 0
    estimate[poly(x, 10, raw = TRUE)5]: wrong 0
    estimate[poly(x, 10, raw = TRUE)6]: wrong 0
    estimate[poly(x, 10, raw = TRUE)7]: wrong 0
    estimate[poly(x, 10, raw = TRUE)8]: wrong 0
    estimate[poly(x, 10, raw = TRUE)9]: wrong 0
  hard/rank-dummy-trap:
    estimate[(Intercept)]: convention 0
    estimate[a]: convention 0
    estimate[b]: convention 0
    estimate[c]: convention 0
  hard/rank-fifteen-digits:
    estimate: pass 15
    estimate[x1]: convention 0
    estimate[x2]: convention 0
  hard/rank-float-sum:
    estimate: pass 15
    estimate[x1]: convention 0
    estimate[x2]: convention 0
    estimate[x3]: convention 0
  hard/rank-middle-column:
    estimate: pass 15
    estimate[(Intercept)]: convention 0
    estimate[x]: convention 0
    estimate[z]: convention 0
  hard/rank-more-columns-than-rows:
    estimate[(Intercept)]: convention 0
    estimate[a]: convention 0
    estimate[b]: convention 1
    estimate[c]: convention 0
    estimate[d]: convention 0
  hard/rank-multiple:
    estimate: pass 14
    estimate[x1]: convention 0
    estimate[x2]: convention 0
  hard/scale-both-020:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-both-050:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-both-090:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-both-160:
    cor: wrong 0
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-both-300:
    cor: wrong 0
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-down-004:
    cor: pass 15
    estimate: pass 14
  hard/scale-down-008:
    cor: pass 15
    estimate: pass 14
  hard/scale-down-012:
    cor: pass 15
    estimate: pass 14
  hard/scale-down-017:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-down-050:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-down-170:
    cor: wrong 0
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-down-300:
    cor: wrong 0
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-up-004:
    cor: pass 15
    estimate: pass 14
  hard/scale-up-008:
    cor: pass 15
    estimate: pass 14
  hard/scale-up-012:
    cor: pass 15
    estimate: pass 14
  hard/scale-up-015:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-up-050:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-up-160:
    cor: wrong 0
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/scale-up-300:
    cor: wrong 0
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/singular-mixed-units:
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
    estimate[z]: wrong 0
  hard/singular-timestamps:
    cor: pass 15
    estimate[(Intercept)]: wrong 0
    estimate[x]: wrong 0
  hard/singular-years-cubic:
    estimate[(Intercept)]: wrong 0
    estimate[I(x^2)]: wrong 0
    estimate[I(x^3)]: wrong 0
    estimate[x]: wrong 0
  hard/tail-008:
    cor: pass 15
    estimate: pass 14
  hard/tail-015:
    cor: pass 15
    estimate: pass 13
  hard/tail-020:
    cor: pass 15
    estimate: pass 13
  hard/tail-030:
    cor: pass 15
    estimate: pass 12
  hard/tail-060:
    cor: pass 15
    estimate: pass 12
  hard/tail-150:
    cor: pass 14
    estimate: pass 11
  hard/tail-300:
    cor: pass 14
    estimate: pass 11
