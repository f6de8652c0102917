"""Puts the client's arguments in the form that the API takes."""

import math
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import numpy as np

from cgan.client.answers import as_answer
from cgan.schema.labels import Answer, OutputValues, Skip
from cgan.schema.outputs import ClassOutput, Output

MAX_NOTE_LENGTH = 2000


def without_none(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def path_segment(text: str) -> str:
    """An id or a name, percent-encoded so that it stays one segment of a URL's path."""
    return quote(text, safe="")


def answer_fields(answer: Answer) -> dict[str, object]:
    """An answer as the fields of a `Response`."""
    if isinstance(answer, Skip):
        note = answer.note
        if note:  # It may quote a donor's error, and must not get the skip refused.
            note = note.replace("\0", "")[:MAX_NOTE_LENGTH]
        return {"skip": answer.reason, "note": note}
    if isinstance(answer, OutputValues):
        return {"outputs": dict(answer.by_name)}
    if isinstance(answer, Mapping):
        return {"probabilities": dict(answer)}
    return {"label": answer}


def with_nulls(case: Mapping[str, Any]) -> dict[str, Any]:
    """The case with None for each NaN, which is how pandas marks a gap."""
    return {
        name: None if isinstance(value, float | np.floating) and math.isnan(value) else value
        for name, value in case.items()
    }


def row_fields(case: Mapping[str, Any], output: Output) -> dict[str, object]:
    """A case that may have a `label` key, or one for each output, as the fields of a `Row`."""
    features = with_nulls(case)
    given = {name: features.pop(name, None) for name in output.names}
    if isinstance(output, ClassOutput):
        return {"case": features, "label": as_answer(given["label"], output)}
    if decided := without_none(**given):
        return {"case": features} | answer_fields(as_answer(decided, output))
    return {"case": features}
