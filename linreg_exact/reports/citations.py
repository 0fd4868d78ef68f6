"""A citation as text, JSON or BibTeX."""

import hashlib
import json
import re
from dataclasses import asdict

from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.cases.questions import option_text
from linreg_exact.cases.yaml_files import FORMAT
from linreg_exact.publishing.citation import Citation, CitedValue
from linreg_exact.reports.wording import safe

_R_IS = {"noise": "rounding error", "rule": "because R drops a column as collinear", "wrong": "R is wrong here"}
_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "<": r"\textless{}", ">": r"\textgreater{}"}
_TEX |= {"ö": r"{\"o}"} | {char: "\\" + char for char in "&%$#_"}


def to_text(citation: Citation) -> str:
    """For a person to read."""
    lines = [f"{citation.case}: {citation.title}", _model(citation)]
    for value in citation.values:
        lines += ["", value.quantity, *(f"  {label:<11}{text}" for label, text in _fields(value).items() if text)]
    lines += ["", f"Contrasts  {citation.contrasts}"] * bool(citation.contrasts)
    lines += ["", *(f"Caution  {caution}" for caution in citation.cautions)] * bool(citation.cautions)
    lines += ["", *(f"Method   {source}" for source in citation.methods)] * bool(citation.methods)
    if own := citation.provenance:
        exact = f"Values are exact for the numbers in the file, correctly rounded to {citation.digits} digits."
        lines += ["", exact, _confirmation(citation), f"File      {own['file']}", f"SHA-256   {own['sha256']}"]
        lines += [f"Model     {_model(citation)}", f"Software  {own['software']}", f"Command   {own['command']}"]
        return safe("\n".join(lines[3:]), most=10**8)
    data = citation.data
    lines += ["", f"Values are exact for the decimal data as published, correctly rounded to {citation.digits} digits."]
    lines += [f"Data     {data['name']}: {data['origin']}", f"Terms    {data['terms']}", f"SHA-256  {data['sha256']}"]
    lines.append(f"Suite    {_suite(citation)}")
    lines += [f"Erratum  {entry['quantity']} was {entry['was']}: {entry['why']}" for entry in citation.errata]
    return safe("\n".join(lines), most=10**8)


def _model(citation: Citation) -> str:
    options = citation.provenance["model"] if citation.provenance else citation.options
    given = (f"{name} {option_text(value)}" for name, value in options.items() if value and name != "formula")
    return ", ".join([citation.formula, *given])


def _confirmation(citation: Citation) -> str:
    if citation.confirmed:
        return "A separate implementation in mpmath gives the same digits."
    return "The model is too large for the separate implementation in mpmath, so that has not confirmed them."


def _suite(citation: Citation) -> str:
    return f"linreg-exact, suite version {citation.suite}" if citation.suite else "not part of the published suite"


def _fields(value: CitedValue) -> dict[str, str | None]:
    return {
        "value": value.value or "NA",
        "fraction": value.fraction,
        "double": value.double and f"{value.double} ({value.hex})",
        "R prints": value.r_prints and value.r_prints + (f" ({_R_IS[value.r_is]})" if value.r_is else ""),
        "R holds": value.r,
        "certified": value.certified,
        "note": value.note,
        "estimator": value.estimator,
    }


def to_json(citation: Citation) -> str:
    """For a program to read."""
    return json.dumps({"format": FORMAT} | asdict(citation), indent=1)


def to_bibtex(citation: Citation) -> str:
    """The maintainers are named as the authors only of the published suite."""
    values = "; ".join(f"{value.quantity} = {value.value or 'NA'}" for value in citation.values)
    data, own = citation.data, citation.provenance
    fields = {"author": "The linreg-exact maintainers"} if citation.suite else {"key": citation.case}
    fields["title"] = f"Exact reference values for {citation.case} ({_model(citation)})"
    fields["howpublished"] = f"Computed with {own['software']}" if own else _suite(citation)
    fields |= {"year": citation.year} if citation.year else {}
    fields["note"] = f"{values}. Data: {data['name' if own else 'origin']}, SHA-256 {data['sha256']}"
    names_by_estimator: dict[str, dict[str, None]] = {}
    for value in citation.values:
        names_by_estimator.setdefault(value.estimator or "", {})[value.quantity.partition("[")[0]] = None
    fields["note"] += "".join(f". For {', '.join(names)}: {text}" for text, names in names_by_estimator.items() if text)
    fields["note"] += f". Contrasts: {citation.contrasts}" * bool(citation.contrasts)
    fields["note"] += "".join(f". Caution: {caution.removesuffix('.')}" for caution in citation.cautions)
    fields["note"] += "".join(f". Method: {source}" for source in citation.methods)
    fields["note"] += f". {_confirmation(citation)} Command: {own['command']}" if own else ""
    escaped = {name: safe(text, 10**8).translate(str.maketrans(_TEX)) for name, text in fields.items()}
    for name in escaped.keys() & {"author", "title"}:  # so that a style neither splits one nor lower-cases the other
        escaped[name] = "{" + escaped[name] + "}"
    return "\n".join([f"@misc{{{_key(citation)},", *(f"  {name} = {{{text}}}," for name, text in escaped.items()), "}"])


def _key(citation: Citation) -> str:
    """A key holds few characters and ignores their case, so a hash tells apart whatever that would merge."""
    quantities = [value.quantity for value in citation.values]
    label = f"linreg-exact {citation.case} {quantities[0] if len(quantities) == 1 else ''}"
    key = re.sub(r"[^A-Za-z0-9]+", "-", label).strip("-")
    if len(quantities) == 1 and quantities[0] in QUANTITIES and not citation.provenance:
        return key
    identity = [*quantities, _model(citation), citation.data["sha256"]] if citation.provenance else quantities
    return f"{key}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:6]}"
