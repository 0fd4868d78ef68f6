"""The manual's examples run as written, its links lead somewhere, and its generated parts are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import write_docs
from conftest import CASES, ROOT

from linreg_exact.common import limits

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:`(?P<file>[\w/]+\.\w+)`:\n\n)?```(?P<kind>\w+)\n(?P<body>.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    """A block after "`name`:" is a file. In a console block, the lines after a command are part of its output."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(command):
        return subprocess.run(
            command, shell=isinstance(command, str), cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["file"]:
            (tmp_path / block["file"]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / block["file"]).write_text(block["body"])
        elif block["kind"] == "python":
            result = run([sys.executable, "-c", block["body"]])
            assert result.returncode == 0, result.stderr
        elif block["kind"] == "console":
            for command, *expected in (session.splitlines() for session in block["body"].split("$ ")[1:]):
                result = run(command)
                assert result.returncode == command.endswith("# exits 1"), result.stdout + result.stderr
                assert all(line in result.stdout for line in expected), result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\(([^)#\s]*)#?([^)\s]*)\)", re.sub("`.*?`", "", page.read_text(encoding="utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor and path.suffix == ".md":
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_generated_parts_are_current():
    parts = write_docs.from_the_suite()
    for page in PAGES:
        assert write_docs.filled(text := page.read_text(encoding="utf-8"), parts) == text, "Run tools/write_docs.py."


def test_the_stated_limits_and_counts_are_the_real_ones():
    stated = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    for name, limit in vars(limits).items():
        assert not name.isupper() or (f"| {limit // 10**6} MB" if "BYTES" in name else f"| {limit:,}") in stated, name
    assert f"its {len(CASES)} cases" in PAGES[0].read_text(encoding="utf-8")
