"""An HTTP endpoint: plain JSON, the Open Inference Protocol (KServe v2), or MLflow."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import httpx
from pydantic import Field

from cgan.base.errors import FaultError, InputError
from cgan.donors.mapping import Link, Values, parsed, secret
from cgan.donors.tensors import ModelMapping, NumberKind


class Endpoint(ModelMapping):
    protocol: Literal["http"]
    url: str = Field(pattern=r"^https?://")
    format: Literal["json", "kserve", "mlflow"] = "json"
    datatype: Literal["FP32", "FP64"] = "FP64"
    """Of KServe's input tensor."""
    token_env: str | None = None
    reset_url: str | None = None
    """Gets an empty POST before each episode, for a donor with memory."""

    def body(self, inputs: Values) -> Values:
        if self.format == "kserve":
            tensor = {
                "name": self.input or "cases",
                "shape": [1, len(inputs)],
                "datatype": self.datatype,
                "data": self.row(inputs),
            }
            return {"inputs": [tensor]} | (
                {"outputs": [{"name": self.output}]} if self.output else {}
            )
        return {"dataframe_records": [inputs]} if self.format == "mlflow" else inputs

    def writes(self, inputs: Values) -> Iterator[str]:
        yield f"POST {self.url} {json.dumps(self.body(inputs))}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        headers = {"Authorization": f"Bearer {secret(self.token_env)}"} if self.token_env else {}
        # Plant endpoints are reached directly, whatever proxy is set for the internet.
        with httpx.Client(
            headers=headers, timeout=self.timeout, transport=httpx.HTTPTransport()
        ) as http:
            yield _Link(self, http)


class _Link:
    def __init__(self, mapping: Endpoint, http: httpx.Client) -> None:
        self._mapping, self._http = mapping, http

    def exchange(self, inputs: Values) -> object:
        mapping = self._mapping
        reply: Any = parsed(self._post(mapping.url, mapping.body(inputs)))
        if mapping.format == "kserve":
            # A server may send more outputs than the one that was asked for.
            for output in reply["outputs"]:
                if mapping.output in (None, output.get("name")):
                    return mapping.answer(output["data"], _number_kind(output.get("name")))
            raise FaultError(f"the reply has no output {mapping.output or ''}".strip())
        if mapping.format == "mlflow":
            reply = reply["predictions"][0]
        if mapping.output:
            reply = reply[mapping.output]
        if isinstance(reply, list | int | float):
            return mapping.answer(reply, _number_kind(mapping.output))
        return reply

    def reset(self) -> None:
        if not self._mapping.reset_url:
            raise InputError("is missing; each episode must start from the same state", "reset_url")
        self._post(self._mapping.reset_url, {})

    def _post(self, url: str, body: Values) -> bytes:
        reply = self._http.post(url, json=body)
        if not reply.is_success:
            raise FaultError(f"the endpoint replied {reply.status_code}: {reply.text:.200}")
        return reply.content


def _number_kind(output: str | None) -> NumberKind:
    """An endpoint's prediction is a label, as scikit-learn's is, unless it is called an index."""
    return "index" if re.search("index|indices|idx|argmax", output or "", re.I) else "label"
