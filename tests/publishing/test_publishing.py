"""Citing, exporting, and the permanence of what is published."""

import json
import shutil
import subprocess
from fractions import Fraction

import fastjsonschema
import ledger
import pytest
from conftest import CASES, ROOT, case_named

from linreg_exact import __version__, check
from linreg_exact.cases.catalogue import suite_record
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.checking.stored_values import CONFIRMED, checksum
from linreg_exact.publishing.citation import cite
from linreg_exact.reports.citations import to_bibtex

EXAMPLE = ROOT / "docs" / "examples" / "simple-statistics"


def test_no_published_id_or_value_has_changed_or_gone():
    counts = {}
    for case_id, counts[case_id], digest in ledger.entries():
        assert case_id in CASES
        assert (
            ledger.fingerprint(case_id, read_yaml(CASES[case_id]), counts[case_id], suite_record()["errata"]) == digest
        ), case_id
    assert counts == {case: len(case_named(case).quantities) for case in CASES}, "Run tools/ledger.py."


def test_the_confirmed_checksums_are_those_of_the_bundled_cases():
    assert CONFIRMED.read_text().split() == sorted(checksum(case_named(case)) for case in CASES), "Run tools/ledger.py."


def test_the_ledger_notices_a_change_unless_an_erratum_lists_it():
    document = read_yaml(CASES["hard/plain"])
    before = ledger.fingerprint("hard/plain", document, 99, [])
    document["quantities"]["estimate[x]"]["exact"] = "1.4"
    assert ledger.fingerprint("hard/plain", document, 99, []) != before
    erratum = {"case": "hard/plain", "quantity": "estimate[x]", "was": "1.3"}
    assert ledger.fingerprint("hard/plain", document, 99, [erratum]) == before


def test_the_citation_file_names_this_version():
    assert read_yaml(ROOT / "CITATION.cff")["version"] == __version__


def test_cite_gives_the_value_in_every_form(cli):
    cited = json.loads(cli("cite", "faithful", "estimate[waiting]", "--digits", 1000, "--format", "json").stdout)
    (value,) = cited["values"]
    frame = case_named("documents/faithful").frame
    x, y = (next(frame.blocks()).columns[name].fractions() for name in ("waiting", "eruptions"))
    slope = (272 * sum(a * b for a, b in zip(x, y, strict=True)) - sum(x) * sum(y)) / (
        272 * sum(a * a for a in x) - sum(x) ** 2
    )
    assert Fraction(value["fraction"]) == slope
    assert abs(Fraction(value["value"]) - slope) <= Fraction(1, 2 * 10**1001)
    assert float(value["double"]) == float.fromhex(value["hex"]) == float(slope)
    assert (cited["suite"], len(cited["data"]["sha256"])) == (suite_record()["version"], 64)
    text = cli("cite", "documents/faithful", "estimate[waiting]", "--digits", 5).stdout
    assert all(
        part in text for part in ("0.075628\n", value["fraction"], value["hex"], "0.07562795", "datasets::faithful")
    )


def test_bibtex_keeps_text_as_text(cli):
    entry = cli("cite", "toothgrowth-in", "sigma", "--format", "bibtex").stdout
    assert entry.startswith("@misc{linreg-exact-everyday-toothgrowth-in-sigma,")
    assert r"len \textasciitilde{} supp + dose \%in\% supp" in entry


@pytest.mark.parametrize(
    "arguments", [["faithful", "slop"], ["faithfull"], ["tail-*"], ["faithful", "--digits", "1001"]]
)
def test_cite_refuses_what_it_cannot_give(cli, arguments):
    assert cli("cite", *arguments).returncode == 2


def test_export_follows_its_schema_and_spares_other_files(cli, tmp_path):
    assert cli("export", "out", "--case", "cars-*", "--case", "offset-x-*").returncode == 0
    validate = fastjsonschema.compile(json.loads((tmp_path / "out/export.schema.json").read_text()))
    for entry in json.loads((tmp_path / "out/index.json").read_text())["cases"]:
        exported = validate(json.loads((tmp_path / "out" / entry["file"]).read_text()))
        assert entry["data"]["terms"]
        assert (tmp_path / "out" / exported["data"]).exists()
        assert (exported["quantities"]["sigma"]["exact"] or "NA").startswith(
            case_named(entry["id"]).quantities["sigma"].exact
        )
    assert cli("export", ".", "--case", "cars").returncode == 2
    assert "Wrote 1 case " in cli("export", "small", "--case", "cars", "--case", "plain", "--max-rows", 10).stdout


@pytest.mark.needs("npm")
def test_a_javascript_test_on_the_export_agrees_with_check(cli, tmp_path):
    subprocess.run(["npm", "ci", "--silent"], cwd=EXAMPLE, check=True)
    assert cli("export", "out", "--suite", "hard").returncode == 0
    vendored = subprocess.run(["node", EXAMPLE / "vendored.mjs", tmp_path / "out"], capture_output=True, text=True)
    report = check(command=f"node '{EXAMPLE / 'adapter.mjs'}'", suite="hard")
    graded = [outcome for outcome in report.runs[0] if outcome.is_stored and outcome.verdict != "unsupported"]
    expected = {f"{'FAIL' if outcome.fails else 'ok'} {outcome.case.id} {outcome.id}" for outcome in graded}
    assert set(vendored.stdout.splitlines()) == expected
    assert {line.split()[0] for line in expected} == {"ok", "FAIL"}
    assert vendored.returncode == 1


@pytest.mark.parametrize("has_catalogue", [True, False])
@pytest.mark.parametrize("command", [["cite", "cars"], ["export", "out"]])
def test_changed_data_are_refused(cli, tmp_path, command, has_catalogue):
    for name in ["everyday/cars.yaml", "data/cars.csv", *["data/catalogue.yaml"] * has_catalogue]:
        (tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "fixtures" / name, tmp_path / "own" / name)
    assert cli(*command, "--fixtures", "own").returncode == 0
    data = tmp_path / "own/data/cars.csv"
    data.write_text(data.read_text().replace("85", "58"))
    result = cli(*command, "--fixtures", "own")
    assert (result.returncode, "change" in result.stderr) == (2, True)


def test_bibtex_keys_differ_and_titles_keep_their_case():
    case = case_named("documents/faithful")
    entries = [to_bibtex(cite(case, quantity, 5)) for quantity in (None, "estimate", "std.error", "sigma")]
    assert len({entry.splitlines()[0] for entry in entries}) == 4
    assert "title = {{Exact" in entries[0]


def test_a_checkout_cannot_change_the_datas_line_endings():
    assert "fixtures/** -text" in (ROOT / ".gitattributes").read_text()
