"""Sizes past which input is refused. Each is far above real use; docs/limits.md lists them for users."""

NUMBER_LENGTH = 1_100  # a double written out in full takes up to 1,077 characters
DIGITS = 1_000
REFERENCE_DIGITS = 50_000  # of mpmath's working precision
ROW_BYTES = 4_000_000  # of a delimited file

FORMULA_LENGTH = 50_000
FORMULA_DEPTH = 60
TERMS = 2_000
COLUMNS = 2_000
POLY_DEGREE = 40
SPLINE_DEGREE = 10
SPLINE_KNOTS = 100
VECTOR_LENGTH = 10_000_000  # of a constant such as 1:20
CHOICES = 100_000  # on the right of %in%
GRID_ROWS = 1_000_000  # that one column of the design is averaged over, for a marginal mean
PAIRS = 5_000

FIXTURE_BYTES = 8_000_000
FIXTURE_DEPTH = 12
RULE_CELLS = 20_000_000

REPLY_BYTES = 200_000_000  # room for every per-row result on flights
