"""Baseline files: what an implementation achieved before, and what was seen to vary when that was recorded."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from linreg_exact.cases.catalogue import FIRST_VERSION, suite_version
from linreg_exact.cases.quantities import QuantityId, name_in
from linreg_exact.cases.yaml_files import Inline, read_yaml, write_yaml
from linreg_exact.checking.counting import is_whole_array
from linreg_exact.common.errors import FixtureError
from linreg_exact.common.precision import SINGLE
from linreg_exact.common.writing import exclusively
from linreg_exact.grading.digits import ARITHMETIC, Value, agreement, to_text
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.schemas import violation

FORMAT = 2
WHOLE_CASE = "case"  # the key of the line that says that a case ends in an error, or that its fit is erratic
FAILING = frozenset((Verdict.CONVENTION, Verdict.WRONG))
LEAST_PINNED_DIGITS = 3
_MOST_DIGITS = 15


@dataclass(frozen=True)
class Entry:
    """One line: of one value, or of those values of a quantity that have no line of their own."""

    verdicts: frozenset[Verdict]  # every one that was seen
    digits: int | None = None  # the fewest that were seen
    best: int | None = None  # the fewest on the data as given, where luck made that higher
    values: int | None = (
        None  # how many values of the quantity, or entries of the array, were returned, if more than one
    )
    pinned: str | None = None  # a wrong value that was steady
    steady: int | None = None  # in how many digits

    @classmethod
    def parse(cls, fields: Mapping[str, str]) -> Self:
        """From a line of the file."""
        numbers: dict[str, Any] = {
            name: int(fields[name]) for name in ("digits", "best", "values", "steady") if name in fields
        }
        return cls(frozenset(map(Verdict, fields["verdict"].split(" or "))), pinned=fields.get("pinned"), **numbers)

    @property
    def pinned_value(self) -> Value:
        """The double that its text stands for."""
        return None if self.pinned in (None, "NA") else Decimal(float(str(self.pinned)))

    def line(self) -> Inline:
        """For the file."""
        fields = {name: value for name, value in vars(self).items() if name != "verdicts" and value is not None}
        return Inline(
            {"verdict": " or ".join(verdict.value for verdict in Verdict if verdict in self.verdicts)} | fields
        )


@dataclass(frozen=True)
class RecordedCase:
    """A case's lines, and the version of the suite that they were recorded with."""

    suite: str
    entries: Mapping[str, Entry] = field(default_factory=dict)


@dataclass(frozen=True)
class Baseline:
    """`suite` is the oldest version that any of its cases was recorded with."""

    implementation: str
    suite: str
    cases: Mapping[str, RecordedCase]

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a file of any format."""
        if not path.exists():
            raise FixtureError(f"There is no baseline at {path}. Record one with --update-baseline.")
        document = read_yaml(path, newest=FORMAT)
        is_first = isinstance(document, dict) and document.get("format") == "1"
        if problem := violation(document, "baseline", "format-1" if is_first else "format-2"):
            raise FixtureError(f"{path} is not a baseline: {problem}.")
        suite = FIRST_VERSION if is_first else document["suite"]
        read = _from_format_1 if is_first else _from_format_2
        return cls(
            document["implementation"], suite, {case: read(lines, suite) for case, lines in document["cases"].items()}
        )

    def write(self, path: Path) -> None:
        """In the newest format."""
        cases = {
            case: ({} if recorded.suite == self.suite else {"suite": recorded.suite})
            | {str(key): entry.line() for key, entry in recorded.entries.items()}
            for case, recorded in sorted(self.cases.items())
        }
        write_yaml(path, {"format": FORMAT, "implementation": self.implementation, "suite": self.suite, "cases": cases})


def _from_format_2(lines: Mapping[str, Any], suite: str) -> RecordedCase:
    entries = {key: Entry.parse(fields) for key, fields in lines.items() if key != "suite"}
    return RecordedCase(lines.get("suite", suite), entries)


def _from_format_1(lines: Mapping[str, str], suite: str) -> RecordedCase:
    """Its lines are such as `pass 9..15`. Where its rules excused a whole case, every verdict counts as seen."""
    words = {key: text.replace("..", " ").split() for key, text in lines.items()}
    is_broken = WHOLE_CASE in words or any(
        name_in(key) == "estimate" and line == ["wrong", "0"] for key, line in words.items()
    )
    if is_broken or any(verdict == "as-R" for verdict, *_ in words.values()):
        anything = Entry(frozenset((Verdict.PASS, Verdict.AS_R, *FAILING)))
        error = {WHOLE_CASE: Entry(frozenset([Verdict.ERROR]))} if is_broken else {}
        return RecordedCase(suite, dict.fromkeys(map(name_in, words), anything) | error)
    entries = {}
    for key, (verdict, digits, *best) in words.items():
        seen = frozenset([Verdict.PASS]) if verdict == "pass" else FAILING
        entries[key] = Entry(seen, None if verdict == "convention" else int(digits), int(best[0]) if best else None)
    return RecordedCase(suite, entries)


def update_baseline(
    path: Path, name: str, cases: Mapping[str, RecordedCase], is_selected: Callable[[str], bool]
) -> None:
    """Replaces the selected cases, and keeps the others."""
    with exclusively(path):
        earlier = Baseline.read(path) if path.exists() else Baseline(name, suite_version(), {})
        kept = {case: lines for case, lines in earlier.cases.items() if case not in cases and not is_selected(case)}
        is_partly_old = any(lines.suite == earlier.suite for lines in kept.values())
        recorded = kept | {case: lines for case, lines in cases.items() if lines.entries}
        Baseline(name, earlier.suite if is_partly_old else suite_version(), recorded).write(path)


def record_case(runs: Sequence[Sequence[Outcome]]) -> RecordedCase:
    """`runs` are one case's outcomes: first as given, and then in other units and orders."""
    seen: dict[QuantityId, list[Outcome]] = defaultdict(list)
    entries: dict[str, Entry] = {}
    for outcome in (outcome for run in runs for outcome in run):
        if outcome.verdict is Verdict.ERROR and not outcome.is_quantity_error:
            entries[WHOLE_CASE] = Entry(frozenset([Verdict.ERROR]))
        elif outcome.verdict is not Verdict.UNSUPPORTED:
            seen[outcome.id].append(outcome)
    by_name: dict[str, list[list[Outcome]]] = defaultdict(list)
    if WHOLE_CASE not in entries and any(_is_erratic(each) for id_, each in seen.items() if id_.name == "estimate"):
        entries[WHOLE_CASE] = Entry(frozenset([Verdict.WRONG]), steady=0)
    arrays = {str(id_): _summarize_array(outcomes) for id_, outcomes in seen.items() if is_whole_array(outcomes[0])}
    for id_, outcomes in seen.items():
        if id_ not in arrays:
            by_name[id_.name].append(outcomes)
    for name, values in by_name.items():
        pinned = {outcomes[0].id: entry for outcomes in values if (entry := _pinned(outcomes, len(runs)))}
        rest = [outcomes for outcomes in values if outcomes[0].id not in pinned]
        # On a shared line, a value with no required digit would excuse a loss of digits in all the others.
        has_required_digits = any(outcomes[0].required for outcomes in rest)
        separate = {
            outcomes[0].id: _summary([outcomes])
            for outcomes in rest
            if all(each.verdict in FAILING for each in outcomes) or (has_required_digits and not outcomes[0].required)
        }
        others = [outcomes for outcomes in rest if outcomes[0].id not in separate]
        entries |= {name: _summary(others, len(values))} if others else {}
        entries |= {str(id_): entry for id_, entry in (pinned | separate).items()}
    return RecordedCase(suite_version(), entries | arrays)


def _summarize_array(outcomes: Sequence[Outcome]) -> Entry:
    """Return the line of a `[*]` outcome. It pins no value, because its example entry varies between runs."""
    returned_counts = [outcome.entries.returned_count for outcome in outcomes if outcome.entries]
    return _summary([outcomes], min(returned_counts, default=1))


def _is_erratic(outcomes: Sequence[Outcome]) -> bool:
    """Whether a value is nothing but rounding error, so that it is wrong and agrees with itself in no digit."""
    wrong = [outcome.got for outcome in outcomes if outcome.verdict is Verdict.WRONG]
    return any(agreement(value, wrong[0]) < 1 for value in wrong)


def whole_digits(outcomes: Sequence[Outcome]) -> int | None:
    """The fewest among values that aim at the exact answer."""
    aimed = [
        each.digits for each in outcomes if each.verdict in (Verdict.PASS, Verdict.WRONG) and each.digits is not None
    ]
    return math.floor(min(_MOST_DIGITS, *aimed)) if aimed else None


def _summary(values: Sequence[Sequence[Outcome]], count: int = 1) -> Entry:
    every = [outcome for outcomes in values for outcome in outcomes]
    digits, best = whole_digits(every), whole_digits([outcomes[0] for outcomes in values])
    is_lucky = digits is not None and best is not None and best > digits + 1
    return Entry(
        frozenset(each.verdict for each in every), digits, best if is_lucky else None, count if count > 1 else None
    )


def _pinned(outcomes: Sequence[Outcome], runs: int) -> Entry | None:
    """The line for a value that failed every time, and always in nearly the same way."""
    first = outcomes[0]
    if len(outcomes) < runs or not all(each.verdict in FAILING and each.is_returned for each in outcomes):
        return None
    steady = max(min(agreement(read(each), read(first)) for each in outcomes) for read in (_got, _ratio))
    if steady < LEAST_PINNED_DIGITS:
        return None
    if first.case.storage == SINGLE.name or first.case.precision is SINGLE:  # its last bits may be steady by luck
        steady = min(steady, SINGLE.most_digits - 1)
    value = repr(float(first.got)) if first.got is not None and first.got.is_finite() else to_text(first.got)
    verdicts = frozenset(each.verdict for each in outcomes)
    return Entry(verdicts, whole_digits(outcomes), pinned=value, steady=math.floor(min(_MOST_DIGITS, steady)))


def _got(outcome: Outcome) -> Value:
    return outcome.got


def _ratio(outcome: Outcome) -> Value:
    """To the exact value, since that does not change with the units."""
    got, truth = outcome.got, outcome.truth
    return ARITHMETIC.divide(got, truth) if got is not None and truth and truth.is_finite() else got
