"""Times both engines on other shapes of input, to show what is out of line. --scale and --wide take large ones."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from benchmark import SCRATCH, Problem, fit_in_full, timed, whole_process

from linreg_exact import check, lm, pt, qt

ENGINES = ("exact", "float64")


def shapes(rows: int) -> Iterator[tuple[str, Callable[[str], object]]]:
    source = np.random.default_rng(rows)
    x, z, noise = source.normal(size=(3, rows))
    plain = {"y": x + z + noise, "x": x, "z": z}
    matrix = np.column_stack(list(plain.values()))
    variations = {
        "doubles": ("y ~ x + z", plain),
        "columns of one row-major matrix": ("y ~ x + z", dict(zip(plain, matrix.T, strict=True))),
        "integers": ("y ~ x + z", {name: (values * 1e6).astype(int) for name, values in plain.items()}),
        "decimal text, 3 places": (
            "y ~ x + z",
            {name: pa.array(values.round(3)).cast("str") for name, values in plain.items()},
        ),
        "decimal text, 17 digits": (
            "y ~ x + z",
            {name: pa.array(values).cast("str") for name, values in plain.items()},
        ),
        "missing values": ("y ~ x + z", plain | {"x": np.where(noise > 1, np.nan, x)}),
        "a pandas frame": ("y ~ x + z", pd.DataFrame(plain)),
        "a factor of 300 levels": ("y ~ x + factor(g)", plain | {"g": source.integers(300, size=rows)}),
        "a log term": ("y ~ x + log(abs(z))", plain),
        "an orthogonal cubic": ("y ~ poly(x, 3)", plain),
        "a column spanning 600 binades": ("y ~ x + z", plain | {"z": np.ldexp(z, source.integers(-300, 300, rows))}),
        "nearly collinear columns": ("y ~ x + z", plain | {"z": x + z * 1e-5}),
    }
    for name, (formula, data) in variations.items():
        yield name, partial(fit_in_full, formula, data)
    fit = partial(lm, "y ~ x + z", plain, None)
    yield "the printed summary", lambda engine: fit(engine).summary()
    yield "prediction intervals for every row", lambda engine: fit(engine).predict(plain, "prediction").to_arrays()
    yield "1,000 digits", lambda engine: fit_in_full("y ~ x + z", plain, engine, digits=1000)
    yield (
        "pt and qt on as many degrees of freedom",
        lambda engine: [
            str(value)
            for value in (
                *(pt(-t, rows, engine=engine) for t in (2, 20, 2000)),
                qt(source.random(), rows, engine=engine),
            )
        ],
    )


def shape_table() -> None:
    sizes = (1_000, 1_000_000)
    print(
        "| Input | "
        + " | ".join(f"{engine}, {rows:,} rows" for engine in ENGINES for rows in sizes)
        + " |\n|---|"
        + "--:|" * 4
    )
    for jobs in zip(*map(shapes, sizes), strict=True):
        seconds = [timed(partial(job, engine), repeats=1).seconds for engine in ENGINES for _, job in jobs]
        print(f"| {jobs[0][0]} | " + " | ".join(f"{1e3 * each:,.1f} ms" for each in seconds) + " |", flush=True)
    for arguments in (["--help"], ["list"], ["check"]):
        timing = whole_process([sys.executable, "-m", "linreg_exact", *arguments], len)
        print(f"`linreg-exact {arguments[0]}`: {timing.seconds:.2f} s")
    start = time.perf_counter()
    check("statsmodels")
    print(f"statsmodels on every suite, through the protocol: {time.perf_counter() - start:.1f} s")


def wide_table() -> None:
    for columns in (250, 500, 1_000, 1_999):
        data = Problem.random(2 * columns, columns).columns
        pyarrow.csv.write_csv(pa.table({name: values.round(4) for name, values in data.items()}), SCRATCH / "wide.csv")
        for engine in ENGINES:
            command = [
                sys.executable,
                "-m",
                "linreg_exact",
                "fit",
                "y ~ .",
                str(SCRATCH / "wide.csv"),
                "--engine",
                engine,
            ]
            timing = whole_process(command, len, repeats=1)
            print(
                f"{engine}, {2 * columns:,} × {columns:,}: {timing.seconds:.1f} s, {timing.megabytes:.0f} MB",
                flush=True,
            )


def scale_table() -> None:
    for rows in (1_000_000, 10_000_000):
        columns = Problem.random(rows, 10).columns
        for engine in ENGINES:
            timing = timed(partial(fit_in_full, "y ~ .", columns, engine), repeats=2)
            print(f"{engine}, {rows:,} × 10: {timing.seconds:.2f} s, {timing.megabytes:.0f} MB beyond the input")
    path, schema = SCRATCH / "large.csv", pa.schema(dict.fromkeys(("y", "x0", "x1"), pa.float64()))
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for part in range(50):
            columns = Problem.random(1_000_000 + part, 2).columns
            writer.write(pa.table({name: values[:1_000_000].round(6) for name, values in columns.items()}))
    for extra in ([], ["--json", "-"]):
        timing = whole_process(
            [sys.executable, "-m", "linreg_exact", "fit", "y ~ .", str(path), *extra], len, repeats=1
        )
        work = f"`{' '.join(['fit', *extra])}` on 50,000,000 rows ({path.stat().st_size / 1e9:.1f} GB)"
        print(f"{work}: {timing.seconds:.0f} s, {timing.megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--wide", action="store_true")
    options = parser.parse_args()
    (scale_table if options.scale else wide_table if options.wide else shape_table)()
