"""From a name or a `module:function` to a running adapter."""

import importlib.util
import shutil
import sys
from pathlib import Path

from linreg_exact.adapters.programs import ProgramAdapter
from linreg_exact.common.errors import AdapterError, suggestion

_PYTHON_PEERS = {  # the module that each needs, and the package that holds it
    "statsmodels": ("statsmodels", "statsmodels"),
    "statsmodels-formula": ("statsmodels", "statsmodels"),
    "scipy": ("scipy", "scipy"),
    "sklearn": ("sklearn", "scikit-learn"),
    "numpy": ("numpy", "numpy"),
    "statistics": ("statistics", ""),
    "duckdb": ("duckdb", "duckdb"),
}
_STATSMODELS = {
    "aic-without-sigma": "info_criteria('aic', dk_params=1) counts it.",
    "centred-r-squared": "hasconst=False stops it from finding an implicit constant.",
    "rank-cut-off": "fit(method='qr') has no cut-off.",
}
# For each peer, the setting that changes a convention. tests/adapters/test_peers.py must confirm each sentence.
SETTINGS = {
    "statsmodels": _STATSMODELS | {"cluster-df": "df_correction=False gives n - p degrees of freedom."},
    "statsmodels-formula": _STATSMODELS,
    "sklearn": {
        "rank-cut-off": "tol=0 lowers the cut-off.",
        "constant-r-squared": "r2_score(force_finite=False) gives NaN or -Inf instead.",
    },
    "numpy": {"rank-cut-off": "A smaller rcond lowers the cut-off."},
}
PEERS = ("r", *_PYTHON_PEERS)
R_ADAPTER = Path(__file__).parent / "peers" / "r.R"


def start(name: str, timeout: float) -> ProgramAdapter:
    """A built-in peer, or a function named as module:function, in a process of its own."""
    if name == "r":
        return ProgramAdapter([rscript(), "--vanilla", str(R_ADAPTER)], name, timeout)
    if name in _PYTHON_PEERS:
        module, package = _PYTHON_PEERS[name]
        if importlib.util.find_spec(module) is None:
            raise AdapterError(f"{name} is not installed. Install it with: pip install {package}")
        return _worker(f"linreg_exact.adapters.peers.{name.replace('-', '_')}:fit", name, timeout, [])
    if ":" not in name:
        choices = "" if "." in name else suggestion(name, ("exact", "float64", "mpmath", *PEERS)) + " "
        raise AdapterError(f"There is no implementation {name!r}. {choices}Name your own as module:function.")
    return _worker(name, name, timeout, ["", *sys.path])


def setting_for(name: str, convention: str) -> str:
    """Which of a built-in peer's settings changes a convention, or an empty string if none is known."""
    return SETTINGS.get(name, {}).get(convention, "")


def _worker(target: str, label: str, timeout: float, search_path: list[str]) -> ProgramAdapter:
    command = [sys.executable, "-P", "-m", "linreg_exact.adapters.worker", target, *search_path]
    return ProgramAdapter(command, label, timeout)


def rscript() -> str:
    """The path of R's command for scripts."""
    if not (path := shutil.which("Rscript")):
        raise AdapterError(
            "R is not installed: there is no Rscript on the PATH. Install R 4.3 or later and its jsonlite package, "
            "for example with: conda install -c conda-forge r-base r-jsonlite"
        )
    return path
