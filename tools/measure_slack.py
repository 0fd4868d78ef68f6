"""Checks that a baseline raises no false alarm when only the BLAS kernel and its threads change.

Each implementation records a baseline under each setting, and is then held to it under every other.
"""

import itertools
import os
import sys
from contextlib import closing

import numpy as np

from linreg_exact.cases.catalogue import suite_version
from linreg_exact.cases.selection import Selection
from linreg_exact.checking.baselines import Baseline
from linreg_exact.checking.implementations import open_implementation
from linreg_exact.checking.regressions import compare
from linreg_exact.checking.session import record

SETTINGS = [("Prescott", "2"), ("Nehalem", "1"), ("Sandybridge", "2"), ("Haswell", "1")]  # OpenBLAS on x86
IMPLEMENTATIONS = [
    "r",
    "statsmodels",
    "sklearn",
    "numpy",
    "scipy",
    f"{__file__}:by_qr",
    f"{__file__}:by_normal_equations",
]
MOST_CELLS = 5_000  # larger cases add minutes, and are well conditioned or repeat a smaller one


def by_qr(X: np.ndarray, y: np.ndarray) -> dict:
    q, r = np.linalg.qr(X)
    return {"estimate": np.linalg.solve(r, q.T @ y)}


def by_normal_equations(X: np.ndarray, y: np.ndarray) -> dict:
    return {"estimate": np.linalg.solve(X.T @ X, X.T @ y)}


def measure(name: str, cases: list) -> None:
    runs, baselines = [], []
    for os.environ["OPENBLAS_CORETYPE"], os.environ["OPENBLAS_NUM_THREADS"] in SETTINGS:
        with closing(open_implementation(name)) as implementation:
            runs.append(run := {case.id: implementation.grade(case) for case in cases})
            recorded = {case.id: record(implementation, case, run[case.id]) for case in cases}
        baselines.append(Baseline(name, suite_version(), recorded))
    pairs = list(itertools.permutations(range(len(SETTINGS)), 2))
    alarms = [each for old, new in pairs for each in compare(baselines[old], runs[new], lambda case: True).regressions]
    compared = sum(outcome.is_graded for _, new in pairs for outcomes in runs[new].values() for outcome in outcomes)
    print(f"| {name.rpartition(':')[2]} | {compared:,} | {len(alarms)} |", flush=True)
    for message in sorted({f"{change.case}: {change.message}" for change in alarms}):
        print(message)


if __name__ == "__main__":
    small = [case for case in Selection().load() if case.frame.length * len(case.frame.heads) <= MOST_CELLS]
    print("| Implementation | Values compared | False alarms |\n|---|--:|--:|")
    for implementation in sys.argv[1:] or IMPLEMENTATIONS:
        measure(implementation, small)
