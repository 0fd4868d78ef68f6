"""The published JSON Schemas, and validation against them."""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

lazy import fastjsonschema

FOLDER = Path(__file__).parent


@cache
def _validator(schema: str, definition: str | None) -> Callable[[Any], Any]:
    rules = json.loads((FOLDER / f"{schema}.schema.json").read_text(encoding="utf-8"))
    if definition:
        rules = {
            "$schema": rules["$schema"],
            "definitions": rules["definitions"],
            "$ref": f"#/definitions/{definition}",
        }
    validate: Callable[[Any], Any] = fastjsonschema.compile(rules, use_default=False)
    return validate


def violation(document: Any, schema: str, definition: str | None = None) -> str | None:
    """What is wrong with a document, if anything."""
    try:
        _validator(schema, definition)(document)
    except fastjsonschema.JsonSchemaValueException as error:
        place = error.name.removeprefix("data").lstrip(".") or "the top level"
        expected = error.definition.get("description") if error.rule in ("pattern", "anyOf", "oneOf") else None
        if expected:
            return f"{place} must be {expected}"
        if error.rule == "const":
            return f"{place} must be {error.rule_definition!r}"
        if error.rule == "required":
            return f"{place} needs {', '.join(name for name in error.rule_definition if name not in error.value)}"
        if error.rule == "additionalProperties":
            unknown = sorted(set(error.value) - set(error.definition.get("properties", ())))
            return f"{place} has the unknown field {unknown[0]!r}"
        return re.sub(r"^data\.?", "", error.message).strip()[:300]
    return None
