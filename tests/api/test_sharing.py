"""Results are the same from any number of threads or processes, and a caller's data and settings are safe."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from flint import ctx

from linreg_exact import DataError, describe, lm, qt, read_data
from linreg_exact.data import frame as frames
from linreg_exact.data.read import assembly
from linreg_exact.data.read.store import BlockStore
from linreg_exact.engines.exact.number import distributions


@pytest.fixture
def busy_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as pool:
        yield pool
    sys.setswitchinterval(before)


def test_threads_give_the_serial_digits_and_leave_the_precision_alone(busy_threads):
    def digits(df):
        return qt(0.975, df).digits(100), lm(f"mpg ~ log(wt + {df})", "mtcars").tidy().to_json(20 + df)

    before = ctx.prec
    threaded = list(busy_threads.map(digits, range(50, 74)))
    distributions.t_critical.cache_clear()
    assert threaded == list(map(digits, range(50, 74)))
    assert ctx.prec == before


def test_threads_can_share_one_fit(busy_threads):
    fit, alone = (lm("mpg ~ wt + hp", "mtcars").augment() for _ in range(2))
    assert list(busy_threads.map(lambda row: str(fit[".cooksd"][row]), range(32))) == list(map(str, alone[".cooksd"]))


def test_the_callers_precision_changes_no_result(no_notices):
    def result():
        fit = lm("y ~ x", {"x": [1e7 + step / 1.71 for step in range(6)], "y": [2, 3, 5, 4, 8, 9]})
        return fit.model.solution.beyond_r, fit.tidy().to_json(), fit.augment().to_arrays()[".hat"].tolist()

    expected = result()
    with ctx.workprec(2):
        assert result() == expected
        assert ctx.prec == 2


SHARED = {}


def slope(_):
    return lm("y ~ x", SHARED["frame"]).coefficients["x"].fraction


@pytest.mark.parametrize("budget", [2**26, 1], ids=["in memory", "on disk"])
def test_threads_and_forked_workers_can_share_a_frame(saved, monkeypatch, busy_threads, budget):
    for module in (frames, assembly):
        monkeypatch.setattr(module, "BLOCK_ROWS", 50)
    monkeypatch.setattr(BlockStore, "MEMORY_BYTES", budget)
    rows = np.random.default_rng(0).integers(1000, size=(5_000, 2))
    monkeypatch.setitem(SHARED, "frame", read_data(saved("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))))
    expected = {slope(0)}
    threaded = busy_threads.map(slope, range(8))
    if "fork" in multiprocessing.get_all_start_methods():  # while the threads are at work
        with multiprocessing.get_context("fork").Pool(3) as pool:
            assert set(pool.map_async(slope, range(9)).get(300)) == expected
    assert set(threaded) == expected


def test_a_fit_and_a_frame_can_be_pickled(saved, engine):
    path = saved("x,y,g,odd\n1,2.5,a,1\n2,3,b,2\n3,NA,a,x\n4,4,b,4\n5,8,a,5\n7,9.1,b,6\n")
    frame = read_data(path)
    fit = lm("y ~ poly(x, 2) + g", frame, [1, 2, 3, 4, 5, 6], engine, tol=1e-7, data_name="mine")
    pickles = pickle.dumps((frame, fit))
    path.unlink()
    other_frame, other_fit = pickle.loads(pickles)
    assert other_fit.summary(30) == fit.summary(30)
    assert other_fit.predict({"x": 6, "g": "a"})[0] == fit.predict({"x": 6, "g": "a"})[0]
    assert lm("y ~ x", other_frame).coefficients == lm("y ~ x", frame).coefficients
    with pytest.raises(DataError, match="line 4"):
        lm("y ~ odd", other_frame)


@pytest.mark.parametrize("kind", [float, np.int64])
def test_a_swap_of_two_values_is_noticed(engine, kind):
    x, y = (np.random.default_rng(0).normal(size=(2, 40_000)) * 1e18).astype(kind)
    fit = lm("y ~ x", {"x": x, "y": y}, engine=engine)
    y[[1, 2]] = y[[2, 1]]
    with pytest.raises(DataError, match="changed since"):
        fit.residuals()[0]


def test_a_change_under_a_description_is_noticed():
    values = np.random.default_rng(0).normal(size=40_000)
    described = describe(values)
    values[0] = 1e6
    with pytest.raises(DataError, match="changed since"):
        str(described["sum"])
