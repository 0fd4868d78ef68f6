"""The fit that `lm` returns."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from linreg_exact.api import further
from linreg_exact.api.backends import backend_named, fit_model
from linreg_exact.api.clusters import Reload, cluster_names, sandwich_for, ways_of
from linreg_exact.api.estimability import non_estimable
from linreg_exact.api.loading import broadcast, load_weighted, seal_if_borrowed
from linreg_exact.api.tables import Record, Table, WithGaps, fields_of, plain
from linreg_exact.common.arguments import one_of, probability
from linreg_exact.common.errors import LinregError, Notice
from linreg_exact.common.numerals import checked_digits
from linreg_exact.common.scalars import Number, Scalar
from linreg_exact.data.frame import Frame
from linreg_exact.formula.design import Design, check_comparable
from linreg_exact.formula.specification import Specification, weights_node, with_weights
from linreg_exact.results import cautions
from linreg_exact.results.defaults import LEVEL
from linreg_exact.results.estimators import describe_contrasts, describe_covariance
from linreg_exact.results.fitted import CoefficientTests, WaldTests
from linreg_exact.results.marginal import ADJUSTMENTS, Grid
from linreg_exact.results.rows import Dfbetas, PerRow, RowStatistic, RowValues
from linreg_exact.results.sandwich import Robust
from linreg_exact.rprint import blocks, packages
lazy from linreg_exact.plots.figures import draw, save

_AUGMENT = {
    ".fitted": PerRow.FITTED,
    ".resid": PerRow.RESIDUAL,
    ".hat": PerRow.HAT,
    ".sigma": PerRow.LOO_SIGMA,
    ".cooksd": PerRow.COOKS_DISTANCE,
    ".std.resid": PerRow.RSTANDARD,
}
_INFLUENCE = {
    "hat": PerRow.HAT,
    "sigma": PerRow.LOO_SIGMA,
    "rstandard": PerRow.RSTANDARD,
    "rstudent": PerRow.RSTUDENT,
    "dffits": PerRow.DFFITS,
    "covratio": PerRow.COVRATIO,
    "cooks.distance": PerRow.COOKS_DISTANCE,
}
_ANOVA_TYPES = {name: kind for kind in (1, 2, 3) for name in (str(kind), "I" * kind)}
_LIMITS = {
    "none": {},
    "confidence": {"lwr": PerRow.CONFIDENCE_LOW, "upr": PerRow.CONFIDENCE_HIGH},
    "prediction": {"lwr": PerRow.PREDICTION_LOW, "upr": PerRow.PREDICTION_HIGH},
}


class _Covariance(NamedTuple):
    tests: WaldTests
    caption: str  # empty for the classical covariance


def _warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(Notice(message), stacklevel=3)


class Fit:
    """A fitted linear model. Its numbers are of the engine's own kind, such as `Real` or `float`. NA is None.

    Several methods can use a robust covariance in place of R's usual one. `vcov` is "HC0" to "HC4", or "NeweyWest"
    with a `lag`. With "HC0" or "HC1", `cluster` is a column's name or its values, or a list of two of those.
    """

    def __init__(
        self, frame: Frame, specification: Specification, engine: str, data_name: str, reload: Reload | None = None
    ) -> None:
        self._reload, self._known_tests = reload, dict[Robust, _Covariance]()
        self._arguments = frame, specification, engine, data_name
        self.model = model = fit_model(specification, frame, engine)
        self._engine, self._formula, self._call = (
            engine,
            specification.formula,
            specification.call(data_name, model.design.contrasts),
        )
        self.terms = [column.name for column in model.design.columns]
        self.nobs = int(model.nobs)
        self.dropped = model.design.dropped

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the data, and loading it fits the model again."""
        return Fit, self._arguments

    def __repr__(self) -> str:
        return blocks.fit_text(self.model, self._call)

    def _repr_html_(self) -> str:
        return self.tidy()._repr_html_() + self.glance()._repr_html_()

    def _get_covariance(self, vcov: Any, cluster: Any, lag: Any) -> _Covariance:
        """A robust covariance takes a pass over the rows, so one whose clusters are named is cached."""
        robust = Robust.parse(vcov, cluster_names(cluster), lag)
        if not robust:
            return _Covariance(self.model.wald(None), "")
        is_named = all(isinstance(way, str) for way in ways_of(cluster))
        if is_named and robust in self._known_tests:
            return self._known_tests[robust]
        sandwich = sandwich_for(robust, cluster, self.model.design, self._reload)
        caption = f"Covariance: {describe_covariance(self.model, robust, sandwich)}"
        covariance = _Covariance(self.model.wald(sandwich), caption)
        return self._known_tests.setdefault(robust, covariance) if is_named else covariance

    def _get_tests(self, vcov: Any, cluster: Any, lag: Any) -> tuple[CoefficientTests, str]:
        is_classical = vcov is None and cluster is None and lag is None
        return (self.model, "") if is_classical else self._get_covariance(vcov, cluster, lag)

    @property
    def _formula_text(self) -> str:
        return self._formula.as_compared(list(self.model.design.sample.frame.heads))

    def summary(self, digits: int | None = None, *, vcov: Any = None, cluster: Any = None, lag: Any = None) -> Summary:
        """R's printed summary. With a robust covariance, it is the text of lmtest's `coeftest` and `waldtest`."""
        model, robust = self.model, Robust.parse(vcov, cluster_names(cluster), lag)
        if not robust:
            return Summary(
                blocks.summary_text(model, self._call, checked_digits(4 if digits is None else digits)),
                self._repr_html_,
            )
        (tests, caption), digits = (
            self._get_covariance(vcov, cluster, lag),
            checked_digits(5 if digits is None else digits),
        )
        _warn_of(cautions.get_covariance_cautions(model, robust))
        parts = [f"\nCall:\n{self._call}\n\n{caption}", packages.coeftest_text(model, tests, digits)]
        parts += (
            [packages.waldtest_text(model, self._formula_text, tests.overall, digits) + "\n"] if tests.overall else []
        )
        return Summary(blocks.as_block(parts), lambda: self._tidy(tests, LEVEL).add_caption(caption)._repr_html_())

    # Per term

    @property
    def coefficients(self) -> dict[str, Any]:
        """Each coefficient by its name. An aliased one is None."""
        return dict(zip(self.terms, map(plain, self._with_aliased(self.model.estimates)), strict=True))

    def _with_aliased(self, values: Iterable[Any]) -> list[Any]:
        return self.model.design.with_aliased(self.model.kept, values)

    def _per_term(self, columns: Mapping[str, Iterable[Scalar]]) -> Table:
        return Table({"term": self.terms} | {name: self._with_aliased(values) for name, values in columns.items()})

    def tidy(
        self, level: Any = 0.95, *, log_p: bool = False, vcov: Any = None, cluster: Any = None, lag: Any = None
    ) -> Table:
        """broom's table of coefficients. `log_p` adds each p-value's log, which a double holds if it underflows."""
        tests, caption = self._get_tests(vcov, cluster, lag)
        return self._tidy(tests, probability(level), log_p).add_caption(caption)

    def _tidy(self, tests: CoefficientTests, level: Fraction, log_p: bool = False) -> Table:
        low, high = tests.confidence_limits(level)
        columns = {"estimate": self.model.estimates, "std.error": tests.std_errors, "statistic": tests.t}
        columns |= {"p.value": tests.p, "conf.low": low, "conf.high": high}
        return self._per_term(columns | ({"log.p": tests.log_p} if log_p else {}))

    def confint(self, level: Any = 0.95, *, vcov: Any = None, cluster: Any = None, lag: Any = None) -> Table:
        """The coefficients' confidence limits."""
        tests, caption = self._get_tests(vcov, cluster, lag)
        low, high = tests.confidence_limits(probability(level))
        return self._per_term({"conf.low": low, "conf.high": high}).add_caption(caption)

    def vcov(self, vcov: Any = None, *, cluster: Any = None, lag: Any = None) -> Table:
        """The coefficients' covariance matrix."""
        tests, caption = self._get_tests(vcov, cluster, lag)
        rows = self._with_aliased(tests.covariance)
        columns = [[None] * len(rows) if row is None else self._with_aliased(row) for row in rows]
        # A predictor may itself be called "term".
        names = [f"`{term}`" if term == "term" else term for term in self.terms]
        return Table({"term": self.terms} | dict(zip(names, columns, strict=True))).add_caption(caption)

    # Per model

    def glance(self, *, log_p: bool = False) -> Record:
        """broom's statistics of the whole model. `log_p` adds the log of the F test's p-value."""
        model = self.model
        values: dict[str, Number | None] = {
            "r.squared": model.r_squared,
            "adj.r.squared": model.adj_r_squared,
            "sigma": model.sigma,
            "statistic": model.f,
            "p.value": model.f_p,
            "df": model.model_df or None,
            "logLik": model.log_likelihood,
            "AIC": model.aic,
            "BIC": model.bic,
            "deviance": model.sse,
            "df.residual": model.residual_df,
            "nobs": model.nobs,
        }
        return Record(values | ({"log.p": model.f_log_p} if log_p else {}))

    def variation(self) -> Record:
        """The total, regression and error sums of squares, and the root mean square error."""
        return Record({"sst": self.model.sst, "ssr": self.model.ssr, "sse": self.model.sse, "rmse": self.model.rmse})

    def anova(self, *others: Fit, type: int | str = 1) -> Table:
        """The ANOVA table: sequential, or of car's `type` 2 or 3. Given other fits, it compares this one with them."""
        if not all(isinstance(other, Fit) for other in others):
            raise LinregError("anova compares fits. Fit the other formula with lm first, or name a table as type=2.")
        if (kind := _ANOVA_TYPES.get(str(type))) is None or (others and kind != 1):
            raise LinregError(f"type is 1, 2 or 3, and is for the table of a single fit. It cannot be {type!r} here.")
        if others:
            return _comparison([self, *others])
        if kind == 2:
            _warn_of(cautions.get_type_2_cautions(self.model))
            return further.partial_anova(self.model, kind)
        if kind == 3:
            contrasts = describe_contrasts(self.model.design)
            return further.partial_anova(self.model, kind).add_caption(contrasts and f"Contrasts: {contrasts}")
        rows = self.model.anova
        columns = fields_of(rows, {name: name for name in ("term", "df", "sumsq", "meansq")} | further.F_TEST)
        return Table(columns, partial(blocks.anova_text, self.model.design.response_name, rows))

    # Further questions

    def drop1(self) -> Table:
        """The F test for leaving out each term that no other term contains."""
        return further.drop1(self.model, self._formula_text)

    def vif(self) -> Table:
        """Each term's variance inflation factor, and as `adjusted` that factor to the power 1 / (2 df)."""
        table = further.vif(self.model)
        _warn_of(cautions.get_vif_cautions(self.model))
        return table

    def waldtest(self, *, vcov: Any = None, cluster: Any = None, lag: Any = None) -> Record:
        """The F test that every coefficient but the intercept is zero."""
        tests, caption = self._get_covariance(vcov, cluster, lag)
        return further.waldtest(self.model, self._formula_text, tests).add_caption(caption)

    def hypothesis(
        self, text: str | Sequence[str], *, vcov: Any = None, cluster: Any = None, lag: Any = None
    ) -> Record:
        """The F test of an equation in the coefficients' names, such as "2*a - b = 1", or of a list of them."""
        tests, caption = self._get_covariance(vcov, cluster, lag)
        return further.hypothesis(self.model, self._formula_text, tests, _as_list(text)).add_caption(caption)

    def emmeans(
        self, factor: str | Sequence[str], level: Any = 0.95, *, vcov: Any = None, cluster: Any = None, lag: Any = None
    ) -> Table:
        """The marginal mean at each level of a factor, or of several. One that the data cannot estimate is NA."""
        (tests, caption), grid = self._get_covariance(vcov, cluster, lag), self._grid(factor)
        _warn_of(cautions.get_marginal_mean_cautions(self.model, grid))
        return further.emmeans(self.model, tests, grid, probability(level)).add_caption(caption)

    def pairs(
        self,
        factor: str | Sequence[str],
        adjust: str = "none",
        *,
        vcov: Any = None,
        cluster: Any = None,
        lag: Any = None,
    ) -> Table:
        """The difference between each two marginal means. `adjust` is "none", "bonferroni" or "holm"."""
        adjust = one_of(adjust, ADJUSTMENTS, "adjust")
        (tests, caption), grid = self._get_covariance(vcov, cluster, lag), self._grid(factor)
        _warn_of(cautions.get_marginal_mean_cautions(self.model, grid))
        return further.pairs(self.model, tests, grid, adjust).add_caption(caption)

    def _grid(self, factor: str | Sequence[str]) -> Grid:
        return Grid(self.model.design, _as_list(factor), backend_named(self._engine))

    def bptest(self) -> Record:
        """The studentized Breusch-Pagan test of whether the residuals' variance depends on the predictors."""
        return further.bptest(self.model)

    def dwtest(self) -> Record:
        """The Durbin-Watson statistic, with the rows in their order. It has no p-value."""
        return further.dwtest(self.model)

    # Per row

    def _per_row(self, columns: Mapping[str, RowStatistic], **options: Any) -> dict[str, RowValues]:
        return dict(zip(columns, self.model.per_row(*columns.values(), **options), strict=True))

    def fitted(self) -> RowValues:
        """The fitted value of each complete row."""
        return self.model.per_row(PerRow.FITTED)[0]

    def residuals(self) -> RowValues:
        """The raw residual of each complete row."""
        return self.model.per_row(PerRow.RESIDUAL)[0]

    def augment(self) -> Table:
        """One row per complete row of the data. `.rownames` is its number there, from 1."""
        sample = self.model.design.sample
        positions = sample.positions()
        data = {name: sample.frame.values(name)[positions] for name in sample.frame.heads}
        return Table({".rownames": positions + 1} | data | self._per_row(_AUGMENT))

    def influence(self) -> Table:
        """R's influence measures, under R's names. As in R, rows of weight zero are left out."""
        design = self.model.design
        dfbetas = {f"dfbetas[{term}]": Dfbetas(index) for index, term in enumerate(self.model.terms)}
        table = Table({".rownames": design.sample.positions() + 1} | self._per_row({**_INFLUENCE, **dfbetas}))
        if design.weights and design.zero_weights:
            return table.take(np.flatnonzero(design.sample.doubles(design.weights)))
        return table

    def predict(
        self, new: Any = None, interval: str = "none", level: Any = 0.95, *, se_fit: bool = False, weights: Any = None
    ) -> Table:
        """Columns `fit`, then `lwr` and `upr` for a "confidence" or "prediction" interval.

        A new row with a missing value gives NA. `weights` are the new rows' own, for a prediction interval.
        """
        interval = one_of(interval, tuple(_LIMITS), "interval")
        design = self.model.design if new is None else self._new_design(new, weights, interval)
        statistics = {"fit": PerRow.FITTED} | _LIMITS[interval] | ({"se.fit": PerRow.SE_FIT} if se_fit else {})
        columns = self._per_row(statistics, new=design, level=probability(level))
        if new is None or not design.dropped:
            return Table(columns)
        positions, length = design.sample.positions(), design.sample.frame.length
        return Table({name: WithGaps(column, positions, length) for name, column in columns.items()})

    def _new_design(self, new: Any, weights: Any, interval: str) -> Design:
        fitted, weighting = self.model.design, weights_node(weights)
        frame = load_weighted(broadcast(new), with_weights(fitted.wanted_for_prediction, weighting), weights)
        design = fitted.on(frame, weighting)
        seal_if_borrowed(design.sample.frame, new, weights)
        if interval == "prediction" and fitted.weights and not design.weights:
            warnings.warn(Notice("The fit is weighted, and each new row is taken to have weight 1."), stacklevel=3)
        if len(doubtful := non_estimable(self.model, design)):
            rows = ", ".join(map(str, doubtful[:10] + 1)) + (", ..." if len(doubtful) > 10 else "")
            message = f"The fit is rank-deficient: predictions for new rows {rows} depend on what was dropped."
            warnings.warn(Notice(message), stacklevel=3)
        return design

    def plot(self, path: str | os.PathLike[str] | None = None, which: str = "all", level: Any = 0.95) -> Any:
        """A matplotlib figure of the "fit" with its bands, R's six "diagnostics", or "all". Saved if given a path."""
        figure = draw(self.model, one_of(which, ("all", "fit", "diagnostics"), "which"), probability(level))
        if path is not None:
            save(figure, Path(path))
        return figure


def _comparison(fits: Sequence[Fit]) -> Table:
    first, *others = fits
    for other in others:
        if other._engine != first._engine:
            raise LinregError("Models to compare must come from the same engine.")
        check_comparable(first.model.design, other.model.design)
    steps = first.model.compared_with([other.model for other in others])
    formulas = [fit._formula_text for fit in fits]
    columns = fields_of(
        steps, {"df.residual": "residual_df", "rss": "rss", "df": "df", "sumsq": "sumsq"} | further.F_TEST
    )
    labels = [" ".join(formula.split()) for formula in formulas]
    return Table({"term": labels} | columns, partial(blocks.comparison_text, formulas, steps))


def _as_list(given: Any) -> list[str]:
    return list(given) if isinstance(given, list | tuple) else [given]


class Summary(str):
    """Text that shows as itself at a prompt, and as tables in a notebook."""

    _html: Callable[[], str]

    def __new__(cls, text: str, html: Callable[[], str]) -> Summary:
        summary = super().__new__(cls, text)
        summary._html = html
        return summary

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def _repr_html_(self) -> str:
        return self._html()
