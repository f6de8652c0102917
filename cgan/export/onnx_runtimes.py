"""The runtimes in which an ONNX file can be checked, each with the settings that a user gets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import onnxruntime

from cgan.base.arrays import Array, Floats

Run = Callable[[Floats], Mapping[str, Array]]
"""From [cases, features] to each of the file's outputs, by name."""


class Runtime(Protocol):
    @property
    def name(self) -> str:
        """For a person: with its version, and the settings that matter."""

    def load(self, content: bytes) -> Run: ...


class OnnxRuntime:
    """On the CPU. By default it rewrites the graph, which the service does not let it do."""

    name = f"onnxruntime {onnxruntime.__version__}"

    def load(self, content: bytes) -> Run:
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]
        return lambda cases: dict(zip(names, session.run(names, {"cases": cases}), strict=True))


@dataclass(frozen=True)
class OpenVino:
    device: str = "CPU"
    precision: str | None = None
    """Its `INFERENCE_PRECISION_HINT`, such as "f32"; None leaves that to the device."""

    @property
    def name(self) -> str:
        import openvino

        version = openvino.__version__.partition("-")[0]
        precision = f" with the hint {self.precision}" if self.precision else ""
        return f"OpenVINO {version} on {self.device}{precision}"

    def load(self, content: bytes) -> Run:
        import openvino

        core = openvino.Core()
        settings = {"INFERENCE_PRECISION_HINT": self.precision} if self.precision else {}
        model = core.compile_model(core.read_model(content), self.device, settings)
        run: Run = model.create_infer_request().infer
        return run
