"""`fit` and `cor`."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from linreg_exact.api.backends import ENGINES
from linreg_exact.cli.common import DIGITS, FILE, emit, file_options
from linreg_exact.cli.models import (
    chosen_questions,
    level_option,
    model_options,
    new_rows,
    provenance,
    question_options,
    read,
    read_model,
    tol_option,
)
from linreg_exact.cli.progress import working
lazy from linreg_exact.api.correlation import cor_test
lazy from linreg_exact.api.fit import Fit
lazy from linreg_exact.api.fitting import fit_with_notices, name_of_file
lazy from linreg_exact.api.loading import load_weighted
lazy from linreg_exact.api.tables import Table
lazy from linreg_exact.common.arguments import probability
lazy from linreg_exact.data.wanted import Wanted
lazy from linreg_exact.formula.specification import Specification
lazy from linreg_exact.results.estimators import describe_contrasts, describe_covariance

_engine = click.option("--engine", type=click.Choice(ENGINES), default="exact", show_default=True)
_digits = click.option(
    "--digits", type=DIGITS, metavar="N", help="Significant digits. Default: R's in text, 50 in JSON."
)
_json = click.option("--json", "json_file", type=FILE, help="Write the results as JSON; - for standard output.")


def _note_dropped(rows: int) -> None:
    if rows:
        click.echo(f"Note: {rows:,} row{'s' * (rows > 1)} with missing values left out.", err=True)


@click.command()
@click.argument("formula")
@click.argument("data")
@_engine
@model_options
@tol_option
@question_options
@click.option("--anova", is_flag=True, help="Also print the sequential ANOVA table.")
@click.option("--confint", is_flag=True, help="Also print the coefficients' confidence intervals.")
@click.option("--interval", type=click.Choice(["prediction", "confidence"]), default="prediction", show_default=True)
@click.option("--influence", type=click.IntRange(1), is_flag=False, flag_value=10, metavar="[N]",
              help="Also print the N most influential rows. Default: 10.")  # fmt: skip
@_digits
@_json
@click.option("--plot", type=FILE, help="Draw the fit and its diagnostics, as .png, .svg or .pdf.")
def fit(data: str, digits: int | None, json_file: Path | None, **options: Any) -> None:
    """Fit a linear model and print R's summary.

    DATA is a CSV, TSV, compressed CSV, Parquet or .xlsx file, - for standard input, or a bundled data set's name.
    """
    level = probability(options["level"])
    robust = {"vcov": options["vcov"], "cluster": options["cluster"] or None, "lag": options["lag"]}
    with working("fitting"):
        model, smaller = _fits(data, options, json_file)
        extras = _extras(model, smaller, level, robust, options)
        is_robust = any(value is not None for value in robust.values())
        if is_robust:
            _label_classical_tables(extras, model)
        blocks = (
            [] if json_file == Path("-") else [model.summary(digits, **robust), *_texts(extras, level, digits, options)]
        )
    if not blocks:
        _note_dropped(model.dropped)
    for block in blocks:
        click.echo(block)
    if json_file:
        with working("working out digits"):
            tables: dict[str, Any] = {
                "tidy": model.tidy(level, **robust),
                "glance": model.glance(),
                "anova": model.anova(),
            } | extras
            if is_robust and model.model.model_df:
                tables["waldtest"] = model.waldtest(**robust)
            _label_classical_tables(tables, model)
            about = {
                "format": 1,
                "dropped": model.dropped,
                "provenance": provenance(data) | {"engine": options["engine"]},
                "estimators": {name: table.caption for name, table in tables.items() if table.caption},
                "contrasts": describe_contrasts(model.model.design),
            }
            text = json.dumps(about | {name: table.to_json(digits) for name, table in tables.items()}, indent=1)
        emit(json_file, text)
    if options["plot"]:
        with working("drawing"):
            model.plot(options["plot"], level=level)


def _label_classical_tables(tables: Mapping[str, Any], fit: Fit) -> None:
    """Name the classical covariance on each of `tables` that has tests or intervals and names no other."""
    label = f"Covariance: {describe_covariance(fit.model)}"
    for name, table in tables.items():
        if name not in ("vif", "bptest", "dwtest", "influence") and not table.caption.startswith("Covariance"):
            table.add_caption(f"{label}\n{table.caption}".strip())


def _fits(data: str, options: Mapping[str, Any], json_file: Path | None) -> tuple[Fit, Fit | None]:
    """Of the model, and of any smaller one."""
    frame, specification, smaller = read_model(data, options, [json_file, options["plot"]])

    def fit_to_data(which: Specification) -> Fit:
        own = load_weighted(frame, which.wanted, None)
        return fit_with_notices(own, which, options["engine"], name_of_file(data), reload=lambda names: frame)

    return fit_to_data(specification), fit_to_data(smaller) if smaller else None


def _extras(
    model: Fit, smaller: Fit | None, level: Any, robust: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The tables and records that the options ask for, beside the summary."""
    extras = {"anova": model.anova()} if options["anova"] or "1" in options["anova_type"] else {}
    extras |= _further_answers(model, level, robust, options)
    if smaller:
        extras["nested"] = smaller.anova(model)
    if options["confint"]:
        extras["confint"] = model.confint(level, **robust)
    if options["predict"]:
        extras["predict"] = _predictions(model, level, options)
    if options["influence"]:
        extras["influence"] = model.augment().largest(".cooksd", options["influence"])
    return extras


def _texts(extras: Mapping[str, Any], level: Any, digits: int | None, options: Mapping[str, Any]) -> Iterator[str]:
    headings = {"confint": "Confidence intervals", "predict": f"Predictions, with {options['interval']} intervals"}
    headings = {name: f"{text} ({float(100 * level):g}%):\n" for name, text in headings.items()}
    headings["influence"] = "Most influential rows:\n"
    for name, table in extras.items():
        text = table.text(digits, rows=len(table)) if isinstance(table, Table) else table.text(digits)
        yield f"{table.caption}\n" * bool(table.caption) + f"{headings.get(name, '')}{text}\n"


def _further_answers(model: Fit, level: Any, robust: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    answers = {
        name: model.anova(type=name[-1]) if name.startswith("anova") else getattr(model, name)()
        for name in chosen_questions(options)
    }
    if options["hypothesis"]:
        answers["hypothesis"] = model.hypothesis(options["hypothesis"], **robust)
    if factors := options["emmeans"]:
        answers["emmeans"] = model.emmeans(factors, level, **robust)
        answers["pairs"] = model.pairs(factors, options["adjust"] or "none", **robust)
    return answers


def _predictions(model: Fit, level: Any, options: Mapping[str, Any]) -> Table:
    """Beside the new values themselves."""
    new = new_rows(model.model.design, options)
    predicted = model.predict(new, options["interval"], level)
    inputs = {f"`{name}`" if name in predicted else name: new.values(name) for name in new.heads}
    return Table(inputs | {name: predicted[name] for name in predicted.columns})


@click.command()
@click.argument("x")
@click.argument("y")
@click.argument("data")
@_engine
@click.option(
    "--alternative", type=click.Choice(["two.sided", "less", "greater"]), default="two.sided", show_default=True
)
@level_option
@_digits
@file_options
@_json
def cor(x: str, y: str, data: str, digits: int | None, json_file: Path | None, **options: Any) -> None:
    """Test the correlation of two columns, as R's cor.test does."""
    with working("testing"):
        frame = read(data, Wanted().including([x, y]), options, [json_file])
        test = cor_test(x, y, options["alternative"], options["level"], options["engine"], data=frame)
        text = test.text(digits or 7)
    _note_dropped(frame.length - test["parameter"] - 2)
    if json_file != Path("-"):
        click.echo(text)
    if json_file:
        emit(json_file, json.dumps({"format": 1} | test.to_json(digits), indent=1))
