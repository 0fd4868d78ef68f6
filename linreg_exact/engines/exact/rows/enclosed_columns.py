"""A block's columns as enclosures, by way of the same slices that the sums use."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from flint import fmpq

from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import Compensated, shifted
from linreg_exact.engines.exact.number.real import Real
from linreg_exact.engines.exact.rows.enclosure import Enclosure
from linreg_exact.engines.exact.sums.atoms import SlicedBatch, SlicedBlock
from linreg_exact.engines.exact.sums.polynomials import Constants, Stepwise, is_computed
from linreg_exact.formula.expressions import Expression

_ATOM_BITS = 110  # just beyond what an Enclosure can hold


class EnclosedColumns:
    """A block's columns as pairs of doubles with error bounds."""

    def __init__(self, block: Block, constants: Constants, enclose: Callable[[Real], Enclosure]) -> None:
        self._sliced, self._constants, self._enclose = SlicedBlock(block, _ATOM_BITS), constants, enclose

    def evaluator(self, rows: slice) -> Callable[[Expression], Enclosure]:
        batch = SlicedBatch(self._sliced, rows)
        steps = Stepwise(partial(self._atom, batch), self._enclose, self._constants)
        return np.errstate(all="ignore")(lambda expression: steps(expression).on_rows(batch.length))

    def _atom(self, batch: SlicedBatch, atom: Expression) -> Enclosure:
        monomial = frozenset([(atom, 1)])
        parts = sorted(batch.monomial(monomial).items()) or [(0, np.zeros(batch.length))]
        unit, top = self._sliced.unit(monomial), parts[-1][0]
        if len(parts) == 1 and unit == 1 and abs(top) < 900 and not is_computed(atom):
            return Enclosure(Compensated(shifted(parts[0][1], top)))
        terms = [shifted(part, position - top) for position, part in parts]
        centre = reduce(Compensated.__add__, terms[1:], Compensated(terms[0]))
        # One share for each of the len(terms) - 1 additions, and one that covers a computed atom's 2**-_ATOM_BITS.
        radius = len(terms) * 2.0**-104 * reduce(np.add, map(np.abs, terms))
        underflow = 2.0**-1000 if top - parts[0][0] > 900 else 0
        return Enclosure(centre, radius + underflow) * Enclosure.of(Real.of(unit * fmpq(2) ** top))
