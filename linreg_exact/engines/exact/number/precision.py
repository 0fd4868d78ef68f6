"""FLINT's working precision, which is one setting for the whole process."""

from collections.abc import Iterator
from contextlib import contextmanager

from flint import arb, ctx

from linreg_exact.common.locks import fork_safe_lock

# Held by whichever thread is using the precision, or is changing what a Real has worked out so far.
LOCK = fork_safe_lock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """All arithmetic on balls runs inside this. It leaves the precision as it was."""
    with LOCK:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def magnitude(value: arb) -> int:
    """The power of two just above a ball's midpoint."""
    mantissa, exponent = value.mid().man_exp()
    return int(mantissa.bit_length() + exponent)
