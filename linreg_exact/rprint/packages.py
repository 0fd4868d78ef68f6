"""The text that drop1 prints, and the packages car and lmtest."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from linreg_exact.common.numerals import as_character
from linreg_exact.common.scalars import Number, Scalar
from linreg_exact.formula.restrictions import Restrictions
from linreg_exact.results.fitted import CoefficientTests, FittedModel
from linreg_exact.results.tables import Deletion, Inflation, ModelTest, TermTest, Test
from linreg_exact.rprint.blocks import anova_lines, as_block, cells_of, coefficient_lines, p_value_phrase
from linreg_exact.rprint.layout import matrix, named_vector
from linreg_exact.rprint.numbers import alone, group, to_cell

type _Columns = Mapping[str, Sequence[Number | None]]


def partial_anova_text(response: str, kind: int, rows: Sequence[TermTest], digits: int = 5) -> str:
    """car's `Anova(fit, type = kind)`."""
    sums: _Columns = {"Sum Sq": [row.sumsq for row in rows], "Df": [row.df for row in rows]}
    table = anova_lines([row.term for row in rows], sums, rows, "F value", digits)
    return as_block([f"Anova Table (Type {'I' * kind} tests)", "", f"Response: {response}", *table])


def drop1_text(formula: str, rows: Sequence[Deletion], digits: int = 5) -> str:
    """R's `drop1(fit, test = "F")`."""
    fields = {"Df": "df", "Sum of Sq": "sumsq", "RSS": "rss", "AIC": "aic"}
    sums = {header: [getattr(row, field) for row in rows] for header, field in fields.items()}
    table = anova_lines([row.term for row in rows], sums, rows, "F value", digits)
    return as_block(["Single term deletions", "", "Model:", formula, *table])


def vif_text(rows: Sequence[Inflation], digits: int = 7) -> str:
    """car's `vif(fit)`, which is a plain vector if every term has one column."""
    names, factors = [row.term for row in rows], group(cells_of((row.gvif for row in rows), digits), digits)
    if all(row.df == 1 for row in rows):
        return as_block(named_vector(names, factors))
    roots = group(cells_of((row.per_dimension for row in rows), digits), digits)
    return as_block(
        matrix(names, [("GVIF", factors), ("Df", [str(row.df) for row in rows]), ("GVIF^(1/(2*Df))", roots)])
    )


def coeftest_text(model: FittedModel, tests: CoefficientTests, digits: int = 5) -> str:
    """lmtest's `coeftest(fit, vcov)`, which leaves out aliased coefficients."""
    table = coefficient_lines(model.terms, [model.estimates, tests.std_errors, tests.t, tests.p], digits)
    return as_block(["", "t test of coefficients:", "", *(table if model.rank else ["No coefficients"]), ""])


def waldtest_text(model: FittedModel, formula: str, test: Test, digits: int = 5) -> str:
    """lmtest's `waldtest(fit, vcov = vcov)`."""
    smaller = f"{formula.partition(' ~')[0]} ~ {'1' if model.design.intercept else '1 - 1'}"
    rows = [ModelTest(0, model.sse), ModelTest(0, model.sse, f=test.statistic, p=test.p)]
    sums: _Columns = {"Res.Df": [model.residual_df, model.residual_df + test.df], "Df": [None, -test.df]}
    table = anova_lines(["1", "2"], sums, rows, "F", digits)
    return as_block(["Wald test", "", f"Model 1: {formula}", f"Model 2: {smaller}", *table])


def hypothesis_text(model: FittedModel, formula: str, restrictions: Restrictions, test: Test, digits: int = 5) -> str:
    """car's `linearHypothesis(fit, text)`. With a robust covariance, it has no sums of squares."""
    rows = [ModelTest(0, model.sse), ModelTest(0, model.sse, f=test.statistic, p=test.p)]
    sums: _Columns = {"Res.Df": [model.residual_df + test.df, model.residual_df], "Df": [None, test.df]}
    note = ["Note: Coefficient covariance matrix supplied.", ""]
    if test.sumsq is not None:
        rss = [model.sse + test.sumsq, model.sse]
        sums, note = {"Res.Df": sums["Res.Df"], "RSS": rss, "Df": sums["Df"], "Sum of Sq": [None, test.sumsq]}, []
    names = [column.name for column in model.design.columns]
    parts = zip(restrictions.texts, restrictions.matrix, restrictions.values, strict=True)
    heading = ["", "Linear hypothesis test:", *(_equation(names, *each) for each in parts), ""]
    models = ["Model 1: restricted model", f"Model 2: {formula}", ""]
    return as_block([*heading, *models, *note, *anova_lines(["1", "2"], sums, rows, "F", digits)])


def _equation(names: Sequence[str], text: str, weights: Sequence[Fraction], value: Fraction) -> str:
    """With every coefficient on the left, unless some name holds an operator: then as it was typed."""
    terms = [(weight, name) for weight, name in zip(weights, names, strict=True) if weight]
    if any(set(name) & set("-+*/") for _, name in terms):
        return text

    def signed(number: Fraction, name: str = "") -> str:
        size = "" if name and abs(number) == 1 else as_character(float(abs(number)))
        return "- " * (number < 0) + f"{size} {name}".strip()

    (first, *others) = terms
    left = signed(*first) + "".join((" " if weight < 0 else "  + ") + signed(weight, name) for weight, name in others)
    return f"{left} = {signed(value)}"


def _statistic(value: Scalar, digits: int) -> str:
    return alone(to_cell(value, digits), max(1, digits - 2))


def breusch_pagan_text(test: Test, data_name: str, digits: int = 7) -> str:
    """lmtest's `bptest(fit)`."""
    p = p_value_phrase(None if test.p != test.p else to_cell(test.p, digits), digits)
    line = f"BP = {_statistic(test.statistic, digits)}, df = {test.df}, {p}"
    return as_block(["", "\tstudentized Breusch-Pagan test", "", f"data:  {data_name}", line, ""])


def durbin_watson_text(statistic: Scalar, data_name: str, digits: int = 7) -> str:
    """lmtest's `dwtest(fit)`, but without the p-value."""
    return as_block(
        ["", "\tDurbin-Watson test", "", f"data:  {data_name}", f"DW = {_statistic(statistic, digits)}", ""]
    )
