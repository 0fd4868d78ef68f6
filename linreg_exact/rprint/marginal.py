"""The text that emmeans prints, which chooses its digits from the standard errors."""

import math
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from rich.cells import cell_len

from linreg_exact.common.numerals import fixed, non_finite, rounding_to
from linreg_exact.common.scalars import Count
from linreg_exact.data.columns import Labels
from linreg_exact.formula.arguments import flag
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Constant, Expression
from linreg_exact.formula.functions import FUNCTIONS
from linreg_exact.formula.syntax import Call, Literal, Name, nodes_in
from linreg_exact.results.marginal import Grid
from linreg_exact.results.tables import Estimate
from linreg_exact.rprint.blocks import as_block, cells_of
from linreg_exact.rprint.numbers import Cell, alone, group, rounded, zap_small

type _Column = tuple[str, list[str]]


def means_text(
    grid: Grid, design: Design, rows: Sequence[Estimate], df: Count, level: float, digits: int | None = None
) -> str:
    """`emmeans(fit, factors)`."""
    labels = [
        _labels(design, name, [levels[place] for levels in grid.levels]) for place, name in enumerate(grid.factors)
    ]
    columns, shown = _estimates("emmean", rows, df, digits)
    headers = ("lower.CL", "upper.CL") if _has_df(rows) else ("asymp.LCL", "asymp.UCL")
    limits = [
        (header, group(_column(rows, end, digits), shown)) for header, end in zip(headers, ("low", "high"), strict=True)
    ]
    return _table(
        labels,
        columns + limits,
        [*_notes(grid, design, is_pairs=False), f"Confidence level used: {alone(Decimal(level), 7)}"],
    )


def pairs_text(
    grid: Grid, design: Design, rows: Sequence[Estimate], df: Count, adjust: str, digits: int | None = None
) -> str:
    """`pairs(emmeans(fit, factors), adjust = adjust)`."""
    columns, _ = _estimates("estimate", rows, df, digits)
    t, p = _column(rows, "t", digits), _column(rows, "p", digits)
    ratio = "t.ratio" if _has_df(rows) else "z.ratio"
    if digits:
        columns += [(ratio, group(t, digits)), ("p.value", group(p, digits))]
    else:
        small = [value is not None and value.is_finite() and value < Decimal("0.0001") for value in p]
        p_texts = ["<0.0001" if is_small else _decimals(value, 4) for value, is_small in zip(p, small, strict=True)]
        columns += [(ratio, [_decimals(value, 3) for value in t]), ("p.value", p_texts)]
    count = sum(row.estimate is not None for row in rows)
    adjustment = [f"P value adjustment: {adjust} method for {count} tests"] * (adjust != "none" and len(rows) > 1)
    return _table(
        [("contrast", [row.label for row in rows])], columns, _notes(grid, design, is_pairs=True) + adjustment
    )


def _has_df(rows: Sequence[Estimate]) -> bool:
    """If no row has degrees of freedom, emmeans heads its columns as for the normal distribution."""
    return any(row.estimate is not None for row in rows)


def _column(rows: Sequence[Estimate], field: str, digits: int | None) -> list[Cell]:
    cells = cells_of((getattr(row, field) for row in rows), digits or 7)
    return cells if digits else zap_small(cells, 7)


def _decimals(value: Cell, places: int) -> str:
    value = rounded(value, places)
    return "NA" if value is None else fixed(value, places) if value.is_finite() else non_finite(value)


def _estimates(header: str, rows: Sequence[Estimate], df: Count, digits: int | None) -> tuple[list[_Column], int]:
    values, errors = _column(rows, "estimate", digits), _column(rows, "std_error", digits)
    if not digits:
        errors = [error and rounding_to(3).plus(error) for error in errors]
        digits = max(map(_telling_digits, values, errors, strict=True))
    dfs = ["NA" if row.estimate is None else str(df) for row in rows]
    return [(header, group(values, digits, "nonEst")), ("SE", group(errors, digits)), ("df", dfs)], digits


def _telling_digits(value: Cell, error: Cell) -> int:
    """Enough to show about two digits of the width of value ± 2 errors, and at least three."""
    if value is None or not error or not error.is_finite():
        return 3
    width = round(float(4 * error / (abs(value) + 2 * error)), 8)
    return max(3, round(1.51 - math.log10(width))) if width else 3


def _labels(design: Design, name: str, levels: list[str]) -> _Column:
    """A column of numbers or of logical values is aligned as one, though the model takes it as a factor."""
    head = design.sample.frame.heads[name]
    if isinstance(head, Labels):
        return name, [level.rjust(len("FALSE") * head.logical) for level in levels]
    with suppress(InvalidOperation):
        levels = group(list(map(Decimal, levels)), 7)
    width = max(map(cell_len, [name, *levels]))
    return name.rjust(width), [level.rjust(width) for level in levels]


def _notes(grid: Grid, design: Design, is_pairs: bool) -> list[str]:
    notes = [f"Results are averaged over the levels of: {', '.join(grid.averaged)}"] * bool(grid.averaged)
    if not design.terms or not isinstance(response := design.terms.variables[0], Call):
        return notes
    if not (scale := _get_scale_name(response, design)):
        return notes
    if is_pairs and scale not in ("log", "log2", "log10"):
        advice = "      regrid() if you want contrasts of back-transformed estimates."
        return [*notes, f"Note: contrasts are still on the {scale} scale. Consider using", advice]
    return [*notes, f"Results are given on the {scale} (not the response) scale."]


def _get_scale_name(response: Call, design: Design) -> str:
    """Return emmeans' name for the scale of `response`. It is made of the functions, so 1/y has none."""
    names = [node.function for node in nodes_in(response) if isinstance(node, Call) and node.function in FUNCTIONS]
    match response:
        case Call(function="scale"):
            return _describe_scaling(response, design.response)
        case Call(function="*", arguments=[Literal() as multiplier, Call() as inner]) if names:
            return f"{deparse(multiplier)}*{_get_scale_name(inner, design)}"
        case Call(function=function, arguments=[Call(function="+", arguments=[Name(), Literal() as shift])]) if (
            function in ("log", "log2", "log10", "sqrt")
        ):
            return f"{function}(mu + {deparse(shift)})"
    return ".".join(name for name in dict.fromkeys(names) if name != "I") or "identity" * bool(names)


def _describe_scaling(call: Call, values: Expression) -> str:
    """Return the centre and the divisor that `call` applied to make `values`, to three digits."""
    bound, constants = FUNCTIONS["scale"].bind(call), {"scale": 1.0, "center": 0.0}
    for name in constants:  # from the last operation to the first
        if flag(bound.get(name), True) and isinstance(operand := values.operands[1], Constant):
            values, constants[name] = values.operands[0], float(operand.value)
    centre, divisor = (alone(rounding_to(3).plus(Decimal(constants[name])), 3) for name in ("center", "scale"))
    return f"scale({centre}, {divisor})"


def _table(labels: Sequence[_Column], numbers: Sequence[_Column], notes: Sequence[str]) -> str:
    def padded(column: _Column, is_label: bool) -> list[str]:
        texts = [column[0], *column[1]]
        width = max(map(cell_len, texts))
        gaps = [" " * (width - cell_len(text)) for text in texts]
        return [text + gap if is_label else gap + text for text, gap in zip(texts, gaps, strict=True)]

    columns = [padded(column, True) for column in labels] + [padded(column, False) for column in numbers]
    return as_block([*(" " + " ".join(cells) for cells in zip(*columns, strict=True)), "", *notes])
