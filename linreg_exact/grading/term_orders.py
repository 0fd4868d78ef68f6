"""The orders in which another program may enter the terms of a sequential ANOVA."""

import itertools
from collections.abc import Iterator, Sequence

from linreg_exact.formula.design import Design

_MAX_ORDERS = 24


def generate_term_orders(design: Design, terms: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield every other order of a few terms. Of more terms, yield factors first, the reverse, and each term last."""
    yield _sort_factors_first(design, terms)
    permutations = list(itertools.islice(itertools.permutations(terms), 1, _MAX_ORDERS + 1))
    if len(permutations) < _MAX_ORDERS:
        yield from permutations
    else:
        yield tuple(reversed(terms))
        yield from ((*(other for other in terms if other != term), term) for term in terms[:_MAX_ORDERS])


def _sort_factors_first(design: Design, terms: Sequence[str]) -> tuple[str, ...]:
    """Terms that have the same numeric variables stay together, and those with none come first."""
    factors = {factor.label for factor in design.factors}
    numeric = {column.term: frozenset(label for label, _ in column.parts) - factors for column in design.columns}
    groups = list(dict.fromkeys([frozenset(), *(numeric[term] for term in terms)]))
    return tuple(sorted(terms, key=lambda term: groups.index(numeric[term])))
