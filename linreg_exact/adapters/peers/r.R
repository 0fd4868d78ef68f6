# R's lm over the protocol.
if (!requireNamespace("jsonlite", quietly = TRUE)) stop('Install jsonlite with: install.packages("jsonlite")')

# as.numeric can miss the nearest double by one unit; jsonlite's parser does not.
numbers <- function(texts) {
  as.numeric(jsonlite::fromJSON(paste0("[", paste(ifelse(is.na(texts), "null", texts), collapse = ","), "]")))
}

frame <- function(columns, request, storage = NULL) {
  list2DF(Map(function(name, values) {
    kind <- request$factors[[name]]
    if (!is.null(kind)) return(factor(values, kind$levels, ordered = kind$ordered))
    if (is.logical(values)) values else if (is.null(storage)) numbers(values) else as.integer(values)
  }, names(columns), columns))
}

library(splines)
if (!exists("%notin%")) `%notin%` <- Negate(`%in%`)  # it is in base R from 4.6
# Outside a UTF-8 locale, R writes non-ASCII characters as escapes such as <U+00E9>.
for (locale in c("C.UTF-8", "en_US.UTF-8")) if (!l10n_info()$`UTF-8`) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))
PACKAGES <- Filter(\(package) nzchar(system.file(package = package)), c("stats", "car", "lmtest", "sandwich", "emmeans"))
if (!"lmtest" %in% PACKAGES) PACKAGES <- setdiff(PACKAGES, "sandwich")

# The call is built as a person would type it, since R prints it and the packages evaluate it again.
fit_model <- function(request, formula = request$formula) {
  name <- if (is.null(request$data_name)) "data" else request$data_name
  assign(name, frame(request$data, request, request$storage), globalenv())
  assign("(weights)", if (!is.null(request$weights)) numbers(request$weights), globalenv())
  call <- call("lm", formula = str2lang(formula), data = as.name(name))
  if (!is.null(request$subset)) call$subset <- str2lang(request$subset)
  if (!is.null(request$weights)) call$weights <- str2lang(c(request$weights_text, "`(weights)`")[1])
  if (!is.null(request$contrasts)) call$contrasts <- as.call(c(quote(list), lapply(request$contrasts, str2lang)))
  eval(call, globalenv())
}

# The answers of drop1 and of the packages. One that stops with an error is NULL, and its message is kept.
further_answers <- function(fit, request, V = NULL) {
  errors <- list()
  attempt <- function(name, wanted, answer) {
    if (wanted) tryCatch(suppressMessages(answer), error = function(error) {
      errors[[name]] <<- conditionMessage(error)
      NULL
    })
  }
  table <- \(name, answer) attempt(name, name %in% request$tables, answer)
  rows <- as.integer(sub("[.].*", "", names(resid(fit))))
  is_robust <- !is.null(request$vcov)
  if (is.null(V)) V <- attempt("robust", length(c(request$vcov, request$hypothesis, request$emmeans)) > 0, {
    if (!is_robust) vcov(fit, complete = FALSE)
    else if (!is.null(request$cluster)) sandwich::vcovCL(fit, t(request$cluster)[rows, , drop = FALSE], request$vcov)
    else if (!is.null(request$lag)) sandwich::NeweyWest(fit, request$lag, prewhite = FALSE)
    else sandwich::vcovHC(fit, request$vcov)
  })
  has_covariance <- !is.null(V)
  means <- attempt("emmeans", has_covariance && !is.null(request$emmeans), emmeans::emmeans(
    fit, request$emmeans, vcov. = V, level = as.numeric(request$level), nesting = NULL,
    data = droplevels(eval(fit$call$data, globalenv())[rows, , drop = FALSE])
  ))
  # emmeans names a level by the column's own value, even where the formula gives it another label.
  for (name in if (!is.null(means)) request$emmeans) {
    variables <- as.list(attr(terms(fit), "variables"))[-1]
    index <- Position(\(call) is.call(call) && identical(all.vars(call), name) && grepl("factor|ordered", call[1]), variables)
    values <- eval(fit$call$data, globalenv())[rows, name]
    if (!is.na(index)) means <- update(means, levels = replace(
      means@levels, name, list(as.character(fit$model[[index]])[match(means@levels[[name]], values)])
    ))
  }
  list(
    V = V,
    anova2 = table("anova2", car::Anova(fit, type = 2)),
    anova3 = table("anova3", car::Anova(fit, type = 3)),
    drop1 = table("drop1", drop1(fit, test = "F")),
    vif = table("vif", car::vif(fit)),
    bptest = table("bptest", lmtest::bptest(fit)),
    dwtest = table("dwtest", lmtest::dwtest(fit, exact = FALSE)),
    coeftest = attempt("robust", is_robust && has_covariance, lmtest::coeftest(fit, V)),
    waldtest = attempt("waldtest", is_robust && has_covariance, lmtest::waldtest(fit, vcov = V)),
    # waldtest refits a smaller model, which fails for an aliased column, with no intercept, and for some missing values.
    wald = attempt("robust.f", is_robust && has_covariance, car::linearHypothesis(
      fit, diag(nrow(V))[rownames(V) != "(Intercept)", , drop = FALSE], vcov. = V, singular.ok = TRUE
    )),
    hypothesis = attempt("hypothesis", has_covariance && !is.null(request$hypothesis), car::linearHypothesis(
      fit, request$hypothesis, vcov. = if (is_robust) V, singular.ok = TRUE
    )),
    emmeans = attempt("emmeans", !is.null(means), summary(means)),
    pairs = attempt("pairs", !is.null(means), summary(pairs(means, adjust = request$adjust))),
    errors = errors
  )
}

# As quantities, each of which is NA where R gave no answer.
further_results <- function(answers, request) {
  results <- list()
  take <- function(prefix, table, columns, read) {
    for (name in names(columns)) {
      is_given <- !is.null(table) && columns[[name]] %in% c(colnames(table), names(table))
      results[[paste0(prefix, ".", name)]] <<- if (is_given) read(table, columns[[name]]) else NA
    }
  }
  by_name <- \(table, j) as.list(setNames(table[, j], rownames(table)))
  by_level <- \(table, j) as.list(setNames(table[[j]], do.call(paste, unname(as.list(table)[attr(table, "pri.vars")]))))
  second <- \(table, j) table[2, j]
  tests <- c(df = "Df", f.value = "F value", p.value = "Pr(>F)")
  for (type in c("anova2", "anova3")) take(type, answers[[type]], c(tests, sumsq = "Sum Sq"), by_name)
  take("drop1", answers$drop1, c(tests, sumsq = "Sum of Sq", rss = "RSS", AIC = "AIC"), by_name)
  results$vif <- if (is.null(answers$vif)) NA else by_name(as.matrix(answers$vif), 1)
  take("bptest", answers$bptest, c(df = "parameter", statistic = "statistic", p.value = "p.value"), `[[`)
  take("dwtest", answers$dwtest, c(statistic = "statistic"), `[[`)
  table <- answers$coeftest
  if (!is.null(table)) table <- cbind(unclass(table), confint(table, level = as.numeric(request$level)))
  if (!is.null(table)) colnames(table)[5:6] <- c("low", "high")
  columns <- c(std.error = "Std. Error", t.value = "t value", p.value = "Pr(>|t|)", conf.low = "low", conf.high = "high")
  take("robust", table, columns, by_name)
  results$robust.vcov <- if (is.null(table)) NA else sapply(rownames(answers$V), by_name, table = answers$V, simplify = FALSE)
  take("robust.f", if (is.null(answers$waldtest)) answers$wald else answers$waldtest, c(value = "F", p.value = "Pr(>F)"), second)
  take("hypothesis", answers$hypothesis, c(df = "Df", sumsq = "Sum of Sq", f.value = "F", p.value = "Pr(>F)"), second)
  columns <- c(estimate = "emmean", std.error = "SE", conf.low = "lower.CL", conf.high = "upper.CL")
  take("emmeans", answers$emmeans, columns, by_level)
  take("pairs", answers$pairs, c(estimate = "estimate", std.error = "SE", t.value = "t.ratio", p.value = "p.value"), by_level)
  needs <- c(anova2 = "car", anova3 = "car", vif = "car", hypothesis = "car", drop1 = "stats", robust = "sandwich",
             bptest = "lmtest", dwtest = "lmtest", emmeans = "emmeans", pairs = "emmeans")
  if (is.null(answers$waldtest) && !"car" %in% PACKAGES) results[c("robust.f.value", "robust.f.p.value")] <- "unsupported"
  results[needs[sub("[.].*", "", names(results))] %in% PACKAGES]
}

results_of <- function(fit, request, answers = further_answers(fit, request)) {
  level <- as.numeric(request$level)
  s <- summary(fit)
  table <- anova(fit)
  measures <- lm.influence(fit, do.coef = fit$rank > 0)
  column <- function(matrix, j) as.list(setNames(matrix[, j], rownames(matrix)))
  per_row <- function(values) I(unname(values))
  by_row <- function(matrix) sapply(rownames(matrix), simplify = FALSE, \(i) column(t(matrix), i))
  f <- s$fstatistic
  results <- list(
    estimate = as.list(coef(fit)), std.error = column(coef(s), 2), t.value = column(coef(s), 3),
    p.value = column(coef(s), 4), vcov = by_row(vcov(fit)),
    conf.low = column(confint(fit, level = level), 1), conf.high = column(confint(fit, level = level), 2),
    nobs = nobs(fit), dropped = length(fit$na.action), df.residual = df.residual(fit),
    sigma = s$sigma, sse = deviance(fit), r.squared = s$r.squared, adj.r.squared = s$adj.r.squared,
    f.value = if (is.null(f)) NA else f[[1]], df.model = if (is.null(f)) NA else f[[2]],
    f.p.value = if (is.null(f)) NA else pf(f[[1]], f[[2]], f[[3]], lower.tail = FALSE),
    logLik = c(logLik(fit)), AIC = AIC(fit), BIC = BIC(fit),
    residual.quantile = I(quantile(s$residuals, names = FALSE)),
    anova.df = column(table, 1), anova.sumsq = column(table, 2), anova.meansq = column(table, 3),
    anova.f.value = column(table, 4), anova.p.value = column(table, 5),
    fitted = per_row(fitted(fit)), residual = per_row(resid(fit)), hat = per_row(measures$hat),
    loo.sigma = per_row(measures$sigma), rstandard = per_row(rstandard(fit, measures)),
    rstudent = per_row(rstudent(fit, measures)), cooks.distance = per_row(cooks.distance(fit, measures)),
    dffits = per_row(dffits(fit, measures)),
    covratio = if (fit$rank > 0) per_row(covratio(fit, measures)) else "unsupported",
    dfbetas = if (fit$rank == 0) "unsupported"
      else if (anyNA(coef(fit))) unname(by_row(dfbetas(fit, measures))) # by name, since it omits the aliased columns
      else per_row(dfbetas(fit, measures))
  )
  if (!is.null(request$new)) {
    new <- frame(request$new, request)
    mean <- predict(fit, new, interval = "confidence", level = level, se.fit = TRUE)
    single <- predict(fit, new, interval = "prediction", level = level)
    results[paste0("predict.", c("fit", "conf.low", "conf.high", "se", "pred.low", "pred.high"))] <-
      lapply(asplit(unname(cbind(mean$fit, mean$se.fit, single[, -1, drop = FALSE])), 2), \(values) I(c(values)))
  }
  if (!is.null(request$nested)) {
    step <- anova(fit_model(request, request$nested), fit)[2, 3:6]
    results[paste0("nested.", c("df", "sumsq", "f.value", "p.value"))] <- as.list(step)
  }
  if (length(coef(fit)) == 2) {
    x <- model.matrix(fit)[, 2]
    y <- as.numeric(model.response(fit$model))
    test <- if (length(x) > 2) cor.test(x, y, alternative = request$alternative, conf.level = level)
    results$cor <- cor(x, y)
    results[paste0("cor.", c("t.value", "p.value", "conf.low", "conf.high"))] <-
      as.list(unname(c(test$statistic, test$p.value, test$conf.int, rep(NA, 4))[1:4]))
  }
  c(results, further_results(answers, request))
}

as_text <- function(value) {
  if (is.list(value)) return(lapply(value, as_text))
  if (is.character(value)) return(value)
  texts <- ifelse(is.na(value) & !is.nan(value), NA, sprintf("%.17g", as.numeric(value)))
  if (inherits(value, "AsIs")) I(texts) else unname(texts)
}

serve <- function(answer) {
  send <- function(message) cat(jsonlite::toJSON(message, auto_unbox = TRUE, na = "null"), "\n", sep = "")
  example <- list(formula = "y ~ x", nested = "y ~ 1", level = "0.95", alternative = "two.sided",
                  data = list(x = 1:5, y = c(2, 3, 5, 4, 8)), new = list(x = 6))
  send(list(
    protocol = 1, name = "r", version = format(getRversion()), takes = "formula",
    quantities = names(results_of(fit_model(example), example)),
    features = c("weights", "offset", "missing", "no-intercept", "level", "alternative",
                 "factors", "interactions", "transforms", "subset", "contrasts", "splines", "more-functions",
                 if ("sandwich" %in% PACKAGES) c("vcov", "cluster", "lag"), if ("car" %in% PACKAGES) "hypothesis",
                 intersect("emmeans", PACKAGES))
  ))
  input <- file("stdin", "r", encoding = "UTF-8")
  while (length(line <- readLines(input, 1))) {
    request <- jsonlite::fromJSON(line)
    reply <- tryCatch(list(results = suppressWarnings(answer(request))), error = \(e) list(refused = conditionMessage(e)))
    send(c(id = request$id, reply))
  }
}

if (sys.nframe() == 0) serve(\(request) as_text(results_of(fit_model(request), request)))
