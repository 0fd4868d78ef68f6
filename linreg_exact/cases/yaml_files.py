"""YAML read strictly, with every scalar as text, and written atomically."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from linreg_exact.common import limits
from linreg_exact.common.errors import FixtureError
from linreg_exact.common.writing import write_atomically

FORMAT = 1


def read_yaml(path: Path, until: str | None = None, newest: int = FORMAT) -> Any:
    """With `until`, reading stops once that top-level field has been read. A format above `newest` is an error."""
    try:
        if path.stat().st_size > limits.FIXTURE_BYTES:
            raise FixtureError(f"{path} is larger than {limits.FIXTURE_BYTES // 10**6} MB. Put data in a CSV file.")
        events = yaml.parse(path.read_text(encoding="utf-8-sig"), Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        if next(starts, None) is None:
            raise FixtureError(f"{path} is empty.")
        document = _node(next(events), events, 0, until)
        if not until and any(_node(next(events), events, 0) for _ in starts):
            raise FixtureError(f"{path} holds more than one YAML document.")
    except (OSError, UnicodeDecodeError) as error:
        problem = getattr(error, "strerror", "the text is not UTF-8")
        raise FixtureError(f"{path} cannot be read: {problem}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise FixtureError(f"{path}, line {line}: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise FixtureError(f"{path} is not YAML: {str(error).splitlines()[0]}.") from None
    if isinstance(document, dict) and document.get("format", str(FORMAT)) not in map(str, range(1, newest + 1)):
        raise FixtureError(f"{path} has format {document['format']!r}, and this release reads format {newest}.")
    return document


def _node(event: Any, events: Iterator[Any], depth: int, until: str | None = None) -> Any:
    if type(event) is yaml.ScalarEvent:
        return event.value
    if isinstance(event, yaml.AliasEvent):
        raise _refusal("aliases are not allowed; write the value out", event)
    if depth >= limits.FIXTURE_DEPTH:
        raise _refusal(f"the nesting is deeper than {limits.FIXTURE_DEPTH}", event)
    if isinstance(event, yaml.SequenceStartEvent):
        items = []
        while type(item := next(events)) is not yaml.SequenceEndEvent:
            items.append(_node(item, events, depth + 1))
        return items
    fields: dict[str, Any] = {}
    while until not in fields and type(key := next(events)) is not yaml.MappingEndEvent:
        if type(key) is not yaml.ScalarEvent:
            raise _refusal("a key must be plain text", key)
        if key.value in fields:
            raise _refusal(f"{key.value!r} appears twice", key)
        fields[key.value] = _node(next(events), events, depth + 1)
    return fields


def _refusal(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


class Inline(dict[str, Any]):
    """A mapping to be written on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Scalars that PyYAML leaves unquoted, but that other parsers of YAML 1.1 or 1.2 read as booleans or numbers.
_AMBIGUOUS_SCALAR = re.compile(r"[yYnN]|[-+]?(\d[\d_]*\.?[\d_]*|\.\d+)([eE][-+]?\d+)?|0o[0-7]+")


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    style = "|" if "\n" in text else "'" if _AMBIGUOUS_SCALAR.fullmatch(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True))
_Dumper.add_representer(Inline, lambda dumper, fields: dumper.represent_mapping("tag:yaml.org,2002:map", fields, True))


def write_yaml(path: Path, document: Any) -> None:
    """Lists go on one line, and text of several lines in a block."""
    write_atomically(path, yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20))
