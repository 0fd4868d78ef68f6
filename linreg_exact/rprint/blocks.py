"""The text that R prints for a fit, its summary, its ANOVA tables and a correlation test."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from linreg_exact.common.numerals import rounding_to
from linreg_exact.common.scalars import Number
from linreg_exact.common.text import printable
from linreg_exact.results.defaults import QUARTILES
from linreg_exact.results.fitted import CorrelationResult, FittedModel
from linreg_exact.results.rows import PerRow
from linreg_exact.results.tables import Deletion, ModelTest, TermTest
from linreg_exact.rprint.layout import named_vector, with_p_values
from linreg_exact.rprint.numbers import Cell, alone, c_format, group, p_values, rounded, to_cell, zap_small


def cells_of(values: Iterable[Number | None], digits: int) -> list[Cell]:
    """Each number as R would hold it."""
    return [to_cell(value, digits) for value in values]


def as_block(lines: Iterable[str]) -> str:
    """The lines as one text that is safe to print."""
    return printable("\n".join(lines), keep="\n\t")


def _test_digits(digits: int) -> int:
    """R stops at 5 for t, F and p. Asked for more than R's own 7 digits, we give them in every column."""
    return max(1, min(5, digits - 1)) if digits <= 7 else digits


def fit_text(model: FittedModel, call: str, digits: int = 4) -> str:
    """R's `print(fit)`."""
    names = [column.name for column in model.design.columns]
    estimates = group(cells_of(model.design.with_aliased(model.kept, model.estimates), digits), digits)
    body = ["Coefficients:", *named_vector(names, estimates, gap=2)] if names else ["No coefficients"]
    return as_block(["", "Call:", call, "", *body, ""])


def summary_text(model: FittedModel, call: str, digits: int = 4) -> str:
    """R's `print(summary(fit))`."""
    residuals, coefficients = _residual_lines(model, digits), _coefficient_block(model, digits)
    return as_block(["", "Call:", call, "", *residuals, "", *coefficients, "", *_footer(model, digits), ""])


def _residual_lines(model: FittedModel, digits: int) -> list[str]:
    heading = "Weighted Residuals:" if model.design.has_unequal_weights() else "Residuals:"
    if model.residual_df > 5:
        quartiles = zap_small(cells_of(model.residual_quantiles(QUARTILES), digits), digits + 1)
        return [heading, *named_vector(["Min", "1Q", "Median", "3Q", "Max"], group(quartiles, digits))]
    if not model.residual_df:
        return [heading, f"ALL {model.rank} residuals are 0: no residual degrees of freedom!"]
    residuals = cells_of(model.per_row(PerRow.WEIGHTED_RESIDUAL)[0], digits)
    positions = model.design.sample.positions().tolist()
    repeats = (
        positions[:index].count(position) for index, position in enumerate(positions)
    )  # a subset can repeat a row
    rows = [f"{position + 1}{f'.{count}' * bool(count)}" for position, count in zip(positions, repeats, strict=True)]
    return [heading, *named_vector(rows, group(residuals, digits))]


def _coefficient_block(model: FittedModel, digits: int) -> list[str]:
    design = model.design
    if not design.columns:
        return ["No Coefficients"]
    columns = [
        design.with_aliased(model.kept, values) for values in (model.estimates, model.std_errors, model.t, model.p)
    ]
    aliased = len(design.columns) - model.rank
    heading = "Coefficients:" + (f" ({aliased} not defined because of singularities)" if aliased else "")
    return [heading, *coefficient_lines([column.name for column in design.columns], columns, digits)]


def coefficient_lines(names: Sequence[str], columns: Sequence[Iterable[Number | None]], digits: int) -> list[str]:
    """R's `printCoefmat`, for the estimates, their standard errors, t and p."""
    estimates, errors, t, p = (cells_of(values, digits) for values in columns)
    paired = _estimates_with_errors(estimates + errors, digits)
    t_texts = group([rounded(value, _test_digits(digits)) for value in t], digits)
    texts = [("Estimate", paired[: len(names)]), ("Std. Error", paired[len(names) :]), ("t value", t_texts)]
    return with_p_values(names, texts, "Pr(>|t|)", p, _test_digits(digits), "NA")


def _estimates_with_errors(values: list[Cell], digits: int) -> list[str]:
    exponents = [value.adjusted() for value in values if value and value.is_finite()]
    decimals = max(1, digits - 1 - min(exponents, default=-1))
    return _showing_non_zeros(values, group([rounded(value, decimals) for value in values], digits), digits)


def _showing_non_zeros(values: Sequence[Cell], texts: list[str], digits: int) -> list[str]:
    hidden = {row: value for row, value in enumerate(values) if value and not Decimal(texts[row])}
    shown = dict(zip(hidden, group(list(hidden.values()), max(1, digits - 1)), strict=True))
    return [shown.get(row, text) for row, text in enumerate(texts)]


def _footer(model: FittedModel, digits: int) -> list[str]:
    sigma, r_squared, adjusted, f, p = cells_of(
        [model.sigma, model.r_squared, model.adj_r_squared, model.f, model.f_p], digits
    )
    sigma_text = alone(sigma and rounding_to(digits).plus(sigma), max(7, digits))
    lines = [f"Residual standard error: {sigma_text} on {model.residual_df} degrees of freedom"]
    if (dropped := model.design.dropped) and model.rank:
        lines.append(f"  ({dropped} observation{'s' * (dropped > 1)} deleted due to missingness)")
    if f is not None and r_squared is not None and adjusted is not None:
        p_text = p_values([p], digits)[0].replace("NaN", "NA")
        dfs = " and ".join(alone(Decimal(int(df)), 7) for df in (model.model_df, model.residual_df))
        lines += [
            f"Multiple R-squared:  {c_format(r_squared, digits)},\tAdjusted R-squared:  {c_format(adjusted, digits)} ",
            f"F-statistic: {c_format(f, digits)} on {dfs} DF,  p-value: {p_text}",
        ]
    return lines


def anova_lines(
    names: list[str],
    sums: Mapping[str, Sequence[Number | None]],
    rows: Sequence[TermTest | ModelTest | Deletion],
    f_header: str,
    digits: int,
) -> list[str]:
    """R's `print.anova`: these columns, and then each row's F and p."""
    columns = []
    for header, values in sums.items():
        cells = zap_small(cells_of(values, digits), digits)
        columns.append((header, _showing_non_zeros(cells, group(cells, digits, ""), digits)))
    f = [rounded(value, _test_digits(digits)) for value in cells_of((row.f for row in rows), digits)]
    p = cells_of((row.p for row in rows), digits)
    return with_p_values(names, [*columns, (f_header, group(f, digits, ""))], "Pr(>F)", p, _test_digits(digits), "")


def anova_text(response: str, rows: Sequence[TermTest], digits: int = 5) -> str:
    """R's `print(anova(fit))`."""
    sums: Mapping[str, Sequence[Number | None]] = {
        "Df": [row.df for row in rows],
        "Sum Sq": [row.sumsq for row in rows],
        "Mean Sq": [row.meansq for row in rows],
    }
    table = anova_lines([row.term for row in rows], sums, rows, "F value", digits)
    return as_block(["Analysis of Variance Table", "", f"Response: {response}", *table])


def comparison_text(formulas: Sequence[str], rows: Sequence[ModelTest], digits: int = 5) -> str:
    """R's `print(anova(smaller, larger))`."""
    sums: Mapping[str, Sequence[Number | None]] = {
        "Res.Df": [row.residual_df for row in rows],
        "RSS": [row.rss for row in rows],
        "Df": [row.df for row in rows],
        "Sum of Sq": [row.sumsq for row in rows],
    }
    numbers = [str(number) for number in range(1, len(rows) + 1)]
    legend = [
        f"Model {number:>{len(numbers[-1])}}: {formula}" for number, formula in zip(numbers, formulas, strict=True)
    ]
    return as_block(["Analysis of Variance Table", "", *legend, *anova_lines(numbers, sums, rows, "F", digits)])


def p_value_phrase(p: Cell, digits: int) -> str:
    """As it stands in the text of any of R's single tests."""
    text = p_values([p], max(1, digits - 3))[0]
    return f"p-value {text if text.startswith('<') else '= ' + text}"


def correlation_text(test: CorrelationResult, data_name: str, digits: int = 7) -> str:
    """R's `print(cor.test(x, y))`."""

    def known(value: Number) -> Cell:
        return None if value != value else to_cell(value, digits)

    relation = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}[test.alternative]
    t, df = (alone(value, max(1, digits - 2)) for value in (known(test.t), Decimal(test.df)))
    lines = [
        "",
        "\tPearson's product-moment correlation",
        "",
        f"data:  {data_name}",
        f"t = {t}, df = {df}, {p_value_phrase(known(test.p), digits)}",
        f"alternative hypothesis: true correlation is {relation} 0",
    ]
    if test.interval:
        ends = group([known(end) for end in test.interval], digits)
        lines.append(f"{alone(Decimal(float(100 * test.level)), 7)} percent confidence interval:")
        lines.append("".join(" " + end.rjust(max(map(len, ends))) for end in ends))
    return as_block([*lines, "sample estimates:", *named_vector(["cor"], [alone(known(test.r), digits)]), ""])
