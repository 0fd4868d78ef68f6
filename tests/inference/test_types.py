"""mypy keeps the statistics from rounding an engine's numbers by accident."""

import pytest
from conftest import ROOT

MISUSES = ["math.sqrt(model.sigma)", "model.sigma * 0.5", "float(model.sse)", "model.sigma.digits(5)", "model.t + 1e-9"]


def test_each_misuse_of_a_scalar_is_a_type_error(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    head = ["import math", "from linreg_exact.inference.model import Model", "def statistic(model: Model) -> None:"]
    body = [f"    print({line})" for line in (*MISUSES, "model.sigma * 2 / model.rmse")]
    (tmp_path / "misuse.py").write_text("\n".join(head + body))
    monkeypatch.chdir(ROOT)
    output, _, _ = mypy.run(["--follow-imports=silent", f"--cache-dir={tmp_path}", str(tmp_path / "misuse.py")])
    lines = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert lines == set(range(len(head) + 1, len(head) + 1 + len(MISUSES)))
