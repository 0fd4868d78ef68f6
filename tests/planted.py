"""Variations on the correct implementations. Each follows one convention, or has one realistic fault."""

import re

import numpy as np
from implementations import Textbook, as_frame, line, pick, r_formula
from scipy import linalg, stats

from linreg_exact import implementation, lm


def vary(**methods):
    return type("Faulty", (Textbook,), methods)()


def _centred_r_squared(self):
    if self.intercept:
        return Textbook.r_squared(self)
    return 1 - self.e @ self.e / (self.weights @ (self.y - np.average(self.y, weights=self.weights)) ** 2)


def _centred_adjusted(self, r_squared):
    return Textbook.adjusted(self, r_squared) if self.intercept else 1 - (1 - r_squared) * (self.n - 1) / self.df


def _minimum_norm(design, y):
    return {"estimate": np.linalg.pinv(design) @ y}


def _sandwich(power, is_scaled=False):
    def std_errors(self):
        scores = self.q * (self.e / (1 - self.leverage()) ** (power / 2))[:, None]
        errors = linalg.norm(self.whitener @ scores.T, axis=1, check_finite=False)
        return errors * np.sqrt(self.n / self.df) if is_scaled else errors

    return vary(std_errors=std_errors)


def _hc4_errors(self):
    hat = self.leverage()
    scores = self.q * (self.e / (1 - hat) ** (np.minimum(4, self.n * hat / self.p) / 2))[:, None]
    return linalg.norm(self.whitener @ scores.T, axis=1, check_finite=False)


def robust(
    cluster_factor=lambda own, fewest: own / (own - 1),
    lag_factor=lambda n, p: 1,
    df=lambda usual, g: usual,
    adjust_covariance=lambda covariance: covariance,
):
    """Clustered and Newey-West errors, written out as in a textbook. The defaults are those of R's packages."""

    @implementation(quantities=["robust.std.error", "robust.p.value"])
    def fit(design, y, vcov, cluster, lag):
        if not cluster and lag is None:
            raise NotImplementedError
        (n, p), spread = design.shape, np.linalg.pinv(design)
        scores, fewest = spread * (y - design @ (spread @ y)), min((len(set(way)) for way in cluster or ()), default=0)
        if lag is not None:
            apart = abs(np.subtract.outer(range(n), range(n)))
            kernel = np.maximum(0, 1 - apart / (lag + 1)) * lag_factor(n, p)
        else:
            alike = [np.equal.outer(way, way) for way in cluster]
            alike += [alike[0] & alike[1]] if len(alike) == 2 else []
            parts = [cluster_factor(len(np.unique(each, axis=0)), fewest) * each for each in alike]
            kernel = (sum(parts[:2]) - sum(parts[2:])) * ((n - 1) / (n - p) if vcov == "HC1" else 1)
        errors = np.sqrt(np.diag(adjust_covariance(scores @ kernel @ scores.T)))
        freedom = df(n - p, fewest) if cluster else n - p
        return {"robust.std.error": errors, "robust.p.value": 2 * stats.t.sf(abs(spread @ y) / errors, freedom)}

    return fit


@implementation(quantities=["anova3.sumsq"], features=["factors", "interactions"])
def _type_3_with_sum_contrasts(formula, data, factors, tables):
    if not tables:
        raise NotImplementedError
    table = lm(formula, as_frame(data, factors), engine="float64", contrasts="contr.sum").anova(type=3)
    return {"anova3.sumsq": dict(zip(table["term"], table["sumsq"], strict=True))}


@implementation(quantities=["anova3.sumsq"], features=["factors", "interactions"])
def _return_type_2_for_type_3(formula, data, factors, tables):
    if not tables:
        raise NotImplementedError
    table = lm(formula, as_frame(data, factors), engine="float64").anova(type=2)
    return {"anova3.sumsq": dict(zip(table["term"], table["sumsq"], strict=True))}


def _clip_eigenvalues(covariance):
    eigenvalues, vectors = np.linalg.eigh(covariance)
    return vectors * eigenvalues.clip(0) @ vectors.T


@implementation(quantities=["bptest.statistic", "bptest.p.value"])
def _run_plain_breusch_pagan(design, y, tables):
    if not tables:
        raise NotImplementedError
    q = np.linalg.qr(design).Q
    squares = (y - q @ (q.T @ y)) ** 2
    statistic = linalg.norm(q.T @ (squares / squares.mean() - 1)) ** 2 / 2
    return {"bptest.statistic": statistic, "bptest.p.value": stats.chi2.sf(statistic, design.shape[1] - 1)}


def _choose_columns_by_pivoting(self):
    rank = len(Textbook.choose_columns(self))
    return sorted(linalg.qr(self.a, mode="r", pivoting=True)[1][:rank].tolist()) if rank else []


def fit_with_pivoted_qr(design, y, weights, offset, intercept, level, new, new_offset, assign):
    """Drop the aliased columns that column pivoting puts last. Omit the sums of squares, which need the intercept."""
    solver = vary(choose_columns=_choose_columns_by_pivoting)
    results = solver(design, y, weights, offset, intercept, level, new, new_offset, assign)
    return {name: value for name, value in results.items() if name not in ("r.squared", "adj.r.squared", "anova.sumsq")}


def _subtract_for_r_squared(self):
    r_squared = Textbook.r_squared(self)
    if self.p == self.intercept or np.isnan(r_squared):
        return r_squared
    deviations = self.y - self.intercept * np.average(self.y, weights=self.weights)
    return 1 - self.e @ self.e / (self.weights @ deviations**2)


def _each_term_last(is_earlier):
    def anova(self, assign):
        sums = {}
        for term in dict.fromkeys(assign[column] for column in self.kept):
            own = [column for column in self.kept if assign[column] == term]
            others = [column for column in self.kept if column not in own and is_earlier(term, assign[column])]
            effects = np.linalg.qr(self.a[:, others + own])[0].T @ self.b
            sums[term] = effects[len(others) :] @ effects[len(others) :]
        return {"anova.sumsq": sums | {"Residuals": self.e @ self.e}}

    return vary(anova=anova)


def after(change):
    """The textbook's answers, with some replaced by `change(fit, results)`."""

    class Changed(Textbook):
        def __call__(self, design, y, weights, offset, intercept, level, new, new_offset, assign):
            self.new = new
            results = super().__call__(design, y, weights, offset, intercept, level, new, new_offset, assign)
            return results | change(self, results)

    return Changed()


def _nothing_if_singular(x, y):
    return pick(line(x, y), "estimate") if np.ptp(x) else {"estimate": [None, None]}


def _last_level_first(formula, data, factors, weights, new):
    turned = {
        name: factor if factor["ordered"] else factor | {"levels": factor["levels"][-1:] + factor["levels"][:-1]}
        for name, factor in factors.items()
    }
    if re.search("0|-|factor|:", formula):
        raise NotImplementedError
    return r_formula(formula, data, turned, weights, new)


def _stays_in_its_type(x, y):
    estimates = line(x, y)["estimate"]
    return {
        "estimate": estimates if x.dtype != "f4" else [y.mean() - x.mean() * np.float32(estimates[1]), estimates[1]]
    }


def _cut_off(design, y):
    if np.linalg.matrix_rank(design / np.abs(design).max(axis=0).clip(1e-300), tol=1e-13) < design.shape[1]:
        raise ValueError("singular")
    return {"estimate": np.linalg.lstsq(design, y, rcond=1e-6)[0]}


# Each convention, by the name that must be diagnosed.
CONVENTIONAL = {
    "centred-r-squared": vary(r_squared=_centred_r_squared, adjusted=_centred_adjusted),
    "aic-without-sigma": vary(parameters=lambda self: self.p),
    "minimum-norm": _minimum_norm,
    "frequency-weights": vary(count=lambda self: self.weights.sum(), log_weights=lambda self: 0),
    "zero-weights-counted": vary(count=lambda self: len(self.weights)),
    "one-tailed-p": vary(p_values=lambda self, t: stats.t.sf(abs(t), self.df)),
    "normal-quantiles": vary(
        critical=lambda self: stats.norm.isf((1 - self.level) / 2), p_values=lambda self, t: 2 * stats.norm.sf(abs(t))
    ),
    "n-for-df": vary(estimate_sigma=lambda self: linalg.norm(self.e) / np.sqrt(self.n)),
    "term-order": vary(anova_order=lambda self: self.kept[: self.intercept] + self.kept[self.intercept :][::-1]),
    "quantile-type": vary(quartiles=lambda self: np.quantile(self.e, np.arange(5) / 4, method="weibull")),
    "one-minus-cdf": vary(p_values=lambda self, t: 2 * (1 - stats.t.cdf(abs(t), self.df))),
    "constant-r-squared": after(lambda fit, got: {"r.squared": np.nan_to_num(got["r.squared"], nan=1)}),
    "sigma-is-rmse": after(lambda fit, got: {"sigma": linalg.norm(fit.e) / np.sqrt(fit.n)}),
    "zero-model-df": after(lambda fit, got: {"df.model": fit.p - fit.intercept}),
    "nothing-if-singular": _nothing_if_singular,
    "rank-cut-off": _cut_off,
    "normalised-weights": vary(weigh=lambda self, weights: weights / weights.mean()),
    "weighted-residuals": after(lambda fit, got: {"residual": fit.e}),
    "hc0-errors": _sandwich(0),
    "hc1-errors": _sandwich(0, is_scaled=True),
    "hc2-errors": _sandwich(1),
    "hc3-errors": _sandwich(2),
    "hc4-errors": vary(std_errors=_hc4_errors),
    "cluster-df": robust(df=lambda usual, clusters: clusters - 1),
    "fewest-clusters": robust(cluster_factor=lambda own, fewest: fewest / (fewest - 1)),
    "no-cluster-factor": robust(cluster_factor=lambda own, fewest: 1),
    "scaled-newey-west": robust(lag_factor=lambda n, p: n / (n - p)),
    "type-3-sum-contrasts": _type_3_with_sum_contrasts,
    "last-level-reference": _last_level_first,
    "type-2-sums": _each_term_last(lambda term, other: not set(term.split(":")) < set(other.split(":"))),
    "type-3-sums": _each_term_last(lambda term, other: True),
    "other-column-dropped": fit_with_pivoted_qr,
    "r-squared-by-subtraction": vary(r_squared=_subtract_for_r_squared),
    "plain-breusch-pagan": _run_plain_breusch_pagan,
    "clipped-eigenvalues": robust(adjust_covariance=_clip_eigenvalues),
    "type-2-for-type-3": _return_type_2_for_type_3,
    "stays-float32": _stays_in_its_type,
}


def _raw_sums(x, y):
    x, y, n = x.astype(float), y.astype(float), len(x)
    slope = (n * (x @ y) - x.sum() * y.sum()) / (n * (x @ x) - x.sum() ** 2)
    return {"slope": slope}


def _sums_in_input_type(x, y):
    dx = x - x.mean()
    return {"slope": (dx @ (y - y.mean())) / (dx @ dx if x.dtype == float else (x * x).sum() - len(x) * x.mean() ** 2)}


@implementation(features=["missing"])
def _pairwise_deletion(x, y):
    both = ~np.isnan(x + y)
    return {"slope": np.cov(x[both], y[both])[0, 1] / np.nanvar(x, ddof=1)}


def _swapped(x, y):
    return {"slope": stats.linregress(y, x).slope}


def as_line(function):
    return implementation(features=["weights", "missing"])(function)


def as_formula(change):
    """`change` alters the arguments before the correct implementation sees them."""

    @implementation(features=r_formula.linreg_exact["features"])
    def fit(formula, data, factors, weights, new):
        given = {"formula": formula, "data": data, "factors": factors, "weights": weights, "new": new}
        return r_formula(**given | change(**given))

    return fit


def _sorts_points_but_not_weights(x, y, weights):
    order = np.argsort(x, kind="stable")
    return pick(line(x[order], y[order], weights), "estimate")


def _overwrites_y(x, y, weights):
    results = line(x, y, weights)
    if weights is not None:
        y *= np.sqrt(weights)
    return pick(results, "estimate")


@as_line
def _drops_incomplete_new_rows(x, y, weights, new):
    return line(x, y, weights, None if new is None else new[~np.isnan(new)])


def _sums_in_float32(x, y):
    if x.dtype != "f4":
        return pick(line(x, y), "r.squared")
    dx, dy = x - x.mean(), y - y.mean()
    return {"r.squared": np.cumsum(dx * dy)[-1] ** 2 / np.cumsum(dx * dx)[-1] / np.cumsum(dy * dy)[-1]}


def _reverses_wide_designs(self):
    return Textbook.solve(self)[:: -1 if self.p > 20 else 1]


def _merges_with_no_between_term(x, y):
    if len(x) <= 1024:
        return pick(line(x, y), "estimate")
    parts = [(x[i : i + 1024].astype(float), y[i : i + 1024].astype(float)) for i in range(0, len(x), 1024)]
    slope = sum((a - a.mean()) @ (b - b.mean()) for a, b in parts) / sum(a.var() * len(a) for a, _ in parts)
    return {"estimate": [y.mean(dtype=float) - slope * x.mean(dtype=float), slope]}


_previous = {}


def keeps_its_factorisation(x, y, weights):
    if _previous.get("x") != x.tobytes():
        _previous.update(x=x.tobytes(), weights=weights)
    return pick(line(x, y, _previous["weights"]), "estimate")


@implementation(dialect="plain", features=[])
def _sorts_columns_by_name(formula, data, terms):
    design = np.column_stack([np.ones(len(y := data[formula.split()[0]])), *(data[term] for term in sorted(terms))])
    return pick(Textbook()(design, y, None, None, True, 0.95, None, None, "x" * design.shape[1]), "estimate")


def _uses_ordered_codes(formula, data, factors, weights, new):
    results = r_formula(formula, data, factors, weights, new)
    for name in (name for name, factor in factors.items() if factor["ordered"] and new and name in new):
        codes = np.array([factors[name]["levels"].index(label) for label in new[name]])
        results["predict.fit"] = results["estimate"][0] + results["estimate"][1] * codes
    return results


def _scales_by_n(formula, data, **_):
    def scaled(match):
        return f"I(({match[1]} - {np.nanmean(data[match[1]])}) / {np.nanstd(data[match[1]])})"

    return {"formula": re.sub(r"scale\((\w+)\)", scaled, formula)}


def _with_levels(order):
    def change(data, factors, **_):
        return {
            "factors": {name: each | {"levels": order(data[name], each["levels"])} for name, each in factors.items()}
        }

    return as_formula(change)


def _as_they_appear(values, levels):
    return list(dict.fromkeys(value for value in [*values, *levels] if value))


@as_line
def _takes_zero_as_missing(x, y, weights):
    return pick(line(x, np.where(y == 0, np.nan, y) if y.any() else y, weights), "nobs")


def _unweighted_total(fit, got):
    if not fit.intercept or np.ptp(fit.weights) == 0:
        return {}
    return {"r.squared": 1 - fit.e @ fit.e / ((fit.y - fit.y.mean()) ** 2).sum()}


def _centres_scaled_y(fit, got):
    if not fit.intercept or np.ptp(fit.weights) == 0:
        return {}
    return {"r.squared": 1 - fit.e @ fit.e / ((fit.b - fit.b.mean()) ** 2).sum()}


def _unweighted_se(fit, got):
    if fit.new is None:
        return {"predict.se": None}
    whitener = linalg.inv(np.linalg.qr(fit.design[:, fit.kept], mode="r"))
    return {"predict.se": fit.sigma * np.array([linalg.norm(row) for row in fit.new[:, fit.kept] @ whitener])}


def _pivots_the_wrong_way(fit, got):
    if fit.new is None:
        return {"predict.se": None}
    _, r, order = linalg.qr(fit.a[:, fit.kept], mode="economic", pivoting=True)
    rows = fit.new[:, fit.kept][:, np.argsort(order)]  # right only where the permutation is its own inverse
    return {"predict.se": fit.sigma * np.array([linalg.norm(row) for row in rows @ linalg.inv(r)])}


def _skips_the_constant(x, y):
    return pick(line(x, y), "estimate") if np.ptp(x) or not x[0] else {"estimate": [y.mean() / x[0]]}


@as_line
def _merges_empty_parts(x, y, weights):
    counts = [np.count_nonzero(~np.isnan(x + y)[i : i + 1000]) for i in range(0, len(x), 1000)]
    return pick(line(x, y, weights), "r.squared") if sum(counts[:2]) else {"r.squared": np.nan}


@as_line
def _clamps_nan(x, y, weights):
    return {"r.squared": 1} if np.isnan(y).any() else pick(line(x, y, weights), "r.squared")


@as_line
def _counts_incomplete_rows(x, y, weights):
    return {"df.residual": line(x, y, weights)["df.residual"] + np.isnan(x + y).sum()}


def _codes_as_text(formula, data, new, **_):
    names = re.findall(r"factor\((\w+)\)", formula)
    return {"new": new and new | {name: np.full(len(new[name]), np.nanmin(data[name])) for name in names}}


def _recodes_new_rows(factors, new, **_):
    def recoded(name):
        present = [level for level in factors[name]["levels"] if level in list(new[name])]
        return np.array([label and factors[name]["levels"][present.index(label)] for label in new[name]], dtype=object)

    return {"new": new and new | {name: recoded(name) for name in factors if name in new}}


def _drops_by_unscaled_size(self):
    kept = Textbook.choose_columns(self)
    squares = np.diag(np.linalg.qr(self.a[:, kept], mode="r")) ** 2
    return [column for column, square in zip(kept, squares, strict=True) if square >= 1e-15 * squares.max()]


def _f_with_the_intercept(fit, got):
    return {"df.model": fit.p if fit.p > fit.intercept else None}


PLAIN = "even on plain data"
LARGE_MEAN, EXTREME = "mean is large beside its spread", "on very large or very small numbers"

# Each fault, with words that the first finding must contain.
# fmt: off
FAULTY = {
    "raw sums": (_raw_sums, LARGE_MEAN),
    "normal equations": (
        vary(solve=lambda self: np.linalg.solve((a := self.a[:, self.kept]).T @ a, a.T @ self.b)), "estimate"),
    "float32 inside": (vary(prepare=lambda self, values: values.astype("f4").astype(float)), "too few correct digits"),
    "rounded output": (vary(solve=lambda self: Textbook.solve(self).round(6)), "it is rounded"),
    "sums in the input type": (_sums_in_input_type, "narrow integer"),
    "pairwise deletion": (_pairwise_deletion, "missing values"),
    "x and y swapped": (_swapped, f"estimate is wrong, {PLAIN}"),
    "weights ignored": (vary(weigh=lambda self, weights: 1.0 * (weights > 0)), "estimate is wrong with weights"),
    "weights squared": (vary(weigh=lambda self, weights: weights**2), "estimate is wrong with weights"),
    "offset ignored": (vary(subtracted=lambda self, offset: 0), "estimate is wrong with an offset"),
    "df off by one": (vary(residual_df=lambda self: np.float64(self.n - 1)), "df.residual is wrong"),
    "a divisor of n - p - 2": (
        vary(estimate_sigma=lambda self: linalg.norm(self.e) / np.sqrt(self.df - 2)), "sigma is wrong"),
    "standard errors swapped": (vary(std_errors=lambda self: Textbook.std_errors(self)[::-1]), "std.error is wrong"),
    "a rough quantile": (vary(critical=lambda self: Textbook.critical(self) * (1 + 3e-8)), "its quantile is rough"),
    "adjusted R² clipped": (
        vary(adjusted=lambda self, r2: np.maximum(0, Textbook.adjusted(self, r2))), "adj.r.squared is wrong"),
    "variances that overflow": (
        vary(std_errors=lambda self: np.sqrt(self.sigma**2 * (self.whitener**2).sum(axis=1))), EXTREME),
    "confidence for prediction": (vary(new_row_variance=lambda self: 0), "predict.pred.low is wrong"),
    "Cook's distance without p": (
        vary(cooks_distance=lambda self, r, hat: r**2 * hat / (1 - hat)), "cooks.distance is wrong"),
    "leverage left out": (
        vary(standardise=lambda self, hat: np.where(hat == 1, np.nan, self.e / self.sigma)), "rstandard is wrong"),

    # Kinds of fault that have been reported in public against regression libraries.
    "points sorted without their weights": (_sorts_points_but_not_weights, "with weights, and when the rows are not"),
    "y overwritten": (_overwrites_y, "changes the arguments that it is passed with weights"),
    "incomplete new rows vanish": (_drops_incomplete_new_rows, "hen a new row has a missing value"),
    "+ 1 does not undo 0": (
        as_formula(lambda formula, **_: {"formula": re.sub(r"(~ 0 .*) \+ 1$", r"\1", formula)}), "this spelling"),
    "summed in float32": (_sums_in_float32, "stored as float32"),
    "wide designs reversed": (vary(solve=_reverses_wide_designs), "as many as 21 columns"),
    "no between term": (_merges_with_no_between_term, "as many as 1,025 rows"),
    "a stale factorisation": (f"{__file__}:keeps_its_factorisation", "after earlier calls"),
    "x10 before x2": (_sorts_columns_by_name, "names are not in alphabetical order"),
    "ordered levels as codes": (_uses_ordered_codes, "with an ordered factor"),
    "levels as they appear": (_with_levels(_as_they_appear), "do not first appear in their own order"),
    "levels sorted": (_with_levels(lambda values, levels: sorted(levels)), "not in ASCII order"),
    "scale() divides by n": (as_formula(_scales_by_n), "with scale()"),
    "level ignored": (vary(critical=lambda self: stats.t.isf(0.025, self.df)), "level other than 0.95"),
    "zero taken as missing": (_takes_zero_as_missing, "when a value is zero"),

    "x counted from 0": (lambda x, y: pick(line(x - 1.0, y), "estimate"), PLAIN),
    "the slope's sign": (lambda x, y: pick(line(-1.0 * x, y), "estimate"), PLAIN),
    "no intercept beside a constant": (_skips_the_constant, "when a predictor is constant"),
    "an unweighted total": (after(_unweighted_total), "r.squared is wrong with weights"),
    "y scaled, then centred": (after(_centres_scaled_y), "r.squared is wrong with weights"),
    "Cook's distance from raw residuals": (
        after(lambda fit, got: {"cooks.distance": got["cooks.distance"] / fit.weights}), "is wrong with weights"),
    "unweighted se.fit": (after(_unweighted_se), "predict.se is wrong with weights"),
    "empty partial sums": (_merges_empty_parts, "with missing values"),
    "NaN clamped to a perfect fit": (_clamps_nan, "with missing values"),
    "null taken as 0": (
        as_line(lambda x, y, weights: pick(line(np.nan_to_num(x), y, weights), "nobs")), "with missing values"),
    "no offset in predictions": (
        vary(predictions=lambda self, new, offset: Textbook.predictions(self, new, 0)), "is wrong with an offset"),
    "numeric levels compared as text": (as_formula(_codes_as_text), "with a factor"),
    "new rows coded afresh": (as_formula(_recodes_new_rows), "predict.fit is wrong with a factor"),
    "a permutation not inverted": (after(_pivots_the_wrong_way), "predict.se is wrong with more than one predictor"),
    "pivots ignored": (
        vary(in_place=lambda self, values: [*values, *[None] * (self.a.shape[1] - self.p)]), "when a "),
    "rank by unscaled size": (vary(choose_columns=_drops_by_unscaled_size), EXTREME),
    "incomplete rows in the df": (_counts_incomplete_rows, "with missing values"),
    "p on one df too many": (
        vary(p_values=lambda self, t: 2 * stats.t.sf(abs(t), self.df + 1)), f"p.value is wrong, {PLAIN}"),
    "adjusted R² made positive": (
        vary(adjusted=lambda self, r2: abs(Textbook.adjusted(self, r2))), "adj.r.squared is wrong when the model"),
    "no correction for two ways": (
        robust(cluster_factor=lambda own, fewest: own / (own - 1) * (own < 8)), "with two ways of clustering"),
    "the intercept in F's df": (after(_f_with_the_intercept), "df.model is wrong"),
}
# fmt: on
