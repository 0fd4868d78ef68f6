"""When a column is aliased, that is, dropped as a combination of the columns before it. Both engines use this rule."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, cast

import numpy as np

from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.formula.design import Design
from linreg_exact.formula.input_error import MIN_CANCELLATION_FACTOR, InputError
from linreg_exact.results.defaults import R_TOLERANCE


class RankRule:
    """A column is aliased if what is left of it, once the kept columns are taken out, is below a limit.

    With `tol` it is R's rule: tol times the column's own norm. By default it is the rounding error that the inputs
    carry into c, the combination of columns that leaves that remainder. That is at most the sum of
    error[i] * |c[i]| * norm[i].
    """

    def __init__(self, design: Design, tol: Fraction | None, scales: Array | None = None) -> None:
        """With `scales`, the combinations are of columns that are each divided by 2**scale."""
        self._tol, self._scales, self._input_error = tol, scales, InputError(design)
        heads = design.sample.frame.heads.values()
        precisions = [head.precision for head in heads if isinstance(head, Numbers) and head.precision]
        self._most_rounding = max(precision.input_rounding for precision in (DOUBLE, *precisions))

    def limit[Norm: Any](
        self, left: Norm, combination: Array, norms: Array, convert: Callable[[Fraction], Norm]
    ) -> Norm:
        """The limit for the last column of `combination`, of which a norm of `left` remains.

        Where it is plain which side of it the column is on, another limit on the same side may be given instead.
        """
        norm = norms[len(combination) - 1]
        if self._tol is not None:
            return cast(Norm, convert(self._tol) * norm)
        term_norms = np.abs(combination) * norms[: len(combination)]
        limit: Norm = convert(self._most_rounding) * term_norms.sum()
        if not left > 2 * limit:  # above that bound, the data need not be scanned
            errors = map(self._input_error.get_relative_error, range(len(term_norms)))
            parts = [convert(error) * size for error, size in zip(errors, term_norms, strict=True) if error]
            limit = sum(parts, convert(Fraction(0)))
            if not (left > limit or left < limit * MIN_CANCELLATION_FACTOR):
                factor = self._input_error.compute_cancellation_factor(
                    self._unscale(combination), (term_norms / norm).astype(np.float64)
                )
                limit = limit * factor
        if (
            left > limit
            and r_would_drop(left, norm, convert)
            and self._input_error.is_explained_by_decimal_rounding((term_norms / norm).astype(np.float64))
        ):
            return cast(Norm, convert(R_TOLERANCE) * norm)
        return limit

    def _unscale(self, combination: Array) -> Array:
        coefficients, last = combination.astype(np.float64), len(combination) - 1
        if self._scales is None:
            return coefficients
        return np.asarray(np.ldexp(coefficients, self._scales[last] - self._scales[: last + 1]))

    def surely_keeps(self, inflations: Array, earlier: Array, convert: Callable[[Fraction], Any]) -> bool:
        """Whether this rule and R's both keep some columns, given their inflations and those of the columns before.

        An inflation is a column's norm over what is left of it once all the others are taken out. It is at least
        |c[i]| * norm[i] over what is left, in any combination that the column takes part in.
        """
        tol = convert(max(self._tol or R_TOLERANCE, R_TOLERANCE))
        rounding = convert(self._most_rounding) * (inflations.sum() + earlier.sum())
        return bool(rounding < 1 and (inflations * tol < 1).all())


def r_would_drop[Norm: Any](left: Norm, norm: Norm, convert: Callable[[Fraction], Norm]) -> bool:
    """Whether R's rule drops a column of this norm, of which `left` remains."""
    return bool(left < convert(R_TOLERANCE) * norm)
