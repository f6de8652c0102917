"""An ONNX model in a file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from pydantic import PrivateAttr

from cgan.base.errors import InputError
from cgan.donors.binding import Binding
from cgan.donors.feeds import Feed, plan_feeds
from cgan.donors.mapping import Inputs, Link
from cgan.donors.tensors import ModelMapping
from cgan.schema.outputs import output_of
from cgan.space.features import Choice, listed

if TYPE_CHECKING:
    from cgan.donors.onnx_graph import Graph


class OnnxModel(ModelMapping):
    protocol: Literal["onnx"]
    file: Path
    _graph: "Graph" = PrivateAttr()
    _feeds: list[Feed] = PrivateAttr()

    def bind(self, job: Binding) -> None:
        from cgan.donors.onnx_graph import Graph

        super().bind(job)
        self._graph = graph = Graph(self.file)
        self._feeds = plan_feeds(self, graph.inputs, is_clone=graph.is_clone)
        if graph.is_clone:
            [feed] = self._feeds
            _check_feature_order(self, feed, json.loads(graph.metadata["features"]))

    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        for feed in self._feeds:
            yield f"{self.file}: {feed.tensor.name} <- {feed.values(inputs)}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        yield _Link(self, self._graph, self._feeds)


class _Link:
    def __init__(self, mapping: OnnxModel, graph: "Graph", feeds: Sequence[Feed]) -> None:
        from onnxruntime import InferenceSession

        self._mapping = mapping
        self._feeds = feeds
        # By its path, as weights may lie in files beside it.
        self._session = InferenceSession(mapping.file, providers=["CPUExecutionProvider"])
        names = [output.name for output in self._session.get_outputs()]
        has_one_output = len(mapping.job.output.parts) == 1
        self._meanings = {name: graph.meaning(name, has_one_output) for name in names}
        outputs = graph.metadata.get("outputs") if graph.is_clone else None
        self._clone_output = output_of(json.loads(outputs)) if outputs else None

    def exchange(self, inputs: Inputs) -> object:
        arrays = {feed.tensor.name: feed.array(inputs) for feed in self._feeds}
        tensors = dict(zip(self._meanings, self._session.run(None, arrays), strict=True))
        if self._clone_output:  # The file itself says which column is which output.
            return self._clone_output.decisions(tensors["outputs"])[0]
        return self._mapping.read_tensors(tensors, self._meanings.__getitem__)

    def reset(self) -> None:
        raise InputError("an ONNX model has no memory to reset")


class _CloneFeature(TypedDict):
    """What is needed here of a feature in a clone's metadata."""

    name: str
    values: NotRequired[list[str]]


def _check_feature_order(
    mapping: OnnxModel, feed: Feed, clone_features: list[_CloneFeature]
) -> None:
    """A clone's file names its features and their values, so a mix-up can be seen."""
    clone_names = tuple(feature["name"] for feature in clone_features)
    job_names = [feature.name for feature in feed.features]
    if _contradicts(_indices(job_names), clone_names):
        raise InputError(
            f"{mapping.file} takes its features in the order {listed(clone_names)}; "
            "the job must list them so"
        )
    for feature, clone_feature in zip(feed.features, clone_features, strict=False):
        if not isinstance(feature, Choice):
            continue
        sent = mapping.input_point(feature.name).codes or _indices(feature.values)
        clone_values = tuple(clone_feature.get("values", []))
        if _contradicts(sent, clone_values):
            message = f"must count from 0 in the model's order, {listed(clone_values)}"
            raise InputError(message, "inputs", feature.name, "codes")


def _indices(names: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def _contradicts(indices: Mapping[str, int], order: Sequence[str]) -> bool:
    """Whether a name that both have is at another index in `order`."""
    return any(name in indices and indices[name] != index for index, name in enumerate(order))
