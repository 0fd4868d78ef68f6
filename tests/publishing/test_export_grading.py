"""A grader that reads only the export gives the verdicts of `check`."""

import inspect
import json
from contextlib import closing
from functools import cache, wraps

import fastjsonschema
import numpy as np
import pytest
from conftest import case_named
from scipy import stats
from stable_algorithms import householder

from linreg_exact import schemas
from linreg_exact.checking.implementations import open_implementation
from linreg_exact.grading.outcomes import Verdict
from linreg_exact.publishing.export import write_export

CASE_IDS = [
    *("hard/plain", "hard/missing-y", "hard/missing-each", "hard/missing-after-log", "everyday/airquality-line"),
    *("variety/missing-new", "variety/missing-first", "further/subset-condition", "further/subset-missing"),
    *("further/subset-repeated-rows", "hard/rank-multiple", "hard/rank-middle-column", "hard/collinear-10"),
    *("hard/offset-x-10", "hard/singular-years-cubic", "nist/filip", "variety/formula-log", "hard/weights-zero"),
    *("hard/constant-y-zero", "hard/cancellation-weak-fit", "further/hc1-missing", "further/emmeans-one-way"),
    *("further/hypothesis-joint", "everyday/cars", "everyday/mtcars-two-predictors"),
]
NUMERIC_FIELDS = ("design", "y", "weights", "offset", "new", "new_offset", "restrictions", "rhs")


# The grader. It follows docs/citing.md, and uses nothing from linreg_exact.


def call_implementation(function, request):
    arguments = {name: request.get(name) for name in inspect.signature(function).parameters}
    arguments |= {name: np.array(request[name], dtype=float) for name in NUMERIC_FIELDS if name in request}
    return function(**arguments | {"level": float(request["level"])})


def is_within(actual, interval):
    if np.isnan(actual):
        return interval["undefined"]
    is_inside = "low" in interval and float(interval["low"]) <= actual <= float(interval["high"])
    return is_inside and ("multiple_of" not in interval or actual % float(interval["multiple_of"]) == 0)


def read_value(result, keys, name, request):
    """Returns the entry of `result` for `keys`. A row's key is its number in the request."""
    for index, key in enumerate(keys):
        if isinstance(result, dict):
            result = result.get(key, np.nan)
        elif name == "residual.quantile":
            result = result[("min", "q1", "median", "q3", "max").index(key)]
        else:
            result = result[int(key) - 1 if index == 0 and key.isdecimal() else request["terms"].index(key)]
    return np.nan if result is None else float(result)


def list_values(document, results):
    """Returns the values that `results` answer, with the design input's overrides and the `actual` answer."""
    form, values = document["inputs"]["design"], {}
    for id_, quantity in document["quantities"].items():
        if id_ in form["not_asked"] or quantity["name"] not in results:
            continue
        value = {field: quantity.get(field) for field in ("name", "passes", "passes_as_r", "conventions")}
        if id_ in form["passes"]:
            value |= {field: form[field].get(id_) for field in ("passes", "passes_as_r", "conventions")}
        keys = form["keys"].get(id_, quantity["keys"])
        values[id_] = value | {"actual": read_value(results[value["name"]], keys, value["name"], form["request"])}
    return values


def is_array_within(actual, passes):
    for index, undefined in enumerate(passes["undefined"]):
        if undefined is not None:
            low, high = (np.array(passes[bound][index], dtype=float) for bound in ("low", "high"))
            row = np.asarray(actual[index], dtype=float)
            if not np.where(np.isnan(row), undefined, (low <= row) & (row <= high)).all():
                return False
    return True


def grade_from_export(document, results):
    """Returns whether each value and each array passes, by id."""
    inputs, values = document["inputs"], list_values(document, results)
    estimates = [value for value in values.values() if value["name"] == "estimate"]
    is_as_r = not all(is_within(value["actual"], value["passes"]) for value in estimates) and all(
        value["passes_as_r"] and is_within(value["actual"], value["passes_as_r"]) for value in estimates
    )
    field = "passes_as_r" if is_as_r else "passes"
    verdicts = {id_: is_within(value["actual"], value[field]) for id_, value in values.items()}
    for name, array in inputs[inputs["design"].get("same_arrays_as", "design")].get("arrays", {}).items():
        if name in results:
            values_pass = all(verdicts[id_] for id_, value in values.items() if value["name"] == name)
            verdicts[f"{name}[*]"] = values_pass and is_array_within(results[name], array[field])
    return verdicts


def follows_convention(document, results, name, convention):
    """Returns whether one variant of `convention` gives every value of the quantity `name`."""
    values = list_values(document, results).values()
    intervals = [(value, (value["conventions"] or {}).get(convention, [])) for value in values]
    names = {name, *(value["name"] for value, variants in intervals if variants and value["name"] == "estimate")}

    def matches_variant(value, interval):
        uses_passes = interval is None or interval.get("includes_passes")
        candidates = [*[value["passes"]] * bool(uses_passes), *[interval] * bool(interval)]
        return any(is_within(value["actual"], candidate) for candidate in candidates)

    return any(
        all(
            matches_variant(value, variants[index] if variants else None)
            for value, variants in intervals
            if value["name"] in names
        )
        for index in range(max(len(variants) for _, variants in intervals))
    )


# Faulty implementations


def inject_fault(mutate):
    """Returns `householder` with `mutate(results, arguments)` applied to its results."""

    @wraps(householder)
    @np.errstate(all="ignore")
    def fit_design(**arguments):
        results = householder(**arguments)
        return results | mutate(results, arguments)

    return fit_design


def impute_zeros(results, arguments):
    return householder(**arguments | {name: np.nan_to_num(arguments[name]) for name in ("design", "y")})


def perturb_unsampled_residual(results, arguments):
    residuals = results["residual"].copy()
    residuals[len(residuals) // 3] *= 1.001
    return {"residual": residuals}


def negate_variances(results, arguments):
    return {"vcov": np.where(np.eye(len(results["vcov"])), -1, results["vcov"])}


def omit_sigma_from_aic(results, arguments):
    return {"AIC": results["AIC"] - 2}


def subtract_cdf(results, arguments):
    return {"p.value": 2 * (1 - stats.t.cdf(np.abs(results["t.value"]), results["df.residual"]))}


def subtract_r_squared(results, arguments):
    return {"r.squared": 1 - np.float64(results["sse"]) / results["sst"]}


def use_normal_distribution(results, arguments):
    return {"p.value": 2 * stats.norm.sf(np.abs(results["t.value"]))}


CONVENTIONS = {
    "aic-without-sigma": ("AIC", omit_sigma_from_aic),
    "one-minus-cdf": ("p.value", subtract_cdf),
    "r-squared-by-subtraction": ("r.squared", subtract_r_squared),
    "normal-quantiles": ("p.value", use_normal_distribution),
}


@pytest.fixture(scope="module")
def read_export(tmp_path_factory):
    """Returns a function that exports a case, the first time that it is requested, and parses its file."""
    output_directory = tmp_path_factory.mktemp("export")

    @cache
    def read_document(case_id):
        write_export(output_directory, [case_named(case_id)])
        return json.loads((output_directory / f"{case_id}.json").read_text())

    return read_document


def compare_with_check(function, documents):
    """Asserts that both graders agree on `function`. Yields each document, its results and the outcomes of `check`."""
    with closing(open_implementation(function)) as implementation:
        for document in documents:
            results = call_implementation(function, document["inputs"]["design"]["request"])
            outcomes = [
                outcome
                for outcome in implementation.grade(case_named(document["id"]))
                if outcome.verdict is not Verdict.UNSUPPORTED
                and (outcome.is_stored or (outcome.id.is_array and case_named(document["id"]).frame.length <= 100))
            ]
            expected = {outcome.id: not outcome.fails for outcome in outcomes}
            assert grade_from_export(document, results) == expected, document["id"]
            yield document, results, outcomes


def list_failures(function, documents):
    return {
        (document["id"], outcome.id)
        for document, _, outcomes in compare_with_check(function, documents)
        for outcome in outcomes
        if outcome.fails
    }


def test_both_graders_agree_on_a_stable_algorithm(read_export):
    comparisons = compare_with_check(householder, map(read_export, CASE_IDS))
    verdicts = {outcome.verdict for _, _, outcomes in comparisons for outcome in outcomes}
    assert verdicts >= {Verdict.PASS, Verdict.AS_R, Verdict.NOT_GRADED}


def test_imputed_missing_values_fail_both_graders(read_export):
    failures = list_failures(inject_fault(impute_zeros), map(read_export, CASE_IDS))
    assert {("hard/missing-y", "sigma"), ("everyday/airquality-line", "sigma")} <= failures


def test_one_unsampled_residual_fails_both_graders(read_export):
    failures = list_failures(inject_fault(perturb_unsampled_residual), map(read_export, CASE_IDS))
    assert [id_ for case_id, id_ in failures if case_id == "everyday/cars"] == ["residual[*]"]


def test_negative_variances_fail_both_graders(read_export):
    failures = list_failures(inject_fault(negate_variances), map(read_export, CASE_IDS))
    assert {("hard/plain", "vcov[*]"), ("nist/filip", "vcov[*]")} <= failures


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_both_graders_identify_a_convention(read_export, convention):
    name, mutate = CONVENTIONS[convention]
    documents = [read_export(case_id) for case_id in CASE_IDS if case_named(case_id).frame.length <= 100]
    match_count = 0
    for document, results, outcomes in compare_with_check(inject_fault(mutate), documents):
        is_as_r = any(outcome.verdict is Verdict.AS_R for outcome in outcomes)
        if not is_as_r and (failures := [outcome for outcome in outcomes if outcome.fails]):
            expected = all((convention,) in outcome.explanations for outcome in failures)
            assert follows_convention(document, results, name, convention) == expected, document["id"]
            assert not follows_convention(document, results | {name: results[name] * 1.01 + 1e-9}, name, convention)
            match_count += expected
    assert match_count


@pytest.mark.parametrize(
    ("case_id", "relative_error", "is_match"),
    [
        ("hard/rank-multiple", 9e-8, True),  # this case is the evidence for the convention, so it needs 7 digits
        ("hard/rank-multiple", 1.1e-7, False),
        ("hard/rank-middle-column", 9e-7, True),
        ("hard/rank-middle-column", 1.1e-6, False),
    ],
)
def test_both_graders_apply_the_same_bounds_to_minimum_norm(read_export, case_id, relative_error, is_match):
    case_design = np.array(read_export(case_id)["inputs"]["design"]["request"]["design"], dtype=float)

    def solve_minimum_norm(results, arguments):
        design, y = (np.asarray(arguments[name], dtype=float) for name in ("design", "y"))
        if np.isnan(results["estimate"]).any():
            estimates = np.linalg.lstsq(design, y)[0]
            estimates[1] *= 1 + relative_error * np.array_equal(design, case_design)
            return {"estimate": estimates}
        return {}

    ((document, results, outcomes),) = compare_with_check(inject_fault(solve_minimum_norm), [read_export(case_id)])
    assert any("minimum-norm" in outcome.conventions for outcome in outcomes) == is_match
    assert follows_convention(document, results, "estimate", "minimum-norm") == is_match


def test_an_input_with_its_own_passes_has_its_own_passes_as_r(read_export):
    design = read_export("nist/filip")["inputs"]["design"]
    assert design["passes"]
    assert design["passes_as_r"].keys() == design["passes"].keys()


def test_inputs_keep_incomplete_rows_and_need_missing(read_export):
    for form in ("xy", "design"):
        assert None in read_export("hard/missing-y")["inputs"][form]["request"]["y"]
    for case_id in ("hard/missing-y", "everyday/airquality-line", "variety/missing-new"):
        assert all("missing" in form["needs"] for form in read_export(case_id)["inputs"].values())
    assert all(form["needs"] == [] for form in read_export("hard/plain")["inputs"].values())


def test_only_a_formula_is_asked_for_dropped_under_a_subset_or_for_emmeans(read_export):
    for case_id, name in (("further/subset-missing", "dropped"), ("further/emmeans-one-way", "emmeans.estimate")):
        document = read_export(case_id)
        assert name in {document["quantities"][id_]["name"] for id_ in document["inputs"]["design"]["not_asked"]}
        assert document["inputs"]["formula"]["not_asked"] == []


def test_formula_arrays_are_aligned_with_the_rows_of_the_data(read_export):
    document = read_export("further/subset-condition")
    design, formula = (document["inputs"][form] for form in ("design", "formula"))
    design = document["inputs"][design.get("same_arrays_as", "design")]
    formula_low, design_low = (form["arrays"]["hat"]["passes"]["low"] for form in (formula, design))
    assert len(formula_low) == case_named(document["id"]).frame.length > len(design_low)
    assert [low for low in formula_low if low is not None] == design_low


def test_forms_with_equal_arrays_share_them(read_export):
    inputs = read_export("everyday/cars")["inputs"]
    assert [form.get("same_arrays_as") for form in inputs.values()] == [None, "xy", "xy"]
    assert {"residual", "dfbetas", "vcov"} <= inputs["xy"]["arrays"].keys()


def test_every_document_follows_the_schema(read_export):
    validate = fastjsonschema.compile(json.loads((schemas.FOLDER / "export.schema.json").read_text()))
    for case_id in CASE_IDS:
        validate(read_export(case_id))
