"""Citing and recording a model on one's own file."""

import hashlib
import json
import shlex

import pandas as pd
import pytest

from linreg_exact import __version__, check
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.cli import commands
from linreg_exact.publishing import citation
from linreg_exact.reference import model

TRIAL = "dose;y;arm;w\n1;2,0;b;1\n2;3,0;a;2\n3;5,0;b;3\n4;4,0;a;2\n5;8,0;b;4\n6;NA;a;1\n"


@pytest.fixture
def trial(saved):
    return saved(TRIAL, "trial.csv")


def test_a_citation_has_all_that_a_referee_needs(cli, trial):
    result = cli("cite", trial, "estimate[dose]", "--formula", "y ~ dose", "--weights", "w", "--digits", 12)
    expected = ["1.45238095238", "61/42", hashlib.sha256(TRIAL.encode()).hexdigest(), "y ~ dose, weights w"]
    assert all(part in result.stdout for part in [*expected, __version__, "mpmath gives the same digits"])
    assert str(trial.parent) not in result.stdout
    command = shlex.split(result.stdout.rpartition("Command   ")[2])
    assert cli(*command[1:]).stdout == result.stdout


@pytest.mark.parametrize("quantity", [[], ["slope"], ["hat"], ["hat[2]"], ["predict.fit"], ["nested.f.value"]])
def test_any_quantity_can_be_cited(cli, trial, quantity):
    options = ["--formula", "y ~ dose", "--nested", "y ~ 1", "--predict", "dose=6", "--format", "json"]
    cited = json.loads(cli("cite", trial, *quantity, *options).stdout)
    assert cited["confirmed"]
    assert cited["suite"] is None
    assert cited["values"]
    assert all(value["value"] for value in cited["values"])


def test_its_bibtex_does_not_credit_us_with_the_data(cli, trial):
    entries = [
        cli("cite", trial, "sigma", "--formula", f, "--format", "bibtex").stdout for f in ("y ~ dose", "y ~ arm")
    ]
    assert len({entry.splitlines()[0] for entry in entries}) == 2
    assert not any("author" in entry or "maintainers" in entry for entry in entries)
    assert all(entry.count("{") == entry.count("}") and "trial.csv" in entry for entry in entries)


def run_cite(trial):
    return commands.main(["cite", str(trial), "sigma", "--formula", "y ~ dose"], standalone_mode=False)


def test_a_model_that_is_too_large_to_confirm_says_so(trial, monkeypatch, capsys):
    monkeypatch.setattr(citation, "_MOST_CONFIRMING_WORK", 10)
    run_cite(trial)
    assert "too large" in capsys.readouterr().out


def test_a_disagreement_is_never_cited(trial, monkeypatch, capsys):
    monkeypatch.setattr(model.summary, "variance", lambda fit: fit.sse / fit.n)
    with pytest.raises(SystemExit):
        run_cite(trial)
    assert "report this fault" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["trial.csv"], "add --formula"),
        (["faithful", "--weights", "w"], "its own model"),
        (["-", "--formula", "y ~ x"], "needs a file"),
    ],
)
def test_cite_says_what_is_missing(cli, trial, arguments, words):
    result = cli("cite", *arguments, stdin=TRIAL)
    assert (result.returncode, words in result.stderr) == (2, True)


def test_fit_json_carries_the_provenance(cli, trial):
    about = json.loads(cli("fit", "y ~ dose", trial, "--weights", "w", "--json", "-").stdout)["provenance"]
    assert (about["file"], about["sha256"]) == ("trial.csv", hashlib.sha256(TRIAL.encode()).hexdigest())
    assert about["command"] == "linreg-exact fit 'y ~ dose' trial.csv --weights w --json -"
    assert (about["software"], about["engine"]) == (f"linreg-exact {__version__}", "exact")


def test_a_recorded_fixture_can_be_checked_cited_and_exported(cli, trial, tmp_path):
    arguments = ["record", "y ~ dose + arm", trial, "--weights", "w", "--to", "mine/lab/trial.yaml"]
    assert cli(*arguments, "--predict", "dose=7", "--predict", "arm=a").returncode == 0
    trial.rename(tmp_path / "moved.csv")
    assert check(fixtures=tmp_path / "mine")
    assert check("statsmodels", fixtures=tmp_path / "mine", accept="aic-without-sigma")
    assert "not part of the published suite" in cli("cite", "trial", "predict.fit", "--fixtures", "mine").stdout
    cli("export", "out", "--fixtures", "mine")
    assert json.loads((tmp_path / "out/index.json").read_text())["suite"] == "unpublished"
    assert "--overwrite" in cli(*arguments).stderr


def test_large_data_go_in_a_file_beside_the_suites(cli, tmp_path):
    assert cli("record", "child ~ parent", "galton", "--weights", "1/child", "--to", "a/b/c.yaml").returncode == 0
    assert cli("record", "y ~ x", "-", "--to", "a/b/d.yaml", stdin="x,y\n" + "1,2\n2,3\n4,4\n" * 500).returncode == 0
    assert [path.name[:2] for path in (tmp_path / "a/data").iterdir()] == ["d-"]
    assert check("exact", fixtures=tmp_path / "a")


@pytest.mark.needs("Rscript")
def test_rs_own_answers_can_be_recorded(cli, trial, tmp_path):
    assert cli("record", "y ~ dose", trial, "--to", "mine/lab/trial.yaml", "--with-r").returncode == 0
    fixture = read_yaml(tmp_path / "mine/lab/trial.yaml")
    assert fixture["recorded_with"].startswith("R version")
    assert float(fixture["quantities"]["estimate[dose]"]["r"]) == pytest.approx(1.3)


def test_what_text_cannot_hold_is_not_recorded(cli, tmp_path):
    pd.DataFrame({"g": ["NA", "EU", "AS"] * 2, "y": [1, 2, 4, 3, 5, 9]}).to_parquet(tmp_path / "a.parquet")
    assert cli("record", "y ~ g", "a.parquet", "--to", "mine/lab/a.yaml").returncode == 2
    assert cli("record", "y ~ 1", "a.parquet", "--to", "a.yaml").returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.parquet"]
