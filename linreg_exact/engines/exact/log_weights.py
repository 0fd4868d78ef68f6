"""The sum of the logs of the weights. One log of a product is far quicker than a sum of logs."""

import math
from functools import cache

import numpy as np
from flint import arb, ctx

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import Real, Rule
from linreg_exact.engines.exact.rows.fixed import Fixed
from linreg_exact.engines.exact.sums.atoms import scaled_integers
from linreg_exact.engines.exact.sums.polynomials import is_computed
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.sample import Sample

_HALVINGS = 9  # the partial products seldom differ in size by more than 2**40, which the precision can spare
_FEWEST_HALVED = 4096


def log_total(weights: Expression, sample: Sample) -> Real:
    """Of those that are not zero."""

    @cache
    def product(bits: int) -> arb:
        with working_precision(bits):
            return math.prod((_product(weights, block) for block in sample.blocks()), start=arb(1))

    # One pass serves both a double and 50 digits.
    return Real(Rule(lambda: product(max(ctx.prec, 256)).log()))


def _product(weights: Expression, block: Block) -> arb:
    if not (values := Doubles(block).column(weights)).all():
        block = block.take(np.flatnonzero(values))
    if not len(block):
        return arb(1)
    column = scaled_integers(weights, block, ctx.prec)
    product = arb(column.unit) ** len(block) * arb(column.base) ** int(column.steps.sum(dtype=int))
    if is_computed(weights):
        if column.integers.min() <= 0:
            raise DataError("A weight is positive only through rounding. Compute the weights beforehand.")
        product *= arb(1, (2 * len(block), -ctx.prec))
    if len(block) >= _FEWEST_HALVED and column.integers.max() <= 2**53 and ctx.prec <= 4096:
        return product * _product_of_doubles(column.integers.astype(np.float64))
    return math.prod(column.integers.tolist(), start=product)


def _product_of_doubles(values: Array) -> arb:
    """Each half times the other, on all the rows at once."""
    fractions, exponents = np.frexp(np.pad(values, (0, -len(values) % 2**_HALVINGS), constant_values=1))
    factors = Fixed.of(fractions)
    for halving in range(1, _HALVINGS + 1):
        factors = factors[: len(fractions) >> halving] * factors[len(fractions) >> halving :]
    return math.prod(factors.balls().tolist(), start=arb((1, int(exponents.sum(dtype=int)))))
