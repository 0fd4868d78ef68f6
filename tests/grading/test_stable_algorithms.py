"""No backward-stable algorithm is blamed, in any quantity of any case."""

from functools import cache

import pytest
from conftest import CASES, case_named
from stable_algorithms import ALGORITHMS

from linreg_exact.checking.implementations import open_implementation
from linreg_exact.hunting.search import Hunt


@cache
def open_algorithm(name):
    return open_implementation(ALGORITHMS[name], 600)


@pytest.mark.parametrize("case_id", CASES)
def test_every_stable_algorithm_passes(case_id):
    outcomes = [(name, outcome) for name in ALGORITHMS for outcome in open_algorithm(name).grade(case_named(case_id))]
    assert [(name, outcome.id, outcome.detail) for name, outcome in outcomes if outcome.fails] == []
    is_admitted = open_algorithm("householder").admits(case_named(case_id))
    assert any(outcome.is_returned for _, outcome in outcomes) == is_admitted


@pytest.mark.parametrize(("seed", "name"), list(enumerate(ALGORITHMS)))
def test_a_hunt_blames_no_stable_algorithm(seed, name, tmp_path):
    hunt = Hunt(open_algorithm(name), seed, inputs=15)
    hunt.search()
    assert hunt.tried
    assert [finding.cause for finding in hunt.save(tmp_path)] == []
