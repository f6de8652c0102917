"""Reads the YAML and JSON files that people write.

YAML would make a boolean of the name `no`, and a number of the code `01`. So each scalar is kept as
it was typed, and the field in which it stands decides what it is.
"""

import json
import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import TypeAdapter, ValidationError

from app.cli.job_files import Unquoted, with_typed_features, with_typed_rules
from cgan.base.errors import InputError
from cgan.schema.description import Description
from cgan.tables.text import decode

MAX_MB = 8
WITH_EXPONENT = re.compile(r"[+-]?\d+(\.\d*)?[eE]\+?\d{1,2}")
T = TypeVar("T")


class _TextLoader(yaml.SafeLoader):
    """Keeps every scalar as text. Of YAML's own meanings, only `<<` and a field's null remain."""

    yaml_implicit_resolvers = {"<": [("tag:yaml.org,2002:merge", re.compile("<<$"))]}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuses a repeated key. One that overrides what `<<` brings in is not repeated."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if _text(key) and _text(key) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(_text(key))
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Leaves out a null, so that the field has its default, and marks `Unquoted` values."""
        fields = super().construct_mapping(node, deep)
        for name, value in {_text(key): value for key, value in node.value}.items():
            if _is_null(value):
                fields.pop(name, None)
            elif name == "values" and _is_unquoted_list(value):
                fields[name] = Unquoted(item.value for item in value.value)
        return fields


def _text(node: yaml.Node) -> str | None:
    return node.value if isinstance(node, yaml.ScalarNode) else None


def _is_null(node: yaml.Node) -> bool:
    return _is_unquoted(node) and node.value in ("null", "~", "")


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_unquoted_list(node: yaml.Node) -> bool:
    return isinstance(node, yaml.SequenceNode) and all(map(_is_unquoted, node.value))


def read_model(path: Path, model: TypeAdapter[T]) -> T:
    """Read a file as JSON if it ends in .json, and else as YAML, and validate it.

    Raises:
        InputError: If it is too large, or is not a mapping in that format.
        ValidationError: If its fields do not fit the model.
    """
    if path.stat().st_size > MAX_MB * 2**20:
        raise InputError(f"{path} is larger than {MAX_MB} MB")
    is_json = path.suffix.lower() == ".json"
    try:
        text = decode(path.read_bytes())
        content = json.loads(text) if is_json else yaml.load(text, _TextLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold fields, as in `name: ...`")
    if is_json:
        return model.validate_python(content, strict=False)
    found = _validate(with_typed_features(content), model)
    return cast(T, with_typed_rules(found)) if isinstance(found, Description) else found


def _validate(content: dict[str, Any], model: TypeAdapter[T]) -> T:
    """Pydantic reads no whole number from `1e4`, so that is written out where it expects one."""
    try:
        return model.validate_python(content, strict=False)
    except ValidationError as failure:
        for error in failure.errors():
            if error["type"] == "int_parsing" and WITH_EXPONENT.fullmatch(error["input"]):
                _replace(content, error["loc"], f"{Decimal(error['input']):f}")
    return model.validate_python(content, strict=False)


def _replace(content: Any, path: tuple[str | int, ...], text: str) -> None:
    *parents, last = path
    with suppress(LookupError, TypeError):  # A field that a validator added is not in the file.
        for key in parents:
            content = content[key]
        content[last] = text
