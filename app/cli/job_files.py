"""What the scalars of a YAML job mean, where the type of a field alone does not say."""

import re
from contextlib import suppress
from typing import Any

from pydantic import FiniteFloat, JsonValue, TypeAdapter, ValidationError

from cgan.schema.description import Description
from cgan.schema.named_outputs import BooleanOutput, NamedOutput, NumberOutput
from cgan.schema.rules import Rule

BOOLEAN = TypeAdapter(bool)
NUMBER = TypeAdapter(FiniteFloat)
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?")  # Unlike the code 01.
STRING = re.compile(r"""'([^']*)'|"([^"]*)\"""")


class Unquoted(list[str]):
    """A list in which nothing was put in quotes."""


def with_typed_features(job: dict[str, Any]) -> dict[str, Any]:
    """The fields of a job, before they are validated. Those of any other file stay as they are."""
    if not isinstance(job.get("features"), list):
        return job
    conditions = _conditions(job)
    features = [
        _typed_feature(feature, conditions) if isinstance(feature, dict) else feature
        for feature in job["features"]
    ]
    return job | {"features": features}


def with_typed_rules(job: Description) -> Description:
    """In a rule's `then`, `on` is true for a yes-or-no output, and a name for a category."""
    if not job.outputs:
        return job
    rules = tuple(_typed_rule(rule, job.outputs) for rule in job.rules)
    return job.model_copy(update={"rules": rules})


def _conditions(job: dict[str, Any]) -> str:
    """All of the job's constraints, `when`s and formulas, a line each."""
    texts = []
    for field in ("constraints", "features", "rules"):
        for entry in job[field] if isinstance(job.get(field), list) else ():
            if isinstance(entry, dict):
                texts += [entry.get("when"), entry.get("formula")]
            else:
                texts.append(entry)
    return "\n".join(text for text in texts if isinstance(text, str))


def _typed_feature(feature: dict[str, Any], conditions: str) -> dict[str, Any]:
    """With the numbers and booleans from which a `Feature` takes its type, as it does in JSON."""
    with suppress(KeyError, ValidationError):
        low, high = (NUMBER.validate_python(feature[bound]) for bound in ("low", "high"))
        if low == high:  # A constant.
            return feature | {"low": low, "high": high}
    values = feature.get("values")
    if feature.get("type") not in ("category", "ordinal") or not isinstance(values, Unquoted):
        return feature
    strings = {single or double for single, double in STRING.findall(conditions)}
    if not strings.isdisjoint(values):
        return feature  # A condition treats them as names.
    if sorted(value.lower() for value in values) == ["false", "true"]:
        return feature | {"values": [False, True]}
    is_named = re.search(rf"(?<!\w){re.escape(str(feature.get('name')))}(?!\w)", conditions)
    if is_named and all(map(PLAIN_NUMBER.fullmatch, values)):
        return feature | {"values": [float(one) if "." in one else int(one) for one in values]}
    return feature


def _typed_rule(rule: Rule, outputs: tuple[NamedOutput, ...]) -> Rule:
    if isinstance(rule.then, str) and len(outputs) > 1:
        return rule
    given = {outputs[0].name: rule.then} if isinstance(rule.then, str) else rule.then
    by_name = {output.name: output for output in outputs}
    then = {name: _typed_value(value, by_name.get(name)) for name, value in given.items()}
    return rule.model_copy(update={"then": then})


def _typed_value(value: JsonValue, output: NamedOutput | None) -> JsonValue:
    """A value that does not fit stays as it is, for the rule book to refuse."""
    with suppress(ValidationError):
        if isinstance(output, BooleanOutput):
            return BOOLEAN.validate_python(value)
        if isinstance(output, NumberOutput):
            return NUMBER.validate_python(value)
    return value
