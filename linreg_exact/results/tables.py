"""The rows of a model's tables."""

from dataclasses import dataclass

from linreg_exact.common.scalars import Count, Scalar
from linreg_exact.data.columns import Array

RESIDUALS = "Residuals"  # the name of an ANOVA table's last row
WHOLE_MODEL = "<none>"  # and of the first row of drop1's


@dataclass(frozen=True)
class TermTest:
    """A row of any table that tests a model's terms. The residuals' own row has no F and no p."""

    term: str
    df: Count
    sumsq: Scalar | None  # None if the term has no column of its own
    meansq: Scalar | None
    f: Scalar | None = None
    p: Scalar | None = None


@dataclass(frozen=True)
class ModelTest:
    """A row of a comparison of models: one model, and the step to it from the model before."""

    residual_df: Count
    rss: Scalar
    df: Count | None = None
    sumsq: Scalar | None = None
    f: Scalar | None = None
    p: Scalar | None = None


@dataclass(frozen=True)
class Deletion:
    """A row of drop1's table: the model without one term."""

    term: str
    rss: Scalar
    aic: Scalar
    df: Count | None = None
    sumsq: Scalar | None = None
    f: Scalar | None = None
    p: Scalar | None = None


@dataclass(frozen=True)
class Inflation:
    """A term's generalized variance inflation factor."""

    term: str
    df: int
    gvif: Scalar
    per_dimension: Scalar  # GVIF^(1 / (2 df))


@dataclass(frozen=True)
class Test:
    """One test: of a linear hypothesis, where the statistic is F, or Breusch and Pagan's."""

    statistic: Scalar
    df: int
    p: Scalar
    sumsq: Scalar | None = None  # the rise in SSE under a hypothesis, if the covariance is R's usual one


@dataclass(frozen=True, eq=False)
class Combinations:
    """Linear combinations of the coefficients: matrix × coefficients + offsets, in one backend's numbers."""

    labels: list[str]
    matrix: Array  # with an entry for every column of the design
    offsets: Array


@dataclass(frozen=True)
class Estimate:
    """One such combination. It has only its label if the data cannot estimate it."""

    label: str
    estimate: Scalar | None = None
    std_error: Scalar | None = None
    t: Scalar | None = None
    p: Scalar | None = None
    low: Scalar | None = None
    high: Scalar | None = None
