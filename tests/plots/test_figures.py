"""The figures hold the model's own numbers."""

import numpy as np
import pytest

from linreg_exact import LinregError, lm


def test_the_fit_is_drawn_between_its_bands(engine):
    fit = lm("eruptions ~ waiting", "faithful", engine=engine)
    (axes,) = fit.plot(which="fit", level=0.9).axes
    low, high, line = (each.get_ydata()[0] for each in axes.lines)
    assert [line, low, high] == pytest.approx(
        list(map(float, fit.predict({"waiting": [43]}, "prediction", 0.9)[0].values()))
    )
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["90% prediction", "90% confidence", "fit"]


def test_six_panels_label_the_extreme_rows():
    fit = lm("air_time ~ distance", "flights")
    panels = fit.plot(which="diagnostics").axes
    assert len(panels) == 6
    assert {text.get_text() for text in panels[3].texts} == set(
        map(str, fit.augment().largest(".cooksd", 3)[".rownames"])
    )
    assert all(len(np.ravel(each.get_offsets())) < 20_000 for panel in panels for each in panel.collections)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "formula", ["y ~ 1", "y ~ 0", "y ~ g", "y ~ x + g", "x ~ I(2 * x)", "y ~ poly(x, 4)", "`$a_$` ~ log(x)"]
)
def test_awkward_models_still_draw(formula, tmp_path):
    data = {
        "x": [1, 2, 3, 4, 5],
        "y": [2, 3, 5, 4, 8],
        "g": list("aabbc"),
        "$a_$": [1, 3, 2, 5, 4],
        "w": [1, 0, 2, 1, 1],
    }
    lm(formula, data, "w").plot(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_from_the_command_line(cli, tmp_path):
    assert cli("fit", "dist ~ speed", "cars", "--plot", "cars.svg").returncode == 0
    assert "<svg" in (tmp_path / "cars.svg").read_text()
    with pytest.raises(LinregError, match=r"\.png"):
        lm("dist ~ speed", "cars").plot(tmp_path / "cars.txt")


def test_a_factor_is_drawn_as_labelled_groups_with_their_means(engine):
    (axes,) = lm("y ~ g", {"y": [1, 3, 6, 8, 2, 4], "g": list("bbccaa")}, engine=engine).plot(which="fit").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["a", "b", "c"]
    assert list(axes.lines[0].get_ydata()) == [3, 2, 7]
    assert {line.get_linestyle() for line in axes.lines} == {"None"}
