"""The exact sums against plain Fraction arithmetic."""

import subprocess
import sys
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linreg_exact import lm
from linreg_exact.data import frame as frames
from linreg_exact.data.read.sources import from_arrays
from linreg_exact.engines.compensated import EXACT_TERMS, Compensated
from linreg_exact.engines.exact.sums import block_sums
from linreg_exact.engines.exact.sums.cross_products import CrossProducts
from linreg_exact.formula.expressions import ONE, Variable
from linreg_exact.formula.sample import Sample

DOUBLES = st.floats(allow_nan=False, allow_infinity=False)
DECIMALS = st.builds("{}e{}".format, st.integers(-(10**25), 10**25), st.integers(-60, 60))
KINDS = st.sampled_from([DOUBLES, st.floats(-1, 1), st.integers(-(2**63), 2**63 - 1), DECIMALS, st.fractions()])


def assert_sums_are_exact(x, y, weights=None):
    frame = from_arrays({"x": x, "y": y} | ({} if weights is None else {"w": weights}))
    first, second = Variable("x"), Variable("y")
    sample = Sample.complete(frame, {})
    sums = (
        CrossProducts([ONE, first, first * second], None if weights is None else Variable("w"), sample)
        .exact()
        .gram.dense
    )
    x, y, w = (
        [Fraction(value) for value in np.asarray(values, object)]
        for values in (x, y, [1] * len(x) if weights is None else weights)
    )
    columns = np.array([[1] * len(x), x, np.multiply(x, y)])
    assert [Fraction(int(entry.p), int(entry.q)) for entry in sums.flat] == ((columns * w) @ columns.T).ravel().tolist()


@pytest.mark.parametrize("fewest_sliced", [1, 10**6], ids=["sliced", "direct"])
@given(data=st.data(), rows=st.integers(1, 12), weighted=st.booleans())
def test_any_values_of_any_kind(fewest_sliced, data, rows, weighted):
    columns = [data.draw(st.lists(data.draw(KINDS), min_size=rows, max_size=rows)) for _ in range(2 + weighted)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(block_sums, "FEWEST_SLICED_ROWS", fewest_sliced)
        assert_sums_are_exact(*columns)


@pytest.mark.parametrize("rows", [399, 400, EXACT_TERMS - 1, EXACT_TERMS, EXACT_TERMS + 1, 8_191, 8_193, 10_001])
def test_across_every_edge(rows, monkeypatch):
    monkeypatch.setattr(frames, "BLOCK_ROWS", 10_000)
    source = np.random.default_rng(rows)
    assert_sums_are_exact(source.normal(size=rows), source.integers(-(10**12), 10**12, rows), source.random(rows))


def test_rows_that_need_an_extra_slice_are_summed_apart():
    x, y, w = np.random.default_rng(0).uniform(0.5, 1, (3, 9_000))
    x[[5, 8_500]], y[[5, 77]], w[100] = 1e-9 / 3, 1e-200 / 3, 1e-5 / 3
    assert_sums_are_exact(x, y, w)


def test_slices_that_are_all_as_large_as_they_can_be():
    largest = np.full(3 * EXACT_TERMS, 2.0**53 - 1)
    assert_sums_are_exact(largest, -largest, largest)


def test_the_whole_range_of_a_double_in_one_column():
    source = np.random.default_rng(0)
    wide = np.ldexp(source.uniform(-1, 1, 450), source.integers(-1074, 1024, 450))
    assert_sums_are_exact(np.r_[wide, sys.float_info.max, 5e-324, 0], source.normal(size=453))


def test_any_order_and_any_blocks_give_identical_digits(monkeypatch):
    data = dict(zip("yxzw", np.random.default_rng(1).lognormal(size=(4, 30_000)), strict=True))
    expected = lm("y ~ x * z", data, "w").tidy().to_json(200)
    monkeypatch.setattr(frames, "BLOCK_ROWS", 7_001)
    order = np.random.default_rng(2).permutation(30_000)
    assert lm("y ~ x * z", {name: values[order] for name, values in data.items()}, "w").tidy().to_json(200) == expected


def test_any_thread_count_gives_identical_digits(monkeypatch):
    script = (
        "import numpy as np; from linreg_exact import lm;"
        "data = dict(zip('abcdefghijkl', np.random.default_rng(3).normal(size=(12, 50_000))));"
        "print(lm('a ~ .', data).tidy().to_json(100))"
    )
    outputs = set()
    for threads in "124":
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", threads)
        outputs.add(subprocess.check_output([sys.executable, "-c", script]))
    assert len(outputs) == 1


def test_memory_does_not_grow_with_the_rows():
    peaks = []
    for rows in (300_000, 2_400_000):
        data = dict(zip("yx", np.random.default_rng(4).normal(size=(2, rows)), strict=True))
        tracemalloc.start()
        lm("y ~ x", data).glance().to_json()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ log(x) + poly(z, 2)", "y ~ 0 + I(x / z)"])
@pytest.mark.parametrize("scale", [1, 1e-150, 1e150])
def test_rounding_all_rows_at_once_gives_each_row_its_nearest_double(formula, scale, no_notices):
    source = np.random.default_rng(5)
    data = dict(zip("yxz", source.lognormal(size=(3, 60)) * [[scale], [1], [1]], strict=True))
    data |= {"z": [f"{1000 + value:.3f}" for value in data["z"]], "w": source.integers(0, 4, 60)}
    fit = lm(formula, data, "w")
    for table in (fit.augment(), fit.predict(data, "prediction", weights="w + 1"), lm(formula, data).influence()):
        for name, column in table.to_arrays().items():
            np.testing.assert_array_equal(column, [float(value) for value in table[name]], err_msg=name)


def test_quartiles_are_exact_among_residuals_that_share_a_double():
    tiny = [Fraction(step, 10**30) for step in (3, 1, 4, 0, 2)]
    fit = lm("y ~ 0", {"y": [1 + step for step in tiny]})
    assert fit.model.engine.ranked(fit.residuals(), [0, 1, 2, 3, 4]) == [1 + step for step in sorted(tiny)]


def test_a_compensated_product_keeps_a_hundred_bits():
    source = np.random.default_rng(6)
    left = np.r_[source.normal(size=(2, 3_000)), np.full((1, 3_000), 1 - 2.0**-22 - 2.0**-43 - 2.0**-53)]
    product = Compensated(left) @ Compensated(left.T)
    exact = np.vectorize(Fraction)(left) @ np.vectorize(Fraction)(left.T)
    error = np.vectorize(Fraction)(product.high) + np.vectorize(Fraction)(product.low) - exact
    assert abs(error).max() < 3_000 * 2.0**-100


@pytest.mark.parametrize("pattern", ["random", "uneven", "whole"])
def test_the_sum_of_the_logs_of_many_weights(pattern):
    """In the uneven pattern, half of the partial products are 2**500 times the others."""
    source = np.random.default_rng(7)
    weights = {
        "random": source.lognormal(size=5_001),
        "uneven": np.resize([1.0, 1.999], 8_192),
        "whole": source.integers(0, 50, 5_001),
    }[pattern]
    total = lm("y ~ 1", {"y": source.normal(size=len(weights))}, weights).model.log_weights
    with mpmath.workdps(80):
        assert abs(mpmath.mpf(total) / mpmath.fsum(mpmath.log(float(w)) for w in weights if w) - 1) < 1e-70
