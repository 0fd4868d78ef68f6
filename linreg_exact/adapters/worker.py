"""Serves a Python function over the protocol, so that a hang or a crash in it costs one case only."""

import importlib
import json
import os
import runpy
import sys
from dataclasses import asdict
from functools import reduce
from typing import Any

from linreg_exact.adapters.callables import CallableAdapter
from linreg_exact.adapters.messages import PROTOCOL
from linreg_exact.adapters.wire import decode_request
from linreg_exact.common.errors import AdapterError


def _find(target: str) -> Any:
    place, _, attributes = target.rpartition(":")
    first, *rest = attributes.split(".")
    if place.endswith(".py"):
        sys.path.insert(0, os.path.dirname(os.path.abspath(place)))
        namespace = runpy.run_path(place)
    else:
        namespace = vars(importlib.import_module(place))
    if first not in namespace:
        raise AdapterError(f"{place} has no function {first!r}.")
    return reduce(getattr, rest, namespace[first])


def serve(target: str, search_path: list[str]) -> None:
    """Answers requests on standard input with the function that `target` names."""
    # The protocol keeps the real streams; whatever the function prints goes to standard error.
    requests, replies = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:0] = search_path
    try:
        adapter = CallableAdapter(_find(target), name=target)
    except (AdapterError, ModuleNotFoundError, FileNotFoundError) as error:
        sys.exit(str(error))
    print(json.dumps({"protocol": PROTOCOL} | asdict(adapter.declaration)), file=replies, flush=True)
    for line in requests:
        id_, request = decode_request(line)
        reply = adapter.ask(request)
        fields = {name: value for name, value in vars(reply).items() if value and name != "error_kind"}
        if reply.error is None and reply.refused is None:
            fields["results"] = reply.results
        print(json.dumps({"id": id_} | fields), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2:])
