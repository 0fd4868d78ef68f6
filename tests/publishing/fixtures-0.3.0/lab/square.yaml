title: y ~ x + I(x^2) on square.csv
data:
  y: ['0', '1', '4', '2', '2', '4', '1']
  x: ['1600000000.5', '1600000010.5', '1600000020.5', '1600000030.5', '1600000040.5', '1600000050.5', '1600000060.5']
formula: y ~ x + I(x^2)
level: '0.95'
format: 1
quantities:
  nobs: {exact: '7', digits: 7}
  dropped: {exact: '0', digits: 7, scale: '1'}
  df.residual: {exact: '5', digits: 7}
  df.model: {exact: '1', digits: 7}
  estimate[(Intercept)]: {exact: '-39999998.7625', digits: 6}
  estimate[x]: {exact: '0.025', digits: 6}
  estimate[I(x^2)]: {exact: NA, digits: 7}
  sse: {exact: '12.25', digits: 6}
  ssr: {exact: '1.75', digits: 6}
  sst: {exact: '14', digits: 7}
  sigma: {exact: '1.5652475842498527874864215681118933648084328517281', digits: 7}
  rmse: {exact: '1.3228756555322952952508078768196302128551295915412', digits: 7}
  r.squared: {exact: '0.125', digits: 6}
  adj.r.squared: {exact: '-0.05', digits: 5}
  f.value: {exact: '0.71428571428571428571428571428571428571428571428571', digits: 6}
  f.p.value: {exact: '0.4365880610203818061622005309632023468714664108189', digits: 6}
  f.log.p.value: {exact: '-0.82876518058974510127752572484400943004406262155138', digits: 6}
  logLik: {exact: '-11.891224990206688594410417906683216556231077928479', digits: 7}
  AIC: {exact: '29.782449980413377188820835813366433112462155856958', digits: 7}
  BIC: {exact: '29.620180427579317104136894043695972301373410045704', digits: 7}
  std.error[(Intercept)]: {exact: '47328639.166999098960779866776727435795848146583877', digits: 6}
  std.error[x]: {exact: '0.029580398915498080212836641457808085242077506153972', digits: 6}
  std.error[I(x^2)]: {exact: NA, digits: 7}
  t.value[(Intercept)]: {exact: '-0.84515421247080458059375280246459990945186808262776', digits: 6}
  t.value[x]: {exact: '0.84515425472851657750961832736594529263078589011348', digits: 6}
  t.value[I(x^2)]: {exact: NA, digits: 7}
  p.value[(Intercept)]: {exact: '0.4365880825132313830718231125463465226660422973349', digits: 6}
  p.value[x]: {exact: '0.4365880610203818061622005309632023468714664108189', digits: 6}
  p.value[I(x^2)]: {exact: NA, digits: 7}
  log.p.value[(Intercept)]: {exact: '-0.82876513136061822675875815266019296022812299176184', digits: 6}
  log.p.value[x]: {exact: '-0.82876518058974510127752572484400943004406262155138', digits: 6}
  log.p.value[I(x^2)]: {exact: NA, digits: 7}
  conf.low[(Intercept)]: {exact: '-161662138.91057336264137005245932946378433385324584', digits: 6}
  conf.low[x]: {exact: '-0.051038836143055531733326248685764735466889363788014', digits: 6}
  conf.low[I(x^2)]: {exact: NA, digits: 7}
  conf.high[(Intercept)]: {exact: '81662141.385573362641370052459329463784333853245837', digits: 6}
  conf.high[x]: {exact: '0.10103883614305553173332624868576473546688936378801', digits: 6}
  conf.high[I(x^2)]: {exact: NA, digits: 7}
  vcov[(Intercept), x]: {exact: '-1400000.0266875', digits: 6}
  vcov[(Intercept), I(x^2)]: {exact: NA, digits: 7}
  vcov[I(x^2), x]: {exact: NA, digits: 7}
  anova.df[x]: {exact: '1', digits: 7}
  anova.df[I(x^2)]: {exact: NA, digits: 7}
  anova.df[Residuals]: {exact: '5', digits: 7}
  anova.sumsq[x]: {exact: '1.75', digits: 6}
  anova.sumsq[I(x^2)]: {exact: NA, digits: 7}
  anova.sumsq[Residuals]: {exact: '12.25', digits: 6}
  anova.meansq[x]: {exact: '1.75', digits: 6}
  anova.meansq[I(x^2)]: {exact: NA, digits: 7}
  anova.meansq[Residuals]: {exact: '2.45', digits: 6}
  anova.f.value[x]: {exact: '0.71428571428571428571428571428571428571428571428571', digits: 6}
  anova.f.value[I(x^2)]: {exact: NA, digits: 7}
  anova.p.value[x]: {exact: '0.4365880610203818061622005309632023468714664108189', digits: 6}
  anova.p.value[I(x^2)]: {exact: NA, digits: 7}
  fitted[1]: {exact: '1.25', digits: 6}
  fitted[7]: {exact: '2.75', digits: 7}
  residual[1]: {exact: '-1.25', digits: 6}
  residual[7]: {exact: '-1.75', digits: 6}
  hat[1]: {exact: '0.46428571428571428571428571428571428571428571428571', digits: 6}
  hat[7]: {exact: '0.46428571428571428571428571428571428571428571428571', digits: 6}
  rstandard[1]: {exact: '-1.091089451179961906330487427078097259282013470659', digits: 6}
  rstandard[7]: {exact: '-1.5275252316519466688626823979093361629948188589227', digits: 6}
  cooks.distance[1]: {exact: '0.51587301587301587301587301587301587301587301587302', digits: 6}
  cooks.distance[7]: {exact: '1.0111111111111111111111111111111111111111111111111', digits: 6}
  loo.sigma[1]: {exact: '1.5275252316519466688626823979093361629948188589227', digits: 7}
  loo.sigma[7]: {exact: '1.2780193008453875980662628265352049792230709549953', digits: 6}
  rstudent[1]: {exact: '-1.1180339887498948482045868343656381177203091798058', digits: 6}
  rstudent[7]: {exact: '-1.8708286933869706927918743661582746508780099038894', digits: 6}
  dffits[1]: {exact: '-1.0408329997330663676411488534899657435121599963319', digits: 6}
  dffits[7]: {exact: '-1.7416467303484175097931423131380032831492114506327', digits: 6}
  covratio[1]: {exact: '1.6931216931216931216931216931216931216931216931217', digits: 6}
  covratio[7]: {exact: '0.82962962962962962962962962962962962962962962962963', digits: 6}
  dfbetas[7, (Intercept)]: {exact: '1.449137662542796685868345333054185208864645223273', digits: 6}
  dfbetas[7, x]: {exact: '-1.4491376746189438573718664157169771723140132874759', digits: 6}
  dfbetas[7, I(x^2)]: {exact: NA, digits: 7}
  residual.quantile[min]: {exact: '-1.75', digits: 6}
  residual.quantile[q1]: {exact: '-0.875', digits: 6}
  residual.quantile[median]: {exact: '-0.25', digits: 6}
  residual.quantile[q3]: {exact: '0.75', digits: 6}
  residual.quantile[max]: {exact: '2.25', digits: 7}
