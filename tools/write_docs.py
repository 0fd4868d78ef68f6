"""Rewrites the generated parts of docs/, which lie between a comment that names them and <!-- end -->."""

import argparse
import importlib
import inspect
import os
import pkgutil
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from linreg_exact import check
from linreg_exact import reference as reference_package
from linreg_exact.adapters.registry import PEERS
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.cases.selection import Selection
from linreg_exact.checking.run import Run
from linreg_exact.formula.deparse import deparse
from linreg_exact.grading.conventions import CONVENTIONS
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reports.summary import format_level_name
from linreg_exact.reports.wording import digits_text

DOCS = Path(__file__).parent.parent / "docs"
MAIN_QUANTITIES = ("estimate", "std.error", "sigma", "r.squared", "f.value", "f.p.value")
MAIN_CASES = ("documents/faithful", "documents/galton", "documents/flights", "documents/airquality-true-roots")
MAIN_CASES += ("everyday/anscombe-1", "everyday/mtcars-two-predictors", "nist/norris", "nist/longley", "nist/filip")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))


def reference(cases: Sequence[Case]) -> str:
    parts = []
    for case in (case for case in cases if case.id in MAIN_CASES):
        chosen = [quantity for quantity in case.quantities if quantity.name in MAIN_QUANTITIES]
        rows = [(f"`{quantity}`", case.exact[quantity].digits(30)) for quantity in sorted(chosen)]
        formula = deparse(case.specification.formula.whole)
        parts.append(f"## {case.id}\n\n{case.title}: `{formula}`\n\n{table(['Quantity', 'Value'], rows)}")
    return "\n".join(parts)


def differences(cases: Sequence[Case]) -> str:
    def short(text: str) -> str:
        return f"{float(text):.7g}" if text[-1].isdigit() and abs(float(text)) < 1e308 else text[:12]

    rows = []
    for case in cases:
        found = [
            (quantity, entry, entry.r_is)
            for quantity, entry in case.quantities.items()
            if entry.r_is in ("rule", "wrong")
        ]
        for quantity, entry, kind in sorted(
            found, key=lambda item: (not item[0].startswith("estimate"), item[1].r != "NA")
        )[:1]:
            rows.append((case.id, kind, f"`{quantity}`", short(entry.r), short(entry.exact)))
    return table(["Case", "Kind", "Quantity", "R", "Exact"], rows)


@cache
def definitions() -> dict[str, Callable]:
    """For each quantity, the function of the mpmath reference whose docstring names it."""
    found = {}
    for module in pkgutil.iter_modules(reference_package.__path__):
        members = vars(importlib.import_module(f"{reference_package.__name__}.{module.name}"))
        for member in (*members.values(), *vars(LeastSquares).values()):
            function = getattr(member, "func", member)  # the function of a cached_property
            if inspect.isfunction(function) and function.__module__.startswith(reference_package.__name__):
                names = re.findall(r"`([\w.]+)`", function.__doc__ or "")
                found |= {name: function for name in names if name in QUANTITIES}
    return found


def link(name: str) -> str:
    if not (function := definitions().get(name)):
        return ""
    module = function.__module__.rpartition(".")[2]
    line = inspect.getsourcelines(function)[1]
    return f"[{module}.{function.__name__}](../linreg_exact/reference/{module}.py#L{line})"


def from_the_suite() -> dict[str, str]:
    cases = Selection().load()
    quantities = ((f"`{name}`", family.per, family.meaning, link(name)) for name, family in QUANTITIES.items())
    return {
        "quantities": table(["Name", "One per", "Meaning", "Definition"], quantities),
        "conventions": table(["Name", "Meaning"], ((f"`{name}`", each.meaning) for name, each in CONVENTIONS.items())),
        "reference": reference(cases),
        "differences": differences(cases),
    }


def scoreboard() -> dict[str, str]:
    """Needs every peer, and Chromium for the picture."""
    report = check(*PEERS)
    runs = report.runs
    names = [run.declaration.name for run in runs]

    def cell(run: Run) -> str:
        return f"{len(run.failures):,} in {run.graded:,}"

    def format_loss(run: Run) -> list[str]:
        lost = run.digits_lost
        return [f"{lost.median:.1f}", f"{lost.worst:.1f}"] if lost else ["-", "-"]

    def digits(outcomes: Iterable) -> str:
        return digits_text(
            min((each.digits for each in outcomes if each.name == "estimate" and each.digits is not None), default=None)
        )

    totals = (
        [
            name,
            run.declaration.version,
            format_level_name(run.level_with_conventions),
            format_level_name(run.level),
            *format_loss(run),
            ", ".join(f"`{convention}`" for convention in run.conventions_for_level),
        ]
        for name, run in zip(names, runs, strict=True)
    )
    loss_headers = ["Median digits lost", "Worst digits lost"]
    failure_counts = ([run.declaration.name, *map(cell, run.by_suite().values())] for run in runs)
    regressions = [
        case for case in runs[0].cases if case.startswith("nist/") and not re.search("smls|sirstv|atm", case)
    ]
    nist = ([case, *(digits(run.cases[case]) for run in runs)] for case in regressions)
    findings = (
        (name, str(finding.level), finding.verdict, finding.cause, str(len(finding.cases)), finding.example.case.id)
        for name, run in zip(names, report.runs, strict=True)
        for finding in run.findings
    )
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder) / "scoreboard.html").write_text(report.to_html(), encoding="utf-8")
        flags = ["headless", "hide-scrollbars", "disable-background-networking", "window-size=1640,1000"]
        flags += [
            f"user-data-dir={folder}",
            f"screenshot={DOCS / 'scoreboard.png'}",
            *["no-sandbox"] * (os.geteuid() == 0),
        ]
        subprocess.run(["chromium", *(f"--{flag}" for flag in flags), page.as_uri()], check=True, capture_output=True)
    parts = [
        table(
            ["Implementation", "Version", "Level reached", "Strictly", *loss_headers, "Conventions accepted"], totals
        ),
        "## Failures and graded values in each suite\n",
        table(["Implementation", *runs[0].by_suite()], failure_counts),
        "## Correct digits of the worst coefficient on NIST's regression sets\n",
        table(["Case", *names], nist),
        "## Findings\n",
        table(["Implementation", "Level", "Verdict", "Cause", "Cases", "Example"], findings),
    ]
    return {"scoreboard": "\n".join(parts)}


def filled(text: str, parts: dict[str, str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n\n{parts[match[1]]}\n<!-- end -->" if match[1] in parts else match[0]

    return re.sub(r"<!-- (\w+) -->.*?<!-- end -->", replacement, text, flags=re.DOTALL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scoreboard", action="store_true", help="also run the peers")
    generated = (scoreboard() if parser.parse_args().scoreboard else {}) | from_the_suite()
    for path in DOCS.glob("*.md"):
        path.write_text(filled(path.read_text(encoding="utf-8"), generated), encoding="utf-8")
