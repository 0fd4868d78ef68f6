"""One pytest test per case. Nothing else of ours is imported until a test asks for `linreg_case`."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from linreg_exact.pytest_plugin.cases import CaseUnderTest


def pytest_addoption(parser: pytest.Parser) -> None:
    """The plugin's one option."""
    parser.addoption("--linreg-update-baseline", action="store_true", help="record each linreg_case in its baseline")


def pytest_configure(config: pytest.Config) -> None:
    """Declares the mark."""
    config.addinivalue_line(
        "markers",
        "linreg_exact(implementation=, command=, suite=, case=, fixtures=, baseline=, accept=, require=, timeout=, "
        "digits=): run the test once per conformance case, through its linreg_case argument",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Gives a marked test one run for each case."""
    if "linreg_case" in metafunc.fixturenames:
        from linreg_exact.pytest_plugin.cases import cases_for

        cases = cases_for(metafunc)
        metafunc.parametrize("linreg_case", list(cases.values()), ids=list(cases), indirect=True)
    elif metafunc.definition.get_closest_marker("linreg_exact"):
        pytest.fail("A test with the linreg_exact mark must take the argument linreg_case.", pytrace=False)


@pytest.fixture
def linreg_case(request: pytest.FixtureRequest) -> CaseUnderTest:
    """One case, for the implementation that the test's `linreg_exact` mark names. Call its `check()`."""
    case: CaseUnderTest = request.param
    return case


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """A test that ran to its end without checking its case fails. One that was skipped on the way stays skipped."""
    yield
    case = getattr(item, "funcargs", {}).get("linreg_case")
    if case and not case.was_checked:
        pytest.fail("The test did not call linreg_case.check(), so it checked nothing.", pytrace=False)
