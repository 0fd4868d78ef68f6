"""A Python function as an implementation. Its parameters' names say what it takes."""

import contextlib
import inspect
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import (
    DIALECTS,
    EVERY_QUANTITY,
    QUESTIONS,
    SYNTAX,
    UNSUPPORTED,
    Declaration,
    Preconditions,
    Reply,
    Request,
)
from linreg_exact.adapters.wire import encode_result
from linreg_exact.common.arguments import one_of
from linreg_exact.common.errors import AdapterError, ErrorKind

_REQUIRED = {"xy": ("x", "y"), "design": ("design", "y"), "formula": ("formula", "data")}
_FEATURE_OF = {name: name for name in ("weights", "offset", "level", "alternative")} | {"intercept": "no-intercept"}
_OTHERS = ("terms", "assign", "factors", "new", "new_offset", "nested", "rows")
# These names are common, so one that has a default is filled only if its feature is declared.
_FURTHER = {name: name for name in ("subset", "contrasts", *QUESTIONS)}
_FURTHER |= {"restrictions": "hypothesis", "rhs": "hypothesis", "adjust": "emmeans", "tables": ""}


def implementation[Function: Callable[..., Any]](
    *,
    name: str | None = None,
    version: str = "",
    quantities: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    precision: str = "float64",
    dialect: str = "r",
    requires: Mapping[str, Any] | None = None,
) -> Callable[[Function], Function]:
    """Declares what would otherwise be read from a function's parameters and from one trial call.

    `precision="float32"` is for a function that computes in single precision, and `dialect="plain"` for one whose
    formulas are not R's. `requires` holds its preconditions, such as `{"min_rows": 3}`.
    """
    precision, dialect = one_of(precision, ("float64", "float32"), "precision"), one_of(dialect, DIALECTS, "dialect")
    preconditions = Preconditions.parse(requires or {})

    def declare(function: Function) -> Function:
        given: dict[str, Any] = {"name": name, "version": version, "quantities": quantities, "features": features}
        given |= {"precision": precision, "dialect": dialect, "requires": preconditions}
        function.linreg_exact = {key: value for key, value in given.items() if value is not None}  # type: ignore[attr-defined]
        return function

    return declare


class CallableAdapter:
    """An `Adapter` for a function in this process."""

    def __init__(self, function: Callable[..., Any], timeout: float | None = None, name: str | None = None) -> None:
        self._function, self._timeout = function, timeout
        name = name or str(getattr(function, "__name__", type(function).__name__))
        self._parameters = _parameters(function, name)
        fields = set(self._parameters.values())
        takes = next((takes for takes, required in _REQUIRED.items() if fields.issuperset(required)), None)
        if takes is None:
            raise AdapterError(f"{name} must take (x, y), (X, y) or (formula, data), by those names.")
        features = [feature for field, feature in (_FEATURE_OF | _FURTHER).items() if feature and field in fields]
        declared: dict[str, Any] = {"name": name} | getattr(function, "linreg_exact", {})
        if takes == "formula":
            features += (
                [*SYNTAX, "no-intercept"] if declared.get("dialect") == "plain" else [*SYNTAX, "offset", "no-intercept"]
            )
        declared["features"] = tuple(dict.fromkeys(declared.get("features", features)))
        declared["version"] = str(declared.get("version", ""))
        if "quantities" not in declared:
            trial = self.ask(_trial(takes, declared.get("precision", "float64")))
            declared["quantities"] = [name for name in (*trial.results, *trial.refusals) if name != EVERY_QUANTITY]
        declared["quantities"] = tuple(declared["quantities"])
        self.declaration = Declaration(takes=takes, **declared)

    def ask(self, request: Request) -> Reply:
        given: dict[str, Any] = {name: deepcopy(getattr(request, field)) for name, field in self._parameters.items()}
        if "level" in given:
            given["level"] = float(given["level"])
        try:
            with _time_limit(self._timeout), warnings.catch_warnings(), contextlib.redirect_stdout(sys.stderr):
                warnings.simplefilter("ignore")  # the cases provoke them on purpose
                results = self._function(**given)
        except NotImplementedError:
            return Reply({EVERY_QUANTITY: UNSUPPORTED})
        except ValueError as error:
            return Reply(refused=_describe(error))
        except _TimedOut as error:
            return Reply(error=str(error), error_kind=ErrorKind.TIMEOUT)
        except (Exception, SystemExit) as error:
            return Reply(error=_describe(error))
        results = results._asdict() if hasattr(results, "_asdict") else results
        if not isinstance(results, Mapping):
            message = f"It returned {type(results).__name__}, not a mapping such as {{'slope': 1.3}}."
            return Reply(error=message, error_kind=ErrorKind.MALFORMED)
        refusals = {str(name): _describe(value) for name, value in results.items() if isinstance(value, Exception)}
        results = {name: value for name, value in results.items() if not isinstance(value, Exception)}
        changed = [name for name, field in self._parameters.items() if _differs(getattr(request, field), given[name])]
        try:
            return Reply(encode_result(results), changed=changed, refusals=refusals)
        except (TypeError, ValueError, OverflowError) as error:
            return Reply(error=f"It returned something that is not a number: {error}", error_kind=ErrorKind.MALFORMED)

    def restart(self) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to release."""


def _parameters(function: Callable[..., Any], name: str) -> dict[str, str]:
    """Each parameter that we can fill, and the field of a problem that fills it."""
    if not callable(function):
        raise AdapterError(f"{name} is not a function.")
    known = {*_FEATURE_OF, *_OTHERS, *(field for fields in _REQUIRED.values() for field in fields)}
    declared, found = getattr(function, "linreg_exact", {}).get("features", ()), {}
    for parameter in inspect.signature(function).parameters.values():
        field = "design" if parameter.name == "X" else parameter.name
        if field in known or (
            field in _FURTHER and (parameter.default is parameter.empty or _FURTHER[field] in declared)
        ):
            found[parameter.name] = field
        elif parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL:
            raise AdapterError(
                f"{name} has a parameter {parameter.name!r} that is never sent. It must take (x, y), (X, y) or "
                f"(formula, data), and may take: {', '.join((*_FEATURE_OF, *_OTHERS, *_FURTHER))}."
            )
    return found


def _differs(sent: Any, after: Any) -> bool:
    """Whether an array that was passed now holds something else. A function may add entries to a dict of them."""
    if isinstance(sent, dict):
        return any(name in after and _differs(values, after[name]) for name, values in sent.items())
    if not isinstance(sent, np.ndarray) or not isinstance(after, np.ndarray):
        return False
    return not np.array_equal(sent, after, equal_nan=sent.dtype != object and after.dtype != object)


def _trial(takes: str, precision: str) -> Request:
    """A friendly problem, to see which quantities the function returns."""
    x, y, new = (np.array(values, dtype=precision) for values in ([1, 2, 3, 4, 5, 7], [2, 3, 5, 4, 8, 9], [6]))
    terms = ["(Intercept)", "x"]
    inputs: dict[str, dict[str, Any]] = {
        "xy": {"x": x, "y": y, "new": new},
        "design": {"design": np.c_[x**0, x], "y": y, "new": np.c_[new**0, new], "terms": terms, "assign": terms},
        "formula": {"formula": "y ~ x", "data": {"y": y, "x": x}, "new": {"x": new}, "nested": "y ~ 1", "factors": {}},
    }
    inputs["formula"]["terms"] = ["x"]
    further: dict[str, Any] = {"vcov": "HC1", "tables": ["anova2", "anova3", "drop1", "vif", "bptest", "dwtest"]}
    further |= {"hypothesis": ["x = 1"], "restrictions": np.array([[0.0, 1]]), "rhs": np.ones(1)}
    return Request(intercept=True, level="0.95", alternative="two.sided", rows=[1], **inputs[takes], **further)


def _describe(error: BaseException) -> str:
    if not error.__traceback__:  # it was returned without being raised
        return f"{type(error).__name__}: {error}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {frame.name}, {os.path.basename(frame.filename)}, line {frame.lineno})"


class _TimedOut(BaseException):
    """Not an Exception, so that the function's own handlers let it through."""


@contextlib.contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    """By a timer signal, where one is to be had and nobody else is using it."""
    is_available = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not seconds or not is_available or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def expire(*_: object) -> None:
        raise _TimedOut(f"It gave no answer in {seconds:g} seconds.")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
