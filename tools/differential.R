# R for tools/differential.py. Its arguments are the paths of the R adapter and of record.R.
source(commandArgs(trailingOnly = TRUE)[2])

# sandwich and drop1 count rows of weight zero, and lmtest's tests of residuals ignore an offset. So they get a fit with
# no such rows and with the offset taken off, on which they must agree with us. Those tests also ignore the contrasts,
# unless the fit holds its design.
as_given <- further_answers
further_answers <- function(fit, request) {
  if (is.null(fit$weights)) fit$x <- model.matrix(fit)
  mended <- fit
  if (!is.null(fit$weights)) {
    counted <- fit$weights > 0
    mended$model <- fit$model[counted, , drop = FALSE]
    for (part in intersect(c("residuals", "fitted.values", "weights", "offset"), names(fit))) mended[[part]] <- fit[[part]][counted]
  }
  if (!is.null(fit$offset)) mended$model[[1]] <- mended$model[[1]] - mended$offset
  if (identical(mended, fit)) return(as_given(fit, request))
  again <- as_given(mended, modifyList(request, list(emmeans = NULL)))
  answers <- as_given(fit, request, again$V)
  again$errors <- modifyList(answers$errors, again$errors)
  again$waldtest <- NULL  # it would fit its smaller model to the original rows
  parts <- c("drop1", "bptest", "dwtest", "V", "coeftest", "waldtest", "wald", "hypothesis", "errors")
  answers[parts] <- again[parts]
  answers
}

# Whether R takes a model at all, given its data as text.
attempt <- function(request) {
  data <- type.convert(list2DF(request$as_text), as.is = TRUE)
  weights <- if (!is.null(request$weights_text)) data[[request$weights_text]]
  data[] <- lapply(data, \(column) if (is.character(column)) factor(column) else column)
  subset <- if (!is.null(request$subset)) eval(str2lang(request$subset), data)
  fit <- do.call(lm, list(as.formula(request$formula), data, subset, weights = weights))
  summary(fit)
  if (!is.null(request$new_text)) predict(fit, type.convert(list2DF(request$new_text), as.is = TRUE))
  list(nobs = "0")
}

serve(\(request) if (is.null(request$as_text)) recorded(request) else attempt(request))
