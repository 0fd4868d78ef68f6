"""The bundled suites pass, and a fixture that is wrong or malformed never does."""

import hashlib
import json
import resource
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import fastjsonschema
import pytest
import yaml
from conftest import CASES, case_named

from linreg_exact import FixtureError, LinregError, check, lm, schemas
from linreg_exact.cases.catalogue import data_record
from linreg_exact.checking.own_engines import OwnEngine
from linreg_exact.common.bundled import data_sets
from linreg_exact.grading.authoring import worked_out

DOCUMENTS = [case for case in CASES if case.startswith("documents/")]
MINE = """\
format: 1
title: Mine
data: {x: [1, 2, 3, 4, 5], y: [2, 3, 5, 4, 8]}
formula: y ~ x
sources: {coef: {call: coef(fit)}}
quantities:
  estimate[x]: {printed: {coef: 1.30}}
  p.value[x]: {r: 0.041424185}
"""


def save(folder, text, name="mine/line.yaml"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


@pytest.mark.parametrize("case_id", CASES)
def test_both_engines_pass(case_id, engine):
    outcomes = OwnEngine(engine).grade(case_named(case_id))
    assert [(outcome.id, outcome.detail) for outcome in outcomes if outcome.fails] == []
    assert any(outcome.is_graded for outcome in outcomes)


def test_the_suites_are_whole():
    counts = Counter(case.partition("/")[0] for case in CASES)
    assert counts["nist"] == 22
    assert min(counts["everyday"], counts["hard"], counts["further"]) >= 60
    for case in map(case_named, CASES):
        assert case.catches or case.suite != "hard"
        assert all(entry.exact and entry.digits is not None for entry in case.quantities.values())
        assert case.suite != "everyday" or not any(entry.r_is == "wrong" for entry in case.quantities.values())


@pytest.mark.parametrize("case_id", DOCUMENTS)
@pytest.mark.parametrize("step", [2, -2])
def test_changing_any_last_printed_digit_by_two_fails(case_id, engine, step):
    def changed(text):
        number = Decimal(text)
        return f"{number + step * Decimal(1).scaleb(number.as_tuple().exponent):e}"

    case = case_named(case_id)
    for source in case.sources:
        texts = {id_: entry.printed.get(source, "<") for id_, entry in case.quantities.items() if not entry.r_is}
        altered = {
            id_: replace(case.quantities[id_], printed={source: changed(text)})
            for id_, text in texts.items()
            if text[0] != "<"
        }
        if altered:
            outcomes = OwnEngine(engine).grade(replace(case, quantities=altered, sources={}))
            assert all(outcome.fails for outcome in outcomes if outcome.is_stored)


@pytest.mark.parametrize("case_id", [case for case in CASES if "flights" not in case][::9])
def test_stored_tolerances_are_those_that_the_conditioning_gives(case_id):
    case = case_named(case_id)
    assert {id_: entry["digits"] for id_, entry in worked_out(case).items()} == {
        id_: entry.digits for id_, entry in case.quantities.items()
    }


def test_the_five_largest_cooks_distances_are_the_ones_recorded(engine):
    noted = [
        id_
        for id_, entry in case_named("documents/flights").quantities.items()
        if id_.startswith("cooks") and entry.note
    ]
    top = lm("air_time ~ distance", "flights", engine=engine).augment().largest(".cooksd", 5)
    assert {f"cooks.distance[{row}]" for row in top[".rownames"]} == set(noted)


def test_each_data_set_has_its_origin_terms_and_checksum():
    for path in data_sets().values():
        record = data_record(path)
        assert record["origin"]
        assert record["terms"]
        assert record["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_an_ordinary_yaml_reader_agrees_with_the_published_schema():
    validate = fastjsonschema.compile(json.loads((schemas.FOLDER / "fixture.schema.json").read_text()))
    for path in list(CASES.values())[::7]:
        assert validate(yaml.safe_load(path.read_text(encoding="utf-8")))["format"] == 1


def test_a_failure_names_everything_and_its_command_repeats_it(cli, tmp_path):
    (tmp_path / "own/documents").mkdir(parents=True)
    path = shutil.copy(CASES["documents/faithful"], tmp_path / "own/documents")
    assert cli("check", "--fixtures", "own").returncode == 0
    with open(path, "r+", encoding="utf-8") as file:
        text = file.read().replace("coef: '0.07562795'", "coef: '0.07562797'").replace("-11.70   <2e", "-11.71   <2e")
        file.seek(0)
        file.write(text)
    assert cli("check", "float64", "--fixtures", "own").returncode == 2  # the fixture is at fault, not the engine
    result = cli("check", "exact", "--fixtures", "own")
    assert result.returncode == 1
    for part in (
        "documents/faithful estimate[waiting]",
        "R's 0.07562797",
        "exact  0.07562794795",
        "got    0.07562794795",
        "-11.71",
    ):
        assert part in result.stdout
    command = next(line for line in result.stdout.splitlines() if "repeat" in line).split()[4:]
    assert cli(*command).returncode == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [("r: 0.041424185", "r: 0.0414243"), ("r: 0.041424185", "exact: 0.0414"), ("r: 0.041424185", "certified: 0.0415")],
)
def test_each_kind_of_witness_can_fail(tmp_path, old, new):
    assert check(fixtures=save(tmp_path, MINE))
    assert not check("exact", fixtures=save(tmp_path, MINE.replace(old, new)))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MINE,
        MINE.replace("\n", "\r\n"),
        "---\n# mine\n" + MINE + "\n...\n",
        MINE.replace("[1, 2,", "[1.0, '2',").replace("0.041424185", "4.1424185e-2"),
    ],
    ids=["bom", "crlf", "markers", "spellings"],
)
def test_yaml_as_people_save_it(tmp_path, text):
    assert check(fixtures=save(tmp_path, text, "mine/line.yml")).runs[0].graded == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MINE.replace("estimate[x]", "estimat[x]"), "Did you mean 'estimate'"),
        (MINE.replace("estimate[x]", "estimate[z]"), "no coefficient 'z'"),
        (MINE.replace("estimate[x]", "hat[9]"), "no row '9'"),
        (MINE.replace("estimate[x]", "p.value[x]"), "appears twice"),
        (MINE.replace("{r: 0.041424185}", "{note: later}"), "nothing to check"),
        (MINE.replace("{r: 0.041424185}", "{r: about 4%}"), "must be a number"),
        (MINE.replace("{coef: 1.30}", "{coeff: 1.30}"), "not under `sources`"),
        (MINE.replace("formula", "formla"), "needs formula."),
        (MINE + "weight: w\n", "unknown field 'weight'"),
        (MINE.replace("format: 1", "format: 2"), "reads format 1"),
        (MINE.replace("5, 4, 8", "5, 4"), "differ in length"),
        (MINE.replace("5, 4, 8", "5, 4, 8kg"), "'8kg' is not a number"),
        (MINE.replace("  est", "\test"), "line 7"),
        (MINE + "---\n" + MINE, "more than one"),
        (MINE.partition("  est")[0], "quantities"),
        ("", "is empty"),
        (MINE.encode("utf-16"), "not UTF-8"),
        ("a: " + "[" * 100_000, "nesting"),
        ("#" * 9_000_000, "larger than"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_a_malformed_fixture_is_an_error(tmp_path, text, words):
    with pytest.raises(FixtureError, match=r"line\.yaml") as caught:
        check(fixtures=save(tmp_path, text))
    assert words in str(caught.value)


@pytest.mark.parametrize("selection", [{"suite": "nst"}, {"case": "nothing*"}, {"suite": "nist", "case": "faithful"}])
def test_a_selection_that_matches_nothing_is_an_error(selection):
    with pytest.raises(LinregError, match=r"no suite|No case"):
        check(**selection)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_bombs_are_refused_under_a_memory_cap(tmp_path):
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    save(tmp_path, "l0: &l0 [boom]\n" + levels)
    (tmp_path / "huge.csv").write_text("x,y\n1,2\n2,1e999999999\n3,1e-999999999\n")
    for arguments, words in (
        (["check", "--fixtures", tmp_path], "aliases"),
        (["fit", "y ~ x", tmp_path / "huge.csv"], "1e999999999"),
    ):
        result = subprocess.run(
            [sys.executable, "-m", "linreg_exact", *arguments],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)),
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (result.returncode, words in result.stderr) == (2, True), result.stderr
