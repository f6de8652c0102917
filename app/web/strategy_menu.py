"""The strategies that the dashboard offers, read from their schema so that a new one shows too."""

import json
from typing import TypedDict, get_args

from pydantic import JsonValue

from cgan.base.model import Model
from cgan.schema.strategies import AnyStrategy, CloningGan


class Entry(TypedDict):
    title: str
    description: str
    options: dict[str, JsonValue]
    """The JSON Schema of each: its title, default, and bounds or choices. Its own come first."""


def as_module() -> str:
    """JavaScript whose default export has an `Entry` for each strategy's name."""
    entries = {_name(strategy): _entry(strategy) for strategy in get_args(AnyStrategy)}
    return f"export default {json.dumps(entries)};\n"


def _name(strategy: type[Model]) -> str:
    return str(strategy.model_fields["name"].default)


def _entry(strategy: type[Model]) -> Entry:
    schema = strategy.model_json_schema()
    options = {name: option for name, option in schema["properties"].items() if name != "name"}
    own = {name: option for name, option in options.items() if name not in CloningGan.model_fields}
    return Entry(
        title=_name(strategy).replace("_", " ").capitalize(),
        description=schema.get("description", ""),
        options=own | options,
    )
