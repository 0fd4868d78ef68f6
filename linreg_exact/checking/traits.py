"""The traits of an input that can set off a fault, each with a way to take it away."""

import string
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto

import numpy as np

from linreg_exact.checking.drafts import Draft
from linreg_exact.common.scalars import to_float
from linreg_exact.data.columns import Array, Column, Labels
from linreg_exact.formula.deparse import quoted
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, Variable
from linreg_exact.formula.functions import FUNCTIONS
from linreg_exact.formula.syntax import Call, Name, Node
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL

_EXTREME = 1e18  # the square of a larger value overflows a float32, and its 18th power a double
_LARGE = 1e3


class Kind(Enum):
    """How a trait is treated."""

    OPTION = auto()  # of the call
    FORMULA = auto()  # taking it away rewrites the formula
    DEGENERATE = auto()  # of the data. No experiment may bring one in, and only the first that cures is named.
    DIFFICULTY = auto()  # of the data. Only the first that cures is named.
    DETAIL = auto()  # so common that it is tested only where no trait of the data is the cause


@dataclass(frozen=True, eq=False)
class Trait:
    """`phrase` ends a sentence such as "sigma is wrong"."""

    phrase: str
    kind: Kind
    is_in: Callable[[Draft], object]
    remove: Callable[[Draft], Draft]
    narrows: Trait | None = None  # a broader trait, which need not be named beside this one


# Weights, missing values and new rows


def _weights(draft: Draft) -> Array:
    return draft.design.sample.doubles(draft.design.weights or ONE)


def _has_hard_weights(draft: Draft) -> bool:
    weights = _weights(draft)[_weights(draft) > 0]
    return bool(weights.max() > _LARGE or weights.min() < 1 / _LARGE)


def _clustered_by(draft: Draft, names: tuple[str, ...]) -> Draft:
    assert draft.questions.robust
    return replace(draft, questions=replace(draft.questions, robust=replace(draft.questions.robust, cluster=names)))


def _without_incomplete_new_rows(draft: Draft) -> Draft:
    assert draft.new
    assert draft.new_design
    rows = draft.new_design.sample.positions()
    return replace(draft, new={name: column.take(rows) for name, column in draft.new.items()})


def _predicting_its_own_rows(draft: Draft) -> Draft:
    rows = draft.design.sample.positions()
    return replace(
        draft, new={name: draft.columns[name].take(rows) for name in draft.new or () if name in draft.columns}
    )


# The formula


def _calls(node: Node, function: str) -> bool:
    return isinstance(node, Call) and (
        node.function == function or any(_calls(each, function) for each in node.arguments)
    )


def _transform(function: str) -> Trait:
    def is_chosen(nodes: list[Node]) -> bool:
        return any(_calls(node, function) for node in nodes)

    phrase, narrows = f"with {function}()", _FACTOR if FUNCTIONS[function].makes_factor else None
    return Trait(phrase, Kind.FORMULA, lambda d: is_chosen(d.terms.variables), lambda d: d.computed(is_chosen), narrows)


def _without_factors(draft: Draft) -> Draft:
    factors = [
        draft.terms.variables[position]
        for position, each in draft.design.variables.items()
        if each in draft.design.factors
    ]
    return draft.computed(lambda nodes: any(node in factors for node in nodes))


def _has_plain_names(draft: Draft) -> bool:
    labels = draft.term_labels
    return (
        set(labels) <= set(draft.predictors) and labels == sorted(labels) and all(label.isalpha() for label in labels)
    )


def _with_plain_names(draft: Draft) -> Draft:
    draft = draft.computed(
        lambda nodes: (
            len(nodes) > 1 or not isinstance(nodes[0], Name) or nodes[0].name not in draft.responses + draft.predictors
        )
    )
    names = (f"v{first}{second}" for first in string.ascii_lowercase for second in string.ascii_lowercase)
    renamed = {name: next(names) for name in draft.predictors if quoted(name) in draft.term_labels}
    columns = {**draft.columns, **{new: draft.columns[old] for old, new in renamed.items()}}
    new_rows = draft.new and {**draft.new, **{new: draft.new[old] for old, new in renamed.items()}}
    return replace(draft.rewritten(list(renamed.values())), columns=columns, new=new_rows)


# Factors


def _levels(draft: Draft) -> dict[str, list[str]]:
    """Those of each factor that is a column of the data, other than a logical one."""
    sources = ((factor.source, factor.levels) for factor in draft.design.factors)
    named = {source.name: list(levels) for source, levels in sources if isinstance(source, Variable)}
    return {name: levels for name, levels in named.items() if levels != ["FALSE", "TRUE"]}


def _texts(draft: Draft, name: str, is_new: bool = False) -> list[str | None]:
    design = draft.new_design if is_new else draft.design
    assert design
    return [text for block in design.sample.frame.blocks() for text in Doubles(block).labels(Variable(name)).texts()]


def _as_they_appear(draft: Draft) -> dict[str, list[str]]:
    return {
        name: [level for level in dict.fromkeys(_texts(draft, name)) if level in levels]
        for name, levels in _levels(draft).items()
    }


def _relabelled(draft: Draft, orders: dict[str, list[str]]) -> Draft:
    """With the levels in these orders, and named so that any way of sorting keeps them so."""

    def column(name: str, is_new: bool) -> Column:
        codes = {level: code for code, level in enumerate(orders[name])}
        levels = tuple(string.ascii_lowercase[code] if len(codes) <= 26 else f"n{code:04}" for code in codes.values())
        is_ordered = getattr(draft.columns[name], "ordered", False)
        return Labels(
            np.array([codes.get(str(text), -1) for text in _texts(draft, name, is_new)]), levels, ordered=is_ordered
        )

    new = draft.new and {**draft.new, **{name: column(name, is_new=True) for name in orders}}
    return replace(draft, columns={**draft.columns, **{name: column(name, is_new=False) for name in orders}}, new=new)


def _unordered(draft: Draft) -> Draft:
    columns = {
        name: replace(each, ordered=False) if isinstance(each, Labels) else each for name, each in draft.columns.items()
    }
    return replace(draft, columns=columns)


# Degenerate data


def _used(draft: Draft, name: str) -> Array:
    return draft.values(name)[draft.design.counted_rows()]


def _constants(draft: Draft) -> list[str]:
    return [name for name in draft.predictors if not np.ptp(_used(draft, name))]


def _aliased(draft: Draft) -> list[int]:
    return [column for column in range(len(draft.design.columns)) if column not in draft.model.kept]


def _without_aliasing(draft: Draft) -> Draft:
    draft = draft.computed(
        lambda nodes: (
            nodes[0] is not draft.terms.variables[0]
            and (len(nodes) > 1 or not isinstance(nodes[0], Name) or nodes[0].name not in draft.predictors)
        )
    )
    return draft.with_easy([name for column in _aliased(draft) for name in draft.design.columns[column].values.names])


def _with_noise(draft: Draft) -> Draft:
    random = np.random.default_rng(0)

    def noisy(values: Array) -> Array:
        spread = np.nanmax(values) / 2 - np.nanmin(values) / 2 or np.nanmax(np.abs(values)) or 1
        return np.asarray(values + random.integers(1, 10, len(values)) * 10 ** np.floor(np.log10(spread)))

    return draft.mapped(dict.fromkeys(draft.responses[:1], noisy))


def _doubled(draft: Draft) -> Draft:
    return _with_noise(draft.take(np.tile(np.arange(draft.length), 2)))


def _scaled_matrix(draft: Draft) -> Array:
    design = draft.design
    columns = np.column_stack([design.sample.doubles(design.columns[column].values) for column in draft.model.kept])
    columns = columns / np.abs(columns).max(axis=0) * np.sqrt(_weights(draft) / _weights(draft).max())[:, None]
    return np.asarray(columns)


def _has_leverage_one(draft: Draft) -> bool:
    return bool(draft.model.rank) and (np.linalg.qr(_scaled_matrix(draft)).Q ** 2).sum(axis=1).max() > 1 - 1e-6


def _unexplained(draft: Draft) -> float:
    return to_float(draft.model.solution.residual_norm / draft.model.total_norm)


# Difficult data


def _sizes(draft: Draft, limit: float) -> dict[str, float]:
    """The largest size in each column for which that is beyond the limit, or below its reciprocal."""
    sizes = {name: float(np.abs(_used(draft, name)).max()) for name in draft.predictors + draft.responses}
    return {name: size for name, size in sizes.items() if size and not 1 / limit < size < limit}


def _rescaled(draft: Draft, limit: float) -> Draft:
    def by(size: float) -> Callable[[Array], Array]:
        power = int(np.floor(np.log10(size)))  # on the decimal text, so that 3e300 becomes 3
        return lambda values: np.array([float(Decimal(repr(value)).scaleb(-power)) for value in values.tolist()])

    return draft.mapped({name: by(size) for name, size in _sizes(draft, limit).items()})


def _far_from_zero(draft: Draft) -> list[str]:
    columns = {name: _used(draft, name) for name in draft.predictors + draft.responses}
    return [name for name, values in columns.items() if 0 < 30 * np.ptp(values) < np.abs(values).max()]


def _shifted(draft: Draft, shifts: dict[str, float]) -> Draft:
    def by(shift: float) -> Callable[[Array], Array]:
        return lambda values: values - shift

    return draft.mapped({name: by(shift) for name, shift in shifts.items()})


def _is_collinear(draft: Draft) -> bool:
    if draft.model.rank - draft.design.intercept < 2 or not draft.predictors:
        return False
    columns = _scaled_matrix(draft)
    columns = (columns - columns.mean(axis=0))[:, 1:] if draft.design.intercept else columns
    return bool(np.linalg.cond(columns / np.linalg.norm(columns, axis=0)) > _LARGE / 10)


def _explains_little(draft: Draft) -> bool:
    model = draft.model
    return bool(model.model_df and draft.responses and to_float(model.adj_r_squared) < 1 / _LARGE)


def _with_signal(draft: Draft) -> Draft:
    x = draft.design.everywhere(draft.design.columns[draft.model.kept[-1]].values)
    x = np.nan_to_num((x - np.nanmin(x)) / (np.nanmax(x) - np.nanmin(x)))
    return draft.mapped({draft.responses[0]: lambda y: y + 3 * x * (np.nanmax(y) - np.nanmin(y))}, in_new_rows=False)


# Arrangement


def _order(draft: Draft) -> Array:
    """The rows by their first predictor, of whatever kind."""
    names = draft.design.wanted_for_prediction.names or draft.responses
    return np.argsort(draft.columns[names[0]].doubles, kind="stable") if names else np.arange(draft.length)


def _is_sorted(draft: Draft) -> bool:
    return bool((_order(draft) == np.arange(draft.length)).all())


def _with_ties(draft: Draft) -> list[str]:
    return [
        name for name in draft.predictors + draft.responses if len(np.unique(_used(draft, name))) < draft.model.nobs
    ]


def _untied(draft: Draft) -> Draft:
    def spread(values: Array) -> Array:
        return values + np.arange(len(values)) * (np.nanmax(values) - np.nanmin(values) or 1) / (100 * len(values))

    return draft.mapped(dict.fromkeys(_with_ties(draft), spread), in_new_rows=False)


def _holding(draft: Draft, test: Callable[[Array], Array]) -> list[str]:
    return [name for name in draft.predictors + draft.responses if test(_used(draft, name)).any()]


def _without_zeros(draft: Draft) -> Draft:
    def nudged(values: Array) -> Array:
        return np.where(values == 0, (np.nanmax(np.abs(values)) or 1) / 100, values)

    return draft.mapped(dict.fromkeys(_holding(draft, lambda values: values == 0), nudged))


def _positive(draft: Draft) -> Draft:
    return _shifted(draft, {name: 2 * _used(draft, name).min() for name in _holding(draft, lambda values: values < 0)})


SPELLING = Trait(
    "with this spelling of the formula", Kind.FORMULA, lambda d: d.formula != d.rewritten().formula, Draft.rewritten
)
_WEIGHTS = Trait("with weights", Kind.OPTION, lambda d: d.weights, lambda d: replace(d, weights=None))
_FACTOR = Trait("with a factor", Kind.FORMULA, lambda d: d.design.factors, _without_factors)
_CLUSTERS = Trait("with clusters", Kind.OPTION, lambda d: d.questions.clusters, lambda d: _clustered_by(d, ()))
_NEW_ROWS = Trait(
    "when the new rows are not the fitted ones",
    Kind.DETAIL,
    lambda d: d.new and any(name.startswith("predict") for name in d.names),
    _predicting_its_own_rows,
)

# In the order in which they are taken away.
# fmt: off
TRAITS = [
    SPELLING,
    Trait("on data stored as float32", Kind.OPTION, lambda d: d.storage == "float32",
          lambda d: replace(d, storage=None)),
    Trait("on a narrow integer type", Kind.OPTION, lambda d: d.storage not in (None, "float32"),
          lambda d: replace(d, storage=None)),
    Trait("at a confidence level other than 0.95", Kind.OPTION, lambda d: d.level != LEVEL,
          lambda d: replace(d, level=LEVEL)),
    Trait("in a one-sided test", Kind.OPTION, lambda d: d.alternative != ALTERNATIVES[0],
          lambda d: replace(d, alternative=ALTERNATIVES[0])),
    Trait("with a subset", Kind.OPTION, lambda d: d.subset,
          lambda d: replace(d.take(d.design.sample.positions()), subset=None)),
    _CLUSTERS,
    Trait("with two ways of clustering", Kind.OPTION, lambda d: len(d.questions.clusters) > 1,
          lambda d: _clustered_by(d, d.questions.clusters[:1]), _CLUSTERS),
    _WEIGHTS,
    Trait("when a weight is zero", Kind.OPTION, lambda d: d.design.zero_weights,
          lambda d: d.take(d.design.counted_rows()), _WEIGHTS),
    Trait("when weights are very large or very small", Kind.OPTION, _has_hard_weights,
          Draft.with_easy_weights, _WEIGHTS),
    Trait("with missing values", Kind.OPTION, lambda d: d.design.dropped,
          lambda d: d.take(d.design.sample.positions())),
    Trait("when a new row has a missing value", Kind.OPTION, lambda d: d.new_design and d.new_design.dropped,
          _without_incomplete_new_rows),
    Trait("with an offset", Kind.FORMULA, lambda d: d.design.offset, lambda d: d.rewritten(offsets=False)),
    Trait("with no intercept", Kind.FORMULA, lambda d: not d.design.intercept, lambda d: d.rewritten(intercept=True)),
    *(_transform(name) for name, function in FUNCTIONS.items() if name not in ("factor", "as.factor", "offset")),
    Trait("with an interaction", Kind.FORMULA, lambda d: any(len(term) > 1 for term in d.terms.terms),
          lambda d: d.computed(lambda nodes: len(nodes) > 1)),
    _FACTOR,
    Trait("with other contrasts", Kind.OPTION, lambda d: d.design.contrasts,
          lambda d: replace(d, contrasts=None), _FACTOR),
    Trait("with an ordered factor", Kind.OPTION,
          lambda d: any(getattr(d.columns[name], "ordered", False) for name in _levels(d)), _unordered, _FACTOR),
    Trait("when a factor's levels are not in ASCII order", Kind.OPTION,
          lambda d: any(levels != sorted(levels) for levels in _levels(d).values()),
          lambda d: _relabelled(d, _levels(d)), _FACTOR),
    Trait("when a factor's levels do not first appear in their own order", Kind.OPTION,
          lambda d: _as_they_appear(d) != _levels(d), lambda d: _relabelled(d, _as_they_appear(d)), _FACTOR),

    Trait("when a predictor is constant", Kind.DEGENERATE, _constants, lambda d: d.with_easy(_constants(d))),
    Trait("when a column is aliased", Kind.DEGENERATE, _aliased, _without_aliasing),
    Trait("with no residual degrees of freedom", Kind.DEGENERATE, lambda d: not d.model.residual_df, _doubled),
    Trait("when the response is constant", Kind.DEGENERATE, lambda d: d.model.total_norm == 0, _with_noise),
    Trait("on a perfect fit", Kind.DEGENERATE, lambda d: d.model.solution.residual_norm == 0, _with_noise),
    Trait("with one residual degree of freedom", Kind.DEGENERATE, lambda d: d.model.residual_df == 1, _doubled),
    Trait("when a row has leverage 1", Kind.DEGENERATE, _has_leverage_one, _doubled),

    Trait("on very large or very small numbers", Kind.DIFFICULTY, lambda d: _sizes(d, _EXTREME),
          lambda d: _rescaled(d, _EXTREME)),
    Trait("when a column's mean is large beside its spread", Kind.DIFFICULTY, _far_from_zero,
          lambda d: _shifted(d, {name: _used(d, name).min() for name in _far_from_zero(d)})),
    Trait("when the columns' sizes are far from 1", Kind.DIFFICULTY, lambda d: _sizes(d, _LARGE / 10),
          lambda d: _rescaled(d, _LARGE / 10)),
    Trait("when the columns are nearly collinear", Kind.DIFFICULTY, _is_collinear, lambda d: d.with_easy(d.predictors)),
    Trait("on a nearly perfect fit", Kind.DIFFICULTY, lambda d: 0 < _unexplained(d) < 10 / _LARGE, _with_noise),
    Trait("when the model explains almost nothing", Kind.DIFFICULTY, _explains_little, _with_signal),

    Trait("when the rows are not sorted", Kind.DETAIL, lambda d: not _is_sorted(d), lambda d: d.take(_order(d))),
    Trait("when the rows are sorted", Kind.DETAIL, _is_sorted,
          lambda d: d.take(np.random.default_rng(1).permutation(d.length))),
    Trait("when a value is zero", Kind.DETAIL, lambda d: _holding(d, lambda values: values == 0), _without_zeros),
    Trait("with negative values", Kind.DETAIL, lambda d: _holding(d, lambda values: values < 0), _positive),
    Trait("with tied values", Kind.DETAIL, _with_ties, _untied),
    Trait("when the columns' names are not in alphabetical order", Kind.DETAIL,
          lambda d: len(d.term_labels) > 1 and not d.design.factors and not _has_plain_names(d), _with_plain_names),
    _NEW_ROWS,
]
# fmt: on


@np.errstate(all="ignore")
def traits_of(draft: Draft, *kinds: Kind) -> list[Trait]:
    """Those that it has, of these kinds or of any."""
    return [trait for trait in TRAITS if (not kinds or trait.kind in kinds) and trait.is_in(draft)]


def easy_twin(draft: Draft) -> Draft:
    """The same model on ordinary numbers."""
    draft = replace(draft, storage=None)
    draft = draft.with_easy_weights() if draft.weights else draft
    return draft.with_easy(draft.predictors + draft.responses)
