"""An HTTP endpoint: plain JSON, the Open Inference Protocol (KServe v2), or MLflow."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import httpx
from pydantic import Field

from cgan.base.errors import FaultError, InputError
from cgan.donors.class_reader import NumberKind
from cgan.donors.mapping import Inputs, Link, read_secret
from cgan.donors.replies import parse_bytes
from cgan.donors.tensors import ModelMapping

INDEX_OUTPUT = re.compile("index|indices|idx|argmax", re.IGNORECASE)


class Endpoint(ModelMapping):
    protocol: Literal["http"]
    url: str = Field(pattern=r"^https?://")
    format: Literal["json", "kserve", "mlflow"] = "json"
    datatype: Literal["FP32", "FP64"] = "FP64"
    """Of KServe's input tensor."""
    token_env: str | None = None
    """The environment variable that holds a bearer token."""
    reset_url: str | None = None
    """Gets an empty POST before each episode, for a donor with memory."""

    def body(self, inputs: Inputs) -> dict[str, object]:
        """The JSON to post for one case."""
        if self.format == "kserve":
            return self._kserve_body(inputs)
        if self.format == "mlflow":
            return {"dataframe_records": [inputs]}
        return inputs

    def _kserve_body(self, inputs: Inputs) -> dict[str, object]:
        tensor = {
            "name": self.input or "cases",
            "shape": [1, len(inputs)],
            "datatype": self.datatype,
            "data": self.row(inputs),
        }
        body: dict[str, object] = {"inputs": [tensor]}
        if self.output:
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
        self._reader = mapping.class_reader()

    def exchange(self, inputs: Inputs) -> object:
        mapping = self._mapping
        reply: Any = parse_bytes(self._post(mapping.url, mapping.body(inputs)))
        if mapping.format == "kserve":
            return self._read_kserve(reply)
        if mapping.format == "mlflow":
            reply = reply["predictions"][0]
        if mapping.output:
            reply = reply[mapping.output]
        if isinstance(reply, list | int | float):
            return self._reader.read(reply, _number_kind(mapping.output))
        return reply

    def reset(self) -> None:
        if not self._mapping.reset_url:
            raise InputError("is missing; each episode must start from the same state", "reset_url")
        self._post(self._mapping.reset_url, {})

    def _read_kserve(self, reply: Any) -> object:
        wanted = self._mapping.output
        # A server may send more outputs than the one that was asked for.
        for output in reply["outputs"]:
            name = output.get("name")
            if wanted is None or name == wanted:
                return self._reader.read(output["data"], _number_kind(name))
        raise FaultError(f"the reply has no output {wanted or ''}".strip())

    def _post(self, url: str, body: dict[str, object]) -> bytes:
        reply = self._http.post(url, json=body)
        if not reply.is_success:
            raise FaultError(f"the endpoint replied {reply.status_code}: {reply.text:.200}")
        return reply.content


def _number_kind(output: str | None) -> NumberKind:
    """An endpoint's prediction is a label, as scikit-learn's is, unless it is called an index."""
    return "index" if INDEX_OUTPUT.search(output or "") else "label"
