"""The features that a loaded case exercises, and the pairs of features that one case can combine.

A feature is a protocol feature, `new`, `nested`, a further table, or an option's value such as `vcov=HC3`.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from linreg_exact.adapters.messages import FEATURES
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import TABLES
from linreg_exact.formula import contrasts
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import ONE
from linreg_exact.formula.functions import features_of
from linreg_exact.formula.syntax import Call
from linreg_exact.results import sandwich
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL
from linreg_exact.results.marginal import ADJUSTMENTS

type Features = frozenset[str]
type Pair = frozenset[str]

MAX_CONDITION_NUMBER = 300
MAX_LEVERAGE = 0.9

OPTION_VALUES = {
    "vcov": tuple(f"vcov={kind}" for kind in sandwich.KINDS),
    "cluster": ("cluster=one-way", "cluster=two-way"),
    "contrasts": tuple(f"contrasts={kind}" for kind in (*contrasts.KINDS, "matrix")),
    "emmeans": tuple(f"adjust={method}" for method in ADJUSTMENTS),
}
ALL_FEATURES = (*FEATURES, "new", "nested", *TABLES, *(value for each in OPTION_VALUES.values() for value in each))
IMPLIED_FEATURES = {value: {option} for option, values in OPTION_VALUES.items() for value in values} | {
    "contrasts": {"factors"},
    "emmeans": {"factors"},
    "cluster": {"vcov"},
    "lag": {"vcov=NeweyWest"},
    "vcov=NeweyWest": {"vcov", "lag"},
}
# A pair that implies one of these, such as cluster=two-way with lag, is incompatible for the same reason.
INCOMPATIBLE_PAIRS: dict[Pair, str] = {
    frozenset(pair): reason
    for reason, pairs in {
        "A case has one covariance.": combinations(OPTION_VALUES["vcov"], 2),
        "A case has one list of cluster columns.": combinations(OPTION_VALUES["cluster"], 2),
        "A case has one p-value adjustment.": combinations(OPTION_VALUES["emmeans"], 2),
        "A clustered covariance is HC0 or HC1.": [
            ("cluster", other) for other in ("vcov=HC2", "vcov=HC3", "vcov=HC4", "lag")
        ],
        "The residual tests need an unweighted fit.": [("weights", "bptest"), ("weights", "dwtest")],
        "The Breusch-Pagan test needs an intercept.": [("no-intercept", "bptest")],
        "`alternative` applies to the correlation, which needs an intercept and no weights or offset.": [
            ("alternative", other) for other in ("weights", "offset", "no-intercept")
        ],
        "The correlation needs one predictor column, and `vif` needs two terms.": [("alternative", "vif")],
    }.items()
    for pair in pairs
}


def add_implied_features(features: Iterable[str]) -> Features:
    """Return the transitive closure of `features` under `IMPLIED_FEATURES`."""
    closure = frozenset(features)
    while (larger := closure.union(*(IMPLIED_FEATURES.get(feature, ()) for feature in closure))) != closure:
        closure = larger
    return closure


def list_pairs(features: Iterable[str]) -> set[Pair]:
    return set(map(frozenset, combinations(features, 2)))


def is_compatible(features: Iterable[str]) -> bool:
    closure = add_implied_features(features)
    return not any(pair <= closure for pair in INCOMPATIBLE_PAIRS)


def list_compatible_pairs() -> set[Pair]:
    return set(filter(is_compatible, list_pairs(ALL_FEATURES)))


@np.errstate(all="ignore")
def is_well_conditioned(case: Case) -> bool:
    """Return whether X has full rank, and the weighted [X y] with unit-norm columns is within both limits."""
    model = case.outline.model
    design = model.design
    if not design.columns or model.rank < len(design.columns) or model.residual_df < 1:
        return False
    expressions = (*(column.values for column in design.columns), design.target)
    matrix = np.column_stack([design.sample.doubles(expression) for expression in expressions])
    matrix = matrix * np.sqrt(design.sample.doubles(design.weights or ONE))[:, None]
    matrix = matrix / np.linalg.norm(matrix, axis=0)
    if not np.isfinite(matrix).all():
        return False
    q, r = np.linalg.qr(matrix)
    return bool(np.linalg.cond(r) < MAX_CONDITION_NUMBER and (q[:, :-1] ** 2).sum(axis=1).max() < MAX_LEVERAGE)


def derive_features(case: Case) -> Features:
    """Return the features of `case`. An option counts only if the case has a quantity that depends on it."""
    design, questions = case.outline.model.design, case.questions
    names = {id_.name for id_ in case.quantities}
    variables = design.terms.variables if design.terms else []
    # The protocol counts `ns` and `sin` as transforms too. Here a transform must need no further feature.
    functions = {node.function for node in variables if isinstance(node, Call) and not features_of(node)}
    is_present = {
        "weights": design.weights and design.has_unequal_weights(),
        "offset": design.offset,
        "missing": design.dropped,
        "no-intercept": not design.intercept,
        "level": case.level != LEVEL and "conf.low" in names,
        "alternative": case.alternative != ALTERNATIVES[0] and "cor.p.value" in names,
        "factors": design.factors,
        "interactions": any(len(column.parts) > 1 for column in design.columns),
        "transforms": functions - {"factor", "as.factor", "offset"},
        "subset": case.specification.condition,
        "hypothesis": "hypothesis.p.value" in names,
        f"adjust={questions.adjust}": "pairs.p.value" in names,
        "new": "predict.fit" in names,
        "nested": "nested.p.value" in names,
    }
    features = {feature for feature, value in is_present.items() if value}
    features |= {*case.tables, *features_of(case.specification.formula.whole)}
    given = case.specification.contrasts
    features |= {
        f"contrasts={contrast.kind}"
        for label in list_contrast_coded_factors(design)
        if label.strip("`") in design.contrasts and (contrast := given.get(label.strip("`")) or given.get(""))
    }
    if (robust := questions.robust) and "robust.std.error" in names and robust.lag != 0:
        features.add(f"vcov={robust.kind}")
        if robust.cluster:
            features.add(OPTION_VALUES["cluster"][len(robust.cluster) - 1])
    return add_implied_features(features)


def list_contrast_coded_factors(design: Design) -> list[str]:
    """Return the labels of the factors that some term codes by contrasts, not by one indicator per level."""
    return [
        factor.label
        for factor in design.factors
        if any(
            0
            < len({dict(design.columns[index].parts).get(factor.label) for index in indices} - {None})
            < len(factor.levels)
            for indices in design.term_columns.values()
        )
    ]
