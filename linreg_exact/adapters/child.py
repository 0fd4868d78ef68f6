"""A child process that is spoken to in lines, and that cannot hang, flood or outlive us."""

import atexit
import contextlib
import os
import queue
import signal
import subprocess
import threading
from collections.abc import Sequence
from typing import IO

from linreg_exact.common import limits

_KEPT_ERROR_BYTES = 2_000


class ChildFailed(Exception):
    """The child must be stopped. The message says why."""


class ChildTimeout(ChildFailed):
    """The child wrote no line within the timeout."""


class Child:
    """A running program."""

    def __init__(self, command: str | Sequence[str]) -> None:
        """Text is a command for the shell."""
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, shell=isinstance(command, str), stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._lines: queue.Queue[bytes] = queue.Queue(maxsize=1)  # so a flood waits in the pipe, not in memory
        self._errors = b""
        self._stopped = False
        atexit.register(self.stop)
        self._error_reader = threading.Thread(target=self._read_errors, args=[self._process.stderr], daemon=True)
        self._error_reader.start()
        threading.Thread(target=self._read_lines, args=[self._process.stdout], daemon=True).start()

    def _read_lines(self, stream: IO[bytes]) -> None:
        with stream:
            while not self._stopped:
                self._lines.put(line := stream.readline(limits.REPLY_BYTES))
                if not line:
                    return

    def _read_errors(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._errors = (self._errors + chunk)[-_KEPT_ERROR_BYTES:]

    def send(self, line: str) -> None:
        """From a thread, since a child that has stopped reading would block us."""

        def write(stream: IO[bytes]) -> None:
            with contextlib.suppress(OSError, ValueError):
                stream.write(line.encode() + b"\n")
                stream.flush()

        self._errors = b""
        threading.Thread(target=write, args=[self._process.stdin], daemon=True).start()

    def receive(self, timeout: float) -> bytes:
        """Its next line."""
        try:
            line = self._lines.get(timeout=timeout)
        except queue.Empty:
            raise ChildTimeout(f"It gave no answer in {timeout:g} seconds. Is each line flushed?") from None
        if len(line) == limits.REPLY_BYTES:
            raise ChildFailed(f"It wrote more than {limits.REPLY_BYTES // 10**6} MB with no end of line.")
        if not line:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self._error_reader.join(1)
            last_words = "\n".join(self._errors.decode(errors="replace").strip().splitlines()[-8:])
            status = "closed its output" if (code := self._process.poll()) is None else f"exited with status {code}"
            raise ChildFailed(f"It {status}." + (f" It said:\n{last_words}" if last_words else ""))
        return line

    def stop(self, grace: float = 0) -> None:
        """Ends the child and everything that it started. With `grace`, it may first finish by itself."""
        if self._stopped:
            return
        self._stopped = True
        atexit.unregister(self.stop)
        threading.Thread(target=self._close_input, daemon=True).start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            else:  # Windows has no process groups, but can end a whole tree
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
            self._process.kill()
        self._process.wait()
        with contextlib.suppress(queue.Empty):
            self._lines.get_nowait()  # frees the reader, if it is waiting to hand over a line

    def _close_input(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
