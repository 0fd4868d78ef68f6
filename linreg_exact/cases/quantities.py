"""The table of quantities, and the ids of their values. To add a quantity, add an entry to `_TABLE`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import fields
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any, Self

from linreg_exact.cases import arrays
from linreg_exact.cases.definition import NOT_NEGATIVE, PROBABILITY, Axis, Quantity, Range, Rule, Size, Table
from linreg_exact.common.errors import FixtureError, suggestion
from linreg_exact.results.preconditions import against_breusch_pagan, against_durbin_watson, against_type_3, against_vif
from linreg_exact.results.rows import PerRow
from linreg_exact.results.tables import RESIDUALS, WHOLE_MODEL, Inflation, Test

if TYPE_CHECKING:
    from linreg_exact.cases.values import Values
    from linreg_exact.common.scalars import Number, Scalars

COEFFICIENT = Axis("coefficient", lambda v: [column.name for column in v.model.design.columns], lambda v: v.model.terms)
TERM = Axis("term of the ANOVA table", lambda v: [*v.terms, RESIDUALS], lambda v: [row.term for row in v.anova])
EVERY_TERM = Axis("term, with the intercept", lambda v: [*v.model.design.term_columns, RESIDUALS])
DELETION = Axis(
    "term that can be left out",
    lambda v: [WHOLE_MODEL, *(term for term in v.terms if not v.model.design.containing(term))],
)
PREDICTOR = Axis("term", lambda v: v.terms)
TERM_AXES = (TERM, EVERY_TERM, DELETION, PREDICTOR)
MEAN = Axis("marginal mean", lambda v: v.posed.grid.means.labels if v.posed.questions.emmeans else ())
PAIR = Axis("pair of marginal means", lambda v: v.posed.grid.pairs.labels if v.posed.questions.emmeans else ())
QUARTILE = Axis("quartile", lambda v: ("min", "q1", "median", "q3", "max"))
ROW = Axis("row", lambda v: v.row_numbers)
NEW_ROW = Axis("new row", lambda v: v.new_row_numbers)
CALCULATION = Axis("calculation", lambda v: list(v.settings.steps))
BLOCK = Axis("block of printed text", lambda v: ())


def _of_model(name: str, meaning: str, read: Callable[[Values], Number | None], **facts: Any) -> Quantity:
    return Quantity(name, meaning, lambda v: {"": read(v)}, **facts)


def _of_coefficient(name: str, meaning: str, read: Callable[[Values], Iterable[Number]], **facts: Any) -> Quantity:
    return Quantity(name, meaning, lambda v: dict(zip(v.model.terms, read(v), strict=True)), (COEFFICIENT,), **facts)


def _of_row(name: str, meaning: str, statistic: PerRow, **facts: Any) -> Quantity:
    facts["read_array"] = lambda v: arrays.read_rows(v, statistic)
    return Quantity(name, meaning, lambda v: v.of_rows(statistic), (ROW,), **facts)


def _of_new_row(name: str, meaning: str, statistic: PerRow, **facts: Any) -> Quantity:
    facts["read_array"] = lambda v: arrays.read_new_rows(v, statistic)
    return Quantity(name, meaning, lambda v: v.of_new_rows(statistic), (NEW_ROW,), size=Size.RESPONSE, **facts)


def _of_pair(name: str, matrix: Callable[[Values], Scalars], **facts: Any) -> Quantity:
    facts |= {"size": Size.COEFFICIENT, "read_array": lambda v: arrays.read_covariance(v, matrix(v))}
    axes = (COEFFICIENT, COEFFICIENT)
    return Quantity(name, "covariance of two coefficients", lambda v: _pairs(v.model.terms, matrix(v)), axes, **facts)


def _pairs(terms: Sequence[str], matrix: Scalars) -> Table:
    entries = (entry for row in range(len(terms)) for entry in matrix[row])
    return dict(zip(map(", ".join, product(terms, terms)), entries, strict=True))


def _column(
    name: str, meaning: str, axis: Axis, rows: Callable[[Values], Sequence[Any]], field: str, **facts: Any
) -> Quantity:
    """One field of each row of a table. A row's first field is its label."""

    def read(values: Values) -> Table:
        return {getattr(row, fields(row)[0].name): getattr(row, field) for row in rows(values)}

    return Quantity(name, meaning, read, (axis,), **facts)


def _term_table(
    prefix: str, kind: str, axis: Axis, rows: Callable[[Values], Sequence[Any]], **facts: Any
) -> list[Quantity]:
    """The columns of any table that tests terms. Only the sequential one has mean squares."""
    df, sumsq, meansq, f, p = (f"{prefix}.{name}" for name in ("df", "sumsq", "meansq", "f.value", "p.value"))
    is_sequential, untested = prefix == "anova", (WHOLE_MODEL,) if axis is DELETION else (RESIDUALS,)
    counted = facts | ({"lacks": untested} if axis is DELETION else {})
    columns = [
        _column(df, "degrees of freedom", axis, rows, "df", **_COUNT, **counted, follows=("df.residual",)),
        _column(sumsq, f"{kind} sum of squares", axis, rows, "sumsq", **_SQUARES, **counted, follows=(df, "sse")),
        _column(meansq, "mean square", axis, rows, "meansq", **_SQUARES, follows=(sumsq,)),
        _column(
            f,
            "F statistic",
            axis,
            rows,
            "f",
            **_F,
            **facts,
            follows=(meansq if is_sequential else sumsq, "sigma"),
            lacks=untested,
        ),
        _column(p, "its p-value", axis, rows, "p", **_P, **facts, follows=(f,), lacks=untested),
    ]
    return [column for column in columns if is_sequential or column.name != meansq]


def _of_test(name: str, meaning: str, test: Callable[[Values], Test | None], field: str, **facts: Any) -> Quantity:
    return _of_model(name, meaning, lambda v: getattr(test(v), field, None), **facts)


def _inflations(values: Values) -> Sequence[Inflation]:
    return [] if against_vif(values.model) else values.model.vif


def _breusch_pagan(values: Values) -> Test | None:
    return None if against_breusch_pagan(values.model) else values.model.breusch_pagan


def _has_predictor(values: Values) -> bool:
    return len(values.model.design.columns) > values.model.design.intercept


def _of_line(least_rows: int) -> dict[str, Any]:
    return {"applies": lambda v: v.model.design.is_line and v.model.nobs >= least_rows, "is_correlation": True}


def _ratio_to(spread: str) -> dict[str, Any]:
    return {"rule": Rule.RATIO, "spread": spread}


def _root_of(spread: str) -> dict[str, Any]:
    return {"rule": Rule.ROOT_OF_VARIANCE, "spread": spread}


# What several quantities have in common.
type _Facts = dict[str, Any]
_COUNT: _Facts = {"range": NOT_NEGATIVE}
_SQUARES: _Facts = {"size": Size.SQUARES, "range": NOT_NEGATIVE}
_SPREAD: _Facts = {"size": Size.WEIGHTED_RESPONSE, "range": NOT_NEGATIVE}
_F: _Facts = {"rule": Rule.OVER_SIGMA, "range": NOT_NEGATIVE}
_P: _Facts = {"rule": Rule.OVER_SIGMA, "size": Size.NONE, "range": PROBABILITY, "is_tail": True}
_LOG_P: _Facts = {"rule": Rule.OVER_SIGMA, "range": Range(high=0)}
_LIMIT: _Facts = {"size": Size.COEFFICIENT, "needs": ("level",)}
_NESTED: _Facts = {"applies": lambda v: v.smaller, "needs": ("nested",)}
_TAIL: _Facts = {"size": Size.NONE, "range": PROBABILITY, "is_tail": True}
_ROBUST: _Facts = {"applies": lambda v: v.posed.sandwich and v.model.rank, "needs": ("vcov",)}
_ROBUST_LIMIT: _Facts = _ROBUST | {"size": Size.COEFFICIENT, "needs": ("vcov", "level")} | _root_of("robust.std.error")
_WALD: _Facts = {"applies": lambda v: v.posed.sandwich and v.model.model_df, "needs": ("vcov",)} | _ratio_to("sigma")
_HYPOTHESIS: _Facts = {
    "applies": lambda v: v.posed.questions.hypothesis and v.hypothesis,
    "needs": ("hypothesis", "vcov"),
}
_MEANS: _Facts = {"needs": ("emmeans", "vcov")}
_MEAN_LIMIT: _Facts = {"size": Size.RESPONSE, "needs": ("emmeans", "vcov", "level")} | _root_of("emmeans.std.error")
_BPTEST: _Facts = {"table": "bptest", "applies": lambda v: not against_breusch_pagan(v.model)}
_SHARE, _CORRELATION = Range(0, 1, may_slip=True), Range(-1, 1, may_slip=True)

# In order of dependence, so that the first wrong quantity in a case is the likeliest cause.
# fmt: off
_TABLE = [
    _of_model("nobs", "rows used, not counting those of weight zero", lambda v: v.model.nobs, **_COUNT),
    _of_model("dropped", "rows left out as incomplete", lambda v: v.model.design.dropped,
              **_COUNT, follows=("nobs",), needs=("missing",)),
    _of_model("df.residual", "residual degrees of freedom", lambda v: v.model.residual_df, **_COUNT, follows=("nobs",)),
    _of_model("df.model", "the F test's numerator degrees of freedom", lambda v: v.model_df,
              **_COUNT, follows=("df.residual",), applies=_has_predictor),
    _of_coefficient("estimate", "coefficient; NA if aliased", lambda v: v.model.estimates,
                    size=Size.COEFFICIENT, follows=("nobs",)),
    _of_model("sse", "residual sum of squares, the deviance", lambda v: v.model.sse,
              **_SQUARES, rule=Rule.RESIDUAL_NORM, follows=("estimate",)),
    _of_model("ssr", "regression sum of squares", lambda v: v.model.ssr, **_SQUARES, follows=("sse",)),
    _of_model("sst", "total sum of squares", lambda v: v.model.sst, **_SQUARES, follows=("ssr",)),
    _of_model("sigma", "residual standard error", lambda v: v.sigma,
              **_SPREAD, rule=Rule.RESIDUAL_NORM, follows=("sse", "df.residual")),
    _of_model("rmse", "root of the mean squared residual", lambda v: v.model.rmse,
              **_SPREAD, rule=Rule.RESIDUAL_NORM, follows=("sigma",)),
    _of_model("r.squared", "R², uncentred with no intercept", lambda v: v.model.r_squared,
              range=_SHARE, follows=("sst",)),
    _of_model("adj.r.squared", "adjusted R²", lambda v: v.model.adj_r_squared,
              range=Range(high=1, may_slip=True), follows=("r.squared", "sigma")),
    _of_model("f.value", "the model's F statistic", lambda v: v.model.f,
              **_F, follows=("adj.r.squared", "df.model"), applies=_has_predictor),
    _of_model("f.p.value", "its p-value", lambda v: v.model.f_p, **_P, follows=("f.value",), applies=_has_predictor),
    _of_model("f.log.p.value", "that p-value's natural log", lambda v: v.model.f_log_p,
              **_LOG_P, follows=("f.p.value",), applies=_has_predictor),
    _of_model("logLik", "log-likelihood", lambda v: v.model.log_likelihood, rule=Rule.OVER_SIGMA, follows=("sse",)),
    _of_model("AIC", "Akaike's criterion, counting sigma", lambda v: v.model.aic,
              rule=Rule.OVER_SIGMA, follows=("logLik",)),
    _of_model("BIC", "the Bayesian criterion", lambda v: v.model.bic, rule=Rule.OVER_SIGMA, follows=("AIC",)),

    _of_coefficient("std.error", "standard error", lambda v: v.model.std_errors,
                    size=Size.COEFFICIENT, range=NOT_NEGATIVE, follows=("sigma",)),
    _of_coefficient("t.value", "t statistic", lambda v: v.model.t, rule=Rule.OVER_SIGMA, follows=("std.error",)),
    _of_coefficient("p.value", "two-sided p-value", lambda v: v.model.p, **_P, follows=("t.value",)),
    _of_coefficient("log.p.value", "that p-value's natural log", lambda v: v.model.log_p,
                    **_LOG_P, follows=("p.value",)),
    _of_coefficient("conf.low", "lower confidence limit", lambda v: v.confidence_limits[0],
                    **_LIMIT, follows=("std.error",)),
    _of_coefficient("conf.high", "upper confidence limit", lambda v: v.confidence_limits[1],
                    **_LIMIT, follows=("conf.low",)),
    _of_pair("vcov", lambda v: v.model.covariance, rule=Rule.COVARIANCE, follows=("std.error",)),

    *_term_table("anova", "sequential", TERM, lambda v: v.anova),
    _of_model("nested.df", "degrees of freedom gained over the nested model", lambda v: v.comparison[1].df,
              **_NESTED, follows=("df.residual",)),
    _of_model("nested.sumsq", "the fall in the residual sum of squares", lambda v: v.comparison[1].sumsq,
              **_NESTED, size=Size.SQUARES, follows=("nested.df", "sse")),
    _of_model("nested.f.value", "F statistic", lambda v: v.comparison[1].f,
              **_NESTED, **_F, follows=("nested.sumsq", "sigma")),
    _of_model("nested.p.value", "its p-value", lambda v: v.comparison[1].p,
              **_NESTED, **_P, follows=("nested.f.value",)),

    _of_row("fitted", "fitted value", PerRow.FITTED, size=Size.RESPONSE, rule=Rule.FITTED, follows=("estimate",)),
    Quantity("residual", "raw residual", lambda v: v.residuals, (ROW,), size=Size.RESPONSE, rule=Rule.FITTED,
             read_array=lambda v: arrays.read_rows(v, v.residual_statistic), follows=("fitted",)),
    _of_row("hat", "leverage", PerRow.HAT, range=_SHARE, rule=Rule.LEVERAGE, follows=("estimate",)),
    _of_row("rstandard", "standardized residual", PerRow.RSTANDARD,
            rule=Rule.STANDARDIZED, follows=("residual", "hat", "sigma")),
    _of_row("cooks.distance", "Cook's distance", PerRow.COOKS_DISTANCE,
            range=NOT_NEGATIVE, rule=Rule.COOKS_DISTANCE, follows=("rstandard",)),
    _of_row("loo.sigma", "sigma without the row", PerRow.LOO_SIGMA,
            **_SPREAD, rule=Rule.LOO_SIGMA, follows=("rstandard",)),
    _of_row("rstudent", "studentized residual", PerRow.RSTUDENT, rule=Rule.STUDENTIZED, follows=("loo.sigma",)),
    _of_row("dffits", "scaled change in the fitted value without the row", PerRow.DFFITS,
            rule=Rule.DFFITS, follows=("rstudent",)),
    _of_row("covratio", "ratio of covariance determinants", PerRow.COVRATIO,
            size=Size.NONE, range=NOT_NEGATIVE, rule=Rule.COVRATIO, follows=("loo.sigma",)),
    Quantity("dfbetas", "scaled change in a coefficient", lambda v: v.dfbetas, (ROW, COEFFICIENT),
             rule=Rule.DFBETAS, read_array=arrays.read_dfbetas, follows=("rstudent", "std.error")),
    Quantity("residual.quantile", "of the weighted residuals, type 7",
             lambda v: dict(zip(QUARTILE.labels(v), v.quartiles, strict=True)), (QUARTILE,),
             size=Size.WEIGHTED_RESPONSE, rule=Rule.QUARTILE, follows=("residual",)),

    _of_new_row("predict.fit", "prediction", PerRow.FITTED, rule=Rule.PREDICTION, follows=("fitted",)),
    _of_new_row("predict.se", "its standard error", PerRow.SE_FIT,
                range=NOT_NEGATIVE, rule=Rule.PREDICTION_ERROR, follows=("std.error",)),
    _of_new_row("predict.conf.low", "lower confidence limit", PerRow.CONFIDENCE_LOW,
                rule=Rule.CONFIDENCE_LIMIT, needs=("level",), follows=("predict.fit", "predict.se", "conf.low")),
    _of_new_row("predict.conf.high", "upper confidence limit", PerRow.CONFIDENCE_HIGH,
                rule=Rule.CONFIDENCE_LIMIT, needs=("level",), follows=("predict.conf.low",)),
    _of_new_row("predict.pred.low", "lower prediction limit, at weight 1", PerRow.PREDICTION_LOW,
                rule=Rule.PREDICTION_LIMIT, needs=("level",), follows=("predict.conf.low",)),
    _of_new_row("predict.pred.high", "upper prediction limit", PerRow.PREDICTION_HIGH,
                rule=Rule.PREDICTION_LIMIT, needs=("level",), follows=("predict.pred.low",)),

    _of_model("cor", "Pearson's correlation, for a plain line", lambda v: v.correlation.r,
              **_of_line(0), range=_CORRELATION, follows=("r.squared",)),
    _of_model("cor.t.value", "its t statistic", lambda v: v.correlation.t,
              **_of_line(3), rule=Rule.OVER_SIGMA, follows=("cor",)),
    _of_model("cor.p.value", "its p-value", lambda v: v.correlation.p,
              **_of_line(3), **_P, needs=("alternative",), follows=("cor.t.value",)),
    _of_model("cor.conf.low", "lower confidence limit", lambda v: v.correlation_limits[0],
              **_of_line(4), range=_CORRELATION, needs=("level", "alternative"), follows=("cor",)),
    _of_model("cor.conf.high", "upper confidence limit", lambda v: v.correlation_limits[1],
              **_of_line(4), range=_CORRELATION, needs=("level", "alternative"), follows=("cor.conf.low",)),

    *_term_table("anova2", "Type II", TERM, lambda v: v.type_2, table="anova2", applies=_has_predictor),
    *_term_table("anova3", "Type III", EVERY_TERM, lambda v: v.type_3, table="anova3",
                 applies=lambda v: v.model.rank and not against_type_3(v.model)),
    *_term_table("drop1", "the term's", DELETION, lambda v: v.model.drop1, table="drop1", applies=_has_predictor),
    _column("drop1.rss", "residual sum of squares without the term", DELETION, lambda v: v.model.drop1, "rss",
            **_SQUARES, table="drop1", applies=_has_predictor, follows=("drop1.sumsq",)),
    _column("drop1.AIC", "n log(RSS / n) + 2 p without the term", DELETION, lambda v: v.model.drop1, "aic",
            rule=Rule.OVER_SIGMA, table="drop1", applies=_has_predictor, follows=("drop1.rss",)),
    _column("vif", "variance inflation factor, generalized to several columns", PREDICTOR, _inflations, "gvif",
            range=NOT_NEGATIVE, table="vif", applies=lambda v: not against_vif(v.model), follows=("estimate",)),
    _of_coefficient("robust.std.error", "standard error by the case's `vcov`", lambda v: v.robust.std_errors,
                    **_ROBUST, **_root_of("robust.std.error"), size=Size.COEFFICIENT, range=NOT_NEGATIVE,
                    follows=("estimate", "df.residual")),
    _of_coefficient("robust.t.value", "t statistic", lambda v: v.robust.t,
                    **_ROBUST, **_ratio_to("robust.std.error"), follows=("robust.std.error",)),
    _of_coefficient("robust.p.value", "two-sided p-value", lambda v: v.robust.p,
                    **_ROBUST, **_TAIL, **_ratio_to("robust.std.error"), follows=("robust.t.value",)),
    _of_coefficient("robust.conf.low", "lower confidence limit", lambda v: v.robust_limits[0],
                    **_ROBUST_LIMIT, follows=("robust.std.error",)),
    _of_coefficient("robust.conf.high", "upper confidence limit", lambda v: v.robust_limits[1],
                    **_ROBUST_LIMIT, follows=("robust.conf.low",)),
    _of_pair("robust.vcov", lambda v: v.robust.covariance,
             **_ROBUST, rule=Rule.ROBUST_COVARIANCE, follows=("robust.std.error",)),
    _of_test("robust.f.value", "Wald's F for all but the intercept", lambda v: v.robust.overall, "statistic",
             **_WALD, follows=("robust.vcov",)),
    _of_test("robust.f.p.value", "its p-value", lambda v: v.robust.overall, "p",
             **_WALD, **_TAIL, follows=("robust.f.value",)),
    _of_test("hypothesis.df", "equations in the case's `hypothesis`", lambda v: v.hypothesis, "df",
             **_HYPOTHESIS, **_COUNT),
    _of_test("hypothesis.sumsq", "the rise in the residual sum of squares under it", lambda v: v.hypothesis, "sumsq",
             **_HYPOTHESIS | {"applies": lambda v: _HYPOTHESIS["applies"](v) and not v.posed.sandwich}, **_SQUARES,
             follows=("sse",)),
    _of_test("hypothesis.f.value", "F statistic", lambda v: v.hypothesis, "statistic",
             **_HYPOTHESIS, **_ratio_to("sigma"), follows=("hypothesis.sumsq", "sigma", "robust.vcov")),
    _of_test("hypothesis.p.value", "its p-value", lambda v: v.hypothesis, "p",
             **_HYPOTHESIS, **_TAIL, **_ratio_to("sigma"), follows=("hypothesis.f.value",)),
    _column("emmeans.estimate", "marginal mean; NA if it is not estimable", MEAN, lambda v: v.means, "estimate",
            **_MEANS, size=Size.RESPONSE, follows=("estimate",)),
    _column("emmeans.std.error", "its standard error", MEAN, lambda v: v.means, "std_error", **_MEANS,
            **_root_of("emmeans.std.error"), size=Size.RESPONSE, range=NOT_NEGATIVE,
            follows=("emmeans.estimate", "sigma", "robust.vcov")),
    _column("emmeans.conf.low", "lower confidence limit", MEAN, lambda v: v.means, "low",
            **_MEAN_LIMIT, follows=("emmeans.std.error", "robust.conf.low")),
    _column("emmeans.conf.high", "upper confidence limit", MEAN, lambda v: v.means, "high",
            **_MEAN_LIMIT, follows=("emmeans.conf.low",)),
    _column("pairs.estimate", "one marginal mean less a later one", PAIR, lambda v: v.pairs, "estimate",
            **_MEANS, size=Size.RESPONSE, follows=("emmeans.estimate",)),
    _column("pairs.std.error", "its standard error", PAIR, lambda v: v.pairs, "std_error",
            **_MEANS, **_root_of("pairs.std.error"), size=Size.RESPONSE, range=NOT_NEGATIVE,
            follows=("pairs.estimate", "emmeans.std.error")),
    _column("pairs.t.value", "t statistic", PAIR, lambda v: v.pairs, "t",
            **_MEANS, **_ratio_to("pairs.std.error"), follows=("pairs.std.error",)),
    _column("pairs.p.value", "its p-value, with the case's `adjust`", PAIR, lambda v: v.pairs, "p",
            **_MEANS, **_TAIL, **_ratio_to("pairs.std.error"), follows=("pairs.t.value", "robust.p.value")),
    _of_test("bptest.df", "the Breusch-Pagan test's degrees of freedom", _breusch_pagan, "df",
             **_BPTEST, **_COUNT, follows=("df.residual",)),
    _of_test("bptest.statistic", "its studentized statistic", _breusch_pagan, "statistic",
             **_BPTEST, range=NOT_NEGATIVE, rule=Rule.BREUSCH_PAGAN, spread="sigma", follows=("residual",)),
    _of_test("bptest.p.value", "its p-value", _breusch_pagan, "p",
             **_BPTEST, **_TAIL, rule=Rule.BREUSCH_PAGAN, spread="sigma", follows=("bptest.statistic", "bptest.df")),
    _of_model("dwtest.statistic", "the Durbin-Watson statistic", lambda v: v.model.durbin_watson, table="dwtest",
              applies=lambda v: not against_durbin_watson(v.model), range=Range(0, 4), **_ratio_to("sigma"),
              follows=("residual",)),
    Quantity("steps", "a document's own calculation; never asked of an implementation", lambda v: v.calculations,
             (CALCULATION,), size=Size.NONE, rule=Rule.FIXED, applies=lambda v: False, is_asked=False),
]
# fmt: on
QUANTITIES = {quantity.name: quantity for quantity in _TABLE}
TABLES = tuple(dict.fromkeys(quantity.table for quantity in _TABLE if quantity.table))

# Our own engines are held to R's printed blocks too. Those are sources, so no fixture lists them as quantities.
TEXT = Quantity("text", "a block as R prints it", lambda v: {}, (BLOCK,), is_asked=False)
# Nor is this in any fixture. It has an outcome only when a function has changed what it was passed.
ARGUMENTS = Quantity("arguments", "the arrays that a function is passed", lambda v: {}, is_asked=False)

EVERY_ENTRY = "*"  # the key of the id that stands for a whole array, as in `residual[*]`


class QuantityId(str):
    """The id of one value, such as `sigma` or `estimate[x]`: a quantity's name, with a key if it has several values.

    It equals its own text, so plain text finds it in a mapping.
    """

    quantity: Quantity
    key: str

    @classmethod
    def of(cls, quantity: Quantity, key: str = "") -> Self:
        """The id of a quantity's value for this key."""
        id_ = cls(f"{quantity.name}[{key}]" if quantity.axes else quantity.name)
        id_.quantity, id_.key = quantity, key
        return id_

    @classmethod
    def parse(cls, text: str) -> Self:
        """From text, which must name a quantity, and have a key just if the quantity needs one."""
        if isinstance(text, cls):
            return text
        name = name_in(text)
        if name not in QUANTITIES:
            raise FixtureError(f"There is no quantity {name!r}. {suggestion(name, QUANTITIES)}")
        quantity = QUANTITIES[name]
        if not quantity.axes and text != name:
            raise FixtureError(f"{name} has one value, so it takes no key in brackets.")
        if quantity.axes and not text.endswith("]"):
            raise FixtureError(f"{name} has a value per {quantity.per}. Name one, as in {name}[...].")
        return cls.of(quantity, text[len(name) + 1 : -1])

    @property
    def name(self) -> str:
        """Its quantity's."""
        return self.quantity.name

    @property
    def is_array(self) -> bool:
        """Whether it stands for every entry of an array quantity."""
        return self.key == EVERY_ENTRY and self.quantity.read_array is not None

    @property
    def row(self) -> int | None:
        """The row of the data that it is about, from 1, if any."""
        number = self.key.partition(",")[0]
        return int(number) if ROW in self.quantity.axes and number.isdecimal() and len(number) < 18 else None

    def beside(self, name: str) -> QuantityId:
        """The id of another quantity's value for the same coefficient, term or row."""
        other = QUANTITIES[name]
        return self.of(other, str(self.row) if other.axes == (ROW,) else self.key if other.axes else "")


def names_with(tables: Collection[str] = ()) -> list[str]:
    """Those of the quantities that a case has unless it says otherwise, and those of these further tables."""
    return [name for name, quantity in QUANTITIES.items() if not quantity.table or quantity.table in tables]


def name_in(text: str) -> str:
    """The name that an id starts with, whether or not this release has such a quantity."""
    return text.partition("[")[0]


@cache
def causes_of(name: str) -> frozenset[str]:
    """The quantity itself, and all that it follows."""
    return frozenset([name]).union(*map(causes_of, QUANTITIES[name].follows if name in QUANTITIES else ()))


@cache
def order_of(name: str) -> int:
    """Its place in the table, which is earlier for a cause than for its effects."""
    return list(QUANTITIES).index(name) if name in QUANTITIES else len(QUANTITIES)
