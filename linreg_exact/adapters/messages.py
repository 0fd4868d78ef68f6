"""The three messages of the protocol, and what it takes to exchange them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Protocol, Self, TypedDict

from linreg_exact.common.errors import AdapterError, ErrorKind
from linreg_exact.data.columns import Array
from linreg_exact.schemas import violation

PROTOCOL = 1
TAKES = ("xy", "design", "formula")
DIALECTS = ("r", "plain")
SYNTAX = ("factors", "interactions", "transforms")
QUESTIONS = ("vcov", "cluster", "lag", "hypothesis", "emmeans")
FEATURES = (
    *("weights", "offset", "missing", "no-intercept", "level", "alternative", *SYNTAX),
    *("subset", "contrasts", "splines", "more-functions", *QUESTIONS),
)
UNSUPPORTED = "unsupported"  # in place of a value: the implementation has no such quantity for this kind of model
EVERY_QUANTITY = "*"  # as a name in the results, it withdraws them all


@dataclass(frozen=True)
class Preconditions:
    """An implementation's documented limits on its input. A case that violates one is not sent."""

    min_rows: int = 0  # complete rows of non-zero weight
    min_residual_df: int = 0
    positive_weights: bool = False
    full_rank: bool = False

    @classmethod
    def parse(cls, requires: Mapping[str, Any]) -> Self:
        """Return the preconditions in the `requires` field of a declaration."""
        if problem := violation(dict(requires), "protocol", "requires"):
            raise AdapterError(f"`requires` is invalid: {problem}.")
        return cls(**requires)

    def describe(self) -> list[str]:
        """Return a phrase for each precondition that is set."""
        phrases = {
            f"at least {self.min_rows} rows": self.min_rows,
            f"at least {self.min_residual_df} residual degrees of freedom": self.min_residual_df,
            "positive weights": self.positive_weights,
            "a design of full rank": self.full_rank,
        }
        return [phrase for phrase, is_set in phrases.items() if is_set]


@dataclass(frozen=True)
class Declaration:
    """What an implementation says about itself."""

    name: str
    takes: str
    quantities: tuple[str, ...]
    features: tuple[str, ...] = ()
    version: str = ""
    precision: str = "float64"  # in which it computes
    dialect: str = "r"  # of the formulas that it takes
    requires: Preconditions = field(default_factory=Preconditions)


class FactorLevels(TypedDict):
    """How a column of labels is to be made a factor."""

    levels: list[str]
    ordered: bool


@dataclass(frozen=True, eq=False)
class Request:
    """One problem. docs/protocol.md says what each field means. A field that a problem lacks is None."""

    intercept: bool
    level: str
    alternative: str
    rows: list[int]
    weights: Array | None = None
    storage: str | None = None
    precision: str | None = None
    new: Array | dict[str, Array] | None = None
    # For an implementation that takes x and y, or a design
    x: Array | None = None
    design: Array | None = None
    y: Array | None = None
    terms: list[str] | None = None  # and for the plain dialect
    assign: list[str] | None = None
    offset: Array | None = None
    new_offset: Array | None = None
    # For one that takes a formula
    formula: str | None = None
    factors: dict[str, FactorLevels] | None = None
    data: dict[str, Array] | None = None
    nested: str | None = None
    subset: str | None = None
    contrasts: dict[str, str] | None = None
    # For one that declares further quantities
    tables: list[str] | None = None
    vcov: str | None = None
    cluster: list[list[int | None]] | None = None
    lag: int | None = None
    hypothesis: list[str] | None = None
    restrictions: Array | None = None
    rhs: Array | None = None
    emmeans: list[str] | None = None
    adjust: str | None = None

    def given(self) -> dict[str, Any]:
        """The fields that it has, by name."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) is not None}


@dataclass(frozen=True)
class Reply:
    """An implementation's results by quantity name, or else why there are none."""

    results: Mapping[str, Any] = field(default_factory=dict)
    refused: str | None = None
    error: str | None = None
    changed: Sequence[str] = ()  # the fields of the request that the call wrote to
    refusals: Mapping[str, str] = field(default_factory=dict)  # the reason, by quantity name
    error_kind: ErrorKind = ErrorKind.CRASH  # meaningful only with `error`


class Adapter(Protocol):
    """A way to put requests to an implementation."""

    declaration: Declaration

    def ask(self, request: Request) -> Reply:
        """Whatever goes wrong comes back as the reply's error."""

    def restart(self) -> bool:
        """Makes the next request the first of a new process, and says whether it could."""

    def close(self) -> None:
        """Releases whatever it holds."""
