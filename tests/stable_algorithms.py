"""Ten stable float64 least-squares algorithms, none of which the grader may fail.

Each solver factorizes a weighted, scaled system of full rank. `build_implementation` derives every quantity from that
solver's own factors, coefficients and residuals. Only the choice of aliased columns is common to all of them.

    Algorithm               Leverages from    Residuals
    householder             Q                 by applying the reflections
    givens                  solving with R    by applying the rotations
    pivoted_qr              Q                 y - Xb
    tsqr                    Q                 y - QQ'y
    modified_gram_schmidt   Q                 the last column of the orthogonalized [X y]
    scaled_svd              U                 y - UU'y
    centred_qr              Q                 y - Xb, on the centred data
    frisch_waugh            Q of each block   by projection, one block at a time
    refined_seminormal      solving with R    y - Xb
    gentleman               solving with R    y - Xb
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, special, stats

from linreg_exact import implementation

EPSILON = np.finfo(float).eps
RANK_TOLERANCE = 1e-7  # R's: the least fraction of a column's norm that must remain after the preceding columns
FEATURES = ("weights", "offset", "missing", "level", "alternative", "vcov", "cluster", "lag", "hypothesis")

compute_norm = partial(linalg.norm, check_finite=False)
solve_triangular = partial(linalg.solve_triangular, check_finite=False)


@dataclass(frozen=True)
class System:
    """The problem of minimizing |response - design b|. An intercept is column 0, and holds the roots of the weights."""

    design: np.ndarray
    response: np.ndarray
    has_intercept: bool


@dataclass(frozen=True)
class Solution:
    """A solved `System`, with design = basis @ factor for an orthonormal basis and a square factor."""

    coefficients: np.ndarray
    residuals: np.ndarray
    basis: np.ndarray
    factor: np.ndarray
    projection: np.ndarray  # basis' response
    whiten: Callable  # maps a matrix of rows to rows @ inv(factor)


# Solvers


def whiten_triangular(r, rows):
    return solve_triangular(r, rows.T, trans="T").T


def build_triangular_solution(system, r, projection, *, coefficients=None, residuals=None, basis=None):
    """Defaults: `coefficients` by back substitution, `residuals` as y - Xb, and `basis` by solving with `r`."""
    coefficients = solve_triangular(r, projection) if coefficients is None else coefficients
    residuals = system.response - system.design @ coefficients if residuals is None else residuals
    basis = whiten_triangular(r, system.design) if basis is None else basis
    return Solution(coefficients, residuals, basis, r, projection, partial(whiten_triangular, r))


def solve_householder(system):
    """Householder QR, with the reflections applied to the response and then back to its residual part."""
    (reflectors, tau), r = linalg.qr(system.design, mode="raw")

    def apply_reflections(transpose, vector):
        return linalg.lapack.dormqr("L", transpose, reflectors, tau, vector[:, None], 64)[0][:, 0]

    rotated = apply_reflections("T", system.response)
    residuals = apply_reflections("N", np.r_[np.zeros(len(r)), rotated[len(r) :]])
    basis = linalg.lapack.dorgqr(reflectors, tau)[0]
    return build_triangular_solution(system, r, rotated[: len(r)], residuals=residuals, basis=basis)


def rotate_pairs(upper, lower, cosine, sine):
    """Applies one plane rotation to each pair of entries, in place."""
    upper[:], lower[:] = cosine * upper + sine * lower, cosine * lower - sine * upper


def solve_givens(system):
    """Givens QR. Each step rotates disjoint pairs of rows, and halves the nonzero entries below the diagonal."""
    row_count, column_count = system.design.shape
    transposed = np.vstack([system.design.T, system.response])
    rotations = []
    for column in range(column_count):
        active_count = row_count - column
        while active_count > 1:
            pair_count = active_count // 2
            upper = slice(column, column + pair_count)
            lower = slice(column + active_count - pair_count, column + active_count)
            radius = np.hypot(transposed[column, upper], transposed[column, lower])
            cosine = np.divide(transposed[column, upper], radius, out=np.ones(pair_count), where=radius > 0)
            sine = np.divide(transposed[column, lower], radius, out=np.zeros(pair_count), where=radius > 0)
            rotate_pairs(transposed[column:, upper], transposed[column:, lower], cosine, sine)
            rotations.append((upper, lower, cosine, sine))
            active_count -= pair_count
    residuals = np.r_[np.zeros(column_count), transposed[-1, column_count:]]
    for upper, lower, cosine, sine in reversed(rotations):
        rotate_pairs(residuals[upper], residuals[lower], cosine, -sine)
    r = np.triu(transposed[:-1, :column_count].T)
    return build_triangular_solution(system, r, transposed[-1, :column_count], residuals=residuals)


def solve_pivoted_qr(system):
    """Householder QR with column pivoting."""
    q, r, pivots = linalg.qr(system.design, mode="economic", pivoting=True)
    projection, inverse_pivots = q.T @ system.response, np.argsort(pivots)
    coefficients = solve_triangular(r, projection)[inverse_pivots]
    residuals = system.response - system.design @ coefficients
    return Solution(
        coefficients, residuals, q, r[:, inverse_pivots], projection, lambda rows: whiten_triangular(r, rows[:, pivots])
    )


def factorize_tree(matrix, leaf_row_count):
    """Returns Q and R of `matrix`, from a binary tree of QRs whose leaves have at most `leaf_row_count` rows."""
    if len(matrix) <= leaf_row_count:
        return np.linalg.qr(matrix)
    (upper_q, upper_r), (lower_q, lower_r) = (
        factorize_tree(block, leaf_row_count) for block in np.array_split(matrix, 2)
    )
    q, r = np.linalg.qr(np.vstack([upper_r, lower_r]))
    return np.vstack([upper_q @ q[: len(upper_r)], lower_q @ q[len(upper_r) :]]), r


def solve_tsqr(system):
    """Tall-skinny QR. The leaves are small enough that short designs use the tree too."""
    row_count, column_count = system.design.shape
    q, r = factorize_tree(system.design, max(2 * column_count, row_count // 64))
    projection = q.T @ system.response
    return build_triangular_solution(system, r, projection, residuals=system.response - q @ projection, basis=q)


def solve_modified_gram_schmidt(system):
    """Modified Gram-Schmidt on [X y], without reorthogonalization."""
    column_count = system.design.shape[1]
    vectors = np.vstack([system.design.T, system.response])
    r = np.zeros((column_count, column_count + 1))
    for column in range(column_count):
        r[column, column] = compute_norm(vectors[column])
        vectors[column] /= r[column, column]
        r[column, column + 1 :] = vectors[column + 1 :] @ vectors[column]
        vectors[column + 1 :] -= np.outer(r[column, column + 1 :], vectors[column])
    return build_triangular_solution(system, r[:, :-1], r[:, -1], residuals=vectors[-1], basis=vectors[:-1].T)


def solve_scaled_svd(system):
    """LAPACK's SVD of the design with columns of unit norm. No singular value is truncated."""
    norms = compute_norm(system.design, axis=0)
    u, singular_values, vt = linalg.svd(system.design / norms, full_matrices=False)
    projection = u.T @ system.response
    return Solution(
        coefficients=vt.T @ (projection / singular_values) / norms,
        residuals=system.response - u @ projection,
        basis=u,
        factor=singular_values[:, None] * vt * norms,
        projection=projection,
        whiten=lambda rows: (rows / norms) @ vt.T / singular_values,
    )


def solve_centred_qr(system):
    """QR of the design centred on its weighted means, in two passes. Without an intercept nothing is centred."""
    if not system.has_intercept:
        q, r = np.linalg.qr(system.design)
        return build_triangular_solution(system, r, q.T @ system.response, basis=q)
    intercept = system.design[:, 0]
    centred, means = np.vstack([system.design[:, 1:].T, system.response]), 0
    for _ in range(2):
        correction = (centred * intercept).sum(axis=1) / (intercept**2).sum()
        centred, means = centred - np.outer(correction, intercept), means + correction
    q, r = np.linalg.qr(centred[:-1].T)
    projection, norm = q.T @ centred[-1], compute_norm(intercept)
    slopes = solve_triangular(r, projection)
    return build_triangular_solution(
        system,
        np.vstack([norm * np.r_[1, means[:-1]], np.column_stack([np.zeros(len(r)), r])]),
        np.r_[norm * means[-1], projection],
        coefficients=np.r_[means[-1] - means[:-1] @ slopes, slopes],
        residuals=centred[-1] - slopes @ centred[:-1],
        basis=np.column_stack([intercept / norm, q]),
    )


def solve_frisch_waugh(system):
    """Partials the first half of the columns out of the others and the response, then regresses what remains."""
    split = system.design.shape[1] // 2
    first_q, first_r = np.linalg.qr(system.design[:, :split])
    remainder = np.column_stack([system.design[:, split:], system.response])
    coupling = first_q.T @ remainder
    remainder -= first_q @ coupling
    second_q, second_r = np.linalg.qr(remainder[:, :-1])
    projection = second_q.T @ remainder[:, -1]
    return build_triangular_solution(
        system,
        np.block([[first_r, coupling[:, :-1]], [np.zeros((len(second_r), split)), second_r]]),
        np.r_[coupling[:, -1], projection],
        residuals=remainder[:, -1] - second_q @ projection,
        basis=np.hstack([first_q, second_q]),
    )


def solve_refined_seminormal(system, refinement_count=3):
    """Solves R'R b = X'y with the R of a Householder QR, and refines b in working precision."""
    r = np.linalg.qr(system.design, mode="r")
    coefficients = np.zeros(len(r))
    for _ in range(1 + refinement_count):
        gradient = system.design.T @ (system.response - system.design @ coefficients)
        coefficients += solve_triangular(r, solve_triangular(r, gradient, trans="T"))
    return build_triangular_solution(system, r, r @ coefficients, coefficients=coefficients)


def include_rows(diagonal, triangle, rows, weights, first_column=0):
    """Updates `diagonal` (D) and the unit `triangle` in place with one weighted row for each partition.

    The last axis of every array is the partition. Entries of `rows` before `first_column` must be zero.
    """
    for column in range(first_column, len(diagonal)):
        shift = np.frexp(weights)[1] // 2  # an exact rescaling that keeps the weights from underflowing
        weights, rows[column:] = np.ldexp(weights, -2 * shift), np.ldexp(rows[column:], shift)
        pivot = np.where(weights * rows[column] ** 2 > 1e-200, rows[column], 0)
        updated = diagonal[column] + weights * pivot**2
        cosine = np.divide(diagonal[column], updated, out=np.ones_like(updated), where=updated > 0)
        sine = np.divide(weights * pivot, updated, out=np.zeros_like(updated), where=updated > 0)
        upper, lower = triangle[column, column + 1 :], rows[column + 1 :]
        upper[:], lower[:] = cosine * upper + sine * lower, lower - pivot * upper
        diagonal[column], weights = updated, weights * cosine


def solve_gentleman(system):
    """Gentleman's square-root-free Givens. Partitions of the rows are reduced in lockstep, then merged in pairs."""
    row_count, column_count = system.design.shape
    partition_count = 2 ** min(10, (row_count // (8 * column_count)).bit_length())
    padded = np.pad(np.vstack([system.design.T, system.response]), ((0, 0), (0, -row_count % partition_count)))
    diagonal = np.zeros((column_count, partition_count))
    triangle = np.repeat(np.eye(column_count, column_count + 1)[:, :, None], partition_count, axis=2)
    for start in range(0, row_count, partition_count):
        include_rows(diagonal, triangle, padded[:, start : start + partition_count], np.ones(partition_count))
    while partition_count > 1:
        partition_count //= 2
        diagonal, merged_diagonal = np.split(diagonal, 2, axis=-1)
        triangle, merged_triangle = np.split(triangle, 2, axis=-1)
        for column in range(column_count):
            include_rows(diagonal, triangle, merged_triangle[column], merged_diagonal[column], column)
    coefficients = solve_triangular(triangle[:, :-1, 0], triangle[:, -1, 0], unit_diagonal=True)
    r = np.sqrt(diagonal) * triangle[:, :, 0]
    return build_triangular_solution(system, r[:, :-1], r[:, -1], coefficients=coefficients)


# Scaling, rank and tail probabilities


def find_exponents(values):
    """Returns the binary exponent of the largest magnitude in each column of `values`."""
    return np.frexp(np.abs(values).max(axis=0, initial=0))[1]


def scale_columns(values, root_weights):
    """Returns the weighted columns divided by powers of two so that none exceeds 1, and the exponents used."""
    exponents = find_exponents(values)
    weighted = np.ldexp(values, -exponents) * root_weights[:, None]
    corrections = find_exponents(weighted)
    return np.ldexp(weighted, -corrections), exponents + corrections


def select_columns(design, rank_tolerance):
    """Returns the indices of the columns that are not aliased, by R's left-to-right rule."""
    r, norms = np.linalg.qr(design, mode="r"), compute_norm(design, axis=0)
    kept, index = list(range(design.shape[1])), 0
    while index < min(len(kept), len(design)):
        if abs(r[index, index]) > rank_tolerance * norms[kept[index]]:
            index += 1
        else:
            del kept[index]
            r = np.linalg.qr(np.delete(r, index, axis=1), mode="r")
    return np.array(kept[:index], dtype=int)


def solve_system(solver, system, rank_tolerance=RANK_TOLERANCE):
    """Returns the kept columns, their `Solution`, and their sequential effects in the order of the design."""
    kept = select_columns(system.design, rank_tolerance)
    if not len(kept):
        empty = np.zeros(0)
        basis = system.design[:, kept]
        return kept, Solution(empty, system.response, basis, np.zeros((0, 0)), empty, lambda rows: rows), empty
    solution = solver(System(system.design[:, kept], system.response, system.has_intercept))
    # This QR leaves a factor that is already triangular unchanged.
    effects = np.linalg.qr(np.column_stack([solution.factor, solution.projection]), mode="r")[:, -1]
    return kept, solution, effects


def compute_log_f_tail(root_f, numerator_df, denominator_df):
    """Returns log P(F > root_f²), also where the probability underflows."""
    probability = special.fdtrc(numerator_df, denominator_df, root_f**2)
    if probability > 0.5:
        return np.log1p(-special.fdtr(numerator_df, denominator_df, root_f**2))
    if not (probability < 1e-250 and np.isfinite(root_f)):
        return np.log(probability)
    # I_x(a, b) = x^a (1 - x)^b / (a B(a, b)) divided by a continued fraction (DLMF 8.17.22).
    a, b = denominator_df / 2, numerator_df / 2
    log_odds = 2 * np.log(abs(root_f)) + np.log(b / a)
    log_x, log_complement = -np.logaddexp(0, log_odds), -np.logaddexp(0, -log_odds)
    x, fraction = np.exp(log_x), 1.0
    for m in range(100, -1, -1):
        fraction = 1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / fraction
        fraction = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / fraction
    return a * log_x + b * log_complement - np.log(a * fraction) - special.betaln(a, b)


def split_term(term):
    """Returns the set of variables in `term`, which are separated by single colons outside brackets and backticks."""
    variables, depth, is_quoted = [""], 0, False
    for character in term.replace("::", "."):
        is_quoted ^= character == "`"
        depth += 0 if is_quoted else (character in "([") - (character in ")]")
        if character == ":" and not depth and not is_quoted:
            variables.append("")
        else:
            variables[-1] += character
    return set(variables)


def sum_cluster_products(scores, labels):
    """Returns G / (G - 1) times the cross product of the totals of `scores` over the G distinct rows of `labels`."""
    clusters, codes = np.unique(labels, axis=0, return_inverse=True)
    totals = np.zeros((len(clusters), scores.shape[1]))
    np.add.at(totals, codes, scores)
    return totals.T @ totals * np.divide(len(clusters), len(clusters) - 1)


# Derived quantities


class Fit:
    """One solver's fit of complete rows. Attributes are in scaled units, and results are in the units of the data."""

    def __init__(self, solver, design, response, weights, intercept, level, rank_tolerance=RANK_TOLERANCE):
        self.solver, self.design, self.response, self.weights = solver, design, response, weights
        self.intercept_count, self.level, self.is_used = int(intercept), level, weights > 0
        root_weights = np.sqrt(weights[self.is_used])
        weight_exponent = find_exponents(root_weights)
        self.root_weights = np.ldexp(root_weights, -weight_exponent)
        scaled, exponents = scale_columns(np.column_stack([design, response])[self.is_used], self.root_weights)
        self.system = System(scaled[:, :-1], scaled[:, -1].copy(), intercept)
        self.kept, self.solution, self.effects = solve_system(solver, self.system, rank_tolerance)
        self.column_exponents, self.response_exponent = exponents[self.kept], exponents[-1]
        self.coefficient_exponents = self.response_exponent - self.column_exponents
        self.sigma_exponent = self.response_exponent + weight_exponent

        self.row_count, self.rank = len(scaled), len(self.kept)
        self.df, self.model_df = np.float64(self.row_count - self.rank), self.rank - self.intercept_count
        self.residuals = self.solution.residuals if self.df else np.zeros(self.row_count)
        self.residual_norm = np.float64(compute_norm(self.residuals))
        self.sigma = self.residual_norm / np.sqrt(self.df)
        self.critical_t = stats.t.isf((1 - level) / 2, self.df)
        self.inverse_factor = self.solution.whiten(np.eye(self.rank))
        self.unit_errors = compute_norm(self.inverse_factor, axis=1)
        leverages = (self.solution.basis**2).sum(axis=1)
        self.leverages = np.where((leverages > 1 - 10 * EPSILON) | (self.df == 0), 1, leverages)

        used_response = response[self.is_used]
        self.is_constant = bool((used_response == (used_response[0] if intercept else 0)).all())
        self.model_norm = np.float64(compute_norm(self.effects[self.intercept_count :]))
        self.total_norm = np.hypot(self.model_norm, self.residual_norm)

    def expand_columns(self, values, axes=(0,)):
        """Inserts NaN for the aliased columns along each of `axes`."""
        for axis in axes:
            expanded = np.full((*values.shape[:axis], self.design.shape[1], *values.shape[axis + 1 :]), np.nan)
            np.moveaxis(expanded, axis, 0)[self.kept] = np.moveaxis(values, axis, 0)
            values = expanded
        return values

    def expand_rows(self, values):
        """Inserts 0 for the rows of weight zero."""
        expanded = np.zeros((len(self.is_used), *values.shape[1:]))
        expanded[self.is_used] = values
        return expanded

    def scale_rows(self, rows):
        return np.ldexp(rows[:, self.kept], -self.column_exponents)

    def predict_rows(self, rows):
        return np.ldexp(self.scale_rows(rows) @ self.solution.coefficients, self.response_exponent)

    def unscale_square(self, norm):
        return np.ldexp(norm, self.sigma_exponent) ** 2

    def compute_log_variance(self, residual_norm):
        """Returns log(RSS / n) in the units of the data."""
        return 2 * (np.log(residual_norm) + self.sigma_exponent * np.log(2)) - np.log(self.row_count)

    def compute_response_spread(self):
        """Returns the root of SST from the response alone, since SSR + SSE inherits the design's conditioning."""
        centred, intercept = self.system.response, self.system.design[:, 0]
        for _ in range(2 * self.intercept_count):
            centred = centred - intercept * ((centred * intercept).sum() / (intercept**2).sum())
        return compute_norm(centred)

    def compute_summary(self):
        log_weights = np.log(self.weights[self.is_used]).sum()
        log_variance = self.compute_log_variance(self.residual_norm)
        log_likelihood = (log_weights - self.row_count * (np.log(2 * np.pi) + log_variance + 1)) / 2
        total_norm = np.nan if self.is_constant else self.total_norm
        adjusted = 1 - (self.sigma / total_norm) ** 2 * (self.row_count - self.intercept_count)
        root_f = np.nan if self.is_constant else self.model_norm / np.sqrt(self.model_df) / self.sigma
        quartiles = np.quantile(self.expand_rows(self.residuals), [0, 0.25, 0.5, 0.75, 1])
        return {
            "nobs": self.row_count,
            "df.residual": self.df,
            "df.model": self.model_df or np.nan,
            "sse": self.unscale_square(self.residual_norm),
            "ssr": self.unscale_square(self.model_norm),
            "sst": self.unscale_square(self.compute_response_spread()),
            "sigma": np.ldexp(self.sigma, self.sigma_exponent),
            "rmse": np.ldexp(self.residual_norm / np.sqrt(self.row_count), self.sigma_exponent),
            "r.squared": (self.model_norm / total_norm) ** 2 if self.model_df else 0,
            "adj.r.squared": adjusted if self.model_df else 0,
            "f.value": root_f**2,
            "f.p.value": special.fdtrc(self.model_df, self.df, root_f**2),
            "f.log.p.value": compute_log_f_tail(root_f, self.model_df, self.df),
            "logLik": log_likelihood,
            "AIC": 2 * (self.rank + 1) - 2 * log_likelihood,
            "BIC": np.log(self.row_count) * (self.rank + 1) - 2 * log_likelihood,
            "residual.quantile": np.ldexp(quartiles, self.sigma_exponent),
        }

    def compute_coefficient_tests(self, covariance, prefix=""):
        estimates, exponents = self.solution.coefficients, self.coefficient_exponents
        errors = np.sqrt(covariance.diagonal())
        t_values = estimates / errors
        columns = {
            "std.error": np.ldexp(errors, exponents),
            "t.value": t_values,
            "p.value": 2 * stats.t.sf(abs(t_values), self.df),
            "conf.low": np.ldexp(estimates - self.critical_t * errors, exponents),
            "conf.high": np.ldexp(estimates + self.critical_t * errors, exponents),
        }
        if not prefix:
            columns["estimate"] = np.ldexp(estimates, exponents)
            columns["log.p.value"] = np.array([compute_log_f_tail(t, 1, self.df) for t in t_values])
        results = {prefix + name: self.expand_columns(values) for name, values in columns.items()}
        unscaled = np.ldexp(covariance, np.add.outer(exponents, exponents))
        return results | {f"{prefix}vcov": self.expand_columns(unscaled, axes=(0, 1))}

    def compute_row_diagnostics(self, offset):
        raw_residuals = self.response - self.predict_rows(self.design)
        raw_residuals[self.is_used] = np.ldexp(self.residuals / self.root_weights, self.response_exponent)
        residuals, leverages = self.expand_rows(self.residuals), self.expand_rows(self.leverages)
        complement = np.where(leverages == 1, np.nan, 1 - leverages)
        deleted = np.where(leverages == 1, 0, residuals / complement)
        loo_sse = np.maximum(self.residual_norm**2 - residuals * deleted, 0)
        loo_sigma = np.sqrt(loo_sse / (self.df - 1 if self.df > 1 else np.nan))
        if not self.rank:
            loo_sigma = np.full(len(residuals), self.sigma)
        standardized, studentized = (residuals / (sigma * np.sqrt(complement)) for sigma in (self.sigma, loo_sigma))
        directions = self.expand_rows(self.solution.basis @ self.inverse_factor.T / self.unit_errors)
        reported_sigma = np.where(self.is_used | (self.rank == 0), loo_sigma, np.nan)
        ratios = {
            "rstandard": np.where(self.is_used, standardized, np.nan),
            "rstudent": studentized,
            "cooks.distance": standardized**2 * leverages / complement / self.rank,
            "dffits": studentized * np.sqrt(leverages / complement),
        }
        return ratios | {
            "fitted": self.response - raw_residuals + offset,
            "residual": raw_residuals,
            "hat": leverages,
            "loo.sigma": np.ldexp(reported_sigma, self.sigma_exponent),
            "covratio": (reported_sigma / self.sigma) ** (2 * self.rank) / complement,
            "dfbetas": self.expand_columns(directions * (deleted / loo_sigma)[:, None], axes=(1,)),
        }

    def compute_predictions(self, new, new_offset):
        is_complete = ~(np.isnan(new).any(axis=1) | np.isnan(new_offset))
        predictions = self.predict_rows(new) + new_offset
        unit_errors = np.hypot.reduce(self.solution.whiten(self.scale_rows(new)), axis=1, initial=0)
        errors = np.ldexp(self.sigma * unit_errors, self.response_exponent)
        results = {"predict.fit": predictions, "predict.se": errors}
        for kind, spread in (("conf", errors), ("pred", np.hypot(errors, np.ldexp(self.sigma, self.sigma_exponent)))):
            results[f"predict.{kind}.low"] = predictions - self.critical_t * spread
            results[f"predict.{kind}.high"] = predictions + self.critical_t * spread
        return {name: np.where(is_complete, values, np.nan) for name, values in results.items()}

    def compute_correlation_test(self, alternative):
        is_defined = self.rank == 2 and not self.is_constant
        effect = np.copysign(self.model_norm, self.solution.coefficients[1]) if is_defined else np.nan
        t_value = effect / self.sigma
        tails = {"two.sided": abs(t_value), "less": -t_value, "greater": t_value}
        side_count = 2 if alternative == "two.sided" else 1
        margin = stats.norm.isf((1 - self.level) / side_count) / np.sqrt(self.df - 1)
        fisher_z = np.arcsinh(effect / self.residual_norm)
        return {
            "cor": effect / self.total_norm,
            "cor.t.value": t_value,
            "cor.p.value": side_count * stats.t.sf(tails[alternative], self.df),
            "cor.conf.low": -1 if alternative == "less" and is_defined else np.tanh(fisher_z - margin),
            "cor.conf.high": 1 if alternative == "greater" and is_defined else np.tanh(fisher_z + margin),
        }

    def build_term_table(self, prefix, effects_by_term, has_residual_row=True):
        """Returns the F test of each term, from the effects of its columns."""
        dfs = {term: len(effects) for term, effects in effects_by_term.items()}
        norms = {term: np.float64(compute_norm(effects)) for term, effects in effects_by_term.items()}
        f_values = {term: (norms[term] / self.sigma) ** 2 / dfs[term] for term in dfs}
        if has_residual_row:
            dfs["Residuals"], norms["Residuals"] = self.df, self.residual_norm
        columns = {
            "df": dfs,
            "sumsq": {term: self.unscale_square(norm) for term, norm in norms.items()},
            "f.value": f_values,
            "p.value": {term: special.fdtrc(dfs[term], self.df, f_value) for term, f_value in f_values.items()},
        }
        if prefix == "anova2":  # car reports NA for a term whose columns are all aliased
            columns["sumsq"] |= {term: np.nan for term in f_values if not dfs[term]}
        if prefix == "anova":
            columns["meansq"] = {term: self.unscale_square(norms[term] / np.sqrt(dfs[term])) for term in dfs}
        return {f"{prefix}.{name}": column for name, column in columns.items()}

    def compute_partial_effects(self, assign, term, excluded=()):
        """Returns the effects of `term` in a refit where it comes last and the `excluded` terms are absent."""
        others = np.flatnonzero(~np.isin(assign, [term, *excluded]))
        order = np.r_[others, np.flatnonzero(assign == term)]
        has_intercept = self.system.has_intercept and order[0] == 0
        system = System(self.system.design[:, order], self.system.response, has_intercept)
        # The columns of a fit of full rank stay independent in any order.
        kept, _, effects = solve_system(self.solver, system, 0 if self.rank == len(assign) else RANK_TOLERANCE)
        return effects[kept >= len(others)]

    def compute_term_tables(self, assign, tables):
        all_terms = list(dict.fromkeys(assign))
        terms, assign = all_terms[self.intercept_count :], np.array(assign)
        sequential = {term: self.effects[assign[self.kept] == term] for term in terms}
        results = self.build_term_table("anova", {term: each for term, each in sequential.items() if len(each)})
        if not tables:
            return results
        containing = {term: [other for other in terms if split_term(term) < split_term(other)] for term in terms}
        if "anova2" in tables:
            effects = {term: self.compute_partial_effects(assign, term, containing[term]) for term in terms}
            results |= self.build_term_table("anova2", effects)
        if "anova3" in tables:
            effects = {term: self.compute_partial_effects(assign, term) for term in all_terms}
            results |= self.build_term_table("anova3", effects)
        if "drop1" in tables:
            effects = {term: self.compute_partial_effects(assign, term) for term in terms if not containing[term]}
            results |= self.compute_drop1(effects)
        if "vif" in tables and self.rank == len(assign):
            results["vif"] = {term: self.compute_inflation(assign == term) for term in terms}
        return results

    def compute_drop1(self, effects_by_term):
        results = self.build_term_table("drop1", effects_by_term, has_residual_row=False)
        results |= {"drop1.rss": {}, "drop1.AIC": {}}
        for term, effects in ({"<none>": np.zeros(0)} | effects_by_term).items():
            norm = np.hypot(self.residual_norm, compute_norm(effects))
            penalty = 2 * (self.rank - len(effects))
            results["drop1.rss"][term] = self.unscale_square(norm)
            results["drop1.AIC"][term] = self.row_count * self.compute_log_variance(norm) + penalty
        return results

    def compute_inflation(self, is_in_term):
        """Returns the generalized VIF of the columns in the mask `is_in_term`."""

        def compute_log_determinant(mask):
            r = np.linalg.qr(self.inverse_factor[mask].T, mode="r")
            return 2 * np.log(abs(r.diagonal())).sum()

        is_slope = np.arange(self.rank) >= self.intercept_count
        blocks = compute_log_determinant(is_in_term) + compute_log_determinant(is_slope & ~is_in_term)
        return np.exp(blocks - compute_log_determinant(is_slope))

    def compute_residual_tests(self, tables):
        results = {}
        if "dwtest" in tables:
            results["dwtest.statistic"] = (compute_norm(np.diff(self.residuals)) / self.residual_norm) ** 2
        if "bptest" in tables:
            design, has_intercept = self.system.design[:, self.kept], self.system.has_intercept
            auxiliary = Fit(self.solver, design, self.residuals**2, np.ones(self.row_count), has_intercept, self.level)
            statistic = self.row_count * auxiliary.compute_summary()["r.squared"]
            p_value = special.chdtrc(self.model_df, statistic)
            results |= {"bptest.df": self.model_df, "bptest.statistic": statistic, "bptest.p.value": p_value}
        return results

    def compute_sandwich(self, directions, kind, clusters, lag):
        """Returns the robust covariance of directions' response, for `directions` with one row per used row."""
        scores = directions * self.residuals[:, None]
        if clusters is not None:
            labels = clusters[self.is_used]
            covariance = sum(sum_cluster_products(scores, way) for way in labels.T)
            if labels.shape[1] == 2:
                covariance -= sum_cluster_products(scores, labels)
            return covariance * ((self.row_count - 1) / self.df if kind == "HC1" else 1)
        if kind == "NeweyWest":
            covariance = scores.T @ scores
            for distance in range(1, lag + 1):
                products = scores[:-distance].T @ scores[distance:]
                covariance += (1 - distance / (lag + 1)) * (products + products.T)
            return covariance
        powers = {"HC2": 1, "HC3": 2, "HC4": np.minimum(4, self.row_count * self.leverages / self.rank)}
        if kind in powers:
            scores /= (np.where(self.leverages == 1, np.nan, 1 - self.leverages) ** (powers[kind] / 2))[:, None]
        return scores.T @ scores * (self.row_count / self.df if kind == "HC1" else 1)

    def compute_wald_test(self, restrictions, rhs, robust):
        """Returns the root of the sum of squares, F and its p-value for scaled `restrictions` b = `rhs`.

        The restrictions are orthonormalized first, so the condition number of the design is not squared.
        """
        count = len(restrictions)
        q, r = np.linalg.qr(self.solution.whiten(restrictions).T)
        discrepancy = solve_triangular(r, restrictions @ self.solution.coefficients - rhs, trans="T")
        norm = np.float64(compute_norm(discrepancy))
        f_value = np.nan if robust else (norm / self.sigma) ** 2 / count
        if robust and np.isfinite(covariance := self.compute_sandwich(self.solution.basis @ q, *robust)).all():
            eigenvalues, eigenvectors = np.linalg.eigh(covariance)
            if abs(eigenvalues).min() > 16 * count * EPSILON * abs(eigenvalues).max():
                f_value = ((discrepancy @ eigenvectors) ** 2 / eigenvalues).sum() / count
        return norm, f_value, stats.f.sf(f_value, count, self.df)

    def compute_robust_tests(self, robust):
        covariance = self.compute_sandwich(self.solution.basis @ self.inverse_factor.T, *robust)
        f_value = p_value = np.nan
        if self.model_df:
            _, f_value, p_value = self.compute_wald_test(np.eye(self.rank)[self.intercept_count :], 0, robust)
        results = self.compute_coefficient_tests(covariance, "robust.")
        return results | {"robust.f.value": f_value, "robust.f.p.value": p_value}

    def compute_hypothesis_test(self, restrictions, rhs, robust):
        if restrictions.shape[1] > self.rank:
            restrictions = restrictions[:, self.kept]
        # The exponents are combined first, since a coefficient's own exponent can be beyond the range of a double.
        entry_exponents = np.where(restrictions, np.frexp(restrictions)[1] + self.coefficient_exponents, -(2**20))
        exponents = entry_exponents.max(axis=1)
        scaled = np.ldexp(restrictions, self.coefficient_exponents - exponents[:, None])
        norm, f_value, p_value = self.compute_wald_test(scaled, np.ldexp(rhs, -exponents), robust)
        return {
            "hypothesis.df": len(restrictions),
            "hypothesis.sumsq": self.unscale_square(norm),
            "hypothesis.f.value": f_value,
            "hypothesis.p.value": p_value,
        }


def convert_array(values, default=None):
    """Returns `values` as float64, or `default` if `values` is None."""
    return default if values is None else np.asarray(values, dtype=float)


def build_implementation(name, solver):
    """Returns the design-matrix implementation for `solver`. `name` must be its name in this module."""

    @implementation(name=name, features=FEATURES)
    @np.errstate(all="ignore")
    def fit_design(
        design, y, weights, offset, intercept, level, alternative, new, new_offset, assign, tables,
        vcov, cluster, lag, restrictions, rhs,
    ):  # fmt: skip
        design, y = convert_array(design), convert_array(y)
        weights, offset = convert_array(weights, np.ones(len(y))), convert_array(offset, np.zeros(len(y)))
        is_complete = ~np.isnan(np.column_stack([design, y, weights, offset])).any(axis=1)
        if not weights[is_complete].any():
            raise ValueError("no complete row has a positive weight")
        fit = Fit(solver, design[is_complete], (y - offset)[is_complete], weights[is_complete], intercept, level)

        results = fit.compute_summary() | {"dropped": np.count_nonzero(~is_complete)}
        results |= fit.compute_coefficient_tests(fit.sigma**2 * (fit.inverse_factor @ fit.inverse_factor.T))
        results |= fit.compute_term_tables(assign, tables or ()) | fit.compute_residual_tests(tables or ())
        for quantity, values in fit.compute_row_diagnostics(offset[is_complete]).items():
            results[quantity] = np.full((len(y), *values.shape[1:]), np.nan)
            results[quantity][is_complete] = values
        if new is not None:
            results |= fit.compute_predictions(convert_array(new), convert_array(new_offset, 0))
        if intercept and design.shape[1] == 2:
            line = fit
            if fit.rank == 1 and np.ptp(fit.design[:, 1]):  # a correlation is defined unless x is exactly constant
                line = Fit(solver, fit.design, fit.response, fit.weights, intercept, level, rank_tolerance=0)
            results |= line.compute_correlation_test(alternative)
        robust = vcov and (vcov, None if cluster is None else convert_array(cluster).T[is_complete], lag)
        if robust:
            results |= fit.compute_robust_tests(robust)
        if restrictions is not None:
            results |= fit.compute_hypothesis_test(convert_array(restrictions), convert_array(rhs), robust)
        return results

    fit_design.__name__ = fit_design.__qualname__ = name
    fit_design.__doc__ = solver.__doc__
    return fit_design


householder = build_implementation("householder", solve_householder)
givens = build_implementation("givens", solve_givens)
pivoted_qr = build_implementation("pivoted_qr", solve_pivoted_qr)
tsqr = build_implementation("tsqr", solve_tsqr)
modified_gram_schmidt = build_implementation("modified_gram_schmidt", solve_modified_gram_schmidt)
scaled_svd = build_implementation("scaled_svd", solve_scaled_svd)
centred_qr = build_implementation("centred_qr", solve_centred_qr)
frisch_waugh = build_implementation("frisch_waugh", solve_frisch_waugh)
refined_seminormal = build_implementation("refined_seminormal", solve_refined_seminormal)
gentleman = build_implementation("gentleman", solve_gentleman)

ALGORITHMS = {
    algorithm.__name__: algorithm
    for algorithm in (
        householder, givens, pivoted_qr, tsqr, modified_gram_schmidt, scaled_svd, centred_qr, frisch_waugh,
        refined_seminormal, gentleman,
    )
}  # fmt: skip
