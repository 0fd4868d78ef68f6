"""A correct implementation of each shape. `planted.py` varies them."""

import numpy as np
import pandas as pd
import patsy
from scipy import linalg, stats

from linreg_exact import implementation, lm


class Textbook:
    """Householder QR on scaled columns, with R's rule for rank. It shares no code with the engines."""

    def __call__(self, design, y, weights, offset, intercept, level, new, new_offset, assign):
        self.design, self.intercept, self.level = self.prepare(design.astype(float)), intercept, level
        self.weights = self.weigh(np.ones(len(y)) if weights is None else weights)
        self.y = self.prepare(y.astype(float) - self.subtracted(offset))
        root = np.sqrt(self.weights)
        self.a, self.b = self.design * root[:, None], self.y * root
        self.kept = self.choose_columns()
        self.q, self.r = np.linalg.qr(self.a[:, self.kept])
        self.n, self.p = self.count(), len(self.kept)
        self.df = self.residual_df()
        self.beta = self.solve()
        self.e = (self.b - self.a[:, self.kept] @ self.beta) * (self.n > self.p)
        self.sigma = self.estimate_sigma()
        self.whitener = linalg.solve_triangular(self.r, np.eye(self.p))
        results = self.model_statistics() | self.coefficient_table() | self.row_statistics() | self.anova(assign)
        return results | ({} if new is None else self.predictions(new, 0 if new_offset is None else new_offset))

    def prepare(self, values):
        return values

    def weigh(self, weights):
        return weights

    def subtracted(self, offset):
        return 0 if offset is None else offset

    def choose_columns(self):
        kept = []
        for column in range(self.a.shape[1]):
            r = np.linalg.qr(self.a[:, [*kept, column]], mode="r")
            if len(kept) < len(r) and abs(r[-1, -1]) > 1e-7 * linalg.norm(self.a[:, column]):
                kept.append(column)
        return kept

    def count(self):
        return np.count_nonzero(self.weights)

    def residual_df(self):
        return np.float64(self.n - self.p)

    def solve(self):
        return linalg.solve_triangular(self.r, self.q.T @ self.b)

    def estimate_sigma(self):
        return linalg.norm(self.e) / np.sqrt(self.df)

    def in_place(self, values):
        return [values[self.kept.index(column)] if column in self.kept else None for column in range(self.a.shape[1])]

    def r_squared(self):
        explained = linalg.norm((self.q.T @ self.b)[self.intercept :])
        if self.p == self.intercept:
            return 0
        is_constant = np.ptp(self.y[self.weights > 0]) == 0 and (self.intercept or not self.y.any())
        return np.nan if is_constant else (explained / np.hypot(explained, linalg.norm(self.e))) ** 2

    def adjusted(self, r_squared):
        return 1 - (1 - r_squared) * (self.n - self.intercept) / self.df if self.p > self.intercept else 0

    def parameters(self):
        return self.p + 1

    def log_weights(self):
        return np.log(self.weights[self.weights > 0]).sum()

    def quartiles(self):
        return np.quantile(self.e, [0, 0.25, 0.5, 0.75, 1])

    def model_statistics(self):
        log_likelihood = self.log_weights() - self.n * (
            np.log(2 * np.pi / self.n) + 2 * np.log(linalg.norm(self.e)) + 1
        )
        return {
            "nobs": self.n,
            "df.residual": self.df,
            "sigma": self.sigma,
            "r.squared": self.r_squared(),
            "adj.r.squared": self.adjusted(self.r_squared()),
            "AIC": 2 * self.parameters() - log_likelihood,
            "residual.quantile": self.quartiles(),
        }

    def std_errors(self):
        return self.sigma * np.array([linalg.norm(row) for row in self.whitener])

    def p_values(self, t):
        return 2 * stats.t.sf(abs(t), self.df)

    def critical(self):
        return stats.t.isf((1 - self.level) / 2, self.df)

    def coefficient_table(self):
        errors = self.std_errors()
        columns = {"estimate": self.beta, "std.error": errors, "t.value": self.beta / errors}
        columns |= {"p.value": self.p_values(columns["t.value"]), "conf.low": self.beta - self.critical() * errors}
        return {name: self.in_place(values) for name, values in columns.items()}

    def leverage(self):
        hat = (self.q**2).sum(axis=1)
        return np.where(hat > 1 - 1e-14, 1, hat)

    def cooks_distance(self, standardised, hat):
        return standardised**2 * hat / (1 - hat) / self.p

    def standardise(self, hat):
        return np.where(hat == 1, np.nan, self.e / self.sigma / np.sqrt(1 - hat))

    def row_statistics(self):
        hat = self.leverage()
        standardised = self.standardise(hat)
        return {"hat": hat, "rstandard": standardised, "cooks.distance": self.cooks_distance(standardised, hat)}

    def anova_order(self):
        return self.kept

    def anova(self, assign):
        order = self.anova_order()
        sums = {}
        for column, effect in zip(order, np.linalg.qr(self.a[:, order])[0].T @ self.b, strict=True):
            sums[assign[column]] = sums.get(assign[column], 0) + effect**2
        return {"anova.sumsq": sums | {"Residuals": self.e @ self.e}}

    def new_row_variance(self):
        return 1

    def predictions(self, new, offset):
        fit = new[:, self.kept] @ self.beta + offset
        spread = np.sqrt(((new[:, self.kept] @ self.whitener) ** 2).sum(axis=1) + self.new_row_variance())
        return {"predict.fit": fit, "predict.pred.low": fit - self.critical() * self.sigma * spread}


def pick(results, *names):
    return {name: results[name] for name in names if name in results}


LINE_QUANTITIES = ("nobs", "df.residual", "estimate", "sigma", "r.squared", "std.error", "p.value", "predict.fit")


@implementation(features=["weights", "missing"])
def line(x, y, weights=None, new=None):
    """Takes x and y, and leaves out incomplete rows itself."""
    weights = np.ones(len(x)) if weights is None else weights
    complete = ~(np.isnan(x) | np.isnan(y) | np.isnan(weights))

    def design(values):
        return np.column_stack([np.ones(len(values)), values])

    new = None if new is None else design(new)
    results = Textbook()(design(x[complete]), y[complete], weights[complete], None, True, 0.95, new, None, "1x")
    return pick(results, *LINE_QUANTITIES) | {"predict.fit": results.get("predict.fit")}


def as_frame(columns, factors):
    def column(name, values):
        if name in factors:
            return pd.Categorical(values, factors[name]["levels"], ordered=factors[name]["ordered"])
        return pd.array(values, dtype="boolean") if values.dtype == object else values

    return pd.DataFrame({name: column(name, values) for name, values in columns.items()})


@implementation(features=["weights", "offset", "missing", "no-intercept", "factors", "interactions", "transforms"])
def r_formula(formula, data, factors, weights, new):
    """Takes R's formulas. It is our own float64 engine, seen from outside."""
    fit = lm(formula, as_frame(data, factors), weights, "float64")
    predictions = None if new is None else list(fit.predict(as_frame(new, factors))["fit"])
    return {"estimate": list(fit.coefficients.values()), "sigma": fit.glance()["sigma"], "predict.fit": predictions}


@implementation(dialect="plain")
def plain_formula(formula, data, factors, weights, new):
    """Takes the plain dialect through patsy, and gives patsy's names."""
    y, design = patsy.dmatrices(formula, as_frame(data, factors))
    info = design.design_info
    new = None if new is None else np.asarray(patsy.build_design_matrices([info], as_frame(new, factors))[0])
    order = np.argsort([name.count(":") for name in info.column_names], kind="stable")  # as R would alias them
    names = [info.column_names[index] for index in order]
    design, new = np.asarray(design)[:, order], None if new is None else new[:, order]
    results = Textbook()(design, np.ravel(y), weights, None, "Intercept" in names, 0.95, new, None, names)
    by_name = {name: dict(zip(names, results[name], strict=True)) for name in ("estimate", "std.error")}
    return by_name | {"sigma": results["sigma"], "predict.fit": results.get("predict.fit")}


@implementation(precision="float32")
def single_precision(X, y):
    """Householder QR in float32. It refuses what is singular to that precision."""
    assert X.dtype.itemsize <= 4 or X.dtype.kind == "i"
    X, y = X.astype("f4"), y.astype("f4")
    q, r = linalg.qr(X, mode="economic")
    kept = [j for j in range(min(X.shape)) if abs(r[j, j]) > 2e-6 * linalg.norm(X[:, j])]
    if len(kept) < X.shape[1]:
        raise ValueError("singular")
    b = linalg.solve_triangular(r, q.T @ y)
    sigma = linalg.norm(y - X @ b) / np.sqrt(np.float32(len(y) - len(b))) if len(y) > len(b) else np.nan
    return {"estimate": b, "sigma": sigma, "fitted": X @ b}


CORRECT = {"xy": line, "design": Textbook(), "r": r_formula, "plain": plain_formula, "float32": single_precision}
