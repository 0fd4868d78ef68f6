"""A check as plain text: a short table, then the findings."""

import io
import textwrap
from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from linreg_exact.checking.counting import merge_array_entries
from linreg_exact.checking.regressions import Change, Comparison
from linreg_exact.checking.run import Run
from linreg_exact.grading.findings import Finding
from linreg_exact.grading.levels import Level
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.reports.summary import (
    format_admission,
    format_digits_lost,
    format_level,
    format_quantity_levels,
    format_unmet_requirement,
)
from linreg_exact.reports.wording import (
    accuracy_text,
    counted,
    digits_text,
    get_example_id,
    got_text,
    input_lines,
    percent,
    safe,
    setting_text,
    three_values,
)

_MOST_FINDINGS = 12
_MOST_LINES = 8
_MOST_CASES = 25
_MOST_OTHERS = 4
_LINE_WIDTH = 120


def check_text(runs: Sequence[Run]) -> str:
    """What `linreg-exact check` prints."""
    lines = _table(runs)
    if 1 < len(runs[0].cases) <= _MOST_CASES and not all(run.passed for run in runs):
        lines += ["", *_coefficient_table(runs)]
    for run in runs:
        if details := explanation(run):
            lines += ["", f"{_title(run)}:", *details]
    for run in runs:
        if summary := _format_summary(run):
            lines += ["", f"Summary of {_title(run)}:", *summary]
    return "\n".join([*lines, "", *map(_conclusion, runs)])


def _format_summary(run: Run) -> list[str]:
    """Return the lines on admitted cases, digits lost and the level of each quantity."""
    paragraphs = [format_admission(run), format_digits_lost(run), *format_quantity_levels(run)]
    return [
        line
        for paragraph in paragraphs
        for line in textwrap.wrap(
            paragraph, _LINE_WIDTH, initial_indent="   ", subsequent_indent="     ", break_on_hyphens=False
        )
    ]


def hunt_text(run: Run, tried: int) -> str:
    """What `linreg-exact hunt` prints. The run holds the findings."""
    if not tried:
        return "FAIL: nothing was graded. The implementation took none of the inputs."
    lines = []
    for number, finding in enumerate(run.findings, 1):
        lines += [f"{number}. [{finding.verdict}] {safe(finding.cause)}", *_outcome_lines(finding.example, True)]
        lines += [f"   To repeat it: {safe(run.command(finding.example))}", ""]
    verdict = "FAIL" if run.findings else "PASS"
    return "\n".join([*lines, f"{verdict}: {counted(len(run.findings), 'fault')} in {counted(tried, 'input')}."])


def _title(run: Run) -> str:
    return " ".join(safe(f"{run.declaration.name} {run.declaration.version}", 60).split())


def _table(runs: Sequence[Run]) -> list[str]:
    shown = [verdict for verdict in Verdict if verdict not in (Verdict.PASS, Verdict.UNSUPPORTED)]
    shown = [verdict for verdict in shown if any(run.counts[verdict] for run in runs)]
    table = _plain_table("implementation", "suite")
    for header in ("cases", "checked", "covered", *shown, "fewest digits"):
        table.add_column(str(header), justify="right")
    for run in runs:
        for suite, tally in run.by_suite().items():
            counts = [f"{tally.counts[verdict]:,}" for verdict in shown]
            cells = (
                f"{tally.cases_graded}/{len(tally.cases)}",
                f"{tally.graded:,}",
                percent(tally.coverage),
                *counts,
                digits_text(tally.fewest_digits),
            )
            table.add_row(_name(run), Text(safe(suite, 40)), *cells)
    return _drawn(table)


def _coefficient_table(runs: Sequence[Run]) -> list[str]:
    table = _plain_table("correct digits of the worst coefficient")
    for run in runs:
        table.add_column(_name(run), justify="right")
    for case in runs[0].cases:
        estimates = [[outcome for outcome in run.cases[case] if outcome.name == "estimate"] for run in runs]
        worst = [
            min((each.digits for each in outcomes if each.digits is not None), default=None) for outcomes in estimates
        ]
        if any(digits is not None for digits in worst):
            table.add_row(Text(safe(case)), *map(digits_text, worst))
    return _drawn(table)


def _name(run: Run) -> Text:
    return Text(" ".join(safe(run.declaration.name, 40).split()))


def _plain_table(*headers: str) -> Table:
    return Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _drawn(table: Table) -> list[str]:
    Console(file=(stream := io.StringIO()), width=200, color_system=None).print(table)
    return [line.rstrip().replace("─", "-") for line in stream.getvalue().splitlines()]


def explanation(run: Run) -> list[str]:
    """A run's findings or, against a baseline, its changes."""
    if run.comparison:
        return _comparison_lines(run, run.comparison)
    misprints = [outcome for outcome in run if outcome.misprint and outcome.verdict is Verdict.PASS]
    notes = [f"{each.case.id} {each.id} is {got_text(each)}, and R printed {each.misprint}" for each in misprints]
    return findings_lines(run.findings, run) + _listed("These pass, but would print otherwise", notes)


def findings_lines(findings: Sequence[Finding], run: Run | None = None) -> list[str]:
    """With a run, each finding has its level and the command that repeats it."""
    lines = []
    for number, finding in enumerate(findings[:_MOST_FINDINGS], 1):
        is_accepted = all(outcome.accepted for outcome in finding.outcomes)
        labels = [finding.verdict, *(["accepted"] if is_accepted else []), *([str(finding.level)] if run else [])]
        names = finding.names
        listed = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
        value_count = len(merge_array_entries(finding.outcomes))
        extent = f"{counted(value_count, 'value')} in {counted(len(finding.cases), 'case')}"
        lines += ["", f"{number}. [{', '.join(labels)}] {safe(finding.cause)}", f"   It affects {extent}: {listed}."]
        lines += _outcome_lines(finding.example, with_input=bool(run) and not finding.smallest)
        lines += _advice_lines(finding, run) if run else []
    rest = len(findings) - _MOST_FINDINGS
    return lines + (
        ["", f"There {'is' if rest == 1 else 'are'} {counted(rest, 'more finding')}. --html and --json list them all."]
        if rest > 0
        else []
    )


def _advice_lines(finding: Finding, run: Run) -> list[str]:
    example, lines = finding.example, []
    if finding.smallest:
        lines += _outcome_lines(finding.smallest, with_input=True, heading="On the smallest input found,")
    if others := finding.cases[1:]:
        more = f" and {len(others) - _MOST_OTHERS:,} more" if len(others) > _MOST_OTHERS else ""
        lines.append(f"   It also shows in {safe(', '.join(others[:_MOST_OTHERS]))}{more}.")
    action = "repeat" if example.fails else "see"  # the command exits 0 for a value that conforms
    lines.append(f"   To {action} it: {safe(run.command(example, finding.after), 20_000)}")
    if example.conventions and not example.accepted:
        lines.append("   If it is intended, add " + " ".join(f"--accept {name}" for name in example.conventions))
    return lines + ([f"   {setting}"] if (setting := setting_text(run, finding)) else [])


def _outcome_lines(outcome: Outcome, with_input: bool, heading: str = "") -> list[str]:
    accuracy = accuracy_text(outcome)
    lines = [
        f"   {heading or safe(outcome.case.id)} {safe(get_example_id(outcome))}" + (f": {accuracy}" if accuracy else "")
    ]
    lines += [f"     {safe(line)}" for line in input_lines(outcome.case)] if with_input else []
    lines += [f"     {name:<7}{value}" for name, value in three_values(outcome).items()]
    return lines + [f"     {line}" for line in safe(outcome.detail).splitlines()]


def _comparison_lines(run: Run, comparison: Comparison) -> list[str]:
    def texts(changes: Sequence[Change]) -> list[str]:
        return [f"{change.case}: {change.message}" for change in changes]

    lines = _listed("Worse than the baseline", texts(comparison.regressions))
    if len(comparison.regressions) > _MOST_LINES:
        names = Counter(change.outcome.name for change in comparison.regressions)
        lines.append("   By quantity: " + ", ".join(f"{name} {count}" for name, count in names.items()))
    if comparison.regressions:
        first = comparison.regressions[0]
        lines += ["", *_outcome_lines(first.outcome, with_input=True)] if first.outcome.is_graded else []
        lines.append(f"   To repeat it: {safe(run.format_regression_command(first), 20_000)}")
    newer = [f"{outcome.case.id}: {outcome.id}" for outcome in comparison.newer]
    lines += _listed("Failing, but newer than the baseline's suite; --update-baseline records them", newer)
    heading = "Passing, with digits that are newer than the baseline's suite; --update-baseline records them"
    lines += _listed(heading, texts(comparison.newer_digits))
    lines += _listed("Better than the baseline; --update-baseline records them", texts(comparison.improvements))
    lines += _listed("Not in the baseline", comparison.unrecorded)
    return lines + _listed("In the baseline, but no longer in the suite", comparison.stale)


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    if not items:
        return []
    rest = [f"   and {len(items) - _MOST_LINES:,} more"] if len(items) > _MOST_LINES else []
    return ["", f"{heading} ({len(items):,}):", *(f"   {safe(item)}" for item in items[:_MOST_LINES]), *rest]


def _conclusion(run: Run) -> str:
    start = f"{'PASS' if run.passed else 'FAIL'} {_title(run)}:"
    if run.is_empty:
        return f"{start} {why_nothing_was_graded(run)} {format_unmet_requirement(run)}".rstrip()
    if run.is_unrecorded:
        return f"{start} none of these cases is in the baseline. Record them with --update-baseline."
    if run.comparison:
        regressions, known = len(run.comparison.regressions), len(run.comparison.known)
        count = f"{counted(regressions, 'regression')}, {counted(known, 'known failure')}"
    elif not run.failures:
        count = f"all {run.graded:,} graded values conform"
    else:
        count = f"{len(run.failures):,} of {run.graded:,} graded values do not conform"
        count += f", and {len(run.faults):,} of those are required" if run.required < max(Level) else ""
        if any(outcome.entries and outcome.entries.failure_count > 1 for outcome in run.failures):
            count += " (the failing entries of an array count as one)"
    return " ".join(filter(None, [start, f"{count}.", format_unmet_requirement(run), format_level(run)]))


def why_nothing_was_graded(run: Run) -> str:
    """The rest of a sentence that says so."""
    if run.graded:
        return f"nothing was graded at the {run.required} level or below."
    if run.undeclared:
        return f"nothing was graded. These cases need features that it does not declare: {', '.join(run.undeclared)}."
    return "nothing was graded. These cases have no form that it takes, or no quantity that it returns."
