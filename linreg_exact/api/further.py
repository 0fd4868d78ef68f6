"""The answers to further questions of a fit, as tables that print as R's packages do."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from linreg_exact.api.tables import Record, Table, fields_of
from linreg_exact.common.errors import LinregError
from linreg_exact.formula.restrictions import Restrictions
from linreg_exact.results.defaults import LEVEL
from linreg_exact.results.fitted import FittedModel, WaldTests
from linreg_exact.results.marginal import Grid
from linreg_exact.results.tables import Test
from linreg_exact.rprint import marginal, packages

F_TEST = {"statistic": "f", "p.value": "p"}


def partial_anova(model: FittedModel, kind: int) -> Table:
    """car's table of Type II or III."""
    rows = model.partial_anova(kind)
    columns = fields_of(rows, {"term": "term", "sumsq": "sumsq", "df": "df"} | F_TEST)
    return Table(columns, partial(packages.partial_anova_text, model.design.response_name, kind, rows))


def drop1(model: FittedModel, formula: str) -> Table:
    """R's table of single deletions."""
    columns = fields_of(
        model.drop1, {"term": "term", "df": "df", "sumsq": "sumsq", "rss": "rss", "AIC": "aic"} | F_TEST
    )
    return Table(columns, partial(packages.drop1_text, formula, model.drop1))


def vif(model: FittedModel) -> Table:
    """car's variance inflation factors."""
    columns = fields_of(model.vif, {"term": "term", "vif": "gvif", "df": "df", "adjusted": "per_dimension"})
    return Table(columns, partial(packages.vif_text, model.vif))


def _f_test(model: FittedModel, test: Test) -> dict[str, Any]:
    return {"statistic": test.statistic, "p.value": test.p, "df": test.df, "df.residual": model.residual_df}


def waldtest(model: FittedModel, formula: str, tests: WaldTests) -> Record:
    """lmtest's test of every coefficient but the intercept."""
    if not (test := tests.overall):
        raise LinregError("The model has no predictor to test.")
    return Record(_f_test(model, test), partial(packages.waldtest_text, model, formula, test))


def hypothesis(model: FittedModel, formula: str, tests: WaldTests, texts: Sequence[str]) -> Record:
    """car's test of a linear hypothesis."""
    restrictions = Restrictions.parse(texts, [column.name for column in model.design.columns])
    test = tests.hypothesis(restrictions)
    text = partial(packages.hypothesis_text, model, formula, restrictions, test)
    return Record(_f_test(model, test) | {"sumsq": test.sumsq}, text)


def emmeans(model: FittedModel, tests: WaldTests, grid: Grid, level: Fraction) -> Table:
    """The marginal means, after a column for each factor."""
    rows = tests.estimates(grid.means, level)
    columns = fields_of(rows, {"estimate": "estimate", "std.error": "std_error"})
    columns |= {"df": [model.residual_df] * len(rows)} | fields_of(rows, {"conf.low": "low", "conf.high": "high"})
    names = (f"`{name}`" if name in columns else name for name in grid.factors)
    labels = {name: [levels[place] for levels in grid.levels] for place, name in enumerate(names)}
    return Table(
        labels | columns, partial(marginal.means_text, grid, model.design, rows, model.residual_df, float(level))
    )


def pairs(model: FittedModel, tests: WaldTests, grid: Grid, adjust: str) -> Table:
    """The differences between the marginal means."""
    rows = tests.estimates(grid.pairs, LEVEL, adjust)
    columns = fields_of(rows, {"contrast": "label", "estimate": "estimate", "std.error": "std_error"})
    columns |= {"df": [model.residual_df] * len(rows)} | fields_of(rows, {"statistic": "t", "p.value": "p"})
    return Table(columns, partial(marginal.pairs_text, grid, model.design, rows, model.residual_df, adjust))


def bptest(model: FittedModel) -> Record:
    """lmtest's Breusch-Pagan test."""
    test = model.breusch_pagan
    values = {"statistic": test.statistic, "p.value": test.p, "parameter": test.df}
    return Record(values, partial(packages.breusch_pagan_text, test, "fit"))


def dwtest(model: FittedModel) -> Record:
    """lmtest's Durbin-Watson statistic."""
    return Record({"statistic": model.durbin_watson}, partial(packages.durbin_watson_text, model.durbin_watson, "fit"))
