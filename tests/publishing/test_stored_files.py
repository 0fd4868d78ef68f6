"""What we write loses nothing, and what earlier releases wrote still opens."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import CASES

from linreg_exact.adapters.registry import R_ADAPTER
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.common.writing import write_atomically

RELEASED_FIXTURES = Path(__file__).with_name("fixtures-0.3.0")
SMALL_CASE = ("--case", "hard/plain")


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["cases.csv", "hard/plain.csv", "hard/plain.design.csv"])
def test_template_keeps_a_file_that_it_did_not_write(cli, tmp_path, name):
    write_atomically(tmp_path / name, "mine\n")
    result = cli("template", ".", *SMALL_CASE)
    assert (result.returncode, read_tree(tmp_path)) == (2, {tmp_path / name: b"mine\n"})
    assert f"{name} exists, and this command did not write it" in result.stderr


def test_template_replaces_its_own_files(cli, tmp_path):
    cli("template", ".", *SMALL_CASE)
    (tmp_path / "results.csv").unlink()
    assert cli("template", ".", *SMALL_CASE, "--case", "nist/norris").returncode == 0


@pytest.mark.parametrize("name", ["nist/norris.csv", "nist/norris.json", "index.json", "export.schema.json"])
def test_export_replaces_only_its_own_files(cli, tmp_path, name):
    assert [cli("export", "out", *SMALL_CASE).returncode for _ in range(2)] == [0, 0]
    write_atomically(tmp_path / "out" / name, '{"mine": 1}\n')
    before = read_tree(tmp_path)
    assert (cli("export", "out", "--case", "nist/norris").returncode, read_tree(tmp_path)) == (2, before)


def test_a_failed_plot_keeps_the_old_file(cli, saved, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, 1_000))

    assert cli("fit", "dist ~ speed", "cars", "--plot", "warm.png").returncode == 0  # fills matplotlib's font cache
    path = saved("old", "plot.png")
    command = [sys.executable, "-B", "-m", "linreg_exact", "fit", "dist ~ speed", "cars", "--plot", path]
    result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert (result.returncode, "cannot be written" in result.stderr, path.read_text()) == (2, True, "old")


def test_a_replaced_file_keeps_its_permissions(saved):
    (path := saved("old")).chmod(0o600)
    write_atomically(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_record_keeps_labels_that_start_like_a_formula(cli, saved, tmp_path):
    path = saved("y,g,-x\n" + "".join(f"{index % 7},{'+-'[index % 2]}ve,{index}\n" for index in range(700)))
    assert cli("record", "y ~ g + `-x`", path, "--to", "mine/lab/signs.yaml").returncode == 0
    assert {"estimate[g+ve]", "estimate[`-x`]"} <= read_yaml(tmp_path / "mine/lab/signs.yaml")["quantities"].keys()
    assert not re.search(r"(^|,)[-+]", next((tmp_path / "mine/data").iterdir()).read_text(), re.MULTILINE)
    assert cli("check", "exact", "--fixtures", "mine").returncode == 0


def test_record_stores_dates_as_numbers(cli, saved, tmp_path):
    path = saved("y,d\n1,2020-01-01\n3,2020-01-04\n2,2020-02-01\n")
    cli("record", "y ~ as.numeric(d)", path, "--predict", "d=2020-01-02", "--to", "mine/lab/dates.yaml")
    document = read_yaml(tmp_path / "mine/lab/dates.yaml")
    assert (document["data"]["d"], document["new"]["d"]) == (["18262", "18265", "18293"], ["18263"])


@pytest.mark.needs("Rscript")
@pytest.mark.parametrize(
    ("formula", "options", "quantity"),
    [
        (r"y ~ `a\b`", (), r"estimate[`a\\b`]"),
        ("y ~ g", ("--emmeans", "g"), "emmeans.estimate[é]"),
        ("y ~ factor(k, levels = c(8, 6, 4))", ("--emmeans", "k"), "pairs.estimate[k4 - k6]"),
        ("y ~ factor(k, levels = c(8, 6, 4), labels = 1:3)", ("--emmeans", "k"), "pairs.estimate[k3 - k2]"),
        ("y ~ I(k %notin% 4)", (), "estimate[I(k %notin% 4)TRUE]"),
    ],
)
def test_rs_values_are_recorded_under_the_right_names(cli, saved, tmp_path, monkeypatch, formula, options, quantity):
    monkeypatch.setenv("LC_ALL", "C")
    path = saved("y,a\\b,g,k\n1,2,é,4\n2,3,b,6\n4.5,5,é,4\n3,1,b,6\n7,9,ü,8\n9,4,ü,8\n")
    assert cli("record", formula, path, *options, "--with-r", "--to", "mine/lab/r.yaml").returncode == 0
    entry = read_yaml(tmp_path / "mine/lab/r.yaml")["quantities"][quantity]
    assert float(entry["r"]) == pytest.approx(float(entry["exact"]))


@pytest.mark.needs("Rscript")
def test_r_without_car_declines_the_test_that_needs_it(cli, tmp_path):
    (tmp_path / "no_car.R").write_text(
        f"source({json.dumps(os.fspath(R_ADAPTER))})\n"
        'PACKAGES <- setdiff(PACKAGES, "car")\n'
        "`::` <- function(package, name) {\n"
        '  if (substitute(package) == "car") stop("there is no package called car")\n'
        "  getExportedValue(as.character(substitute(package)), as.character(substitute(name)))\n"
        "}\n"
        "serve(\\(request) as_text(results_of(fit_model(request), request)))\n"
    )
    result = cli("check", "--command", "Rscript no_car.R", "--case", "further/hc1-aliased")
    assert re.search(r"PASS r.*: all \d\d+ graded values conform", result.stdout), result.stdout


def test_a_fixture_can_name_its_data_file_in_full(cli, tmp_path):
    write_atomically(tmp_path / "mine/data/trial.csv", "x,y\n1,2\n2,3\n3,5\n")
    fixture = "format: 1\ntitle: T\ndata: trial.csv\nformula: y ~ x\nquantities:\n  estimate[x]: {exact: '1.5'}\n"
    write_atomically(tmp_path / "mine/lab/trial.yaml", fixture)
    assert cli("check", "exact", "--fixtures", "mine").returncode == 0


def test_no_yaml_parser_takes_a_fixtures_text_for_a_boolean_or_a_float():
    """The patterns are those of YAML 1.1's booleans and YAML 1.2's floats."""
    pattern = re.compile(r"[yYnN]|[-+]?(\.\d+|\d+\.\d*|\d+(?=[eE]))([eE][-+]?\d+)?")
    tokens = (token for path in CASES.values() for token in yaml.scan(path.read_text("utf-8"), yaml.CBaseLoader))
    plain = {token.value for token in tokens if isinstance(token, yaml.ScalarToken) and token.plain}
    assert "formula" in plain
    assert not list(filter(pattern.fullmatch, plain))


@pytest.mark.parametrize("path", sorted(RELEASED_FIXTURES.glob("lab/*")), ids=lambda path: path.stem)
def test_a_fixture_from_release_0_3_0_opens_whole(cli, path):
    """Each holds a model that the current rules read in another way."""
    result = cli("check", "exact", "mpmath", "--fixtures", RELEASED_FIXTURES, "--case", path.stem)
    assert result.stdout.count(f"all {len(read_yaml(path)['quantities'])} graded values conform") == 2, result.stderr
