# The R adapter, extended to give R's printed text. Its argument is the adapter's path.
source(commandArgs(trailingOnly = TRUE)[1])

recorded <- function(request) {
  # R orders the levels of plain text itself, so that its order can be compared with ours.
  for (name in request$plain_text) request$factors[[name]]$levels <- sort(request$factors[[name]]$levels)
  fit <- fit_model(request)
  answers <- further_answers(fit, request)
  results <- results_of(fit, request, answers)
  if (isTRUE(request$augment)) {
    table <- broom::augment(fit)
    rows <- match(as.character(request$rows), names(resid(fit)))
    results[c("fitted", "residual", "hat", "loo.sigma", "cooks.distance", "rstandard")] <- lapply(
      table[rows, c(".fitted", ".resid", ".hat", ".sigma", ".cooksd", ".std.resid")],
      \(values) as.list(setNames(values, request$rows))
    )
  }
  printed <- \(object) paste0(capture.output(print(object)), "\n", collapse = "")
  texts <- list(fit = printed(fit), summary = printed(summary(fit)), anova = printed(anova(fit)))
  if (!is.null(request$nested)) texts$nested <- printed(anova(fit_model(request, request$nested), fit))
  further <- Filter(Negate(is.null), answers[!names(answers) %in% c("V", "wald", "dwtest", "errors")])
  texts <- c(texts, lapply(further, printed))
  versions <- if (length(further)) sapply(PACKAGES[-1], \(package) paste(package, packageVersion(package)))
  about <- paste(c(R.version.string, paste("locale", Sys.getlocale("LC_COLLATE")), versions), collapse = ", ")
  c(as_text(results), list(texts = texts, about = about, errors = answers$errors, terms = I(as.character(names(coef(fit))))))
}

if (sys.nframe() == 0) serve(recorded)
