"""A check for programs to read: JSON, and JUnit XML for CI systems."""

from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from linreg_exact.cases.catalogue import suite_version
from linreg_exact.cases.yaml_files import FORMAT
from linreg_exact.checking.level_assessment import LevelAssessment
from linreg_exact.checking.regressions import Change
from linreg_exact.checking.run import Run
from linreg_exact.grading.digits import to_text
from linreg_exact.grading.levels import Level
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.reports import terminal
from linreg_exact.reports.summary import format_unmet_requirement
from linreg_exact.reports.wording import get_example_id, got_text, input_lines, safe


def to_json(runs: Sequence[Run]) -> dict[str, Any]:
    """Every outcome and finding."""
    return {
        "format": FORMAT,
        "suite": suite_version(),
        "passed": all(run.passed for run in runs),
        "implementations": [_implementation(run) for run in runs],
    }


def _implementation(run: Run) -> dict[str, Any]:
    comparison = run.comparison

    def changes(found: Sequence[Change]) -> list[dict[str, str]]:
        return [{"case": change.case, "change": change.message} for change in found]

    return {
        "name": run.declaration.name,
        "version": run.declaration.version,
        "passed": run.passed,
        **_serialize_levels(run.assessment),
        "conventions_for_level": run.conventions_for_level,
        "quantity_levels": {name: _serialize_levels(each) for name, each in run.quantity_assessments.items()},
        "required_level": str(run.required),
        "unmet_requirement": format_unmet_requirement(run) or None,
        "required_digits": run.digits,
        "digits_lost": _serialize_digits_lost(run),
        "preconditions": run.declaration.requires.describe(),
        "cases_not_admitted": len(run.not_admitted),
        "failures": len(run.failures),
        "coverage": run.coverage,
        "accepted": run.accepted,
        "suites": {suite: _counts(part) for suite, part in run.by_suite().items()},
        "findings": [
            {
                "verdict": finding.verdict,
                "cause": finding.cause,
                "cases": finding.cases,
                "quantities": finding.names,
                "level": str(finding.level),
                "command": run.command(finding.example, finding.after),
                "smallest": finding.smallest
                and _outcome(finding.smallest) | {"input": input_lines(finding.smallest.case)},
            }
            for finding in run.findings
        ],
        "baseline": comparison
        and {
            "regressions": changes(comparison.regressions),
            "command": run.format_regression_command(comparison.regressions[0]) if comparison.regressions else None,
            "improvements": changes(comparison.improvements),
            "known_failures": len(comparison.known),
            "newer_failures": len(comparison.newer),
            "newer_digits": changes(comparison.newer_digits),
            "unrecorded": comparison.unrecorded,
            "stale": comparison.stale,
        },
        "outcomes": [_outcome(outcome) for outcome in run if outcome.verdict is not Verdict.UNSUPPORTED],
    }


def _serialize_levels(assessment: LevelAssessment) -> dict[str, Any]:
    strict, with_conventions = assessment.get_level(), assessment.get_level(with_conventions=True)
    return {
        "level": None if strict is None else str(strict),
        "level_with_conventions": None if with_conventions is None else str(with_conventions),
        "level_coverage": {
            str(level): {"admitted": assessment.admitted_counts[level], "answered": assessment.answered_counts[level]}
            for level in Level
        },
    }


def _serialize_digits_lost(run: Run) -> dict[str, Any] | None:
    if (lost := run.digits_lost) is None:
        return None
    return {
        "median": round(lost.median, 2),
        "worst": round(lost.worst, 2),
        "worst_case": lost.worst_outcome.case.id,
        "worst_quantity": lost.worst_outcome.id,
    }


def _counts(run: Run) -> dict[str, Any]:
    return {
        "graded": run.graded,
        "coverage": run.coverage,
        "fewest_digits": run.fewest_digits,
        "digits_lost": _serialize_digits_lost(run),
        "verdicts": {verdict.value: run.counts[verdict] for verdict in Verdict},
    }


def _outcome(outcome: Outcome) -> dict[str, Any]:
    expected = outcome.case.quantities.get(get_example_id(outcome))
    fields: dict[str, Any] = {
        "case": outcome.case.id,
        "quantity": outcome.id,
        "verdict": outcome.verdict,
        "digits": None if outcome.digits is None else round(outcome.digits, 2),
        "digits_lost": None if outcome.digits_lost is None else round(outcome.digits_lost, 2),
        "required": outcome.required,
        "level": str(outcome.level),
        "r": expected and expected.r_text,
        "exact": None if outcome.truth is None else to_text(outcome.truth),
        "got": got_text(outcome) if outcome.got is not None else None,
    }
    if entries := outcome.entries:
        fields["entries"] = {
            "total": entries.total_count,
            "returned": entries.returned_count,
            "graded": entries.graded_count,
            "failing": entries.failure_count,
            "example": entries.example,
        }
    extras = {"conventions": outcome.conventions, "accepted": outcome.accepted, "detail": outcome.detail}
    return fields | {name: value for name, value in extras.items() if value}


def to_junit(runs: Sequence[Run]) -> str:
    """A test suite per implementation and a test per case. A baseline's known failures are skipped tests."""
    root = ElementTree.Element("testsuites")
    for run in runs:
        name = safe(run.declaration.name, 200)
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        suffix = f" [{name}]" if len(runs) > 1 else ""  # some CI systems show one test of each name
        for case in run.cases:
            test = ElementTree.SubElement(suite, "testcase", classname=name, name=safe(case) + suffix)
            _add_result(test, run.of_cases([case]))
        if run.is_empty or run.is_unrecorded:
            test = ElementTree.SubElement(suite, "testcase", classname=name, name="coverage" + suffix)
            ElementTree.SubElement(test, "failure", message="Nothing was graded, or nothing is in the baseline.")
        elif run.required_coverage_gap:
            test = ElementTree.SubElement(suite, "testcase", classname=name, name="coverage" + suffix)
            ElementTree.SubElement(test, "failure", message=format_unmet_requirement(run))
        tags = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        suite.attrib |= {attribute: str(len(suite.findall(tag))) for attribute, tag in tags.items()}
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _add_result(test: ElementTree.Element, run: Run) -> None:
    if run.has_faults:
        result = ElementTree.SubElement(
            test, "error" if run.counts[Verdict.ERROR] else "failure", message=safe(run.first_fault)
        )
        result.text = "\n".join(terminal.explanation(run)).strip()
    elif run.failures:
        ElementTree.SubElement(
            test, "skipped", message="known failure" if run.comparison else "above the required level"
        )
    elif not run.graded:
        ElementTree.SubElement(test, "skipped", message="nothing to grade")
