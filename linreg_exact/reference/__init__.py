"""R's linear regression from its textbook definitions, in mpmath. To port `lm` to another language, start here.

Read `problem`, `least_squares` and then any of the statistics: `summary`, `coefficients`, `anova`, `influence`,
`prediction`, `correlation` and `distributions`, and for R's packages `terms`, `sandwich`, `wald` and `residual_tests`.
Each function works at one fixed precision. Its docstring gives the quantity's
name, its formula, its counterpart in R and an example, which uses the names in `example`.

`number` repeats a calculation at rising precision until two runs agree, and `model` presents the results to the rest
of the package. Nothing here uses the two engines or their statistics, so each side is a check on the other.

In the formulas, X is the design without its aliased columns, W holds the weights w, n counts the rows of non-zero
weight, p is the rank, and k is 1 with an intercept and 0 without.
"""
