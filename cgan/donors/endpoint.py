"""An HTTP endpoint: plain JSON, the Open Inference Protocol (KServe v2), or MLflow."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import httpx
import numpy as np
from pydantic import Field

from cgan.base.arrays import Array
from cgan.base.errors import FaultError, InputError
from cgan.base.plain_words import refused_with
from cgan.donors.binding import Binding
from cgan.donors.class_reader import TensorMeaning
from cgan.donors.mapping import Inputs, Link, read_secret
from cgan.donors.readings import from_text
from cgan.donors.replies import parse_bytes
from cgan.donors.tensors import ModelMapping

INDEX_OUTPUT = re.compile("index|indices|idx|argmax", re.IGNORECASE)


class Endpoint(ModelMapping):
    protocol: Literal["http"]
    url: Annotated[
        str, Field(pattern=r"^https?://"), refused_with("must start with http:// or https://")
    ]
    format: Literal["json", "kserve", "mlflow"] = "json"
    datatype: Literal["FP32", "FP64"] = "FP64"
    """Of KServe's input tensor."""
    token_env: str | None = None
    """The environment variable that holds a bearer token."""
    reset_url: str | None = None
    """Gets an empty POST before each episode, for a donor with memory."""

    def bind(self, job: Binding) -> None:
        super().bind(job)
        if self.format == "kserve":
            self.check_nulls()

    def body(self, inputs: Inputs) -> dict[str, object]:
        """The JSON to post for one case."""
        if self.format == "kserve":
            return self._kserve_body(inputs)
        case = {feature.name: _or_null(inputs[feature.name]) for feature in self.features}
        return {"dataframe_records": [case]} if self.format == "mlflow" else case

    def _kserve_body(self, inputs: Inputs) -> dict[str, object]:
        tensor = {
            "name": self.input or "cases",
            "shape": [1, len(self.features)],
            "datatype": self.datatype,
            "data": list(map(_or_null, self.row(inputs))),
        }
        body: dict[str, object] = {"inputs": [tensor]}
        if self.output and not any(point.field for point in self.outputs.values()):
            body["outputs"] = [{"name": self.output}]
        return body

    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        yield f"POST {self.url} {json.dumps(self.body(inputs))}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        headers = {}
        if self.token_env:
            headers["Authorization"] = f"Bearer {read_secret(self.token_env)}"
        # Plant endpoints are reached directly, whatever proxy is set for the internet.
        direct = httpx.HTTPTransport()
        with httpx.Client(headers=headers, timeout=self.timeout, transport=direct) as http:
            yield _Link(self, http)


class _Link:
    def __init__(self, mapping: Endpoint, http: httpx.Client) -> None:
        self._mapping = mapping
        self._http = http

    def exchange(self, inputs: Inputs) -> object:
        mapping = self._mapping
        reply: Any = parse_bytes(self._post(mapping.url, mapping.body(inputs)))
        if mapping.format == "kserve":
            tensors = {output.get("name", ""): _data(output) for output in reply["outputs"]}
            return mapping.read_tensors(tensors, _meaning)
        if mapping.format == "mlflow":
            reply = reply["predictions"][0]
        if mapping.output:
            reply = reply[mapping.output]
        if isinstance(reply, str) and reply.startswith("[") and mapping.job.has_outputs:
            reply = from_text(reply)
        if isinstance(reply, list | int | float):
            return mapping.read_tensors({mapping.output or "": _array(reply)}, _meaning)
        return reply

    def reset(self) -> None:
        if not self._mapping.reset_url:
            raise InputError("is missing; each episode must start from the same state", "reset_url")
        self._post(self._mapping.reset_url, {})

    def _post(self, url: str, body: dict[str, object]) -> bytes:
        reply = self._http.post(url, json=body)
        if not reply.is_success:
            raise FaultError(f"the endpoint replied {reply.status_code}: {reply.text:.200}")
        return reply.content


def _data(tensor: dict[str, Any]) -> Array:
    if tensor.get("datatype") == "FP32":
        return np.array(tensor["data"], np.float32)
    return _array(tensor["data"])


def _array(values: object) -> Array:
    """A list that mixes numbers and names keeps each as it is."""
    array = np.array(values)
    return np.array(values, object) if array.dtype.kind == "U" else array


def _meaning(output: str) -> TensorMeaning:
    """An endpoint's prediction is a label, as scikit-learn's is, unless it is called an index."""
    return TensorMeaning("index" if INDEX_OUTPUT.search(output) else "label")


def _or_null(value: object) -> object:
    """JSON has no NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value
