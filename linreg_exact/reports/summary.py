"""Sentences that summarize a whole run: its levels, its admitted cases and its accuracy."""

from linreg_exact.checking.run import Run
from linreg_exact.grading.levels import Level
from linreg_exact.reports.wording import counted, percent, safe


def format_level_name(level: Level | None) -> str:
    """Return the name of `level`, or "none"."""
    return "none" if level is None else str(level)


def format_accept_flags(run: Run) -> str:
    """Return the options with which `run` reaches its `level_with_conventions`."""
    return " ".join(f"--accept {name}" for name in run.conventions_for_level)


def format_level(run: Run) -> str:
    """Return the level that `run` reaches, strictly and given the conventions that were found."""
    level, best = run.level, run.level_with_conventions
    reached = "no level" if level is None else f"the {level} level"
    accepted = f", with {', '.join(run.accepted)} accepted" if run.accepted else ""
    sentences = [f"It reaches {reached}{accepted}, and answers for {percent(run.coverage)} of the values."]
    if best != level:
        sentences.append(f"Given its conventions, it reaches the {best} level: {format_accept_flags(run)}")
    elif not run.failures and not run.required_coverage_gap and level is not max(Level):
        assessment = run.assessment
        higher = [each for each in Level if (level is None or each > level) and assessment.admitted_counts[each]]
        if higher:
            sentences.append(f"For the {higher[0]} level, {assessment.find_coverage_gap(higher[0])}.")
        else:
            sentences.append("Nothing harder was graded.")
    return " ".join(sentences)


def format_unmet_requirement(run: Run) -> str:
    """Return why `run` does not reach an explicitly required level, or "" if it does or none was required."""
    if not run.must_reach_level or run.comparison:
        return ""
    failure_count = run.assessment.count_failures(run.required)
    reasons = [f"it has {counted(failure_count, 'failure')} up to that level"] if failure_count else []
    reasons += [gap] if (gap := run.required_coverage_gap) else []
    return f"The required {run.required} level is not reached: {'; '.join(reasons)}." if reasons else ""


def format_admission(run: Run) -> str:
    """Return the declared preconditions and the number of cases that the declaration excludes, if any."""
    sentences = []
    if preconditions := run.declaration.requires.describe():
        sentences.append(f"It requires {', '.join(preconditions)}.")
    if run.not_admitted:
        sentences.append(
            f"Its declared input form, features and preconditions exclude {len(run.not_admitted):,} "
            f"of {counted(len(run.cases), 'case')}."
        )
    return " ".join(sentences)


def format_digits_lost(run: Run) -> str:
    """Return the median and worst digits lost, or "" if no loss was measured."""
    if (lost := run.digits_lost) is None:
        return ""
    worst = lost.worst_outcome
    location = f" ({safe(worst.case.id)} {safe(worst.id)})" if lost.worst else ""
    return (
        f"Digits lost against a backward-stable algorithm: median {lost.median:.1f}, worst {lost.worst:.1f}{location}."
    )


def format_quantity_levels(run: Run) -> list[str]:
    """Return a sentence for each level, from the highest, that lists the quantities which reach it."""
    groups: dict[Level | None, list[str]] = {level: [] for level in (*reversed(Level), None)}
    for name, assessment in run.quantity_assessments.items():
        level, strict = assessment.get_level(with_conventions=True), assessment.get_level()
        groups[level].append(name if level == strict else f"{name} (strictly {format_level_name(strict)})")
    return [
        f"Quantities at {'no level' if level is None else f'the {level} level'}: {', '.join(names)}."
        for level, names in groups.items()
        if names
    ]
