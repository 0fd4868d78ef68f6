"""The two engines. Each is a solver, a number type and the distributions; nothing else differs."""

from importlib import import_module

lazy from linreg_exact.engines.contract import Engine


def engine_named(name: str) -> Engine:
    """The engine in the folder of this name."""
    engine: Engine = import_module(f"{__name__}.{name}.engine").ENGINE  # each needs its own slow imports
    return engine
