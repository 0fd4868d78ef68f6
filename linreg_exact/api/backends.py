"""The three implementations, by the names that the `engine` argument takes."""

from functools import cache

from linreg_exact.common.errors import LinregError, suggestion
lazy from linreg_exact.data.frame import Frame
lazy from linreg_exact.engines import engine_named
lazy from linreg_exact.formula.design import build_design
lazy from linreg_exact.formula.specification import Specification
lazy from linreg_exact.inference.backend import EngineBackend
lazy from linreg_exact.reference.backend import ReferenceBackend
lazy from linreg_exact.results.fitted import Backend, FittedModel

ENGINES = ("exact", "float64", "mpmath")


def backend_named(name: str) -> Backend:
    """Each has slow imports of its own, so it is loaded only when it is named."""
    if name not in ENGINES:
        raise LinregError(f"There is no engine {name!r}. {suggestion(str(name), ENGINES)}")
    return _load(name)


@cache
def _load(name: str) -> Backend:
    if name == "mpmath":
        return ReferenceBackend()
    return EngineBackend(engine_named(name))


def fit_model(specification: Specification, frame: Frame, engine: str) -> FittedModel:
    """The model that a specification describes, fitted to a frame."""
    backend = backend_named(engine)
    return backend.fit(build_design(specification, frame, backend), specification.tol)
