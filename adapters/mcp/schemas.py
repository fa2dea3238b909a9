"""A tool's arguments as JSON Schema, in the plain form that every client takes."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

_SHAPE = ("type", "properties", "items", "required", "enum")


def schema_of(*parts: type[BaseModel]) -> dict[str, Any]:
    """One flat object with the fields of all the parts."""
    schemas = [_plain(whole, whole.get("$defs", {})) for whole in (part.model_json_schema() for part in parts)]
    return {
        "type": "object",
        "properties": {name: field for each in schemas for name, field in each["properties"].items()},
        "required": [name for each in schemas for name in each.get("required", ())],
        "additionalProperties": False,
    }


def shape_of(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Only the names and the types. A model pays for the rest in every turn, and a refusal names any limit."""
    shape = {key: schema[key] for key in _SHAPE if key in schema}
    if "properties" in shape:
        shape["properties"] = {name: shape_of(field) for name, field in shape["properties"].items()}
    return shape | ({"items": shape_of(shape["items"])} if "items" in shape else {})


def _plain(schema: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """Some clients do not follow references, and some cannot tell the type of an `anyOf`."""
    plain = {key: value for key, value in schema.items() if key not in ("title", "$defs", "discriminator")}
    if reference := plain.pop("$ref", None):
        return _plain({**named[reference.rpartition("/")[2]], **plain}, named)
    if plain.get("default", ...) is None:
        del plain["default"]
    if plain.get("format") == "date-time":
        del plain["format"]  # It would demand an offset, which the lab's own time does not need.
    if "properties" in plain:
        plain["properties"] = {name: _plain(field, named) for name, field in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], named)
    options = [_plain(each, named) for key in ("anyOf", "oneOf") for each in plain.pop(key, ())]
    options = [each for each in options if each != {"type": "null"}]
    if len(options) == 1:
        return options[0] | plain
    return plain | ({"anyOf": options} if options else {})
