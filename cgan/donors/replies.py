"""Reads what a donor replies, whatever the protocol.

The reply to a case is a `Skip`, a mapping with `skip`, or else:

- with classes: a class or its code, probabilities by class, or a mapping with `label` or
  `probabilities`;
- with outputs: their values by name, which may stand under `outputs`, or in order, or a lone value.

The reply to a stimulus is a number for each observation's name, or a bare number if there is only
one.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from cgan.base.errors import FaultError
from cgan.client.answers import by_output, class_name, plain
from cgan.donors.mapping import LABEL, DonorMapping
from cgan.donors.readings import from_text, read_number
from cgan.messages.labels import Response
from cgan.schema.labels import Answer, Decision, OutputValues, Skip
from cgan.schema.outputs import ClassOutput, Output


def parse_bytes(reply: bytes) -> object:
    """A JSON object or string, or else bare text such as a class."""
    text = reply.decode(errors="replace").strip()
    with suppress(ValueError):
        content = json.loads(text)
        if isinstance(content, dict | str):
            return content
    return text


def read_answer(reply: object, mapping: DonorMapping[Any]) -> Answer:
    """The answer in the reply to a case. Raises `FaultError` if the job cannot take it."""
    if isinstance(reply, Skip):
        return reply
    output = mapping.job.output
    try:
        if isinstance(output, ClassOutput):
            return _read_class(reply, mapping, output)
        return _read_outputs(reply, mapping, output)
    except (KeyError, ValueError) as error:
        raise FaultError(f"the donor answered {reply!r:.200}: {error}") from None


def read_observation(reply: object, mapping: DonorMapping[Any]) -> dict[str, float]:
    """The number for each observation in the reply to a stimulus."""
    keys = {name: mapping.output_key(name) for name in mapping.job.observations}
    first_key = next(iter(keys.values()))
    fields: Mapping[str, Any] = reply if isinstance(reply, Mapping) else {first_key: reply}
    raw = {name: float(fields[key]) for name, key in keys.items()}
    # Where a point has codes, their names are the numbers that the job takes.
    return {name: float(str(mapping.decode(name, value))) for name, value in raw.items()}


def _read_class(reply: object, mapping: DonorMapping[Any], output: ClassOutput) -> Answer:
    key = mapping.output_key(LABEL)
    fields = _class_fields(plain(reply), key, output.classes)
    if "skip" in fields:
        return Response(skip=fields["skip"]).answer
    decision: Decision
    if probabilities := fields.get("probabilities"):
        decision = {
            class_name(name, output.classes): float(share) for name, share in probabilities.items()
        }
    else:
        raw = plain(from_text(fields[key], output.classes))
        decision = str(class_name(mapping.decode(LABEL, raw), output.classes))
    output.encode(decision)  # Only to check it.
    return decision


def _class_fields(reply: object, key: str, classes: Sequence[str]) -> dict[str, Any]:
    """Any form of reply, as a dict with the label under `key`, `probabilities` or `skip`."""
    if not isinstance(reply, Mapping):
        return {key: reply}
    fields = {name: value for name, value in reply.items() if name != "request"}
    if key not in fields and all(class_name(name, classes) in classes for name in fields):
        return {"probabilities": fields}
    return fields


def _read_outputs(reply: object, mapping: DonorMapping[Any], output: Output) -> Answer:
    keys = [mapping.output_key(name) for name in output.names]
    if isinstance(reply, OutputValues):
        keys, reply = list(output.names), reply.by_name
    if isinstance(reply, Mapping) and "skip" not in keys and reply.get("skip"):
        return Response(skip=reply["skip"]).answer
    fields = by_output(from_text(reply) if len(keys) > 1 else reply, keys)
    numbers = []
    for part, key in zip(output.parts, keys, strict=True):
        if key not in fields:
            raise FaultError(f"{part.name}: the reply has no {key!r}; it is {reply!r:.200}")
        numbers.append(read_number(part, mapping.output_point(part.name), fields[key]))
    return output.decision(numbers)
