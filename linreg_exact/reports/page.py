"""The scoreboard: one self-contained HTML page, with no scripts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from linreg_exact.cases.case import Case
from linreg_exact.cases.catalogue import suite_version
from linreg_exact.cases.quantities import order_of
from linreg_exact.checking.run import Run
from linreg_exact.common.precision import DOUBLE
from linreg_exact.grading.outcomes import Verdict
from linreg_exact.reports import summary, wording


@dataclass(frozen=True)
class Cell:
    """One implementation on one case."""

    digits: float | None
    verdict: Verdict

    @classmethod
    def of(cls, run: Run, case: str) -> Cell:
        """Its worst verdict there, and its fewest digits."""
        part = replace(run, cases={case: run.cases[case]})
        order = (Verdict.ERROR, Verdict.WRONG, Verdict.CONVENTION, Verdict.AS_R, Verdict.PASS, Verdict.NOT_GRADED)
        verdict = next((verdict for verdict in order if part.counts[verdict]), Verdict.UNSUPPORTED)
        return cls(part.fewest_digits, verdict)

    @property
    def shade(self) -> str:
        """From orange at no digits, through white at the seven that pass, to blue at fifteen."""
        if self.digits is None:
            return "transparent"
        most, least = DOUBLE.most_digits, DOUBLE.pass_digits
        share = (min(self.digits, most) - least) / (most - least if self.digits >= least else least)
        return f"hsl({212 if share >= 0 else 24} 80% {97 - 30 * abs(share):.0f}%)"


@dataclass(frozen=True)
class Ladder:
    """A series of cases of rising difficulty, for one chart."""

    name: str
    quantity: str
    steps: list[str]
    required: list[int]
    lines: list[list[float | None]]  # the digits at each step, for each implementation


def _ladders(cases: Sequence[Case], runs: Sequence[Run]) -> list[Ladder]:
    rungs: dict[str, list[Case]] = defaultdict(list)
    for case in sorted(
        (case for case in cases if case.ladder), key=lambda case: case.ladder.step if case.ladder else 0
    ):
        assert case.ladder
        rungs[case.ladder.name].append(case)
    ladders = []
    for name, members in sorted(rungs.items()):
        places = [(case, case.ladder) for case in members if case.ladder]

        def digits(run: Run, case: Case, quantity: str) -> float | None:
            outcome = next(outcome for outcome in run.cases[case.id] if outcome.id == quantity)
            return 0 if outcome.verdict is Verdict.ERROR else outcome.digits and min(outcome.digits, DOUBLE.most_digits)

        ladders.append(
            Ladder(
                name,
                quantity=places[-1][1].quantity.name,
                steps=[f"{rung.step:g}" for _, rung in places],
                required=[case.quantities[rung.quantity].digits or 0 for case, rung in places],
                lines=[[digits(one, case, rung.quantity) for case, rung in places] for one in runs],
            )
        )
    return ladders


def to_html(runs: Sequence[Run]) -> str:
    """The whole page."""
    cases = [outcomes[0].case for outcomes in runs[0].cases.values() if outcomes]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"text": wording.safe, "digits": wording.digits_text, "counted": wording.counted}
    return environment.get_template("scoreboard.html").render(
        runs=runs,
        suites=list(dict.fromkeys(case.suite for case in cases)),
        cases=cases,
        version=suite_version(),
        ladders=_ladders(cases, runs),
        cell=Cell.of,
        required_digits=runs[0].digits or DOUBLE.pass_digits,
        format_admission=summary.format_admission,
        format_accept_flags=summary.format_accept_flags,
        format_level_name=summary.format_level_name,
        format_unmet_requirement=summary.format_unmet_requirement,
        quantity_names=sorted({name for run in runs for name in run.quantity_assessments}, key=order_of),
        get_example_id=wording.get_example_id,
        percent=wording.percent,
        input_lines=wording.input_lines,
        setting_text=wording.setting_text,
        three_values=wording.three_values,
        accuracy_text=wording.accuracy_text,
    )
