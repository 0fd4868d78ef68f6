"""The bundled cases cover each compatible pair of features, the far tail of each p-value, and several spellings."""

from decimal import Decimal
from functools import cache
from itertools import pairwise

import build_pairwise
import pytest
from conftest import CASES, case_named
from feature_coverage import INCOMPATIBLE_PAIRS, derive_features, is_well_conditioned, list_compatible_pairs, list_pairs

from linreg_exact.cases.fixtures import case_from, load_case
from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.data.columns import Labels
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.functions import FUNCTIONS
from linreg_exact.formula.syntax import Call, nodes_in


@cache
def list_well_conditioned_cases():
    return [case for case in map(case_named, CASES) if is_well_conditioned(case)]


def list_pairwise_cases():
    return [case for case in list_well_conditioned_cases() if case.suite == "pairwise"]


def test_every_compatible_pair_occurs_in_a_well_conditioned_case():
    covered = set().union(*(list_pairs(derive_features(case)) for case in list_well_conditioned_cases()))
    assert sorted(map(sorted, list_compatible_pairs() - covered)) == [], "Run tools/build_pairwise.py."


def test_no_case_has_a_pair_that_is_listed_as_incompatible():
    pairs = {case_id: list_pairs(derive_features(case_named(case_id))) for case_id in CASES}
    assert [case_id for case_id in CASES if not pairs[case_id].isdisjoint(INCOMPATIBLE_PAIRS)] == []


@pytest.mark.parametrize(
    ("case_id", "expected"),
    [
        ("hard/plain", {"nested", "new"}),
        ("pairwise/weights-subset", {"weights", "subset"}),
        ("pairwise/ns-positional-df", {"splines", "new"}),
        ("pairwise/tail-terms", {"hypothesis", "nested", "anova2", "anova3", "drop1"}),
        ("pairwise/tail-robust", {"hypothesis", "vcov", "vcov=HC3"}),
        ("pairwise/holm-not-estimable", {"factors", "interactions", "emmeans", "adjust=holm"}),
    ],
)
def test_features_are_derived_from_the_fixture(case_id, expected):
    assert derive_features(case_named(case_id)) == expected


def test_an_option_without_effect_is_not_a_feature():
    """The only factor of a model without an intercept has no contrasts, and no quantity depends on `vcov`."""
    data = {"g": list("aabbcc"), "y": list("132547"), "w": list("222222")}
    options = {"weights": "w", "contrasts": "contr.sum", "vcov": "HC1"}
    case = case_from("own/case", {"title": "Unused options", "data": data, "formula": "y ~ 0 + g", **options})
    assert derive_features(case) == {"factors", "no-intercept"}


@pytest.mark.parametrize("case_id", ["nist/longley", "further/hc1-aliased", "further/hc3-leverage-one"])
def test_collinearity_aliasing_and_high_leverage_are_not_well_conditioned(case_id):
    assert not is_well_conditioned(case_named(case_id))


@pytest.mark.parametrize("name", [name for name, quantity in QUANTITIES.items() if quantity.is_tail])
def test_each_p_value_has_a_far_tail_case(name):
    values = [
        Decimal(expected.exact)
        for case in list_well_conditioned_cases()
        for id_, expected in case.quantities.items()
        if id_.name == name and expected.exact not in ("NA", "NaN")
    ]
    assert any(Decimal("1e-300") < value < Decimal("1e-20") for value in values)


def test_holm_is_applied_to_the_estimable_pairs_alone():
    case = case_named("pairwise/holm-not-estimable")
    stored = [expected for id_, expected in case.quantities.items() if id_.name == "pairs.p.value"]
    estimable = [expected for expected in stored if expected.exact != "NA"]
    assert (len(stored), len(estimable)) == (6, 3)
    # A value that is capped at 1 would not show the multiplier.
    assert all(float(each.r) == pytest.approx(float(each.exact)) and float(each.exact) < 0.5 for each in estimable)


def test_labels_have_several_shapes():
    shapes = set()
    for case in list_pairwise_cases():
        for factor in case.outline.model.design.factors:
            levels, head = list(factor.levels), case.frame.heads[factor.label]
            is_logical = isinstance(head, Labels) and head.logical
            has_shape = {
                "logical": is_logical,
                "mixed case": {level[0].isupper() for level in levels if level[0].isalpha()} == {True, False},
                "spaces": any(" " in level for level in levels),
                "digits": all(level.isdecimal() for level in levels),
                "unsorted": levels not in (sorted(levels), sorted(levels, key=str.casefold)),
            }
            shapes |= {shape for shape, is_present in has_shape.items() if is_present}
    assert shapes == {"logical", "mixed case", "spaces", "digits", "unsorted"}


def test_splines_have_several_shapes():
    calls = [
        node
        for case in list_pairwise_cases()
        for node in nodes_in(case.specification.formula.whole)
        if isinstance(node, Call) and node.function in ("bs", "ns")
    ]
    assert {"ns(x, 2)", "ns(x, df = 3)"} <= set(map(deparse, calls))
    arguments = [(call.function, FUNCTIONS[call.function].bind(call)) for call in calls]
    for parameter in ("df", "knots"):
        assert {function for function, bound in arguments if parameter in bound} == {"bs", "ns"}
    degrees = {
        deparse(bound["degree"]) if "degree" in bound else "3" for function, bound in arguments if function == "bs"
    }
    assert degrees >= {"1", "2", "3"}


def test_terms_come_in_several_orders():
    orders = set()
    for case in list_pairwise_cases():
        design = case.outline.model.design
        terms = deparse(case.specification.formula.whole.arguments[1]).split(" + ")  # as written, not as R sorts them
        factors = {factor.label for factor in design.factors}
        main_effects = [term for term in terms if term in design.term_columns and ":" not in term]
        orders |= set(pairwise("factor" if term in factors else "numeric" for term in main_effects))
        for index, term in enumerate(terms):
            if ":" in term and set(term.split(":")) <= set(terms[:index]):
                orders.add(("main effects", "interaction"))
            if ":" in term and set(term.split(":")) <= set(terms[index + 1 :]):
                orders.add(("interaction", "main effects"))
    assert orders >= {("factor", "numeric"), ("numeric", "factor")}
    assert orders >= {("main effects", "interaction"), ("interaction", "main effects")}


def test_the_generator_has_nothing_to_add():
    assert build_pairwise.find_uncovered_pairs(list_well_conditioned_cases()) == set()


def test_the_generator_builds_a_case_for_an_uncovered_pair_and_never_rewrites_it(tmp_path):
    pair = frozenset({"weights", "vcov=HC2"})
    (draft,) = build_pairwise.build_drafts(build_pairwise.plan_cases({pair}), 1)
    build_pairwise.write_draft(draft, tmp_path)
    (path,) = tmp_path.glob("pairwise/*.yaml")
    assert derive_features(load_case(f"pairwise/{path.stem}", path)) == {*pair, "vcov"}
    path.write_text("published")
    build_pairwise.write_draft(draft, tmp_path)
    assert path.read_text() == "published"
