"""Where the bundled fixtures and data sets are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the fixtures inside the package; a checkout keeps them beside it.
FIXTURES = _PACKAGE / "fixtures" if (_PACKAGE / "fixtures").is_dir() else _PACKAGE.parent / "fixtures"


def data_sets(fixtures: Path = FIXTURES) -> dict[str, Path]:
    """The CSV files in a folder of fixtures, by the names that fixtures and commands use."""
    return {path.name.partition(".csv")[0]: path for path in sorted((fixtures / "data").glob("*.csv*"))}
