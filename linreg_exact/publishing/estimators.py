"""What a citation says about how each value was computed."""

from collections.abc import Sequence

from linreg_exact.cases.case import Case
from linreg_exact.cases.definition import Quantity
from linreg_exact.formula.deparse import deparse
from linreg_exact.results import cautions
from linreg_exact.results.estimators import describe_covariance

_DEFINITIONS = {
    "anova": "sequential (Type I) sums of squares",
    "anova2": "Type II: each term after all the others that do not contain it",
    "anova3": "Type III: each term's columns after all the other columns, under the stated contrasts",
    "emmeans": "other factors and two-valued columns averaged with equal weights, other columns at their means",
}
_DEFINITIONS["pairs"] = _DEFINITIONS["emmeans"]
_INFERENCE_SUFFIXES = ("std.error", ".se", "t.value", "f.value", "p.value", ".low", ".high", "vcov")


def _uses_covariance(quantity: Quantity) -> bool:
    return quantity.name.endswith(_INFERENCE_SUFFIXES) and not quantity.is_correlation and quantity.table != "bptest"


def describe_estimator(case: Case, quantity: Quantity) -> str | None:
    """Return the definition, settings and covariance that `quantity` has in `case`, or None if it needs none."""
    parts = [_DEFINITIONS.get(quantity.name.partition(".")[0], "")]
    parts += [f"level {float(case.level)}"] * ("level" in quantity.needs)
    parts += [f"alternative {case.alternative}"] * ("alternative" in quantity.needs)
    parts += [f"p-value adjustment: {case.questions.adjust}"] * (quantity.name == "pairs.p.value")
    if case.nested and "nested" in quantity.needs:
        parts.append(f"compared with {deparse(case.nested.whole)}")
    if _uses_covariance(quantity):
        robust = case.questions.robust if "vcov" in quantity.needs else None
        parts.append(f"covariance {describe_covariance(case.exact.model, robust, case.exact.posed.sandwich)}")
    return "; ".join(filter(None, parts)) or None


def list_cautions(case: Case, quantities: Sequence[Quantity]) -> list[str]:
    """Return the cautions that R's packages give beside `quantities`."""
    model, robust, messages = case.exact.model, case.questions.robust, []
    if any("emmeans" in quantity.needs for quantity in quantities):
        messages += cautions.get_marginal_mean_cautions(model, case.exact.posed.grid)
    if any(quantity.table == "vif" for quantity in quantities):
        messages += cautions.get_vif_cautions(model)
    if any(quantity.table == "anova2" for quantity in quantities):
        messages += cautions.get_type_2_cautions(model)
    if robust and any("vcov" in quantity.needs for quantity in quantities):
        messages += cautions.get_covariance_cautions(model, robust)
    return messages
