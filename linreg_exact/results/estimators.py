"""Describes the estimator behind a number, in enough detail to compute it again."""

from linreg_exact.formula.design import Design
from linreg_exact.formula.variables import CodedFactor
from linreg_exact.results.fitted import FittedModel
from linreg_exact.results.sandwich import NEWEY_WEST, Robust, Sandwich

_MAX_LISTED_LEVELS = 12
_RESIDUAL_DIVISORS = {"HC2": "1 - h", "HC3": "(1 - h)^2", "HC4": "(1 - h)^min(4, n h / p)"}


def describe_covariance(model: FittedModel, robust: Robust | None = None, sandwich: Sandwich | None = None) -> str:
    """Return the covariance's name, its small-sample factor, its cluster counts and the degrees of freedom.

    `robust` names it and `sandwich` holds its clusters. Without them, it is the classical covariance.
    """
    counts = f"n = {model.nobs} observations, rank p = {model.rank}; tests on {model.residual_df} degrees of freedom"
    if robust is None or sandwich is None:
        return f"classical (not robust), with sigma^2 = SSE / (n - p); {counts}"
    if sandwich.clusters:
        return f"{robust}; {_describe_clusters(model, sandwich)}; {counts}"
    if robust.kind == NEWEY_WEST:
        details = f"Bartlett weights 1 - l / {sandwich.lag + 1} in row order, no prewhitening, no small-sample factor"
    elif robust.kind in _RESIDUAL_DIVISORS:
        details = (
            f"each squared residual over {_RESIDUAL_DIVISORS[robust.kind]} for leverage h, no other small-sample factor"
        )
    elif robust.kind == "HC1":
        details = f"small-sample factor n / (n - p) = {model.nobs}/{model.residual_df}"
    else:
        details = "no small-sample factor"
    return f"{robust}; {details}; {counts}"


def _describe_clusters(model: FittedModel, sandwich: Sandwich) -> str:
    counts = [int(codes.max()) + 1 for _, codes in sandwich.groupings()]
    factor = "small-sample factor G / (G - 1)" + " * (n - 1) / (n - p)" * (sandwich.kind == "HC1")
    if len(counts) == 1:
        second_ratio = f" * {model.nobs - 1}/{model.residual_df}" * (sandwich.kind == "HC1")
        return f"G = {counts[0]} clusters; {factor} = {counts[0]}/{counts[0] - 1}{second_ratio}"
    return (
        f"the covariances for {counts[0]} and {counts[1]} clusters, less that for their {counts[2]} intersections, "
        f"with no eigenvalue correction; {factor}, each with its own cluster count G"
    )


def describe_contrasts(design: Design) -> str:
    """Return each factor's contrasts and level order, or "" if `design` has no factor."""
    return "; ".join(map(_describe_factor, design.factors))


def _describe_factor(factor: CodedFactor) -> str:
    levels = list(factor.levels)
    if len(levels) > _MAX_LISTED_LEVELS:
        levels[_MAX_LISTED_LEVELS - 2 : -1] = ["..."]
    contrast = factor.contrast.text(factor.levels).strip('"')
    return f"{factor.label} has {contrast} on the levels {', '.join(levels)}"
