"""However a command ends, it gives no traceback, no stray process, and no false status of 1."""

import os
import pty
import select
import shlex
import signal
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses signals and devices")

HELLO = '{"protocol": 1, "takes": "xy", "quantities": ["slope"]}'
COMMAND = [sys.executable, "-m", "linreg_exact"]


def in_shell(arguments, folder):
    result = subprocess.run(
        f"{shlex.join(COMMAND)} {arguments}", shell=True, cwd=folder, capture_output=True, text=True
    )
    assert "Traceback" not in result.stderr
    assert "Exception ignored" not in result.stderr
    return result


@pytest.mark.parametrize(
    "arguments",
    [
        "list >/dev/full",
        "--help >/dev/full",
        "list >&-",
        "fit 'y ~ x' - <&-",
        "fit 'y ~ x' '~nouser/a.csv'",
        "fit 'y ~ x' loop",
        "fit 'dist ~ speed' cars --json loop",
        "fit 'y ~ x' locked.zip",
    ],
)
def test_trouble_with_input_or_output_is_one_message(tmp_path, arguments):
    (tmp_path / "loop").symlink_to("loop")
    with zipfile.ZipFile(tmp_path / "locked.zip", "w") as archive:
        archive.writestr("a.csv", "x,y")
        archive.filelist[0].flag_bits |= 1
    result = in_shell(arguments, tmp_path)
    assert (result.returncode, result.stderr[:7]) == (2, "Error: ")


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM])
def test_a_signal_stops_the_adapter_too(tmp_path, number):
    os.mkfifo(tmp_path / "started")
    process = subprocess.Popen(
        [
            *COMMAND,
            "check",
            "--case",
            "plain",
            "--command",
            f"echo {shlex.quote(HELLO)}; read request; echo $$ >started; exec sleep 600",
        ],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    adapter = int((tmp_path / "started").read_text())
    process.send_signal(number)
    assert process.wait() == 128 + number
    with pytest.raises(ProcessLookupError):
        os.kill(adapter, 0)


def test_junit_is_utf8_and_its_names_are_distinct(tmp_path):
    for module in ("a", "b"):
        (tmp_path / f"{module}.py").write_text("def fit(x, y):\n    raise RuntimeError('é²')", encoding="utf-8")
    command = [*COMMAND, "check", "a:fit", "b:fit", "b:fit", "--case", "plain", "--junit", "-"]
    output = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    tests = ElementTree.fromstring(output.stdout).findall("*/testcase")
    assert [test.get("classname") for test in tests] == ["a:fit", "b:fit", "b:fit (2)"]
    assert len({test.get("name") for test in tests}) == 3
    assert "é²" in tests[0][0].get("message")


def test_a_signal_sets_the_status_even_if_the_clean_up_then_fails():
    """As it can when the signal lands inside one of the threading module's locks."""
    script = """
import signal, sys
from linreg_exact import cli

@cli.commands.command()
def interrupted():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        raise RuntimeError("release unlocked lock")

sys.argv[1:] = ["interrupted"]
cli.main()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (128 + signal.SIGTERM, "")


def test_a_long_step_shows_a_clock_on_a_terminal_and_only_there():
    script = (
        "import sys; from linreg_exact.cli.progress import working\nwith working('[slow] step'): sys.stdin.readline()"
    )
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        shown = b""
        while b"[slow] step" not in shown and select.select([ours], [], [], 60)[0]:
            shown += os.read(ours, 4096)
        process.communicate(b"\n")
    assert b"[slow] step" in shown
    assert subprocess.run([sys.executable, "-c", script], input=b"\n", capture_output=True, check=True).stderr == b""


def test_the_exit_waits_for_a_thread_that_still_holds_a_file():
    script = (
        "import threading, time, io; from linreg_exact.data.read import delimited\n"
        "def hold(file): time.sleep(0.02); print('let go', flush=True)\n"
        "file = io.BytesIO(); delimited._LENT.add(file)\n"
        "threading.Thread(target=hold, args=[file], daemon=True).start(); del file"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "let go\n"
