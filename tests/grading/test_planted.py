"""The whole of grading, tried on implementations that are right, that follow a convention, and that have a fault."""

import subprocess
import sys

import pytest
from conftest import CASES, assess, case_named
from implementations import CORRECT
from planted import CONVENTIONAL, FAULTY, robust

from linreg_exact import check
from linreg_exact.checking.drafts import Draft
from linreg_exact.checking.traits import SPELLING, TRAITS, Kind, traits_of
from linreg_exact.grading.conventions import CONVENTIONS

# So that the tests are quick, most run on the small cases, and the others are added where they matter.
SMALL = (
    *(f"hard/{kind}" for kind in ("plain", "def", "no-", "constant", "missing", "rank-m", "weights-p", "weights-z")),
    *(f"variety/{kind}" for kind in ("order", "signs", "formula", "levels", "repeat", "options", "missing", "ties")),
    *("hard/tail-020", "everyday/cars-", "everyday/mtcars-interaction"),
)
ALSO = {
    "raw sums": ("hard/offset-x",),
    "normal equations": ("hard/collinear",),
    "sums in the input type": ("hard/narrow",),
    "variances that overflow": ("hard/scale-up",),
    "rank by unscaled size": ("hard/scale-both",),
    "summed in float32": ("variety/float32-long",),
    "wide designs reversed": ("variety/wide-024",),
    "no between term": ("variety/long-step",),
    "x10 before x2": ("variety/wide-012",),
    "rank-cut-off": ("hard/offset-x",),
    "stays-float32": ("variety/float32-short",),
    **dict.fromkeys(
        ("cluster-df", "fewest-clusters", "no-cluster-factor"), ("further/cluster-hc", "further/cluster-two")
    ),
    "no correction for two ways": ("further/cluster-hc", "further/cluster-two"),
    "scaled-newey-west": ("further/newey-west-lag",),
    **dict.fromkeys(
        ("type-3-sum-contrasts", "type-2-for-type-3"), ("further/type-3-treatment", "further/type-3-slopes")
    ),
    "other-column-dropped": ("hard/rank-", "everyday/mtcars-empty-cell", "everyday/npk"),
    "r-squared-by-subtraction": ("hard/cancellation-weak-fit",),
    "plain-breusch-pagan": ("further/residual-tests",),
    "clipped-eigenvalues": ("further/cluster-hc", "further/cluster-two", "further/cluster-negative"),
}


def faults(run):
    return [finding for finding in run.findings if finding.verdict != "as R"]


@pytest.mark.parametrize("shape", CORRECT)
def test_a_correct_implementation_draws_no_finding(shape):
    """So no tolerance asks for more than a stable method can give."""
    run = assess(CORRECT[shape], "")
    assert [(outcome.case.id, outcome.id) for outcome in run.failures] == []
    assert run.graded > 1_400
    assert run.passed


def test_textbook_robust_errors_draw_no_finding():
    run = assess(robust(), "further/cluster", "further/newey")
    assert run.passed, run.findings
    assert run.graded > 50


def test_every_convention_is_planted():
    assert CONVENTIONAL.keys() == CONVENTIONS.keys()


@pytest.mark.parametrize("name", CONVENTIONAL)
def test_a_convention_draws_exactly_its_own_name_and_can_be_accepted(name):
    cases = (*SMALL, *ALSO.get(name, ()))
    run = assess(CONVENTIONAL[name], *cases)
    assert [finding.cause.rpartition(" ")[2] for finding in faults(run)] == [f"({name})"]
    assert not run.passed
    assert assess(CONVENTIONAL[name], *run.findings[0].cases[:5], accept=[name]).passed


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_named_first_and_draws_no_convention(name):
    function, words = FAULTY[name]
    findings = faults(assess(function, *SMALL, *ALSO.get(name, ())))
    assert any(words in finding.cause for finding in findings[: 3 if name in ALSO else 1]), [f.cause for f in findings]
    assert [finding.cause for finding in findings if finding.verdict == "convention"] == []


def test_one_fault_reads_as_one_finding_on_its_smallest_input():
    (finding,) = assess(FAULTY["weights squared"][0], "everyday/").findings
    assert finding.cause == "estimate is wrong with weights"
    assert len(finding.outcomes) > 100
    assert finding.smallest.case.frame.length <= 4


def test_the_command_for_a_fault_that_needs_earlier_calls_really_fails():
    report = check(FAULTY["a stale factorisation"][0], case="repeat-*")
    (run,) = report.runs
    command = run.command(run.findings[0].example, run.findings[0].after)
    assert command in repr(report)
    assert subprocess.run(f"{sys.executable} -m {command.replace('-exact', '_exact', 1)}", shell=True).returncode == 1


def test_no_feature_is_only_ever_seen_with_another():
    def features(case):
        draft = Draft.of(case, {id_.name for id_ in case.quantities})
        sizes = {"many rows": draft.length > 1_000, "many columns": len(draft.design.columns) > 20}
        return {*traits_of(draft, Kind.OPTION, Kind.FORMULA), *filter(sizes.get, sizes)} - {SPELLING}

    seen = [features(case_named(case)) for case in CASES if not case.startswith("documents")]
    every = {trait for trait in TRAITS if trait.kind in (Kind.OPTION, Kind.FORMULA)} - {SPELLING}
    lacking = {}
    for feature in every | {"many rows", "many columns"}:
        holding = [each for each in seen if feature in each]
        companions = set.intersection(every | {"many rows", "many columns"}, *holding) - {
            feature,
            getattr(feature, "narrows", None),
        }
        if companions:
            lacking[getattr(feature, "phrase", feature)] = [getattr(each, "phrase", each) for each in companions][:3]
    assert lacking == {}
