"""Changes to a design that other programs' definitions call for."""

from collections.abc import Collection
from dataclasses import replace

from linreg_exact.engines.contract import Engine
from linreg_exact.formula.contrasts import Contrast
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import ZERO, Constant
from linreg_exact.formula.variables import CodedFactor, Columns
from linreg_exact.results.definitions import WeightScale


def scale_weights(design: Design, engine: Engine, scale: WeightScale) -> Design:
    """Return the design with weights that have a mean of 1 over the rows that `scale` selects."""
    if not design.weights or scale is WeightScale.UNSCALED:
        return design
    row_count = design.sample.length - (design.zero_weights if scale is WeightScale.NONZERO_WEIGHTS else 0)
    return replace(design, weights=design.weights * Constant(row_count / engine.total(design.weights, design.sample)))


def mask_columns(design: Design, kept: Collection[int]) -> Design:
    """Return the design with zeros in every column outside `kept`, so that a solver finds those aliased."""
    columns = [column if index in kept else replace(column, values=ZERO) for index, column in enumerate(design.columns)]
    return replace(design, columns=columns)


def use_sum_contrasts(design: Design) -> Design:
    """Return the design with contrasts that sum to zero."""
    return design.recoded(lambda factor: factor.with_contrast(Contrast("contr.sum")).contrasts)


def use_last_level_as_reference(design: Design) -> Design:
    """Return the design with each factor's last level as its reference. Each column keeps R's name for its index."""
    if not design.terms:
        return design
    pairs = zip(design.recoded(_omit_last_level).columns, design.columns, strict=True)
    return replace(design, columns=[replace(recoded, name=column.name) for recoded, column in pairs])


def map_last_level_names(design: Design) -> dict[str, str]:
    """Map each coefficient's name with the last level as reference to R's name at the same index."""
    if not design.terms:
        return {}
    pairs = zip(design.recoded(_omit_last_level).columns, design.columns, strict=True)
    return {recoded.name: column.name for recoded, column in pairs}


def _omit_last_level(factor: CodedFactor) -> Columns:
    return factor.indicators[:-1] if factor.has_plain_contrasts else factor.contrasts
