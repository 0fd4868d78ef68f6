"""The choices on which regression programs differ. The defaults are R's."""

from dataclasses import dataclass
from enum import Enum, auto


class RowCount(Enum):
    """The definition of n."""

    NONZERO_WEIGHTS = auto()
    COMPLETE_ROWS = auto()
    SUM_OF_WEIGHTS = auto()


class WeightScale(Enum):
    """The rows over which the weights are scaled to a mean of 1."""

    UNSCALED = auto()
    NONZERO_WEIGHTS = auto()
    COMPLETE_ROWS = auto()


class SingularSolution(Enum):
    """The coefficients of a rank-deficient design."""

    DROP_COLUMNS = auto()
    MINIMUM_NORM = auto()
    MINIMUM_SLOPE_NORM = auto()  # the norm excludes the intercept, as when the columns are centred first
    UNDEFINED = auto()


class ClusterFactor(Enum):
    """The G in the small-sample factor G / (G - 1) of a clustered covariance."""

    EACH_GROUPING = auto()
    FEWEST_CLUSTERS = auto()
    OMITTED = auto()


class SumsOfSquares(Enum):
    """The hypotheses that an ANOVA table tests."""

    SEQUENTIAL = auto()
    TYPE_2 = auto()
    TYPE_2_UNALIASED = auto()  # after removing the aliased columns
    TYPE_2_WITH_INTERCEPT = auto()  # preceded by the intercept's Type III row
    TYPE_3 = auto()
    TYPE_3_SUM_CONTRASTS = auto()


@dataclass(frozen=True)
class Truncation:
    """A truncated SVD of the weighted design, which retains at most `rank` dimensions.

    If `is_centred`, the SVD is of the centred predictors, and the intercept is one of the `rank` dimensions.
    """

    rank: int
    is_centred: bool = False


@dataclass(frozen=True, kw_only=True)
class Definitions:
    """One program's definitions. A convention is a named change to some of these fields."""

    # The design
    weight_scale: WeightScale = WeightScale.UNSCALED
    last_level_is_reference: bool = False

    # Rank
    singular_solution: SingularSolution = SingularSolution.DROP_COLUMNS
    dropped_columns: frozenset[str] | None = None  # by name; None drops those that depend on earlier columns
    truncation: Truncation | None = None
    counted_rank: int | None = None  # the p in the degrees of freedom; None is the dimension of the fit

    # The whole fit
    row_count: RowCount = RowCount.NONZERO_WEIGHTS
    always_centres_total: bool = False  # SST is about the mean even with no intercept
    constant_r_squared: float | None = None  # R² where SST is 0
    variance_divides_by_n: bool = False
    reports_rmse_as_sigma: bool = False
    reports_zero_model_df: bool = False
    counts_sigma_as_parameter: bool = True

    # Coefficient tests
    covariance_kind: str | None = None  # the robust covariance behind the default standard errors, such as "HC1"
    is_one_tailed: bool = False
    uses_normal_distribution: bool = False

    # Robust covariances
    uses_cluster_df: bool = False  # G - 1 degrees of freedom, for the fewest clusters G
    cluster_factor: ClusterFactor = ClusterFactor.EACH_GROUPING
    clips_eigenvalues: bool = False  # negative eigenvalues of a two-way clustered covariance are set to 0
    scales_newey_west: bool = False  # by n / (n - p)

    # ANOVA tables
    anova_sums: SumsOfSquares = SumsOfSquares.SEQUENTIAL
    term_order: tuple[str, ...] | None = None  # of the sequential table
    type_3_sums: SumsOfSquares = SumsOfSquares.TYPE_3

    # Residuals
    reports_weighted_residuals: bool = False
    cooks_distance_rank: int | None = None  # the p in Cook's distance; None is that of the degrees of freedom
    quantile_type: int = 7  # in Hyndman and Fan's numbering
    studentizes_breusch_pagan: bool = True


R_DEFINITIONS = Definitions()
