"""From a formula's factors to their levels and contrasts on the rows that a model uses."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from linreg_exact.common.errors import FormulaError, Notice, suggestion
from linreg_exact.formula.contrasts import Contrast
from linreg_exact.formula.expressions import Indicator
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.variables import CodedFactor, Columns, Factor

if TYPE_CHECKING:
    from linreg_exact.formula.translate import Translator


class Coder:
    """Contrasts that are given by name come first, then those of C(), then those for every factor, then R's default."""

    def __init__(self, translator: Translator, sample: Sample, contrasts: Mapping[str, Contrast]) -> None:
        self._translator, self._sample, self._contrasts = translator, sample, contrasts
        self._labels: list[str] = []
        self.given: dict[str, str] = {}  # R's text for the contrasts that each factor took from the option
        self.notices: list[Notice] = []

    def code(self, factor: Factor) -> CodedFactor:
        """With the levels that the sample's rows have."""
        label, levels = factor.label, self._translator.levels(factor, self._sample)
        indicators: Columns = [(label + level, Indicator((factor.source,), level)) for level in levels]
        coded = CodedFactor(label, factor.source, levels, indicators, [], factor.is_ordered)
        self._labels.append(label)
        if pair := coded.look_alikes():
            message = f"{label} has the levels {pair[0]!r} and {pair[1]!r}. They are taken as different, as in R."
            self.notices.append(Notice(message))
        return coded.with_contrast(self._contrast(factor, levels)) if len(levels) > 1 else coded

    def _contrast(self, factor: Factor, levels: list[str]) -> Contrast:
        name = factor.label.strip("`")
        given = self._contrasts.get(factor.label) or self._contrasts.get(name)
        if factor.contrast and not given:
            if len(levels) == len(self._translator.levels(factor)):
                return factor.contrast
            self.notices.append(Notice(f"{name} has a level with no rows, so its contrasts are dropped, as in R."))
        if given := given or self._contrasts.get(""):
            self.given[name] = given.text(levels)
        return given or Contrast("contr.poly" if factor.is_ordered else "contr.treatment")

    def check_names(self) -> None:
        """Raises an error if contrasts were given for something that is not one of the model's factors."""
        for name in self._contrasts:
            if name and name not in self._labels and f"`{name}`" not in self._labels:
                hint = suggestion(name, self._labels)
                raise FormulaError(f"contrasts names {name!r}, which is not a factor of the model. {hint}")
