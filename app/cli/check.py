"""The command that tests a downloaded ONNX file where it is to run. It needs no service."""

from enum import StrEnum
from typing import Annotated

import typer

from app.cli.options import ExistingFile
from cgan import InputError

FAILED_EXIT_CODE = 1


class RuntimeName(StrEnum):
    onnxruntime = "onnxruntime"
    openvino = "openvino"


class Precision(StrEnum):
    f32 = "f32"
    bf16 = "bf16"
    f16 = "f16"


def check(
    file: ExistingFile,
    runtime: Annotated[
        RuntimeName, typer.Option(help="The one that is to run the file.")
    ] = RuntimeName.onnxruntime,
    device: Annotated[str, typer.Option(help="OpenVINO's device, such as GPU or NPU.")] = "CPU",
    precision: Annotated[
        Precision | None, typer.Option(help="OpenVINO's precision hint; default: the device's.")
    ] = None,
) -> None:
    """Say what an ONNX file is, and test it on this machine. Exits with 1 if it fails."""
    # A plant PC may lack onnxruntime.
    from cgan.export import checking
    from cgan.export.onnx_runtimes import OnnxRuntime, OpenVino, Runtime

    chosen: Runtime = OnnxRuntime()
    if runtime == RuntimeName.openvino:
        chosen = OpenVino(device, precision and precision.value)
    elif device != "CPU" or precision:
        raise InputError("--device and --precision need --runtime openvino")
    try:
        checked = checking.check(file.read_bytes(), chosen)
    except InputError as error:
        raise InputError(f"{file} {error}") from None
    print(checked)
    if not checked.passed:
        raise typer.Exit(FAILED_EXIT_CODE)
