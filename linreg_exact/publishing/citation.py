"""Reference values, with what a reader needs to find and check them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flint import fmpq

from linreg_exact.cases.case import Case, Expected
from linreg_exact.cases.catalogue import data_record, suite_record, suite_version
from linreg_exact.cases.csv_files import csv_text, frame_rows
from linreg_exact.cases.quantities import QUANTITIES, ROW, QuantityId
from linreg_exact.checking.replies import SHORTHANDS
from linreg_exact.checking.stored_values import confirm_stored_values
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.common.errors import LinregError
from linreg_exact.common.precision import DOUBLE
from linreg_exact.engines.exact.number.real import Real
from linreg_exact.formula.deparse import deparse
from linreg_exact.grading.authoring import with_quantities
from linreg_exact.grading.digits import from_text, to_text, to_value
from linreg_exact.publishing.estimators import describe_estimator, list_cautions
from linreg_exact.publishing.methods import sources_of
from linreg_exact.reference.problem import Problem
from linreg_exact.results.estimators import describe_contrasts
from linreg_exact.rprint.numbers import alone

_MAIN = ("estimate", "std.error", "t.value", "p.value", "sigma", "r.squared", "f.value", "f.p.value")
_FURTHER = (
    "robust.std.error",
    "robust.p.value",
    "hypothesis.f.value",
    "hypothesis.p.value",
    "emmeans.estimate",
    "emmeans.std.error",
)
_MOST_ROWS = 1_000  # whose values are cited together
_MOST_CONFIRMED_ROWS = 2_000_000
_MOST_CONFIRMING_WORK = 8_000_000  # about 20 seconds of mpmath


@dataclass(frozen=True)
class CitedValue:
    """One value in each form that someone may want to quote."""

    quantity: str
    value: str | None
    fraction: str | None = None
    double: str | None = None
    hex: str | None = None
    r_prints: str | None = None
    r: str | None = None  # to 17 digits
    r_is: str | None = None
    certified: str | None = None
    note: str | None = None
    estimator: str | None = None  # the covariance and the settings that it depends on


@dataclass(frozen=True)
class Citation:
    """Some values of one model, and where they come from."""

    case: str
    title: str
    formula: str
    weights: str | None
    digits: int
    values: list[CitedValue]
    data: dict[str, str]
    suite: str | None  # None for a fixture that is not part of the published suite
    year: str | None
    errata: list[Any]
    provenance: dict[str, Any] | None = None  # of the user's own file
    options: dict[str, Any] = field(default_factory=dict)  # such as the subset and the covariance
    methods: list[str] = field(default_factory=list)  # the works that define the values, beyond least squares
    confirmed: bool | None = None  # whether mpmath gave the same digits for that file, or was not tried
    contrasts: str = ""  # of each factor
    cautions: list[str] = field(default_factory=list)


def data_provenance(case: Case) -> dict[str, str]:
    """The checksum is of the data set's file or, for data inside a fixture, of the CSV that `export` writes."""
    if case.data_file:
        found = {"name": case.data_file.name, "origin": "not recorded", "terms": "not recorded"}
        return found | data_record(case.data_file) | {"sha256": hashlib.sha256(case.data_file.read_bytes()).hexdigest()}
    checksum = hashlib.sha256(csv_text(frame_rows(case.frame)).encode()).hexdigest()
    terms = "the project's own licence" if is_published(case) else "not recorded"
    return {
        "name": "inline",
        "origin": "written in the fixture",
        "terms": terms,
        **case.data_source,
        "sha256": checksum,
    }


def is_published(case: Case) -> bool:
    """Whether it is one of the bundled cases."""
    return bool(case.path and case.path.resolve().is_relative_to(FIXTURES))


def cite(case: Case, quantity: str | None, digits: int) -> Citation:
    """`quantity` is an id or a name. With none, the coefficients and the statistics of the whole model."""
    confirm_stored_values(case)
    return _citation(case, _chosen(case, quantity), digits, data_provenance(case))


def cite_own(model: Case, quantity: str | None, digits: int, provenance: dict[str, Any]) -> Citation:
    """The same for a model on the user's file. The mpmath reference confirms each digit, unless that is too slow."""
    name = "estimate" if quantity in SHORTHANDS else quantity
    if name and model.questions.robust and f"robust.{name.partition('[')[0]}" in QUANTITIES:
        raise LinregError(
            f"{name} uses the classical covariance, and not {model.questions.robust}. Cite robust.{name}, or leave "
            "out --vcov, --cluster and --lag."
        )
    if name is not None and name not in QUANTITIES:
        ids = [QuantityId.parse(name)]
        case = replace(model, quantities=dict.fromkeys(ids, Expected()))
    else:
        by_row = name is not None and ROW in QUANTITIES[name].axes
        sample = model.exact.model.design.sample
        if by_row and sample.length > _MOST_ROWS:
            raise LinregError(f"{name} has a value for each row, and there are too many. Name one, as in {name}[1].")
        rows = (sample.positions() + 1).tolist() if by_row else []
        case = with_quantities(model, rows, [name] if name else _main_names(model), every_key=True)
        ids = _chosen(case, quantity)
    data = {
        "name": provenance["file"],
        "origin": "not recorded",
        "terms": "not recorded",
        "sha256": provenance["sha256"],
    }
    citation = _citation(case, ids, digits, data)
    return replace(citation, year=None, provenance=provenance, confirmed=_is_confirmed(case, ids, digits))


def _is_confirmed(case: Case, ids: Sequence[QuantityId], digits: int) -> bool:
    design = case.exact.model.design
    if design.sample.length > _MOST_CONFIRMED_ROWS:
        return False
    rows, columns = len(Problem(design).distinct.counts), len(design.columns)
    if case.questions.robust or any(id_.quantity.table for id_ in ids):  # these visit every row, or fit each term again
        lags = 1 + (case.questions.robust.lag or 0 if case.questions.robust else 0)
        rows = design.sample.length * max(2 * lags, len(design.term_columns))
    if (rows + 2 * columns) * (columns + 8) ** 2 * max(1, digits / 100) > _MOST_CONFIRMING_WORK:
        return False
    reference = replace(case, quantities=dict.fromkeys(ids, Expected())).evaluate("mpmath")
    for id_ in ids:
        ours, theirs = (to_text(to_value(values[id_], digits)) for values in (case.exact, reference))
        if ours != theirs:
            raise LinregError(
                f"The exact engine gives {ours} for {id_}, and mpmath {theirs}. Please report this fault."
            )
    return True


def _main_names(case: Case) -> list[str]:
    """With the answers to any further questions that the case asks."""
    return [*_MAIN, *(name for name in _FURTHER if QUANTITIES[name].applies(case.exact))]


def _chosen(case: Case, quantity: str | None) -> list[QuantityId]:
    terms = [column.name for column in case.exact.model.design.columns]
    if quantity in SHORTHANDS and len(terms) == 2 and case.exact.model.design.intercept:
        quantity = f"estimate[{terms[SHORTHANDS.index(quantity)]}]"
    if quantity is None:
        return [id_ for id_ in case.quantities if id_.name in _main_names(case)] or list(case.quantities)
    return [id_ for id_ in case.quantities if id_.name == quantity] or [QuantityId.parse(quantity)]


def _citation(case: Case, chosen: Sequence[QuantityId], digits: int, data: dict[str, str]) -> Citation:
    case = replace(case, quantities=dict.fromkeys(chosen, Expected()) | dict(case.quantities))
    estimators = {
        quantity: describe_estimator(case, quantity) for quantity in dict.fromkeys(id_.quantity for id_ in chosen)
    }
    return Citation(
        case=case.id,
        title=case.title,
        formula=deparse(case.specification.formula.whole),
        weights=deparse(case.specification.weights) if case.specification.weights else None,
        options=case.options,
        methods=sources_of(chosen, case.questions),
        digits=digits,
        values=[
            replace(_cited(id_, case.exact[id_], case.quantities[id_], digits), estimator=estimators[id_.quantity])
            for id_ in chosen
        ],
        contrasts=describe_contrasts(case.exact.model.design),
        cautions=list_cautions(case, list(estimators)),
        data=data,
        suite=suite_version() if is_published(case) else None,
        year=suite_record()["year"],
        errata=[
            entry for entry in suite_record()["errata"] if entry["case"] == case.id and entry["quantity"] in chosen
        ],
    )


def _as_r_prints(expected: Expected) -> str | None:
    """As in a document, or else at R's default of seven digits."""
    return expected.fullest_print or (expected.r and alone(from_text(expected.r), DOUBLE.pass_digits))


def _cited(quantity: str, number: Any, expected: Expected, digits: int) -> CitedValue:
    cited = CitedValue(
        quantity,
        None,
        r_prints=_as_r_prints(expected),
        r=expected.r,
        r_is=expected.r_is,
        certified=expected.certified,
        note=expected.note,
    )
    if number is None:
        return cited
    real = Real.of(number)
    ratio = real.fraction
    return replace(
        cited,
        value=str(number) if isinstance(number, int) else real.digits(digits),
        fraction=None if ratio is None else str(fmpq(ratio.numerator, ratio.denominator)),  # str(int) has a size limit
        double=repr(float(real)),
        hex=float(real).hex(),
    )
