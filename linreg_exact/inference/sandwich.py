"""Robust covariances. Each is inv(X'WX) M inv(X'WX), where M adds up the products of the rows' scores, w e x."""

from fractions import Fraction
from typing import TYPE_CHECKING, cast

import numpy as np

from linreg_exact.common.scalars import Scalar, Scalars
from linreg_exact.data.columns import Array
from linreg_exact.engines.contract import Spread
from linreg_exact.engines.pooling import EACH_ROW, Clusters, Pooling, Windows
from linreg_exact.engines.rows import RowArithmetic, RowArray
from linreg_exact.inference.eigen import decompose_symmetric
from linreg_exact.inference.rows import RowStatistics, formula_of
from linreg_exact.results.definitions import ClusterFactor
from linreg_exact.results.sandwich import NEWEY_WEST, Sandwich

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


def spreads(model: Model, sandwich: Sandwich) -> list[tuple[Scalar, Spread]]:
    """The covariance of the effects over SSE, as a sum of matrices that each have a factor."""
    design = model.project_rows(model.design.counted())

    def multiplier(statistics: RowStatistics, rows: RowArithmetic) -> RowArray:
        score = statistics.unit_residual
        score = score * rows.evaluate(design.weights) if design.weights else score
        match sandwich.kind:
            case "HC2":
                return score / rows.sqrt(statistics.one_minus_h)
            case "HC3":
                return score / statistics.one_minus_h
            case "HC4":
                return score / rows.mapped(
                    lambda room: _hc4_divisor(room, design.sample.length, model.counted_rank), statistics.one_minus_h
                )
        return score

    formula = formula_of(model, design, multiplier)
    parts = [
        (factor, model.solution.score_products(design, formula, pooling)) for factor, pooling in _pools(model, sandwich)
    ]
    if model.definitions.clips_eigenvalues and len(sandwich.clusters) == 2:
        return parts + _cancel_negative_eigenvalues(model, parts)
    return parts


def _cancel_negative_eigenvalues(model: Model, parts: list[tuple[Scalar, Spread]]) -> list[tuple[Scalar, Spread]]:
    """Return a part -λ v v' for each negative eigenvalue λ of the coefficients' covariance, with eigenvector v."""
    engine, r_inverse = model.engine, model.solution.r_inverse
    products = ((factor, *spread(r_inverse)) for factor, spread in parts)
    covariance = np.sum([np.asarray(engine.matmul(left, right.T) * factor) for factor, left, right in products], axis=0)
    if any(entry != entry for entry in covariance.flat):
        return []

    def build_spread(vector: Array) -> Spread:
        effects = np.array(list(map(engine.number, vector)))
        for row in reversed(range(len(effects))):  # back substitution gives R v
            entries = np.asarray(r_inverse[row])
            effects[row] = (effects[row] - sum(entries[row + 1 :] * effects[row + 1 :])) / entries[row]
        column = cast(Scalars, effects[:, None])
        return lambda directions: (directions @ column, directions @ column)

    eigenvalues, vectors = decompose_symmetric(covariance)
    pairs = zip(eigenvalues, vectors.T, strict=True)
    return [(engine.number(-eigenvalue), build_spread(vector)) for eigenvalue, vector in pairs if eigenvalue < 0]


def _hc4_divisor(one_minus_h: Array, rows: int, rank: int) -> Array:
    """(1 - h)^(d / 2), where d is the lesser of 4 and n h / p."""
    ratio = (1 - one_minus_h) * rows / rank
    power = (ratio + 4 - np.abs(ratio - 4)) / 2
    return np.asarray(np.exp(np.log(one_minus_h) * power / 2))


def _pools(model: Model, sandwich: Sandwich) -> list[tuple[Scalar, Pooling]]:
    number = model.engine.number
    if sandwich.kind == NEWEY_WEST:
        # Rows l apart share lag + 1 - l windows, which gives Bartlett's weights, 1 - l / (lag + 1).
        factor = number(model.nobs) / model.residual_df if model.definitions.scales_newey_west else number(1)
        return [(factor / (sandwich.lag + 1), Windows(sandwich.lag + 1))]
    is_scaled = sandwich.kind == "HC1"
    if not sandwich.clusters:
        return [(number(model.nobs) / model.residual_df if is_scaled else number(1), EACH_ROW)]
    scale = number(model.nobs - 1) / model.residual_df if is_scaled else number(1)
    rule, fewest = model.definitions.cluster_factor, count_fewest_clusters(sandwich)

    def compute_factor(codes: Array) -> Fraction:
        cluster_count = fewest if rule is ClusterFactor.FEWEST_CLUSTERS else int(codes.max()) + 1
        return Fraction(1) if rule is ClusterFactor.OMITTED else Fraction(cluster_count, cluster_count - 1)

    return [(sign * scale * number(compute_factor(codes)), Clusters(codes)) for sign, codes in sandwich.groupings()]


def count_fewest_clusters(sandwich: Sandwich) -> int:
    """Return the number of clusters in the cluster variable that has fewest."""
    return min(int(codes.max()) + 1 for codes in sandwich.clusters)
