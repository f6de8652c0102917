"""What to install, where an installation lacks a package that only some uses need."""

from cgan.base.errors import InputError

_PROTOCOLS = "the plant protocols come with `pip install '.[plant]'` in the checkout"
_ONNX = "ONNX files need `pip install './plant[onnx]'` in the checkout"
ADVICE = {
    "asyncua": _PROTOCOLS,
    "paho": _PROTOCOLS,
    "pymodbus": _PROTOCOLS,
    "onnx": _ONNX,
    "onnxruntime": _ONNX,
    "openvino": "add it with `pip install openvino`",
    "scipy": "add it with `pip install scipy`",
}


def missing_package(error: ModuleNotFoundError) -> InputError:
    """The failed import in a user's terms. A package of the user's own code gets no advice."""
    package = (error.name or "").partition(".")[0]
    if package not in ADVICE:
        return InputError(str(error))
    return InputError(f"{package} is not installed; {ADVICE[package]}")
