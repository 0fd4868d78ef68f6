# Times one job. Arguments: the job, a file of doubles by column (y, the predictors, then any weights),
# the number of rows, whether there are weights, and the number of repeats.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[3])
values <- matrix(readBin(arguments[2], "double", file.size(arguments[2]) / 8), rows)
weighted <- arguments[4] == "True"
w <- if (weighted) values[, ncol(values)]
y <- values[, 1]
x <- values[, 2:(ncol(values) - weighted)]

if (arguments[1] == "augment") {
  fit <- lm(y ~ x)
  job <- function() max(broom::augment(fit)$.cooksd)
} else if (arguments[1] == "levels") {
  job <- function() coef(summary(lm(y ~ x[, 1] + factor(x[, 2]), weights = w)))[2, 1]
} else if (arguments[1] == "HC3") {
  fit <- lm(y ~ x)
  job <- function() sqrt(sandwich::vcovHC(fit, "HC3")[2, 2])
} else if (arguments[1] == "clusters") {
  fit <- lm(y ~ x)
  firm <- (seq_len(rows) - 1) %% 1000
  job <- function() sqrt(sandwich::vcovCL(fit, firm, "HC1")[2, 2])
} else {
  job <- function() coef(summary(lm(y ~ x, weights = w)))[2, 1]
}
before <- sum(gc(reset = TRUE)[, 2])
seconds <- replicate(as.integer(arguments[5]), {
  start <- Sys.time()
  answer <<- job()
  as.numeric(Sys.time() - start, units = "secs")
})
after <- gc()
cat(min(seconds), sum(after[, ncol(after)]) - before, sprintf("%.17g", answer))
