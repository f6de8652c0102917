"""The strategies that the dashboard offers, read from their schema so that a new one shows too."""

import json
from typing import TypedDict, get_args

from cgan.base.model import Model
from cgan.schema.strategies import AnyStrategy, CloningGan


class Entry(TypedDict):
    title: str
    options: dict[str, float]
    """Its own options that are numbers, with their defaults."""


def as_module() -> str:
    """JavaScript whose default export has an `Entry` for each strategy's name."""
    entries = {_name(strategy): _entry(strategy) for strategy in get_args(AnyStrategy)}
    return f"export default {json.dumps(entries)};\n"


def _name(strategy: type[Model]) -> str:
    return str(strategy.model_fields["name"].default)


def _entry(strategy: type[Model]) -> Entry:
    title = _name(strategy).replace("_", " ").title()
    if not issubclass(strategy, CloningGan):
        title += " (baseline)"
    options = {
        name: field.default
        for name, field in strategy.model_fields.items()
        if field.annotation in (int, float) and name not in CloningGan.model_fields
    }
    return Entry(title=title, options=options)
