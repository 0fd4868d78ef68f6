"""Any program as an implementation: one long-lived process that speaks JSON lines."""

import json
from collections.abc import Sequence
from typing import Any

from linreg_exact.adapters.child import Child, ChildFailed, ChildTimeout
from linreg_exact.adapters.messages import Declaration, Preconditions, Reply, Request
from linreg_exact.adapters.wire import encode_request
from linreg_exact.common.errors import AdapterError, ErrorKind
from linreg_exact.schemas import violation

_START_SECONDS = 30  # at least this long, since starting may mean compiling or importing


class _ProtocolViolation(ChildFailed):
    """The child wrote a line that the protocol does not allow."""


_ERROR_KINDS: dict[type[Exception], ErrorKind] = {
    ChildTimeout: ErrorKind.TIMEOUT,
    _ProtocolViolation: ErrorKind.MALFORMED,
}


class ProgramAdapter:
    """An `Adapter` for a command. After a failure, the program is started again for the next request."""

    def __init__(self, command: str | Sequence[str], label: str, timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._child: Child | None = None
        self._requests = 0
        try:
            hello = self._start()
        except (ChildFailed, OSError) as error:
            self.close()
            raise AdapterError(f"{label} did not start. {error}") from None
        self.declaration = Declaration(
            name=hello.get("name", label),
            takes=hello["takes"],
            quantities=tuple(hello["quantities"]),
            features=tuple(hello.get("features", ())),
            requires=Preconditions.parse(hello.get("requires", {})),
            **{field: hello[field] for field in ("version", "precision", "dialect") if field in hello},
        )

    def _start(self) -> dict[str, Any]:
        self._child = Child(self._command)
        return _message(self._child.receive(max(self._timeout, _START_SECONDS)), "declaration")

    def ask(self, request: Request, **extras: Any) -> Reply:
        self._requests += 1
        try:
            if self._child is None:
                self._start()
            assert self._child
            self._child.send(encode_request(request, id=self._requests, **extras))
            reply = _message(self._child.receive(self._timeout), "reply")
            if reply["id"] != self._requests:
                raise _ProtocolViolation("Its reply has another request's id.")
        except (ChildFailed, OSError) as error:
            self.close(grace=0)
            kind = _ERROR_KINDS.get(type(error), ErrorKind.CRASH)
            return Reply(error=str(error), error_kind=kind)
        return Reply(**{field: value for field, value in reply.items() if field != "id"})

    def restart(self) -> bool:
        self.close()
        return True

    def close(self, grace: float = 1) -> None:
        if self._child:
            self._child.stop(grace)
            self._child = None


def _message(line: bytes, kind: str) -> dict[str, Any]:
    try:
        message: dict[str, Any] = json.loads(line)
    except ValueError, RecursionError:
        excerpt = line[:80].decode(errors="replace").rstrip("\n")
        raise _ProtocolViolation(
            f"It wrote a line that is not JSON: {excerpt!r}. Write one object per line, and logs to standard error."
        ) from None
    if isinstance(message, dict):  # many languages write an absent field as null
        message = {field: value for field, value in message.items() if value is not None}
    if problem := violation(message, "protocol", kind):
        raise _ProtocolViolation(f"Its {kind} breaks the protocol: {problem}.")
    return message
