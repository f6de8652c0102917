"""Installs the project for the Makefile, and says what it fetches.

It runs before anything is installed, and must be able to refuse an old Python. So it uses only the
standard library, and only syntax that Python 3.6 can read.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys

# Those for which PyTorch and ONNX Runtime both have wheels.
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
OLDEST_MACOS = 14
TORCH_VERSION = "2.13.0"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PLANT = "The client and the donors alone install with `pip install ./plant`."


def main() -> None:
    parser = argparse.ArgumentParser(description="Install into this Python's environment.")
    parser.add_argument("--check", action="store_true", help="only check the machine and Python")
    parser.add_argument("--dev", action="store_true", help="add the tools for tests and linting")
    options = parser.parse_args()
    check_machine()
    check_python()
    if not options.check:
        install(options.dev)


def check_machine() -> None:
    if platform.system() != "Darwin":
        return
    if platform.machine() == "x86_64":
        sys.exit(
            "The service needs PyTorch, which is no longer built for Intel Macs. "
            f"On Apple silicon, use an arm64 Python.\n{PLANT}"
        )
    if int(platform.mac_ver()[0].split(".")[0]) < OLDEST_MACOS:
        sys.exit(f"PyTorch {TORCH_VERSION} needs macOS {OLDEST_MACOS} or later.\n{PLANT}")


def check_python() -> None:
    python = ".".join(platform.python_version_tuple()[:2])
    if python in PYTHONS:
        return
    is_venv = sys.prefix != sys.base_prefix
    sys.exit(
        f"The service needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and {sys.executable} is {python}.\n"
        f"Name another, as in `make demo PYTHON=python{PYTHONS[-1]}`."
        + (" If make made this environment, remove it first." if is_venv else "")
    )


def install(dev: bool) -> None:
    if not has_torch():
        install_torch()
    project, megabytes = (".[dev]", 220) if dev else (".", 110)
    say(f"Fetching the other packages into {sys.prefix}: up to about {megabytes} MB.")
    require(pip_install("--quiet", "--editable", project))


def install_torch() -> None:
    """On Linux, PyPI's build brings CUDA, which is of no use without an NVIDIA GPU."""
    if platform.system() != "Linux":
        say(f"Fetching PyTorch {TORCH_VERSION}: about 120 MB.")
    elif has_nvidia_gpu():
        say(f"Fetching PyTorch {TORCH_VERSION} with CUDA, for the NVIDIA GPU: about 2.8 GB.")
    elif install_cpu_torch():
        return
    else:
        say("That failed. Fetching PyTorch with CUDA instead: about 2.8 GB. Ctrl+C stops it.")
    require(pip_install(f"torch=={TORCH_VERSION}"))


def install_cpu_torch() -> bool:
    """From pip's own sources, where a site may keep a copy; or else from PyTorch's index."""
    say(f"Fetching PyTorch {TORCH_VERSION} for CPUs: about 200 MB.")
    alone = ("--no-deps", f"torch=={TORCH_VERSION}+cpu")  # Its dependencies come with the project.
    if pip_install(*alone, silent=True):
        return True
    index = os.environ.get("TORCH_INDEX") or CPU_INDEX
    return pip_install("--index-url", index, "--retries", "1", *alone)


def has_torch() -> bool:
    """Any build will do, so that one which the user chose stays."""
    return succeeds(sys.executable, "-m", "pip", "show", "torch")


def has_nvidia_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None and succeeds("nvidia-smi", "--list-gpus")


def succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def pip_install(*arguments: str, silent: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", *arguments]
    return succeeds(*command) if silent else subprocess.call(command) == 0


def require(installed: bool) -> None:
    if not installed:
        sys.exit("The installation failed; pip's message is above.")


def say(text: str) -> None:
    print(text, flush=True)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("The installation was stopped.")
