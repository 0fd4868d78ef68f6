title: y ~ factor(k, levels = c(8, 6, 4)) on l.csv
data:
  y: ['1', '2', '4.5', '3', '7', '9']
  k: ['4', '6', '4', '6', '8', '8']
formula: y ~ factor(k, levels = c(8, 6, 4))
emmeans: [k]
level: '0.95'
format: 1
quantities:
  nobs: {exact: '6', digits: 7}
  dropped: {exact: '0', digits: 7, scale: '1'}
  df.residual: {exact: '3', digits: 7}
  df.model: {exact: '2', digits: 7}
  estimate[(Intercept)]: {exact: '8', digits: 7}
  estimate[factor(k, levels = c(8, 6, 4))6]: {exact: '-5.5', digits: 7}
  estimate[factor(k, levels = c(8, 6, 4))4]: {exact: '-5.25', digits: 7}
  sse: {exact: '8.625', digits: 7}
  ssr: {exact: '38.583333333333333333333333333333333333333333333333', digits: 7}
  sst: {exact: '47.208333333333333333333333333333333333333333333333', digits: 7}
  sigma: {exact: '1.6955824957813170347661390816564922762989370809808', digits: 7}
  rmse: {exact: '1.198957880828179885399359516040673479999176760476', digits: 7}
  r.squared: {exact: '0.81729920564872021182700794351279788172992056487202', digits: 7}
  adj.r.squared: {exact: '0.69549867608120035304501323918799646954986760812004', digits: 7}
  f.value: {exact: '6.7101449275362318840579710144927536231884057971014', digits: 7}
  f.p.value: {exact: '0.078092738638051605022066194528710852900131171175298', digits: 7}
  f.log.p.value: {exact: '-2.5498582016439558618499538810449838890689097977334', digits: 7}
  logLik: {exact: '-9.6023476802961418100954514563661753775895241740249', digits: 7}
  AIC: {exact: '27.20469536059228362019090291273235075517904834805', digits: 7}
  BIC: {exact: '26.371733237504503623440812346255159846071011116782', digits: 7}
  std.error[(Intercept)]: {exact: '1.198957880828179885399359516040673479999176760476', digits: 7}
  std.error[factor(k, levels = c(8, 6, 4))6]: {exact: '1.6955824957813170347661390816564922762989370809808', digits: 7}
  std.error[factor(k, levels = c(8, 6, 4))4]: {exact: '1.6955824957813170347661390816564922762989370809808', digits: 7}
  t.value[(Intercept)]: {exact: '6.6724612498263924057007833936176611060823750148231', digits: 7}
  t.value[factor(k, levels = c(8, 6, 4))6]: {exact: '-3.2437230354077369360743530257776373981370970244851', digits: 7}
  t.value[factor(k, levels = c(8, 6, 4))4]: {exact: '-3.0962810792528398026164278882422902436763198870085', digits: 7}
  p.value[(Intercept)]: {exact: '0.0068638046252502957687309510872136780372661851468151', digits: 7}
  p.value[factor(k, levels = c(8, 6, 4))6]: {exact: '0.047715987724857181454124525370955956738281730850048', digits: 7}
  p.value[factor(k, levels = c(8, 6, 4))4]: {exact: '0.053450559450043703520187323780010734605885251068586', digits: 7}
  log.p.value[(Intercept)]: {exact: '-4.9814933808888855521897858040440878110449495656817', digits: 7}
  log.p.value[factor(k, levels = c(8, 6, 4))6]: {exact: '-3.0424887648167003302217860039471110644471084996145', digits: 7}
  log.p.value[factor(k, levels = c(8, 6, 4))4]: {exact: '-2.9289981747736478290117679306356770144239700050939', digits: 7}
  conf.low[(Intercept)]: {exact: '4.1843809219675727317734204975664223231771817444487', digits: 7}
  conf.low[factor(k, levels = c(8, 6, 4))6]: {exact: '-10.896100249002983504631803409146283145584109588127', digits: 7}
  conf.low[factor(k, levels = c(8, 6, 4))4]: {exact: '-10.646100249002983504631803409146283145584109588127', digits: 7}
  conf.high[(Intercept)]: {exact: '11.815619078032427268226579502433577676822818255551', digits: 7}
  conf.high[factor(k, levels = c(8, 6, 4))6]: {exact: '-0.103899750997016495368196590853716854415890411873', digits: 7}
  conf.high[factor(k, levels = c(8, 6, 4))4]: {exact: '0.146100249002983504631803409146283145584109588127', digits: 7}
  vcov[(Intercept), factor(k, levels = c(8, 6, 4))6]: {exact: '-1.4375', digits: 7}
  vcov[(Intercept), factor(k, levels = c(8, 6, 4))4]: {exact: '-1.4375', digits: 7}
  vcov[factor(k, levels = c(8, 6, 4))4, factor(k, levels = c(8, 6, 4))6]: {exact: '1.4375', digits: 7}
  anova.df[factor(k, levels = c(8, 6, 4))]: {exact: '2', digits: 7}
  anova.df[Residuals]: {exact: '3', digits: 7}
  anova.sumsq[factor(k, levels = c(8, 6, 4))]: {exact: '38.583333333333333333333333333333333333333333333333', digits: 7}
  anova.sumsq[Residuals]: {exact: '8.625', digits: 7}
  anova.meansq[factor(k, levels = c(8, 6, 4))]: {exact: '19.291666666666666666666666666666666666666666666667', digits: 7}
  anova.meansq[Residuals]: {exact: '2.875', digits: 7}
  anova.f.value[factor(k, levels = c(8, 6, 4))]: {exact: '6.7101449275362318840579710144927536231884057971014', digits: 7}
  anova.p.value[factor(k, levels = c(8, 6, 4))]: {exact: '0.078092738638051605022066194528710852900131171175298', digits: 7}
  fitted[1]: {exact: '2.75', digits: 7}
  fitted[6]: {exact: '8', digits: 7}
  residual[1]: {exact: '-1.75', digits: 7}
  residual[6]: {exact: '1', digits: 7}
  hat[1]: {exact: '0.5', digits: 7}
  hat[6]: {exact: '0.5', digits: 7}
  rstandard[1]: {exact: '-1.4596008983995233387470463673538633669555195344926', digits: 7}
  rstandard[6]: {exact: '0.83405765622829905071259792420220763826029687685289', digits: 7}
  cooks.distance[1]: {exact: '0.71014492753623188405797101449275362318840579710145', digits: 7}
  cooks.distance[6]: {exact: '0.23188405797101449275362318840579710144927536231884', digits: 7}
  loo.sigma[1]: {exact: '1.1180339887498948482045868343656381177203091798058', digits: 7}
  loo.sigma[6]: {exact: '1.8200274723201295677743256228817581984444174206441', digits: 7}
  rstudent[1]: {exact: '-2.2135943621178655323992254811029029736036885975277', digits: 7}
  rstudent[6]: {exact: '0.77702868988581134458848071427906037575085293762203', digits: 7}
  dffits[1]: {exact: '-2.2135943621178655323992254811029029736036885975277', digits: 7}
  dffits[6]: {exact: '0.77702868988581134458848071427906037575085293762203', digits: 7}
  covratio[1]: {exact: '0.16437905810799704117695405605325881482699104134133', digits: 7}
  covratio[6]: {exact: '3.0590326292430344374126736253801265718747431577217', digits: 7}
  dfbetas[6, (Intercept)]: {exact: '0.77702868988581134458848071427906037575085293762203', digits: 7}
  dfbetas[6, factor(k, levels = c(8, 6, 4))6]: {exact: '-0.54944225579475609593187188615298360707755997604351', digits: 7}
  dfbetas[6, factor(k, levels = c(8, 6, 4))4]: {exact: '-0.54944225579475609593187188615298360707755997604351', digits: 7}
  residual.quantile[min]: {exact: '-1.75', digits: 7}
  residual.quantile[q1]: {exact: '-0.875', digits: 7}
  residual.quantile[median]: {exact: '0', digits: 7, scale: '2.8'}
  residual.quantile[q3]: {exact: '0.875', digits: 7}
  residual.quantile[max]: {exact: '1.75', digits: 7}
  emmeans.estimate[8]: {exact: '8', digits: 7}
  emmeans.estimate[6]: {exact: '2.5', digits: 7}
  emmeans.estimate[4]: {exact: '2.75', digits: 7}
  emmeans.std.error[8]: {exact: '1.198957880828179885399359516040673479999176760476', digits: 7}
  emmeans.std.error[6]: {exact: '1.198957880828179885399359516040673479999176760476', digits: 7}
  emmeans.std.error[4]: {exact: '1.198957880828179885399359516040673479999176760476', digits: 7}
  emmeans.conf.low[8]: {exact: '4.1843809219675727317734204975664223231771817444487', digits: 7}
  emmeans.conf.low[6]: {exact: '-1.3156190780324272682265795024335776768228182555513', digits: 7}
  emmeans.conf.low[4]: {exact: '-1.0656190780324272682265795024335776768228182555513', digits: 7}
  emmeans.conf.high[8]: {exact: '11.815619078032427268226579502433577676822818255551', digits: 7}
  emmeans.conf.high[6]: {exact: '6.3156190780324272682265795024335776768228182555513', digits: 7}
  emmeans.conf.high[4]: {exact: '6.5656190780324272682265795024335776768228182555513', digits: 7}
  pairs.estimate[k8 - k6]: {exact: '5.5', digits: 7}
  pairs.estimate[k8 - k4]: {exact: '5.25', digits: 7}
  pairs.estimate[k6 - k4]: {exact: '-0.25', digits: 7}
  pairs.std.error[k8 - k6]: {exact: '1.6955824957813170347661390816564922762989370809808', digits: 7}
  pairs.std.error[k8 - k4]: {exact: '1.6955824957813170347661390816564922762989370809808', digits: 7}
  pairs.std.error[k6 - k4]: {exact: '1.6955824957813170347661390816564922762989370809808', digits: 7}
  pairs.t.value[k8 - k6]: {exact: '3.2437230354077369360743530257776373981370970244851', digits: 7}
  pairs.t.value[k8 - k4]: {exact: '3.0962810792528398026164278882422902436763198870085', digits: 7}
  pairs.t.value[k6 - k4]: {exact: '-0.14744195615489713345792513753534715446077713747659', digits: 7}
  pairs.p.value[k8 - k6]: {exact: '0.047715987724857181454124525370955956738281730850048', digits: 7}
  pairs.p.value[k8 - k4]: {exact: '0.053450559450043703520187323780010734605885251068586', digits: 7}
  pairs.p.value[k6 - k4]: {exact: '0.89213486156063307293103369979523724930993753608248', digits: 7}
