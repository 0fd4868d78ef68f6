"""What grading says about one value."""

from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum

from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.errors import ErrorKind
from linreg_exact.data.columns import Array
from linreg_exact.grading.array_tolerance import ArrayTolerance
from linreg_exact.grading.digits import Value
from linreg_exact.grading.levels import Level, level_of
from linreg_exact.grading.tolerance import OPEN, Tolerance


class Verdict(StrEnum):
    """docs/grading.md says what each means."""

    PASS = "pass"
    AS_R = "as R"
    CONVENTION = "convention"
    WRONG = "wrong"
    ERROR = "error"
    NOT_GRADED = "not graded"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True, eq=False)
class GradedArrays:
    """An array quantity as it was returned and graded. All the arrays have the shape of the exact one."""

    got: Array
    is_graded: Array
    fails: Array
    tolerance: ArrayTolerance


@dataclass(frozen=True, eq=False)
class Entries:
    """The entries of an array quantity, such as every residual, that one outcome stands for."""

    total_count: int  # in the model
    returned_count: int
    graded_count: int
    failure_count: int
    example: QuantityId  # the first entry that fails or, if none does, the least accurate one
    arrays: GradedArrays | None = None  # held only until conventions have been looked for, since they are large


@dataclass(frozen=True, slots=True)
class Outcome:
    """One value of one case, as one implementation gave it.

    An array quantity also has one outcome for all its entries, with an id such as `residual[*]`. Its `got`, `truth`
    and `tolerance` are those of `entries.example`, and its `digits` are the fewest of any entry.
    """

    case: Case
    id: QuantityId
    verdict: Verdict
    digits: float | None = None  # None if nothing was returned, or if the value is not graded
    tolerance: Tolerance = OPEN
    got: Value = None
    truth: Value = None  # the exact answer for the numbers that were sent
    basis: Values | None = None  # all the exact answers that it was graded against
    is_returned: bool = False
    error_kind: ErrorKind | None = None  # set if the verdict is ERROR
    error_quantity: str | None = None  # the quantity that made a reply malformed, if one did
    entries: Entries | None = None
    digits_lost: float | None = None  # against a backward-stable algorithm; None if that was not measured
    explanations: tuple[tuple[str, ...], ...] = ()  # each is a convention, or a pair, that gives this value
    accepted: bool = False
    detail: str = ""  # why it fails, where the digits do not say
    misprint: str | None = None  # a value that R printed, and that this one does not round to

    def release_arrays(self) -> Outcome:
        """Return the outcome without `entries.arrays`."""
        return replace(self, entries=replace(self.entries, arrays=None)) if self.entries else self

    @property
    def name(self) -> str:
        """Its quantity's."""
        return self.id.name

    @property
    def is_stored(self) -> bool:
        """Whether the case's fixture holds this value."""
        return self.id in self.case.quantities

    @property
    def is_quantity_error(self) -> bool:
        """Whether it is an error in one quantity, beside others that were answered."""
        return self.error_kind in (ErrorKind.QUANTITY_REFUSAL, ErrorKind.WITHDRAWAL)

    @property
    def required(self) -> int:
        """The digits that it needs."""
        return self.tolerance.digits

    @property
    def scale(self) -> Decimal:
        """What its error is measured against, if it is zero."""
        return self.tolerance.scale

    @property
    def level(self) -> Level:
        """How demanding it is."""
        return level_of(self.case, self.id)

    @property
    def conventions(self) -> tuple[str, ...]:
        """The likeliest explanation."""
        return self.explanations[0] if self.explanations else ()

    @property
    def is_graded(self) -> bool:
        """Whether it counts either way."""
        return self.verdict not in (Verdict.NOT_GRADED, Verdict.UNSUPPORTED)

    @property
    def fails(self) -> bool:
        """Whether it does not conform."""
        return self.verdict in (Verdict.WRONG, Verdict.ERROR, Verdict.CONVENTION) and not self.accepted
