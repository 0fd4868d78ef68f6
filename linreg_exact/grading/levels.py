"""How demanding each value is."""

from enum import IntEnum
from weakref import WeakKeyDictionary

import numpy as np

from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import QuantityId, causes_of
from linreg_exact.common.errors import LinregError, suggestion
from linreg_exact.common.precision import DOUBLE
from linreg_exact.common.scalars import to_float
from linreg_exact.data.columns import Array
from linreg_exact.formula.expressions import ONE

_MOST_CONDITION = 1e4  # with each column scaled to unit norm; its square costs half of a double's digits
_MOST_SIZE = 1e7  # of a column's values, or of their reciprocals
_LEAST_R_SQUARED = 1e-8
# Of a coefficient's relative error under the normal equations, in unit roundoffs. It leaves 7 digits if the
# cross-products and their factorization have a backward error of up to 9 unit roundoffs.
_MAX_ERROR_AMPLIFICATION = _MOST_CONDITION**2
_ZERO_ROUNDOFFS = 100  # times the condition number: a scaled coefficient below this is zero to working precision


class Level(IntEnum):
    """Each includes those before it."""

    CORE = 0  # ordinary data
    ROBUST = 1  # hard or degenerate data, on which R is right or follows its stated rule
    EXTREME = 2  # the rest, where R itself fails

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def named(cls, name: str) -> Level:
        """From a user's word."""
        levels = {str(level): level for level in cls}
        if name not in levels:
            raise LinregError(f"There is no level {name!r}. {suggestion(str(name), levels)}")
        return levels[name]


_KNOWN: WeakKeyDictionary[Case, tuple[Level, frozenset[str]]] = WeakKeyDictionary()


def level_of(case: Case, id_: QuantityId) -> Level:
    """A value is extreme if R is wrong in it, or in anything in the same case that it is made from."""
    if case not in _KNOWN:
        wrong_in_r = frozenset(id_.name for id_, expected in case.quantities.items() if expected.r_is == "wrong")
        _KNOWN[case] = Level.CORE if is_ordinary(case) else Level.ROBUST, wrong_in_r
    level, wrong_in_r = _KNOWN[case]
    return level if wrong_in_r.isdisjoint(causes_of(id_.name)) else Level.EXTREME


@np.errstate(all="ignore")
def is_ordinary(case: Case) -> bool:
    """Whether the data are well scaled and well conditioned, with nothing degenerate about them."""
    model = case.outline.model
    design = model.design
    if model.rank < len(design.columns) or model.residual_df < 2 or design.zero_weights or case.storage:
        return False
    weights = design.sample.doubles(design.weights or ONE)
    columns = np.column_stack(
        [design.sample.doubles(each) for each in (*(c.values for c in design.columns), design.target)]
    )
    sizes = np.r_[np.abs(columns).max(axis=0), weights.min(), weights.max()]
    if not (
        sizes.min() > 1 / _MOST_SIZE and sizes.max() < _MOST_SIZE and weights.max() < _MOST_CONDITION * weights.min()
    ):
        return False
    columns = columns * np.sqrt(weights)[:, None]
    columns /= np.linalg.norm(columns, axis=0)
    q, r = np.linalg.qr(columns)
    leverage = (q[:, :-1] ** 2).sum(axis=1).max()
    is_faint = DOUBLE.roundoff**2 < to_float(model.r_squared) < _LEAST_R_SQUARED  # and not simply zero
    if not (np.linalg.cond(r) < _MOST_CONDITION and leverage < 1 - 1 / _MOST_CONDITION) or is_faint:
        return False
    return _compute_error_amplification(columns, r) < _MAX_ERROR_AMPLIFICATION


def _compute_error_amplification(columns: Array, r: Array) -> float:
    """Return the largest componentwise condition number of a coefficient under the normal equations.

    `columns` is [X y] with unit norms, and `r` is its QR factor. To first order, a relative error of u in each term of
    X'X and X'y changes b by at most u |inv(X'X)| |X|' (|X| |b| + |y|). The condition number of X bounds only the
    normwise error, so it misses a coefficient that is small beside the others, as in NIST's Wampler3.
    """
    if len(r) == 1:
        return 0.0
    inverse = np.linalg.inv(r[:-1, :-1])
    coefficients, magnitudes = np.abs(inverse @ r[:-1, -1]), np.abs(columns)
    design, response = magnitudes[:, :-1], magnitudes[:, -1]
    error_bounds = np.abs(inverse @ inverse.T) @ (design.T @ (design @ coefficients + response))
    is_zero = coefficients < _ZERO_ROUNDOFFS * DOUBLE.roundoff * np.linalg.cond(r[:-1, :-1])
    return float(np.max(error_bounds / np.where(is_zero, 1, coefficients)))  # a zero is graded on the response's scale
