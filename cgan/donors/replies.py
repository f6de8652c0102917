"""Reads what a donor replies, whatever the protocol.

The reply to a case is a class or its code, probabilities by class, a `Skip`, or a mapping with
`label`, `probabilities` or `skip`. The reply to a stimulus is a number for each observation's name,
or a bare number if there is only one.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from cgan.base.errors import FaultError
from cgan.donors.mapping import LABEL, DonorMapping
from cgan.messages.labels import Response
from cgan.schema.labels import Answer, Decision, Skip
from cgan.schema.outputs import ClassOutput


def parse_bytes(reply: bytes) -> object:
    """A JSON object or string, or else bare text such as a class."""
    text = reply.decode(errors="replace").strip()
    with suppress(ValueError):
        content = json.loads(text)
        if isinstance(content, dict | str):
            return content
    return text


def read_answer(reply: object, mapping: DonorMapping[Any], output: ClassOutput) -> Answer:
    """The answer in the reply to a case. Raises `FaultError` if `output` cannot take it."""
    if isinstance(reply, Skip):
        return reply
    fields = _answer_fields(reply, output.classes)
    try:
        if "skip" in fields:
            return Response(skip=fields["skip"]).answer
        decision: Decision
        if probabilities := fields.get("probabilities"):
            decision = {str(name): float(share) for name, share in probabilities.items()}
        else:
            decision = str(mapping.decode(LABEL, fields[LABEL]))
        output.encode(decision)  # Only to check it.
    except (KeyError, ValueError) as error:
        raise FaultError(f"the donor answered {reply!r:.200}: {error}") from None
    return decision


def read_observation(
    reply: object, mapping: DonorMapping[Any], names: Sequence[str]
) -> dict[str, float]:
    """The number for each of `names` in the reply to a stimulus."""
    fields: Mapping[str, Any] = reply if isinstance(reply, Mapping) else {names[0]: reply}
    raw = {name: float(fields[name]) for name in names}
    # Where a point has codes, their names are the numbers that the job takes.
    return {name: float(str(mapping.decode(name, value))) for name, value in raw.items()}


def _answer_fields(reply: object, classes: Sequence[str]) -> dict[str, Any]:
    """Any form of reply, as a dict with `label`, `probabilities` or `skip`."""
    if not isinstance(reply, Mapping):
        return {LABEL: reply}
    fields = dict(reply)
    fields.pop("request", None)
    if LABEL not in fields and fields.keys() <= set(classes):
        return {"probabilities": fields}
    return fields
