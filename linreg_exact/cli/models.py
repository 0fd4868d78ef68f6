"""The options that describe a model on a data file, which `fit`, `cite` and `record` share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import click

from linreg_exact.cli.common import CommandFunction, check_outputs, file_options
from linreg_exact.cli.progress import progress
from linreg_exact.common.errors import LinregError
lazy from linreg_exact.api.fitting import warn_of_notices
lazy from linreg_exact.api.loading import broadcast
lazy from linreg_exact.cases.case import Case
lazy from linreg_exact.cases.questions import FIELDS, Questions
lazy from linreg_exact.common.arguments import probability
lazy from linreg_exact.data.frame import Frame
lazy from linreg_exact.data.read.files import read_file
lazy from linreg_exact.data.read.options import FileOptions
lazy from linreg_exact.data.read.sources import find_file, load
lazy from linreg_exact.data.wanted import Wanted, matching
lazy from linreg_exact.formula.design import Design
lazy from linreg_exact.formula.specification import OPTIONS, Specification
lazy from linreg_exact.formula.terms import Formula
lazy from linreg_exact.publishing.provenance import provenance_of

level_option = click.option("--level", default="0.95", metavar="P", show_default=True, help="Of every interval.")
tol_option = click.option("--tol", metavar="T", help="Alias columns by R's rule, with this tolerance. R uses 1e-7.")
_MODEL_OPTIONS: list[Callable[[CommandFunction], CommandFunction]] = [
    click.option("--weights", metavar="COLUMN", help="A column of weights, or an expression such as 1/x."),
    click.option("--subset", metavar="EXPR", help="Use only these rows: a condition, or row numbers such as 1:20."),
    click.option("--contrasts", multiple=True, metavar="KIND|NAME=KIND", help="Such as contr.sum. Repeatable."),
    click.option("--vcov", metavar="KIND", help="Use robust errors: HC0 to HC4, or NeweyWest."),
    click.option("--cluster", multiple=True, metavar="COLUMN", help="Cluster the errors by this. Twice for two ways."),
    click.option("--lag", metavar="N", help="The lag of NeweyWest errors."),
    click.option("--hypothesis", multiple=True, metavar="TEXT", help="Also test this, such as 'a = b'. Repeatable."),
    click.option("--emmeans", multiple=True, metavar="FACTOR", help="Also give its marginal means and their pairs."),
    click.option("--adjust", metavar="METHOD", help="Of the pairs' p-values: none, bonferroni or holm. Default: none."),
    click.option("--nested", metavar="FORMULA", help="Also compare with this smaller model."),
    click.option(
        "--predict", multiple=True, metavar="NAME=1,2|FILE", help="Also predict for these new values. Repeatable."
    ),
    level_option,
    file_options,
]


_QUESTION_OPTIONS = [
    click.option("--anova-type", type=click.Choice(["1", "2", "3"]), multiple=True, help="Also this ANOVA table."),
    click.option("--drop1", is_flag=True, help="Also test leaving out each term."),
    click.option("--vif", is_flag=True, help="Also the variance inflation factors."),
    click.option("--bptest", is_flag=True, help="Also the Breusch-Pagan test."),
    click.option("--dwtest", is_flag=True, help="Also the Durbin-Watson statistic."),
]


def question_options(command: CommandFunction) -> CommandFunction:
    """The options that ask for further tables."""
    for option in reversed(_QUESTION_OPTIONS):
        command = option(command)
    return command


def chosen_questions(options: Mapping[str, Any]) -> list[str]:
    """The names of the further tables that those options ask for."""
    tables = [f"anova{kind}" for kind in dict.fromkeys(options["anova_type"]) if kind != "1"]
    return tables + [name for name in ("drop1", "vif", "bptest", "dwtest") if options[name]]


def model_options(command: CommandFunction) -> CommandFunction:
    """The options that say which model to fit, and how to read its data."""
    for option in reversed(_MODEL_OPTIONS):
        command = option(command)
    return command


def read(data: str, wanted: Wanted, options: Mapping[str, Any], outputs: Sequence[Path | None] = ()) -> Frame:
    """The wanted columns of a file, which must not be one of the outputs."""
    check_outputs(outputs, [path := find_file(data)])
    with progress("reading") as update:
        return read_file(path, wanted, FileOptions(options["decimal"], options["encoding"], options["sheet"]), update)


def read_model(
    data: str, options: Mapping[str, Any], outputs: Sequence[Path | None] = ()
) -> tuple[Frame, Specification, Specification | None]:
    """The data, the model, and any smaller model to compare it with."""
    specification = Specification.from_fields({**options, "contrasts": _contrasts(options["contrasts"])})
    smaller = specification.with_formula(Formula.parse(options["nested"])) if options["nested"] else None
    wanted = specification.wanted.merge(smaller.wanted) if smaller else specification.wanted
    check_outputs(outputs, map(Path, options["predict"]))
    wanted = wanted.grouping_by(Questions.from_fields(options).clusters)
    return load(read(data, wanted, options, outputs), wanted), specification, smaller


def _contrasts(given: Sequence[str]) -> dict[str, str]:
    """Either side of NAME=KIND may hold a further = within brackets."""
    found = {}
    for text in given:
        depths = accumulate((char == "(") - (char == ")") for char in text)
        split = next((place for place, depth in enumerate(depths) if text[place] == "=" and not depth), -1)
        found[text[: max(split, 0)].strip()] = text[split + 1 :]
    return found


def read_case(data: str, options: Mapping[str, Any], outputs: Sequence[Path | None] = ()) -> Case:
    """The same as a case, with no quantities yet."""
    level, name = probability(options["level"]), Path(data).name
    frame, specification, smaller = read_model(data, options, outputs)
    title = options.get("title") or f"{options['formula']} on {name}"
    case = Case(
        name,
        specification,
        frame,
        {},
        title,
        nested=smaller.formula if smaller else None,
        level=level,
        questions=Questions.from_fields(options),
    )
    design = case.exact.model.design
    warn_of_notices(case.exact.model, specification)
    if not options["predict"]:
        return case
    new = new_rows(design, options)
    return replace(case, new=load(new, replace(design.wanted_for_prediction, others=True)))


def new_rows(design: Design, options: Mapping[str, Any]) -> Frame:
    """Those that --predict gives."""
    given, wanted = options["predict"], design.wanted_for_prediction
    wanted = replace(wanted, others=not wanted.names)  # with no predictors, any column gives the number of rows
    if len(given) == 1 and ("=" not in given[0] or Path(given[0]).is_file()):
        return read(given[0], wanted, {**options, "sheet": None})
    if not all("=" in text for text in given):
        raise LinregError("--predict takes one file, or NAME=VALUES for each predictor.")
    columns: dict[str, list[str]] = {}
    for name, _, values in (text.partition("=") for text in given):
        columns.setdefault(name.strip(), []).extend(values.split(","))
    wanted.select(list(columns), "--predict, which takes one NAME=VALUES at a time,")
    if unused := [name for name in columns if wanted.names and not matching(name, wanted.names)]:
        raise LinregError(f"--predict gives {unused[0]!r}, which is not a predictor of the model.")
    return load(broadcast({name: values if values[1:] else values[0] for name, values in columns.items()}), wanted)


def provenance(data: str) -> dict[str, Any]:
    """That of the command that is running. Its words are as they were typed, but with no folder in a file's name."""
    context = click.get_current_context()
    arguments, options = [], []
    for parameter in context.command.params:
        given = context.params.get(name := parameter.name or "")
        if context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            continue
        for value in given if isinstance(given, tuple) else [given]:
            is_file = isinstance(value, Path) or (name in ("data", "source", "predict") and Path(str(value)).is_file())
            text = Path(str(value)).name if is_file else str(value)
            if isinstance(parameter, click.Argument):
                arguments.append(text)
            else:
                options += [parameter.opts[0]] if value is True else [parameter.opts[0], text]
    model = {name: context.params.get(name) for name in ("formula", *OPTIONS, *FIELDS, "nested", "level")}
    return provenance_of(find_file(data), model, [context.command.name or "", *arguments, *options])
