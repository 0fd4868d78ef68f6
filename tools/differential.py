"""Fits seeded random models here and in live R, and compares term names, values and printed text."""

import argparse
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import Request
from linreg_exact.adapters.programs import ProgramAdapter
from linreg_exact.cases.case import Case, Source
from linreg_exact.cases.fixtures import case_from
from linreg_exact.cases.quantities import QUANTITIES, TABLES
from linreg_exact.cases.questions import FIELDS
from linreg_exact.checking.own_engines import OwnEngine, comparable, printed_text
from linreg_exact.common.errors import AdapterError, LinregError
from linreg_exact.formula.contrasts import KINDS
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.expressions import ONE
from linreg_exact.formula.functions import FUNCTIONS
from linreg_exact.formula.specification import OPTIONS
from linreg_exact.formula.syntax import Call, nodes_in
from linreg_exact.grading.authoring import telling_rows, with_quantities
from linreg_exact.grading.digits import agreement, rounds_to, to_value
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.inference.model import Model
from linreg_exact.publishing.r_answers import ask_r, start_r
from linreg_exact.results.marginal import ADJUSTMENTS
from linreg_exact.results.rows import PerRow

VARIABLES = [
    *("x", "z", "k", "g", "h", "b", "o", "Solar.R", "`a b`", "x", "z", "g"),
    *("log(p)", "log10(p)", "log2(p)", "log(p, 3)", "log(x + 8)", "exp(x/10)", "sqrt(p)", "abs(z)"),
    *(
        "I(x^2)",
        "I(x * z - 1e3)",
        "I(x/p)",
        "I(-x + 2 * z)",
        "I(2 * x)",
        "I(p^0.5)",
        "I(x > 0)",
        "I(k == 2 | z <= 0.5)",
    ),
    *("I(!b)", 'I(g != "a")', "scale(x)", "scale(p, scale = FALSE)", "scale(p, center = FALSE)", "factor(k)"),
    *("poly(p, 2)", "poly(p, 1)", "poly(p, degree = 3)", "poly(z, 2, raw = TRUE)"),
]
VARIABLES += [
    *(
        'relevel(g, ref = "b")',
        "factor(k, levels = c(10, 1, 2))",
        'factor(g, levels = c("c", "a"), labels = c("C", "A"))',
    ),
    *("ordered(k)", "C(g, sum)", "C(factor(k), helmert, 1)", "C(h, contr.treatment, base = 2)", "as.numeric(o)"),
    *("cut(x, 3)", "cut(z, c(-Inf, 0, Inf), right = FALSE)", "cut(p, c(0, 10, 20, 30), include.lowest = TRUE)"),
    *("ifelse(x > 0, log(x), 0)", 'ifelse(z > 0, "up", "down")', "ifelse(is.na(z), 0, z)", "I(k %in% c(1, 10))"),
    *("log1p(p)", "sin(x)", "cos(2 * pi * p/12)", "stats::poly(p, 2)", "bs(p, df = 4)", "bs(x, degree = 1, knots = 0)"),
    *("splines::ns(p, 3)", "ns(z, knots = c(-0.5, 0.5), Boundary.knots = c(-1.5, 1.5))"),
]
SUBSETS = ["x > -5", "!is.na(z) & p < 25", 'g %in% c("a", "c") | z > 0', "-c(1, 3)", "2:{rows}", "c({rows}:1, 2)"]
CONTRASTS = [*KINDS, "contr.treatment(base = 2)"]
MATRIX = "cbind(first = c(2, -1, -1), second = c(0, 1, -1))"
PARTS = (*TABLES, "robust", "hypothesis", "emmeans", "pairs")
SQUARING = ("vif", "anova2", "anova3", "robust", "robust.f", "hypothesis", "emmeans", "pairs", "dwtest")
R_STOPS = {  # words of its message, and what they mean
    "residual df = 0": "car needs a residual degree of freedom",
    "residual sum of squares is 0": "car takes any SSE below 1.5e-8 for zero",
    "differing number of rows": "car cannot take aliased columns with rows of weight zero",
    "so the inverse cannot be computed": "dwtest cannot take an aliased column",
    "'size' cannot exceed": "dwtest cannot take an aliased column",
    "for variable '": "car cannot refit an aliased model that has C()",
    "' not found": "car cannot refit an aliased model that has C()",
    "computationally singular": "a package inverts a matrix without scaling it",
}
MOST_COLUMNS = 100
MOST_COLUMNS_FOR_TABLES = 40  # grading Type II takes a fit for each term of each nearby problem
FACTORS = ("g", "h", "o", "b")
RESPONSES = ["y"] * 6 + ["log(abs(y) + 1)", "I(y - x)", "I(y > 0)"]


def random_terms(source: random.Random, depth: int) -> str:
    if not depth or source.random() < 0.25:
        return source.choice(VARIABLES)
    operator = source.choice([" + "] * 6 + [" * ", " * ", ":", ":", "/", " %in% "])
    text = operator.join(random_terms(source, depth - 1) for _ in range(2))
    return source.choice([text] * 5 + [f"({text})"] * 2 + [f"({text})^2"])


def random_document(source: random.Random) -> dict[str, Any]:
    rows = source.choice([3, 4, 6, 8, 12, 20, 30, 40, 60])

    def numbers(low: float, high: float, power: int = 0) -> list[str]:
        return [f"{source.uniform(low, high):.3f}e{power}" for _ in range(rows)]

    def labels(*levels: str) -> list[str]:
        return [source.choice(levels) for _ in range(rows)]

    data = {
        "y": numbers(-20, 50, source.choice([0, 0, 0, -7, -3, 3, 6])),
        "x": numbers(-9, 9),
        "z": numbers(-2, 2),
        "p": numbers(0.1, 30),
        "k": labels("1", "2", "10"),
        "Solar.R": numbers(0, 9, source.randint(-5, 5)),
        "a b": numbers(0, 1),
        "b": labels("TRUE", "FALSE"),
        "g": labels("a", "b", "c"),
        "h": labels(*source.sample(["u", "V", "v", "w 1", "W-2", "é", "_z"], 3)),
        "o": labels("low", "mid", "high", "top"),
        "w": labels("0", "0.5", "1", "1", "2", "3.25"),
    }
    if source.random() < 0.3:
        data["y"] = [
            f"{float(y) + 9 * float(x) * abs(float(data['y'][0])):.6g}"
            for x, y in zip(data["x"], data["y"], strict=True)
        ]
    new = {name: values[:2] for name, values in data.items()}
    for name in source.sample(["y", "x", "z", "g", "b", "k", "w"], source.choice([0, 0, 1, 3])):
        data[name][source.randrange(2, rows)] = "NA"
    right = random_terms(source, source.choice([1, 2, 2, 3]))
    if source.random() < 0.06:
        data = {name: data[name] for name in ("y", "x", "g", "z", "w")}
        right = source.choice([".", ". - z", ".^2", ". + I(x^2)", "x * ."])
    right = source.choice(["{}"] * 6 + ["0 + {}", "{} - 1", "{} - x", "{} + offset(z)", "1 + {} - x:z"]).format(right)
    document = {"title": "A random model", "data": data, "formula": f"{source.choice(RESPONSES)} ~ {right}"}
    document |= {"factors": {"o": {"levels": ["low", "mid", "high", "top"], "ordered": "true"}}} if "o" in data else {}
    document |= {"weights": "w"} if source.random() < 0.3 else {}
    document |= {"new": new, "level": source.choice(["0.95", "0.8"])} if source.random() < 0.4 else {}
    if re.search(r"cut\(x|C\(|relevel|labels", right):
        document.pop("new", None)  # R would make these factors afresh from the new rows alone
    add_options(source, document, rows)
    return document | ({"nested": document["formula"] + " - " + right.split()[0]} if right[0] == "." else {})


def small_document(source: random.Random) -> dict[str, Any]:
    while True:
        document = random_document(source)
        try:
            if len(case_from("random/model", document).outline.model.design.columns) <= MOST_COLUMNS:
                return document
        except LinregError:
            return document


def add_options(source: random.Random, document: dict[str, Any], rows: int) -> None:
    data = document["data"]
    if "p" not in data:
        return
    if source.random() < 0.25:
        document["subset"] = source.choice(SUBSETS).format(rows=rows)
    if source.random() < 0.3:
        document["contrasts"] = source.choice(CONTRASTS)
    if source.random() < 0.6:
        document["vcov"] = source.choice(["HC0", "HC1", "HC2", "HC3", "HC4", "NeweyWest", "one way", "two ways"])
        document |= {"lag": str(source.randrange(min(rows // 2, 5)))} if document["vcov"] == "NeweyWest" else {}
        if " " in document["vcov"]:
            document["cluster"] = ["firm", "year"][: 1 + document["vcov"].startswith("two")]
            document["vcov"] = source.choice(["HC0", "HC1"])
            data |= {
                name: [str(row % (2 + rows // size)) for row in source.sample(range(rows), rows)]
                for name, size in zip(document["cluster"], (3, 5), strict=False)
            }


def with_questions(source: random.Random, document: dict[str, Any]) -> dict[str, Any]:
    """Those that depend on the model's own names."""
    design = case_from("random/model", document).exact.model.design
    if "contrasts" in document and any(each.label == "g" and len(each.levels) == 3 for each in design.factors):
        document = document | {"contrasts": source.choice([document["contrasts"], {"g": MATRIX}])}
    model = case_from("random/model", document).exact.model
    names = [name for name in model.terms if re.fullmatch(r"[a-z:.]+[0-9]*|\(Intercept\)", name)]
    if names and source.random() < 0.5:
        # car misprints a multiple of the intercept, so that comes first if at all.
        first, *others = sorted(source.sample(names, min(3, len(names))), key=lambda name: name != "(Intercept)")
        document = document | {"hypothesis": [f"{first} = 0.5"]}
        document["hypothesis"] += [f"2*{others[0]} - {others[1]} = -1"] if len(others) > 1 else []
    factors = [each.label for each in design.factors if each.label in FACTORS or each.label == "factor(k)"]
    # emmeans cannot rebuild the data of a formula that holds text, pi or the name of some contrasts. We refuse
    # cut() and as.numeric().
    if factors and not re.search(r'"|C\(|pi|cut|as\.numeric|is\.na|k %in% c|k == 2 \|', document["formula"]):
        chosen = source.sample(factors, min(len(factors), source.choice([1, 1, 2])))
        document = document | {"emmeans": chosen, "adjust": source.choice(ADJUSTMENTS)}
    return document


def has_noise(case: Case) -> bool:
    """Whether something that R prints is exactly zero or undefined, so that R shows its rounding errors."""
    model = case.exact.model
    shown = [*model.estimates, *(row.sumsq for row in case.exact.anova), model.adj_r_squared if model.model_df else 1]
    if model.residual_df <= 5:
        residuals = model.per_row(PerRow.WEIGHTED_RESIDUAL)[0]
        zeros = sum(abs(value) <= 1e-13 * model.sigma for value in residuals) - model.design.zero_weights
        shown.append(0 if zeros else 1)
    return any(not abs(value) > 1e-13 * model.sigma for value in shown)


def is_rounding(case: Case, outcomes: list[Outcome], ours: list[str], theirs: list[str]) -> bool:
    """Whether each differing number is an exact tie, or is R's own value, which conforms but is not exact."""
    residuals = case.exact.model.per_row(PerRow.WEIGHTED_RESIDUAL)[0]
    exact = [to_value(value) for value in (*map(case.exact.__getitem__, case.quantities), *residuals)]
    try:
        words = zip(" ".join(ours).split(), " ".join(theirs).split(), strict=True)
        pairs = [[Decimal(word.rstrip(",")) for word in pair] for pair in words if len(set(pair)) > 1]
    except ValueError, InvalidOperation:
        return False

    def is_explained(own: Decimal, r: Decimal) -> bool:
        is_tie = any(agreement(value, (own + r) / 2) > 11 for value in exact)
        from_r = (outcome for outcome in outcomes if not outcome.fails and rounds_to(outcome.got, str(r)))
        is_past_seven = "GVIF" in ours[0] and agreement(own, r) > 7  # its last column has no quantity of its own
        return is_tie or is_past_seven or any(rounds_to(to_value(case.exact[each.id]), str(own)) for each in from_r)

    return bool(pairs) and all(is_explained(*pair) for pair in pairs)


def part_of(outcome: Outcome) -> str:
    """The call in R that gives a value."""
    return next((part for part in ("robust.f", *PARTS) if outcome.name.startswith(part)), "lm")


def why_r_differs(case: Case, outcome: Outcome, errors: Mapping[str, str], failing: set[str]) -> str:
    """The reason for one value of R's that does not conform, or nothing if none is known."""
    model, part, truth = case.exact.model, part_of(outcome), outcome.truth
    message = errors.get(part) or errors.get("emmeans", "") * (part == "pairs")
    if outcome.got is None and (reason := next((why for words, why in R_STOPS.items() if words in message), "")):
        return f"R stops: {reason}"
    has_no_error = (
        part in ("robust", "emmeans", "pairs") and "vcov" not in outcome.name and is_zero_error(case, outcome)
    )
    if not truth or not truth.is_finite() or has_no_error or (part == "vif" and not model.sigma > 0):
        return "R gives noise for a zero or an undefined value"
    if outcome.name.startswith("cor.") and 0 < 1 - model.r_squared < 1e-8:
        return "R's cor.test loses digits by forming 1 - r²"
    # A sandwich squares the condition number, and a test that inverts one squares that again.
    power = 4 if part in ("robust.f", "hypothesis") and case.questions.robust else 2
    lost = power * lost_digits(model) + (math.log10(1 - 2 * truth.ln()) if outcome.name.endswith("p.value") else 0)
    if part in SQUARING and outcome.got is not None and agreement(outcome.got, truth) > 13 - lost:
        return "R's packages lose digits by working from the covariance matrix"
    has_basis = re.search(r"(poly|scale|bs|ns|cut)\(", deparse(case.specification.formula.whole))
    is_part = model.design.sample.positions().tolist() != list(range(case.frame.length))
    if part == "anova2" and model.rank < len(model.design.columns) and has_basis and is_part:
        return "car refits an aliased model, with poly() made afresh"
    if part == "anova2" and outcome.id.beside("anova2.df") in failing and outcome.got is not None:
        return "car misjudges the rank of a term"
    if part in ("drop1", "anova2", "anova3") and is_lost_in_difference(case, outcome):
        return "R loses digits by subtracting two sums of squares"
    return ""


def is_zero_error(case: Case, outcome: Outcome) -> bool:
    return not case.exact[outcome.id.beside(f"{part_of(outcome)}.std.error")]


def lost_digits(model: Model) -> float:
    """The log of the design's condition number, with each column at unit norm."""
    design = model.design
    columns = np.column_stack([design.sample.doubles(design.columns[index].values) for index in model.kept])
    columns = columns * np.sqrt(design.sample.doubles(design.weights or ONE))[:, None]
    return float(np.log10(np.linalg.cond(columns / np.linalg.norm(columns, axis=0))))


def is_lost_in_difference(case: Case, outcome: Outcome) -> bool:
    gain = case.exact[outcome.id.beside(f"{part_of(outcome)}.sumsq")]
    if outcome.got is None or not gain or not case.exact.model.sse:
        return False
    return agreement(outcome.got, outcome.truth) > 13 - lost_digits(case.exact.model) + math.log10(
        min(1, float(gain / case.exact.model.sse))
    )


def refusal(r: ProgramAdapter, document: dict[str, Any], error: LinregError) -> tuple[str, str]:
    if re.search("at least two clusters|lag must be less|has no marginal means", str(error)):
        return "we refuse a single cluster, too long a lag or the means of one level", ""
    given = {name: document.get(name) for name in ("formula", "nested", "subset")}
    texts = {"as_text": document["data"], "new_text": document.get("new"), "weights_text": document.get("weights")}
    if r.ask(Request(True, "0.95", "two.sided", [], **given), **texts).refused:
        return "both refuse", ""
    if "strictly between the boundary knots" in str(error):
        return "we refuse a knot outside the data", ""
    return "DISAGREE: only we refuse", str(error)


def compare(
    r: ProgramAdapter, source: random.Random, document: dict[str, Any], agreeing: Counter[str]
) -> tuple[str, str]:
    """A kind of result and, for a disagreement, its details. `agreeing` counts the features in which all agree."""
    try:
        document |= with_questions(source, document)
        case = case_from("random/model", document)
        is_small = len(case.exact.model.design.columns) <= MOST_COLUMNS_FOR_TABLES
        case = with_quantities(case, telling_rows(case), QUANTITIES if is_small else None)
    except LinregError as error:
        return refusal(r, document, error)
    try:
        outcomes, reply = ask_r(r, case, "data")
    except AdapterError as error:
        return "DISAGREE: only R refuses", str(error)
    model = case.exact.model
    if (names := [column.name for column in model.design.columns]) != reply["terms"]:
        return "DISAGREE: term names", f"{names} against R's {reply['terms']}"
    if wrong := [outcome for outcome in OwnEngine("float64").grade(case) if outcome.fails]:
        return "DISAGREE: float64", f"{wrong[0].id}: {wrong[0].got} against {wrong[0].truth}"
    if any(outcome.verdict is Verdict.AS_R for outcome in outcomes):
        return "R drops a column that is not aliased", ""
    failing = {each.id for each in outcomes if each.fails}
    reasons = {each: why_r_differs(case, each, reply["errors"] or {}, failing) for each in outcomes if each.fails}
    if unexplained := [each for each, reason in reasons.items() if not reason]:
        first = unexplained[0]
        return "DISAGREE: values", f"{first.id}: R's {first.got} against {first.truth}. {reply['errors'] or ''}"
    doubted = [each.id for each, reason in reasons.items() if re.search("digits|^car", reason)][:3]
    reference = case.in_doubles.evaluate("mpmath") if doubted else {}
    if unconfirmed := [id_ for id_ in doubted if to_value(reference[id_]) != to_value(case.in_doubles.exact[id_])]:
        return "DISAGREE: mpmath", unconfirmed[0]
    sound = set(map(part_of, outcomes)) - set(map(part_of, reasons))
    agreeing.update(features_in(case, sound))
    kind, details = compare_texts(case, outcomes, reply["texts"], sound)
    return (kind, details) if details or not reasons else (next(iter(reasons.values())), "")


def features_in(case: Case, sound: set[str]) -> set[str]:
    """The options, functions and further answers that a model tries, as far as R's values conform."""
    robust, calls = case.questions.robust, nodes_in(case.specification.formula.whole)
    found = {f"{call.function}()" for call in calls if isinstance(call, Call) and call.function in FUNCTIONS}
    found |= {"subset"} & case.options.keys() | {contrast.kind for contrast in case.specification.contrasts.values()}
    found |= {robust.kind + f", {len(robust.cluster)} ways" * bool(robust.cluster)} if "robust" in sound else set()
    return (found | sound) if "lm" in sound else set()


def compare_texts(case: Case, outcomes: list[Outcome], texts: Mapping[str, str], sound: set[str]) -> tuple[str, str]:
    kind = "agree"
    for shows, text in texts.items():
        part = {"coeftest": "robust", "waldtest": "robust.f"}.get(shows, shows if shows in PARTS else "lm")
        if part != "lm" and part not in sound:
            continue
        ours = comparable(printed_text(case, Source("", shows=shows, data_name="data"), case.exact))
        if ours != (theirs := comparable(text)):
            is_noise = has_noise(case) or any(part_of(each) == part and is_noisy(each) for each in outcomes)
            if not (is_noise or is_rounding(case, outcomes, ours, theirs)):
                return "DISAGREE: text", "\n".join([*ours, "against R's", *theirs])
            kind = "R prints noise for a zero" if is_noise else "R's rounding errors reach a printed digit"
    return kind, ""


def is_noisy(outcome: Outcome) -> bool:
    """Whether a printed value is exactly zero or undefined."""
    truth = outcome.truth
    return (
        outcome.name != "robust.vcov"
        and truth is not None
        and (not truth.is_finite() or not truth or bool(outcome.scale))
    )


def run(models: int, seed: int, jobs: int = 1, job: int = 0) -> tuple[Counter[str], Counter[str]]:
    """How many models gave each kind of result, and in how many each feature agreed."""
    kinds: Counter[str] = Counter()
    agreeing: Counter[str] = Counter()
    with closing(start_r(Path(__file__).with_suffix(".R"))) as r:
        for index in range(job, models, jobs):
            document = small_document(source := random.Random(f"{seed}/{index}"))
            kind, details = compare(r, source, document, agreeing)
            kinds[kind] += 1
            if details:
                options = {name: document[name] for name in (*OPTIONS, *FIELDS) if name in document}
                print(f"Model {index}, {document['formula']}, {options}: {kind}\n{details}\n", flush=True)
    return kinds, agreeing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:
        shares = list(pool.map(partial(run, options.models, options.seed, options.jobs), range(options.jobs)))
    kinds, agreeing = (sum(counts, Counter()) for counts in zip(*shares, strict=True))
    print(
        "Models in which each feature agrees:", ", ".join(f"{name} {count}" for name, count in sorted(agreeing.items()))
    )
    print("\n".join(f"{count:6,}  {kind}" for kind, count in kinds.most_common()))
    sys.exit(any(kind.startswith("DISAGREE") for kind in kinds))


if __name__ == "__main__":
    main()
