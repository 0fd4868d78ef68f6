"""Adds cases to the suite `pairwise` until every compatible pair of features occurs in a well-conditioned case.

The output is deterministic, and an existing fixture is never rewritten. Each new fixture gets its exact values and
tolerances. Run tools/record_r.py and tools/ledger.py afterwards.
"""

import argparse
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from feature_coverage import (
    ALL_FEATURES,
    OPTION_VALUES,
    Features,
    Pair,
    add_implied_features,
    derive_features,
    is_compatible,
    is_well_conditioned,
    list_compatible_pairs,
)

from linreg_exact.cases.case import Case
from linreg_exact.cases.catalogue import find_cases, suite_version
from linreg_exact.cases.fixtures import case_from, load_case
from linreg_exact.cases.quantities import TABLES, names_with
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.grading.authoring import with_quantities, write_fixture
from linreg_exact.grading.digits import to_value
from linreg_exact.publishing.recording import with_exact

type Document = dict[str, Any]

SUITE = "pairwise"
# An implementation that lacks one of these is not sent the case at all.
MODEL_FEATURES = (
    *("weights", "offset", "no-intercept", "factors", "interactions", "transforms"),
    *("subset", "contrasts", "splines", "more-functions"),
)
MAX_MODEL_FEATURES = 4
MAX_COLUMNS = 10
CANDIDATE_COUNT = 200
MAX_ATTEMPTS = 500
CONTRAST_FEATURES = frozenset({"contrasts", *OPTION_VALUES["contrasts"]})
# lmtest refits without the offset, so these occur only in a case that is planned for that very pair.
PAIRS_WRONG_IN_R = (frozenset({"offset", "bptest"}), frozenset({"offset", "dwtest"}))

SPLINES = (
    *("ns(x, 2)", "bs(x, degree = 1, knots = 5)", "ns(x, df = 3)", "bs(x, df = 3, degree = 2)"),
    *("ns(x, knots = c(3.5, 6))", "bs(x, df = 4)", "ns(x, knots = 4, Boundary.knots = c(2, 8))", "bs(x, 3)"),
    "bs(x, knots = c(4, 6.5), degree = 2)",
)
ONE_COLUMN_SPLINES = ("ns(x, 1)", "bs(x, degree = 1)")
ONE_COLUMN_TRANSFORMS = ("log(p)", "sqrt(p)", "I(p^2)", "scale(p)", "exp(p/10)")
TRANSFORMS = (*ONE_COLUMN_TRANSFORMS, "poly(p, 2)", "poly(p, 2, raw = TRUE)")
MORE_FUNCTIONS = ("log1p(v)", "sin(v)", "cos(v/2)", "ifelse(v > 4, v - 4, 0)")
LEVEL_SETS = (
    ("low", "Mid", "HIGH"),
    ("site 2", "site 10", "site 1"),
    ("10", "2", "1"),
    ("placebo", "Dose A", "dose B"),
    ("b", "C", "a"),
    ("T3", "T1", "T2"),
)
WEIGHTS = ("0.5", "1", "1.5", "2", "3.25")
CONTRAST_MATRICES = {2: "cbind(up = c(-1, 3))", 3: "cbind(first = c(2, -1, -1), second = c(0, 1, -1))"}


def list_credited_pairs(features: Features) -> set[Pair]:
    """Return the pairs that a case with `features` covers for the planner, which is stricter than co-occurrence.

    A case with `alternative` has one predictor column, so most other options are degenerate in it. A case with
    `contrasts` is not sent to a formula implementation without that feature, so other pairs get a case without it.
    """
    required = {"alternative"} & features or CONTRAST_FEATURES & features or features
    return {frozenset((first, second)) for first in required for second in features if first != second}


def count_model_features(features: Features) -> int:
    """Return how many features an implementation must declare to be sent a case with `features`."""
    needs_transforms = not features.isdisjoint({"splines", "more-functions"})
    return len(features.intersection(MODEL_FEATURES) | ({"transforms"} if needs_transforms else set()))


def is_buildable(features: Features) -> bool:
    """Return whether `build_document` can combine `features`, which may fail even if each pair is compatible."""
    max_contrast_kinds = 2 if features.isdisjoint({"alternative", "no-intercept"}) else 1
    term_features = features & {"factors", "interactions", "splines", "more-functions"}
    return (
        len(features.intersection(OPTION_VALUES["contrasts"])) <= max_contrast_kinds
        and ("alternative" not in features or len(term_features) <= 1)
        and count_model_features(features) <= MAX_MODEL_FEATURES
        and is_compatible(features)
    )


def grow_plan(seed_pair: Pair, uncovered: set[Pair], random: Random) -> Features:
    """Return `seed_pair` with each further feature, tried in random order, that covers more of `uncovered`."""
    plan = add_implied_features(seed_pair)
    if not is_buildable(plan):
        raise ValueError(f"No case can be built for {sorted(seed_pair)}. Extend is_buildable or INCOMPATIBLE_PAIRS.")
    gain = len(list_credited_pairs(plan) & uncovered)
    for feature in random.sample(ALL_FEATURES, len(ALL_FEATURES)) * 2:
        larger = add_implied_features(plan | {feature})
        if larger == plan or any(pair <= larger and pair != seed_pair for pair in PAIRS_WRONG_IN_R):
            continue
        if is_buildable(larger) and (larger_gain := len(list_credited_pairs(larger) & uncovered)) > gain:
            plan, gain = larger, larger_gain
    return plan


def plan_cases(required: set[Pair]) -> list[Features]:
    """Return a greedy covering array for `required`, as one set of features per case."""
    random, uncovered = Random(SUITE), set(required)
    plans: list[Features] = []
    while uncovered:
        seed_pairs = random.choices(sorted(uncovered, key=sorted), k=CANDIDATE_COUNT)
        candidates = [grow_plan(pair, uncovered, random) for pair in seed_pairs]
        best = max(
            candidates, key=lambda plan: (len(list_credited_pairs(plan) & uncovered), -count_model_features(plan))
        )
        plans.append(best)
        uncovered -= list_credited_pairs(best)
    return prune_plans(plans, required)


def prune_plans(plans: Sequence[Features], required: set[Pair]) -> list[Features]:
    """Return `plans` without the features and the cases that no pair in `required` depends on."""
    pruned = list(plans)
    for index in range(len(pruned)):
        others = pruned[:index] + pruned[index + 1 :]
        essential = required.difference(*map(list_credited_pairs, others))
        pruned[index] = add_implied_features(feature for pair in essential for feature in pair)
    return [plan for plan in pruned if plan]


def draw_numbers(random: Random, count: int, low: float, high: float) -> list[str]:
    return [f"{round(random.uniform(low, high), 1) + 0.0:.1f}" for _ in range(count)]


def draw_labels(random: Random, count: int, levels: Sequence[str]) -> list[str]:
    """Return `count` labels in random order, with unequal frequencies and at least two rows per level."""
    return random.sample([*levels, *levels, *random.choices(levels, k=count - 2 * len(levels))], count)


def list_values(plan: Features, option: str) -> list[str]:
    """Return the values that `plan` has for `option`, such as ["HC3"] for "vcov"."""
    return [value.partition("=")[2] for value in OPTION_VALUES[option] if value in plan]


def choose_terms(plan: Features, spline_index: int, random: Random) -> tuple[str, list[str]]:
    """Return the response and the terms. Each function has its own column, and g, h and b are factors."""
    if "alternative" in plan:
        choices = {
            "factors": ["g"],
            "interactions": ["z:p"],
            "splines": ONE_COLUMN_SPLINES,
            "more-functions": MORE_FUNCTIONS,
        }
        if terms := [random.choice(texts) for feature, texts in choices.items() if feature in plan]:
            return "log(y)" if "transforms" in plan else "y", terms
        return "y", [random.choice(ONE_COLUMN_TRANSFORMS) if "transforms" in plan else "z"]
    choices = {
        "splines": [SPLINES[spline_index % len(SPLINES)]],
        "transforms": TRANSFORMS,
        "more-functions": MORE_FUNCTIONS,
    }
    numeric = [random.choice(texts) for feature, texts in choices.items() if feature in plan] or ["z"]
    factors = ["g"] * ("factors" in plan)
    if len(list_values(plan, "contrasts")) == 2:
        factors.append("h")
    elif factors and random.random() < 0.4:
        factors.append("b")
    terms = factors + numeric
    if len(terms) == 1:
        terms.append("p" if terms == ["z"] else "z")
    interactions = [":".join(random.sample([terms[0], random.choice(terms[1:])], 2))] * ("interactions" in plan)
    return "y", random.sample(terms + interactions, len(terms + interactions))


def list_columns(terms: Iterable[str]) -> list[str]:
    return sorted(set(re.findall(r"\b[bghpvxz]\b", " ".join(terms))))


def draw_response(data: dict[str, list[str]], levels: dict[str, Sequence[str]], random: Random) -> list[str]:
    """Return a positive response with an effect of each column in `data`, and heteroscedastic noise."""
    slopes = {name: random.choice([-1, 1]) * random.uniform(0.3, 0.9) for name in data}
    response = []
    for row in zip(*data.values(), strict=True):
        cells = zip(data, row, strict=True)
        mean = sum(
            slopes[name] * (3 * levels[name].index(cell) if name in levels else float(cell)) for name, cell in cells
        )
        response.append(mean + random.uniform(-1, 1) * random.choice([1, 2, 5]))
    return [f"{value - min(response) + 1.5:.1f}" for value in response]


def build_document(plan: Features, spline_index: int, random: Random) -> Document:
    """Return the inputs of a fixture that has the features in `plan`."""
    row_count = random.randint(34 if plan & {"subset", "cluster"} else 24, 40)
    response, terms = choose_terms(plan, spline_index, random)
    columns = list_columns(terms) + ["o"] * ("offset" in plan)
    level_count = 2 if "alternative" in plan else 3
    levels: dict[str, Sequence[str]] = {
        name: each[:level_count] for name, each in zip("gh", random.sample(LEVEL_SETS, 2), strict=True)
    }
    factors = {name: {"levels": list(each)} for name, each in levels.items() if name in columns}
    levels["b"] = ("FALSE", "TRUE")
    data = {
        name: draw_labels(random, row_count, levels[name])
        if name in levels
        else draw_numbers(random, row_count, *((-3, 4) if name in "zo" else (0.5, 9.5)))
        for name in columns
    }
    data["y"] = draw_response(data, levels, random)

    def write_formula(chosen: Sequence[str]) -> str:
        parts = ["0"] * ("no-intercept" in plan) + [*chosen] + ["offset(o)"] * ("offset" in plan)
        return f"{response} ~ {' + '.join(parts) or '1'}"

    document: Document = {"title": write_title(plan), "data": data, "formula": write_formula(terms)}
    removed_term = max(reversed(terms), key=lambda term: ":" in term)
    nested_terms = [term for term in terms if term != removed_term]
    if factors:
        document["factors"] = factors
    if "nested" in plan:
        document["nested"] = write_formula(nested_terms)
    if "new" in plan:
        document["new"] = {
            name: [levels[name][index % len(levels[name])] for index in (2, 1, 0)]
            if name in levels
            else draw_numbers(random, 3, 1, 9)
            for name in columns
        }
    add_model_options(document, plan, random)
    if "missing" in plan:
        # Both models must drop the same rows, and R's poly() refuses NA.
        candidates = list_columns(term for term in (nested_terms if "nested" in plan else terms) if "poly" not in term)
        incomplete = ["y", *random.sample(candidates, min(1, len(candidates))), *data.keys() & {"w"}]
        for name, row in zip(incomplete, random.sample(range(row_count), len(incomplete)), strict=True):
            data[name][row] = "NA"
            if name in document.get("new", ()):
                document["new"][name][1] = "NA"
    add_questions(document, plan, random)
    return document


def write_title(plan: Features) -> str:
    implied = {each for feature in plan for each in add_implied_features([feature]) - {feature}} - {"vcov=NeweyWest"}
    return "Pairs of " + ", ".join(feature for feature in ALL_FEATURES if feature in plan - implied)


def add_model_options(document: Document, plan: Features, random: Random) -> None:
    data = document["data"]
    row_count = len(data["y"])
    if "weights" in plan:
        data["w"] = draw_labels(random, row_count, WEIGHTS)
        document["weights"] = "w"
    if "subset" in plan:
        document["subset"] = random.choice(["u > 2", "u < 4 | u > 5.5", "-c(1, 3, 8, 20)", f"4:{row_count - 2}"])
        if "u" in document["subset"]:
            data["u"] = draw_numbers(random, row_count, 0.5, 9.5)
    if "contrasts" in plan:
        texts = {
            "matrix": CONTRAST_MATRICES[len(document["factors"]["g"]["levels"])],
            "contr.treatment": "contr.treatment(base = 2)",  # base = 1 is the default coding
        }
        kinds = list_values(plan, "contrasts") or ["contr.sum"]
        kinds = random.sample(kinds, len(kinds))
        document["contrasts"] = {name: texts.get(kind, kind) for name, kind in zip("gh", kinds, strict=False)}
    if "level" in plan:
        document["level"] = random.choice(["0.8", "0.9", "0.99"])
    if "alternative" in plan:
        document["alternative"] = random.choice(["less", "greater"])


def add_questions(document: Document, plan: Features, random: Random) -> None:
    data = document["data"]
    if "vcov" in plan:
        document["vcov"] = (list_values(plan, "vcov") or ["HC1"])[0]
    if "lag" in plan:
        document["lag"] = str(random.randint(1, 4))
    if "cluster" in plan:
        document["cluster"] = ["firm", "year"] if "cluster=two-way" in plan else ["firm"]
        for name, first, cluster_count in zip(document["cluster"], (1, 2001), (14, 12), strict=False):
            data[name] = draw_labels(random, len(data["y"]), [str(first + index) for index in range(cluster_count)])
    if "emmeans" in plan:
        document["emmeans"] = ["g"]
        document["adjust"] = (list_values(plan, "emmeans") or ["none"])[0]
    if "hypothesis" in plan:
        # car splits an equation at `=`, and misreads operators and spaces within a coefficient's name.
        names = case_from(f"{SUITE}/draft", document).outline.model.terms
        names = [name for name in names if re.fullmatch(r"[\w.:()]+", name)]
        chosen = sorted(random.sample(names, min(3, len(names))), key=names.index)
        equations = [f"{name} = 0.5" for name in chosen[:1]]
        if len(chosen) > 1:
            equations.append(f"2*{chosen[1]} - {chosen[2]} = -1" if chosen[2:] else f"2*{chosen[1]} = -1")
        document["hypothesis"] = equations


def list_tables(plan: Features) -> list[str]:
    return [table for table in TABLES if table in plan]


def is_acceptable(document: Document, plan: Features) -> bool:
    """Return whether `document` is small and well conditioned, has the features in `plan`, and gives no NaN."""
    case = case_from(f"{SUITE}/draft", document)
    if len(case.outline.model.design.columns) > MAX_COLUMNS or not is_well_conditioned(case):
        return False
    case = with_quantities(case, [], names_with(list_tables(plan)))
    # A two-way clustered covariance can be indefinite, which gives NaN or a negative F statistic.
    values = [to_value(case.outline[id_]) for id_ in case.quantities if id_.name.endswith(("std.error", "f.value"))]
    return plan <= derive_features(case) and all(value and value.is_finite() and value > 0 for value in values)


@dataclass(frozen=True)
class Draft:
    """A fixture before its quantities are chosen."""

    name: str
    document: Document
    tables: Sequence[str] = ()


def build_drafts(plans: Sequence[Features], first_number: int) -> Iterator[Draft]:
    spline_index = 0
    for number, plan in enumerate(plans, first_number):
        features = [feature for feature in ("alternative", *MODEL_FEATURES) if feature in plan]
        name = "-".join([f"{number:03}", *features])
        documents = (build_document(plan, spline_index, Random(f"{name}/{index}")) for index in range(MAX_ATTEMPTS))
        if not (document := next((each for each in documents if is_acceptable(each, plan)), None)):
            raise ValueError(f"None of {MAX_ATTEMPTS} data sets is acceptable for {sorted(plan)}.")
        spline_index += "splines" in plan and "alternative" not in plan
        yield Draft(name, document, list_tables(plan))


def build_fixed_drafts() -> Iterator[Draft]:
    """Yield the cases with p-values below 1e-20, and those that each isolate one known fault."""
    random, row_count = Random(f"{SUITE}/fixed"), 40

    def add_noise(means: Iterable[float]) -> list[str]:
        return [f"{mean + random.uniform(-1, 1):.1f}" for mean in means]

    catches = "A p-value computed as 1 - CDF, which is 0 below 1e-16."
    x, z = (draw_numbers(random, row_count, -5, 5) for _ in range(2))
    y = add_noise(9 + 3 * float(first) - 2 * float(second) for first, second in zip(x, z, strict=True))
    model = {"catches": catches, "data": {"x": x, "z": z, "y": y}, "formula": "y ~ x + z"}
    model["hypothesis"] = ["x + z = -2", "(Intercept) = 8"]
    title = "Far tails of the tests of terms and of a hypothesis"
    yield Draft("tail-terms", model | {"title": title, "nested": "y ~ x"}, ["anova2", "anova3", "drop1"])
    yield Draft("tail-robust", model | {"title": "Far tails of the robust tests", "vcov": "HC3"})

    means = {"ctrl": 2.0, "high": 21.0, "low": 11.0}
    g = draw_labels(random, row_count, list(means))
    model = {"catches": catches, "data": {"g": g, "y": add_noise(means[level] for level in g)}, "formula": "y ~ g"}
    yield Draft("tail-pairs", model | {"title": "Far tails of the pairs of marginal means", "emmeans": ["g"]})

    # The statistic is at most the row count, and a p-value of 1e-20 needs a statistic of 88.
    rules = {"x": "mod(7 * i, 20) + 1", "y": "x + (mod(div(i, 20), 2) - 0.5) * x + mod(i, 3) / 4"}
    model = {"catches": catches, "rows": "160", "data": rules, "formula": "y ~ x"}
    yield Draft("tail-bptest", model | {"title": "A far tail of the Breusch-Pagan test"}, ["bptest"])

    # The empty cell removes the second mean, so the three estimable pairs lie between pairs that are NA.
    means = {"a": 5.0, "b": 6.0, "c": 5.6, "d": 6.5}
    cells = [(level, block) for level in means for block in ("u", "v") if (level, block) != ("b", "v")]
    g, h = map(list, zip(*random.sample(cells * 4, 4 * len(cells)), strict=True))
    model = {
        "title": "Holm's adjustment with pairs that are not estimable",
        "catches": "A pair that is NA counted among the tests, or spoiling the other adjusted p-values.",
        "data": {"g": g, "h": h, "y": add_noise(means[level] for level in g)},
    }
    yield Draft("holm-not-estimable", model | {"formula": "y ~ g * h", "emmeans": ["g"], "adjust": "holm"})

    # These two need no other model feature, so every implementation that could have the fault is sent them.
    x = draw_numbers(random, 24, 0.5, 9.5)
    data = {"x": x, "y": add_noise(2 + float(value) * (12 - float(value)) / 5 for value in x)}
    model = {
        "title": "A natural spline whose df is given by position",
        "catches": "The second argument of ns() read as a knot or a degree, or ignored.",
        "data": data,
    }
    yield Draft("ns-positional-df", model | {"formula": "y ~ ns(x, 2)", "new": {"x": ["0.1", "4.5", "11"]}})
    model = {
        "title": "Weights with a subset",
        "catches": "Weights that are not subsetted together with the rows.",
        "data": data | {"w": draw_labels(random, len(x), WEIGHTS)},
    }
    yield Draft("weights-subset", model | {"formula": "y ~ x", "weights": "w", "subset": "x > 2.5"})


def find_uncovered_pairs(cases: Iterable[Case]) -> set[Pair]:
    covered = (list_credited_pairs(derive_features(case)) for case in cases if is_well_conditioned(case))
    return list_compatible_pairs().difference(*covered)


def write_draft(draft: Draft, fixtures_directory: Path) -> None:
    """Write `draft` with its exact values and tolerances, unless its file exists."""
    case_id, path = f"{SUITE}/{draft.name}", fixtures_directory / SUITE / f"{draft.name}.yaml"
    if not path.exists():
        document = draft.document | {"since": suite_version()}
        write_fixture(path, with_exact(case_id, document, fixtures_directory, tables=draft.tables))
        print(f"Wrote {case_id}.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixtures", type=Path, default=FIXTURES)
    fixtures_directory = parser.parse_args().fixtures
    for draft in build_fixed_drafts():
        write_draft(draft, fixtures_directory)
    paths = find_cases(fixtures_directory)
    uncovered = find_uncovered_pairs(load_case(case_id, path) for case_id, path in paths.items())
    numbers = [int(match[1]) for case_id in paths if (match := re.match(rf"{SUITE}/(\d+)", case_id))]
    plans = plan_cases(uncovered)
    for draft in build_drafts(plans, max(numbers, default=0) + 1):
        write_draft(draft, fixtures_directory)
    print(f"Added {len(plans)} cases for {len(uncovered)} uncovered pairs.")


if __name__ == "__main__":
    main()
