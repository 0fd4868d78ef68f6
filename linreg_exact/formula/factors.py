"""The functions that make, reorder and recode factors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.arguments import as_written
from linreg_exact.common.errors import DataError, Notice, suggestion
from linreg_exact.common.numerals import as_character
from linreg_exact.data.columns import Array
from linreg_exact.formula.arguments import Arguments, Item, flag, numbers, vector, whole_number
from linreg_exact.formula.contrasts import Contrast
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ZERO, Constant, Expression, Labelled, Lookup
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Call, Node
from linreg_exact.formula.variables import Factor
lazy from linreg_exact.data.read.coercion import coerce_labels, list_labels

if TYPE_CHECKING:
    from linreg_exact.formula.translate import Translator


def as_text(item: Item) -> str:
    """A constant as R spells it in a level."""
    if isinstance(item, str | bool):
        return item if isinstance(item, str) else str(item).upper()
    return as_character(float(item))


def factor(call: Call, bound: Arguments, translator: Translator) -> Factor:
    """factor() and ordered(). A value that is not among the given levels is missing."""
    inner = translator.factor(bound["x"])
    is_ordered = flag(bound.get("ordered"), inner.is_ordered or call.function.endswith("ordered"))
    if "levels" not in bound and "labels" not in bound:
        return Factor(deparse(call), inner.source, order=inner.order, is_ordered=is_ordered)
    given = vector(bound["levels"]) if "levels" in bound else list[Item](translator.levels(inner, used_only=True))
    levels = [translator.level_named(inner.source, item) for item in given]
    if len(set(levels)) < len(levels) or len(levels) > limits.COLUMNS:
        raise call.place.error(f"The levels must all differ, and there may be {limits.COLUMNS:,} at most.")
    labels = list(map(as_text, vector(bound["labels"]) if "labels" in bound else given))
    if len(labels) == 1 < len(levels):
        labels = [f"{labels[0]}{number}" for number in range(1, len(levels) + 1)]
    if len(labels) != len(levels):
        raise call.place.error(f"There are {len(labels)} labels for {len(levels)} levels: {', '.join(levels[:12])}.")
    source = _relabelled(inner.source, dict(zip(levels, labels, strict=True)))
    return Factor(deparse(call), source, is_ordered=is_ordered)


def _relabelled(source: Expression, labels: Mapping[str, str]) -> Labelled:
    levels = tuple(dict.fromkeys(labels.values()))
    places = {level: place for place, level in enumerate(levels)}

    def codes(doubles: Doubles) -> Array:
        old = doubles.labels(source)
        return np.asarray(
            np.array([*(places[labels[each]] if each in labels else -1 for each in old.levels), -1])[old.codes]
        )

    return Labelled((source,), levels, codes)


def relevel(call: Call, bound: Arguments, translator: Translator) -> Factor:
    """With `ref` as the first level. It is a level's name or, as in R, a number that counts the levels."""
    inner = translator.factor(bound["x"])
    if "ref" not in bound or len(refs := vector(bound["ref"])) != 1:
        raise call.place.error('relevel() needs one level as its reference, as in ref = "a".')
    if inner.is_ordered or not (translator.is_factor(bound["x"]) or isinstance(refs[0], str)):
        raise call.place.error('relevel() needs an unordered factor, as in relevel(factor(x), ref = "2").')
    levels = translator.levels(inner)
    if not isinstance(refs[0], str):
        first = levels[whole_number(bound["ref"], 1, len(levels)) - 1]
    elif (first := translator.level_named(inner.source, refs[0])) not in levels:
        raise bound["ref"].place.error(f"There is no level {first!r}. {suggestion(first, levels)}")
    return Factor(deparse(call), inner.source, order=(first, *(level for level in levels if level != first)))


def with_contrasts(call: Call, bound: Arguments, translator: Translator) -> Factor:
    """C(): a factor that carries its own contrasts."""
    inner = translator.factor(bound["object"])
    default = Contrast("contr.poly" if inner.is_ordered else "contr.treatment")
    contrast = Contrast.from_node(bound["contr"]) if "contr" in bound else default
    if "base" in bound and contrast != Contrast():
        raise bound["base"].place.error("Only contr.treatment takes a base.")
    given = {name: whole_number(bound[name], 1, limits.COLUMNS) for name in ("base", "how.many") if name in bound}
    count = len(translator.levels(inner)) - 1
    if 0 < len(contrast.matrix) < count and "how.many" not in given:
        raise call.place.error(f"R would make up further columns. Give all {count}, or say how.many to use.")
    contrast = replace(contrast, base=given.get("base", contrast.base), how_many=given.get("how.many", count))
    return replace(inner, label=deparse(call), always_logical=False, contrast=contrast)


def as_numeric(call: Call, bound: Arguments, translator: Translator) -> Expression:
    """Return a factor's codes from 1, the numbers that text spells, or the days or seconds from 1970 to a date.

    Numbers stay as they are, and a logical value is 0 or 1.
    """
    if not translator.is_factor(bound["x"]):
        return ZERO + translator.number(bound["x"])  # a sum, so that a logical value no longer makes a factor
    inner = translator.factor(bound["x"])
    if translator.is_text(bound["x"]):
        return _parse_text(inner, translator)
    codes = {level: float(code) for code, level in enumerate(translator.levels(inner), 1)}
    return Lookup((inner.source,), lambda level: codes.get(level, math.nan))


def _parse_text(text: Factor, translator: Translator) -> Expression:
    """Convert text that the model also uses as labels. `load` has already converted every other column of text."""
    source, head = text.source, translator.labels_head(text.source)
    assert head is not None
    labels = source.levels if isinstance(source, Labelled) else list_labels(translator.frame, source.names[0])
    cells, coercion = coerce_labels(labels, head, text.label)
    translator.notices += map(Notice, coercion.notices)
    # Integers over a common denominator are exact as doubles.
    values = {label: as_written(cell, f"as.numeric({text.label})") for label, cell in cells.items()}
    denominator = math.lcm(*(value.denominator for value in values.values()))
    advice = f"Make as.numeric({text.label}) a column of the data first, since the model also uses it as labels."
    if any(abs(value) * denominator > 2**53 for value in values.values()):
        raise DataError(f"{text.label} has numbers of more than 15 digits. {advice}")
    numerators = dict.fromkeys(labels, math.nan) | {
        label: float(value * denominator) for label, value in values.items()
    }

    def get_numerator(label: str) -> float:
        if label not in numerators:
            raise DataError(f"{text.label} has the new value {label!r}. {advice}")
        return numerators[label]

    return Lookup((source,), get_numerator) / Constant(Fraction(denominator))


def cut(call: Call, bound: Arguments, translator: Translator) -> Factor:
    """The interval that each value falls in. New rows use the same breaks."""
    if "breaks" not in bound:
        raise call.place.error("cut() needs its breaks, or a number of intervals.")
    source = translator.number(bound["x"])
    breaks = _breaks(bound["breaks"], source, translator)
    right, has_ends = flag(bound.get("right"), True), flag(bound.get("include.lowest"), False)
    if "labels" in bound:
        labels = list(map(as_text, vector(bound["labels"])))
    else:
        digits = whole_number(bound["dig.lab"], 1, 17) if "dig.lab" in bound else 3
        labels = _interval_labels(breaks, digits, right, has_ends)
    if len(labels) != len(breaks) - 1 or len(set(labels)) < len(labels):
        raise call.place.error(f"cut() needs a different label for each of its {len(breaks) - 1} intervals.")

    def codes(doubles: Doubles) -> Array:
        values = doubles.column(source)
        found = np.searchsorted(breaks, values, side="left" if right else "right") - 1
        if has_ends:
            found = np.where(values == breaks[0], 0, np.where(values == breaks[-1], len(labels) - 1, found))
        return np.where(found < len(labels), found, -1)  # NaN sorts last

    labelled = Labelled((source,), tuple(labels), codes)
    return Factor(deparse(call), labelled, is_ordered=flag(bound.get("ordered_result"), False))


def _breaks(node: Node, source: Expression, translator: Translator) -> list[float]:
    """Given a count, R divides the range evenly, and moves each end out by a thousandth of it."""
    if len(given := numbers(node)) != 1:
        breaks = sorted(
            float(value) if -(2**1023) < value < 2**1023 else math.inf * (1 if value > 0 else -1) for value in given
        )
    else:
        count = whole_number(node, 2, limits.COLUMNS)
        values = Sample.complete(translator.frame, {source: ", ".join(source.names)}).doubles(source)
        if not len(values) or values.min() == values.max():
            raise DataError("cut() needs at least two different values to make intervals of.")
        low, high = float(values.min()), float(values.max())
        inner = [low + step * ((high - low) / count) for step in range(1, count)]
        breaks = [low - (high - low) / 1000, *inner, high + (high - low) / 1000]
    if not 1 < len(set(breaks)) == len(breaks) <= limits.COLUMNS + 1:
        raise node.place.error(f"cut() needs from 2 to {limits.COLUMNS + 1:,} breaks that all differ.")
    return breaks


def _interval_labels(breaks: Sequence[float], least_digits: int, right: bool, has_ends: bool) -> list[str]:
    """With as many digits as tell the breaks apart. R pads Inf to the width of -Inf."""
    infinities = {-math.inf: "-Inf", math.inf: " Inf" if breaks[0] == -math.inf else "Inf"}
    for digits in range(least_digits, max(12, least_digits) + 1):
        texts = [infinities.get(value) or f"{value + 0:.{digits}g}" for value in breaks]
        if all(low != high for low, high in pairwise(texts)):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(breaks))]
    labels = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(texts)]
    if has_ends:
        end = 0 if right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return labels
