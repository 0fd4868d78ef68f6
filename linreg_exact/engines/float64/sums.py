"""Cross-products in doubles: plain ones, where those are known to be safe."""

from collections.abc import Iterable, Iterator

import numpy as np

from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import Compensated, two_sum
from linreg_exact.engines.float64.compensated_sums import Sums, are_rounded, compensated_sums, expressions, row_batches
from linreg_exact.engines.grouping import Grouping
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import is_binary

QUICK_ROWS = 10_000  # below this, plain sums save nothing worth having
# Plain sums cost a standard error about log10 of its variance inflation factor in digits.
QUICK_INFLATION = 100
MOST_INFLATION = 1e5  # turning the rows costs only half as many digits
_LOUD = 10  # total over residual sum of squares, from which the residuals are summed in place of the response
_PILOT_ROWS = 1024
FEWEST_GROUPS = 48  # from this many columns, a factor's totals are quicker than plain products
_COUNT_INFLATION = 1e5
_QUICK_OFFSET = 100  # of a column's mean to its spread
_DOT_ROWS = 1024
_QUICK_SIGNAL = 1e8  # of total to residual sum of squares; past it, a plain residual is too rough
_SAFE_SQUARES = (1e-200, 1e200)


def cross_products(design: Design) -> Sums:
    """By plain sums if they are safe and quick, and otherwise by compensated ones."""
    grouping, shifts = _grouping(design), np.zeros(len(design.columns) + 1)
    dense = design.with_columns(grouping.others(len(design.columns)))
    shifts[grouping.others(len(shifts))] = _shifts(dense)
    quick = quick_sums(design, shifts) if design.sample.length >= QUICK_ROWS and not grouping else None
    return quick or compensated_sums(design, shifts, grouping)


def _grouping(design: Design) -> Grouping:
    """The groups share one scale while they are summed, which weights of a very wide range would not fit."""
    grouping = Grouping.find([column.values for column in design.columns], FEWEST_GROUPS)
    weights = design.sample.doubles(design.weights) if grouping and design.weights else np.ones(1)
    return grouping if weights[weights > 0].min() > 1e-100 * weights.max() else Grouping()


def _batches(blocks: Iterable[Block], design: Design) -> Iterator[tuple[list[Array], Array | None]]:
    columns = expressions(design)
    for batch in blocks:
        evaluate = Doubles(batch)
        weights = evaluate.column(design.weights) if design.weights else None
        yield [evaluate.column(expression) for expression in columns], weights


def _shifts(design: Design) -> Array:
    """A central value from each column. Being one of the data, it takes a constant column to exactly zero."""
    shifts = np.zeros(len(design.columns) + 1)
    for columns, weights in _batches(row_batches(design, len(shifts)), design) if design.intercept else ():
        rows = slice(None, None, 1 + len(columns[0]) // 512) if weights is None else np.flatnonzero(weights)[:512]
        values = np.array([column[rows] for column in columns[1:]])
        if values.size:
            shares = np.ones(values.shape[1]) if weights is None else weights[rows] / weights[rows].max()
            central = np.abs(values - values @ (shares / shares.sum())[:, None]).argmin(axis=1)
            shifts[1:] = values[np.arange(len(values)), central]
            break
    return np.where(np.abs(shifts) < 1e300, shifts, 0)  # a difference of two such values could overflow


def _shifted_batches(blocks: Iterable[Block], design: Design, shifts: Array) -> Iterator[Array]:
    """Each batch's columns, as rows, times the roots of the weights. The buffer is reused."""
    buffer = np.empty((0, 0))
    for columns, weights in _batches(blocks, design):
        if buffer.shape[1] != len(columns[0]):
            buffer = np.empty((len(columns), len(columns[0])))
        for row, column, shift in zip(buffer, columns, shifts, strict=True):
            np.subtract(column, shift, out=row)
        if weights is not None:
            buffer *= np.sqrt(weights)
        yield buffer


def _plain_product(rows: Array) -> Array:
    if len(rows) > 4:
        return np.asarray(rows @ rows.T)
    # BLAS is slow at a matrix product this narrow. Its dot product needs short runs: repeated values round alike.
    whole = rows.shape[1] // _DOT_ROWS * _DOT_ROWS
    runs, rest = rows[:, :whole].reshape(len(rows), -1, _DOT_ROWS), rows[:, whole:]
    product: Array = rest @ rest.T
    for index, run in enumerate(runs):
        product[index, : index + 1] += np.vecdot(runs[: index + 1], run).sum(axis=1)
        product[:index, index] = product[index, :index]
    return product


def _total(parts: Iterator[Array]) -> Compensated:
    high = next(parts)
    low = np.zeros_like(high)
    for part in parts:
        high, error = two_sum(high, part)
        low = low + error
    return Compensated(*two_sum(high, low))


@np.errstate(all="ignore")
def quick_sums(design: Design, shifts: Array) -> Sums | None:
    """Plain sums, or None if they turn out to be too rough.

    Where columns are related, the rows are first turned so that they are not, by a recipe from a few of the rows. If
    those few mislead, a second pass takes its recipe from the first.
    """
    # Unweighted sums of 0 and 1 are exact, so those columns' own inflation magnifies no error.
    are_counts = np.array([not design.weights and is_binary(column.values) for column in design.columns], dtype=bool)
    estimate, rounded = _plain_product(next(_shifted_batches([_pilot(design)], design, shifts))), are_rounded(design)
    for _ in range(2 if design.columns else 0):
        recipe = _recipe(estimate, are_counts)
        batches = _shifted_batches(row_batches(design, len(shifts)), design, shifts)
        turned = _total(_plain_product(_turned(rows, recipe)) for rows in batches)
        sums = _turned_back(turned, recipe)
        estimate, squares = sums.high, sums.high.diagonal()
        inflation, signal = _inflations(estimate, are_counts)
        norms, most = np.sqrt(squares), inflation.max()
        is_in_range = ((squares > _SAFE_SQUARES[0]) & (squares < _SAFE_SQUARES[1])).all()
        # A column that was rounded to doubles has errors on the scale of its mean, not of its spread.
        offsets = (np.abs(shifts) * norms[0] / norms)[rounded] * np.sqrt(max(1, most / QUICK_INFLATION))
        if not (is_in_range and most < MOST_INFLATION and signal < _QUICK_SIGNAL and (offsets <= _QUICK_OFFSET).all()):
            return None
        inflation, signal = _inflations(turned.high, are_counts & (len(recipe) <= 1))
        if inflation.max() < QUICK_INFLATION and signal < _LOUD:
            scales = np.frexp(norms)[1]
            return Sums(sums.shifted(-np.add.outer(scales, scales)), shifts, scales, rounded)
    return None


def _pilot(design: Design) -> Block:
    block = next(design.sample.blocks())
    return block.take(slice(None, None, 1 + len(block) // max(_PILOT_ROWS, 8 * len(design.columns))))


def _inflations(products: Array, are_counts: Array) -> tuple[Array, float]:
    """Each column's variance inflation factor, and the total sum of squares over the residual one. NaN if singular."""
    norms = np.sqrt(products.diagonal())
    try:
        root = np.linalg.inv(np.linalg.cholesky(products / np.outer(norms, norms)))
    except np.linalg.LinAlgError:
        return np.full(len(are_counts), np.nan), np.nan
    inflation = (root[:-1, :-1] ** 2).sum(axis=0)
    return np.where(are_counts & (inflation < _COUNT_INFLATION), 1, inflation), root[-1, -1] ** 2


def _recipe(products: Array, are_counts: Array) -> Array:
    """The combinations to sum in place of the last so many columns: of none, of the response alone, or of all."""
    inflation, signal = _inflations(products, are_counts)
    if not signal * inflation.max() > _LOUD / 2:
        return np.empty((0, len(products)))
    norms = np.sqrt(products.diagonal())
    recipe = np.tril(np.linalg.inv(np.linalg.cholesky(products / np.outer(norms, norms)))) / norms
    recipe = recipe / recipe.diagonal()[:, None]
    return np.asarray(recipe if inflation.max() > QUICK_INFLATION / 2 else recipe[-1:])


def _turned(rows: Array, recipe: Array) -> Array:
    if len(recipe) == 1:
        rows[-1] = recipe[0] @ rows
    return recipe @ rows if len(recipe) > 1 else rows


def _turned_back(turned: Compensated, recipe: Array) -> Compensated:
    """The columns' own sums. One step of Newton's method gives the recipe's inverse to twice a double's digits."""
    if not len(recipe):
        return turned
    # A compensated product is accurate only relative to its largest terms, so the columns are scaled alike first.
    identity, scales = np.eye(recipe.shape[1]), np.frexp(turned.high.diagonal())[1] // 2
    forth = np.ldexp(np.vstack([identity[: -len(recipe)], recipe]), scales - scales[:, None])
    exponents = np.add.outer(scales, scales)
    rough = np.tril(np.linalg.inv(forth))
    back: Compensated = Compensated(rough) + rough @ (identity - Compensated(forth) @ Compensated(rough)).high
    return (back @ turned.shifted(-exponents) @ back.T).shifted(exponents)
