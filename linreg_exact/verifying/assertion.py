"""An assertion that results on your own data are right."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import UNSUPPORTED
from linreg_exact.adapters.wire import encode_result
from linreg_exact.api.loading import broadcast, load_weighted
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.cases.questions import FIELDS, Questions
from linreg_exact.checking.replies import SHORTHANDS, Malformed, Reader, check_names, list_unstored_ids
from linreg_exact.common.arguments import one_of, probability
from linreg_exact.common.errors import LinregError
from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.read.sources import load
from linreg_exact.formula.specification import Specification
from linreg_exact.grading.authoring import with_quantities
from linreg_exact.grading.case_tolerances import FixedTolerances
from linreg_exact.grading.conventions import accepting
from linreg_exact.grading.explanations import Explainer
from linreg_exact.grading.findings import group_failures
from linreg_exact.grading.grader import Answer, Grader
from linreg_exact.reports import terminal
from linreg_exact.results.defaults import ALTERNATIVES
from linreg_exact.verifying.check import Names, as_list

_NEEDS = {
    "slope": "It needs a single predictor; give `estimate` instead.",
    "predict": "Pass the new rows as `new`.",
    "cor": "It needs a plain line, with no weights.",
}


def assert_agrees(
    results: Mapping[str, Any],
    formula: str,
    data: Any,
    digits: int = DOUBLE.pass_digits,
    *,
    weights: Any = None,
    new: Any = None,
    level: Any = 0.95,
    alternative: str = "two.sided",
    accept: Names = (),
    subset: Any = None,
    contrasts: Any = None,
    **questions: Any,
) -> None:
    """Asserts that every value in the results is the exact answer on your data, to this many digits.

    The results are named as an implementation names them. A value that is zero to the precision of the data is
    compared on the scale of the response. `questions` are a fixture's vcov, cluster, lag, hypothesis, emmeans and
    adjust.
    """
    __tracebackhide__ = True
    if not isinstance(results, Mapping):
        raise LinregError(f"The results must be a mapping such as {{'slope': 1.3}}, not {type(results).__name__}.")
    if digits not in range(1, DOUBLE.most_digits + 1):
        raise LinregError(f"digits must be a whole number from 1 to {DOUBLE.most_digits}, not {digits!r}.")
    if unknown := [name for name in questions if name not in FIELDS]:
        raise TypeError(f"assert_agrees() got an unexpected keyword argument {unknown[0]!r}")
    specification, asked = (
        Specification.parse(formula, weights, None, subset, contrasts),
        Questions.from_fields(questions),
    )
    case = Case(
        "your data",
        specification,
        load_weighted(data, specification.wanted.grouping_by(asked.clusters), weights),
        quantities={},
        level=probability(level),
        alternative=one_of(alternative, ALTERNATIVES, "alternative"),
        questions=asked,
        digits=digits,
    )
    if new is not None:
        case = replace(case, new=load(broadcast(new), case.exact.model.design.wanted_for_prediction))
    case, answer = _read(case, results)
    # R's rule for rank excuses nothing here.
    outcomes = Grader(case, case.exact, FixedTolerances(case, case.exact)).against_truth(answer)
    outcomes = accepting(Explainer().explained(outcomes), as_list(accept))
    if failures := [outcome for outcome in outcomes if outcome.fails]:
        failure_count = sum(each.entries.failure_count if each.entries else 1 for each in failures)
        value_count = sum(each.entries.graded_count if each.entries else 1 for each in outcomes)
        heading = f"{failure_count} of {value_count} values do not agree with the exact answer to {digits} digits."
        raise AssertionError("\n".join([heading, *terminal.findings_lines(group_failures(failures))]))


def _read(case: Case, results: Mapping[str, Any]) -> tuple[Case, Answer]:
    """The case with every value of the given quantities, on every row, and what the results say of those."""
    if not results:
        raise LinregError("There are no results to check.")
    check_names(results, "The mapping of results")
    names = list(dict.fromkeys("estimate" if name in SHORTHANDS else name for name in results))
    case = with_quantities(case, [], [name for name in names if not QUANTITIES[name].read_array])
    case = replace(case, graded_names=names)
    reader = Reader(case.exact, np.arange(case.frame.length), np.arange(case.new.length if case.new else 0))
    try:
        encoded = encode_result(results)
        array_ids = [id_ for id_ in list_unstored_ids(case, case.exact, encoded) if id_.is_array]
        for name, given in encoded.items():
            if _holds_unsupported(given):
                raise AssertionError(f'{name} holds "{UNSUPPORTED}" in place of a number.')
            answer = reader.read({name: given}, case.quantities, [name], array_ids)
            if not answer.asked and not answer.arrays:
                advice = _NEEDS.get(name.partition(".")[0], "")
                raise LinregError(f"This model has no {name} to compare with. {advice}".strip())
        return case, reader.read(encoded, case.quantities, results, array_ids)
    except (Malformed, TypeError) as error:
        raise LinregError(f"The results cannot be read: {error}") from None


def _holds_unsupported(given: Any) -> bool:
    if isinstance(given, dict | list):
        return any(map(_holds_unsupported, given.values() if isinstance(given, dict) else given))
    return bool(given == UNSUPPORTED)
