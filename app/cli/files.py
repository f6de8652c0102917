"""Reads the YAML and JSON files that people write."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter

from cgan.base.errors import InputError

MAX_MB = 8
T = TypeVar("T")


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as typed, so the model decides what it is: `no` and `01` stay names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuses a repeated key, and leaves out a null, so that the field has its default."""
        counts = Counter(str(key.value) for key, _ in node.value)
        for key, _ in node.value:
            if counts[str(key.value)] > 1:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
        pairs = [(key, value) for key, value in node.value if not _is_null(value)]
        return super().construct_mapping(yaml.MappingNode(node.tag, pairs), deep)


def _is_null(node: yaml.Node) -> bool:
    is_unquoted = isinstance(node, yaml.ScalarNode) and not node.style
    return is_unquoted and node.value in ("null", "~", "")


def read_model(path: Path, model: TypeAdapter[T]) -> T:
    """Read a file as JSON if it ends in .json, and else as YAML, and validate it.

    Raises:
        InputError: If it is too large, or is not a mapping in that format.
        ValidationError: If its fields do not fit the model.
    """
    if path.stat().st_size > MAX_MB * 2**20:
        raise InputError(f"{path} is larger than {MAX_MB} MB")
    data = path.read_bytes()
    is_json = path.suffix.lower() == ".json"
    try:
        content = json.loads(data) if is_json else yaml.load(data, _TextLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold fields, as in `name: ...`")
    return model.validate_python(content, strict=False)
