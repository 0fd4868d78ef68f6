"""Adapters that misbehave cost one case, leave nothing behind, and cannot inject anything."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from xml.etree import ElementTree

import pytest
from conftest import case_named

from linreg_exact import AdapterError, check, schemas
from linreg_exact.adapters import registry
from linreg_exact.adapters.child import Child
from linreg_exact.adapters.messages import FEATURES, TAKES, Declaration
from linreg_exact.adapters.wire import decode_request, encode_request
from linreg_exact.checking.requests import build_request
from linreg_exact.cli.progress import progress
from linreg_exact.common import limits

CASES = ["tail-008", "tail-015", "tail-020"]
PROGRAM = """
import json, os, statistics, subprocess, sys, time
def note(pid): print(pid, file=open({pids!r}, "a"))
note(os.getpid())
print(json.dumps(dict(protocol=1, name={name!r}, takes="xy", quantities=["slope"])), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    x, y = ([float(value) for value in request[name]] for name in "xy")
    reply = dict(id=request["id"], results=dict(slope=repr(statistics.linear_regression(x, y).slope)))
    if len(x) == 15:
        {misdeed}
    print(json.dumps(reply), flush=True)
"""
MARKUP = "<script>alert(1)</script>]]>&[red]\x1b[31m\x00\ud800"


def program(folder, misdeed, name="mine"):
    (folder / "mine.py").write_text(PROGRAM.format(pids=str(folder / "pids"), misdeed=misdeed, name=name))
    return shlex.join([sys.executable, str(folder / "mine.py")])


def is_running(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except ProcessLookupError, FileNotFoundError:
        return False


def verdicts(report):
    return [[outcome for outcome in outcomes if outcome.is_graded][-1] for outcomes in report.runs[0].cases.values()]


@pytest.mark.parametrize(
    ("misdeed", "words"),
    [
        ("note(subprocess.Popen(['sleep', '600']).pid); time.sleep(600)", "no answer in 1.5 seconds"),
        ("sys.exit('last words')", "last words"),
        ("os.kill(os.getpid(), 11)", "exited with status"),
        ("print('hello')", "not JSON"),
        ("print('[' * 100000)", "not JSON"),
        ("reply['id'] = 0", "another request's id"),
        ("reply = [1]", "breaks the protocol"),
        ("reply['results']['slope'] = {}", "not a number"),
        ("while True: sys.stdout.write('x' * 100000)", "no end of line"),
        ("while True: print('{}')", "breaks the protocol"),
        ("while True: sys.stderr.write('x' * 100000)", "no answer"),
    ],
)
def test_a_misdeed_costs_that_case_only(tmp_path, monkeypatch, misdeed, words):
    monkeypatch.setattr(limits, "REPLY_BYTES", 10**7)
    before, during, after = verdicts(check(command=program(tmp_path, misdeed), case=CASES, timeout=1.5))
    assert (before.verdict, during.verdict, after.verdict) == ("pass", "error", "pass")
    assert words in during.detail
    deadline = time.monotonic() + 5
    while (
        any(running := [is_running(int(pid)) for pid in (tmp_path / "pids").read_text().split()])
        and time.monotonic() < deadline
    ):
        time.sleep(0.05)
    assert not any(running)


def test_standard_error_costs_nothing_but_junk_after_a_reply_is_an_error(tmp_path):
    assert check(command=program(tmp_path, "sys.stderr.write('log ' * 100000)"), case=CASES)
    assert not check(command=program(tmp_path, "print(json.dumps(reply)); reply = 'junk'"), case=CASES)


@pytest.mark.parametrize("misdeed", ["time.sleep(600)", "os._exit(3)", "sys.exit()"])
def test_a_named_function_runs_apart_and_may_print(tmp_path, monkeypatch, misdeed):
    body = f"def fit(x, y):\n    print('noise')\n    if len(x) == 15: {misdeed}\n    return dict(nobs=len(x))"
    (tmp_path / "mine.py").write_text("import os, sys, time\nprint('importing')\n" + body)
    monkeypatch.chdir(tmp_path)
    assert [outcome.verdict for outcome in verdicts(check("mine:fit", case=CASES, timeout=1.5))] == [
        "pass",
        "error",
        "pass",
    ]


def test_a_function_object_that_hangs_is_interrupted():
    def fit(x, y):
        time.sleep(600 * (len(x) == 15))
        return {"nobs": len(x)}

    assert [outcome.verdict for outcome in verdicts(check(fit, case=CASES, timeout=0.3))] == ["pass", "error", "pass"]


@pytest.mark.parametrize(
    "arguments", [["nosuch"], ["nosuch:fit"], ["os:nosuch"], ["--command", "true"], ["--command", "echo hi"]]
)
def test_what_cannot_start_is_bad_usage(cli, arguments):
    result = cli("check", *arguments)
    assert (result.returncode, result.stdout) == (2, "")


def test_a_missing_peer_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(registry.importlib.util, "find_spec", lambda name: None)
    for name, advice in (("r", "conda install"), ("sklearn", "pip install scikit-learn")):
        with pytest.raises(AdapterError, match=advice):
            registry.start(name, 1)


def test_an_adapters_text_stays_text(tmp_path):
    report = check(command=program(tmp_path, f"reply = dict(id=request['id'], error={MARKUP!r})", MARKUP), case=CASES)
    assert "[red]\\x1b[31m\\x00" in repr(report)
    assert all(text.replace("\n", "").isprintable() for text in (repr(report), report.to_html(), report.to_junit()))
    assert "<script>" not in report.to_html()
    suite = ElementTree.fromstring(report.to_junit().encode())[0]
    assert (suite.get("tests"), suite.get("errors"), suite.get("name")[:8]) == ("3", "1", "<script>")


@pytest.mark.parametrize("takes", TAKES)
@pytest.mark.parametrize("case_id", ["hard/missing-weight", "hard/narrow-int32", "hard/definitions-offset"])
def test_a_request_follows_the_schema_survives_the_wire_and_holds_no_answer(case_id, takes):
    line = encode_request(build_request(case_named(case_id), Declaration("", takes, (), FEATURES)), id=1)
    assert schemas.violation(json.loads(line), "protocol", "request") is None
    assert encode_request(decode_request(line)[1], id=1) == line
    published = json.loads((schemas.FOLDER / "protocol.schema.json").read_text())["definitions"]["request"]
    assert json.loads(line).keys() <= published["properties"].keys()


def test_json_on_standard_output_stands_alone(cli, tmp_path):
    result = cli("check", "numpy", "--case", "rank-multiple", "--json", "-", "--junit", "out/junit.xml")
    (finding,) = json.loads(result.stdout)["implementations"][0]["findings"]
    assert (result.returncode, finding["verdict"]) == (1, "convention")
    assert ElementTree.parse(tmp_path / "out/junit.xml").find("*/*/failure") is not None
    assert cli("check", "numpy", "--case", "rank-multiple", "--accept", "minimum-norm").returncode == 0


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_run_shows_progress_on_a_terminal_only(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress("working") as update:
        update(1, 4)
        update(2, 4)
        for timer in (thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)):
            timer.join()
    assert ("50%" in capsys.readouterr().err) == is_terminal


def test_without_process_groups_the_whole_tree_is_ended(monkeypatch):
    child, commands = Child([sys.executable, "-c", "input()"]), []
    monkeypatch.delattr(os, "killpg", raising=False)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command[:3]))
    child.stop()
    assert commands == [["taskkill", "/F", "/T"]]
