"""Which columns are aliased. Balls decide it for nearly all; an exact combination is proved in rationals."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from linreg_exact.data.columns import Array
from linreg_exact.engines.elimination import Factors
from linreg_exact.engines.exact.number import rounding, surd
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import zero_bits
from linreg_exact.engines.exact.number.surd import Exact, NotExact
from linreg_exact.engines.exact.solving.systems import BallSystem, RationalSystem, factorise, within_groups
from linreg_exact.engines.exact.sums.cross_products import NEAR_BITS, CrossProducts
from linreg_exact.engines.exact.sums.gram import Gram, from_flint, in_flint, product
from linreg_exact.engines.rank import RankRule, r_would_drop

SOLVE_BITS = 256  # enough for 50 digits unless the problem is badly conditioned
_NEAR_ZERO = 2.0**-64  # of a column's sum of squares. A wider ball calls for more precision, not for a proof.

type NullVector = dict[int, Exact]  # a combination of columns that is zero. The last has a weight of 1.


class _Undecided(Exception):
    """The balls are too wide to say whether a column is aliased."""


class _Entangled(Exception):
    """Some groups' columns are, or are nearly, combinations of the columns before them."""


@dataclass(frozen=True)
class Rank:
    """The decision, and what was found on the way."""

    kept: list[int]
    beyond_r: list[int]
    norms: Array  # of all the columns and the response
    system: BallSystem  # of the kept columns


class Aliasing:
    """Applies the rule for rank to each column in turn."""

    def __init__(self, sums: CrossProducts, rule: RankRule, rows: int) -> None:
        self._sums, self._rule, self._rows = sums, rule, rows
        self._combinations: dict[int, Array] = {}  # for each dense column that was tested
        self._norms: Array = np.empty(0)

    def decide(self) -> Rank:
        """At the lowest precision that settles it."""
        bits = SOLVE_BITS
        while True:
            with working_precision(bits), suppress(_Undecided):
                gram = self._sums.balls(bits)
                self._norms = np.array([square.nonnegative_part().sqrt() for square in gram.diagonal()])
                for is_proof_due in (False, True) if gram.grouping else ():
                    with suppress(_Entangled):
                        return self._with_groups_apart(gram, is_proof_due)
                return self._in_turn(gram.ungrouped(), list(range(len(gram) - 1)))
            bits = rounding.next_precision(bits)

    def _with_groups_apart(self, gram: Gram, is_proof_due: bool) -> Rank:
        """Only the dense columns are tested one by one. One bound then shows that the groups' would all have passed."""
        run = gram.grouping.positions
        before = self._in_turn(gram, list(range(run.start)))
        groups = [column for column in run if not self._norms[column].is_zero()]
        if is_proof_due:
            earlier = {*before.kept, *groups}
            groups = [column for column in groups if not self._is_proved_aliased(column, earlier)]
        settled = [*before.kept, *groups]
        rank = self._in_turn(gram, [*settled, *range(run.stop, len(gram) - 1)], len(settled))
        inflations = (self._norms[rank.kept] * np.sqrt(rank.system.variances))[: len(settled)]
        if not self._rule.surely_keeps(inflations[len(before.kept) :], inflations[: len(before.kept)], surd.enclose):
            raise _Entangled
        return Rank(rank.kept, before.beyond_r + rank.beyond_r, self._norms, rank.system)

    def _in_turn(self, whole: Gram, columns: list[int], settled: int = 0) -> Rank:
        """Tests these columns, but for the first few, which are kept."""
        gram = whole.take([*columns, -1])
        (means, within), run = within_groups(gram), gram.grouping.positions
        dense, groups = [columns[place] for place in gram.grouping.others(len(columns))], columns[run.start : run.stop]
        kept, beyond_r = columns[:settled], []

        def is_aliased(place: int, squares: arb, combination: Array) -> bool:
            column, norm = dense[place], self._norms[dense[place]]
            if place + len(groups) < settled:
                if not squares > 0:
                    raise _Entangled
                return False
            weights = np.full(column + 1, arb(0))
            weights[dense[: place + 1]] = combination
            weights[groups] = -product(means[:, : place + 1], combination[:, None])[:, 0]
            self._combinations[column] = weights
            if (len(kept) == self._rows and _is_narrow(squares, norm)) or self._is_below_limit(
                column, squares, weights, kept
            ):
                return True
            kept.append(column)
            beyond_r.extend([column] * r_would_drop(squares.sqrt(), norm, surd.enclose))
            return False

        factors: Factors = factorise(within, arb, is_aliased)
        places = [*factors.kept, -1]
        own = means[:, places], within[np.ix_(places, places)]
        return Rank(kept, beyond_r, self._norms, BallSystem(whole.take([*kept, -1]), own, factors.of_kept()))

    def _is_below_limit(self, column: int, squares: arb, weights: Array, kept: list[int]) -> bool:
        if squares.is_zero():
            return True
        limit = self._rule.limit(squares.nonnegative_part().sqrt(), weights, self._norms, surd.enclose)
        if squares < limit * limit or squares > limit * limit:
            return bool(squares < limit * limit)
        if _is_narrow(squares, self._norms[column]) and self._is_proved_aliased(column, set(kept)):
            return True
        if ctx.prec < zero_bits(0) or ctx.prec < zero_bits(self._sums.input_bits()) or not squares.is_finite():
            raise _Undecided
        if squares > 0:
            return False  # as in R, a column that is exactly on the limit is kept
        with suppress(NotExact):
            if RationalSystem(self._sums.exact().gram.ungrouped(np.array([*kept, column]))).residual_squares(len(kept)):
                raise _Undecided
        return True

    def _is_proved_aliased(self, column: int, kept: set[int]) -> bool:
        """Whether rational arithmetic finds it to be a combination of the kept columns before it.

        One that holds a computed column, such as a log, is good to `NEAR_BITS`, and that must be far inside the limit.
        """
        vector = self._null_vectors.get(column)
        if vector is None or not vector.keys() - {column} <= kept:
            return False
        weights = self._combinations[column] = np.full(column + 1, arb(0))
        weights[list(vector)] = list(map(surd.enclose, vector.values()))
        if self._sums.nearly_exact().are_exact[list(vector)].all():
            return True
        error = (np.abs(weights) @ self._norms[: column + 1]) * 2.0 ** -(NEAR_BITS // 2)
        return bool(self._rule.limit(arb(0), weights, self._norms, surd.enclose) > error)

    def null_vector(self, column: int) -> Array:
        """For an aliased column, the combination of it and those before it that is zero, in doubles."""
        if self._norms[column].is_zero():
            return np.append(np.zeros(column), 1)
        return self._combinations[column].astype(np.float64)

    @cached_property
    def _null_vectors(self) -> dict[int, NullVector]:
        """By their last column: one for each column that is a combination of earlier ones."""
        rationals = self._sums.nearly_exact()
        scales, squares = rationals.scales[:-1], rationals.gram.diagonal()[:-1]
        found: dict[int, NullVector] = {}
        columns = np.flatnonzero(squares)
        gram = rationals.gram.take([*columns.tolist(), -1])
        means, within = within_groups(gram)
        means, within = means[:, :-1], within[:-1, :-1]
        rows, pivots = _echelon(within)
        if not (free := sorted(set(range(len(within))) - set(pivots))):
            return found
        of_dense = np.full((len(within), len(free)), fmpq())
        of_dense[pivots], of_dense[free, range(len(free))] = -rows[:, free], fmpq(1)
        backwards, _ = _echelon(gram.in_order(of_dense, -product(means, of_dense)).T[:, ::-1])
        for vector in backwards[:, ::-1]:
            used = columns[np.flatnonzero(vector)].tolist()
            weights = vector[np.flatnonzero(vector)] * np.asarray(scales[used[-1]]) / scales[used]
            found[used[-1]] = dict(zip(used, weights, strict=True))
        return found


def _is_narrow(squares: arb, norm: arb) -> bool:
    return bool(squares < _NEAR_ZERO * norm * norm)


def _echelon(matrix: Array) -> tuple[Array, list[int]]:
    """The rows of the reduced echelon form that are not zero, and the column of each one's leading 1."""
    reduced, rank = in_flint(matrix, fmpq).rref()
    rows: Any = from_flint(reduced)[:rank]
    return rows, [int(np.flatnonzero(row)[0]) for row in rows]
