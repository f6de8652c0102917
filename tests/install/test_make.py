"""What the Makefile's installer says and asks of pip, on machines that are not at hand."""

import platform
import sys

import pytest

from scripts import install

PYPI_TORCH = f"torch=={install.TORCH_VERSION}"
CPU_TORCH = f"{PYPI_TORCH}+cpu"


@pytest.fixture
def run_on(monkeypatch, capsys):
    """Gives each call to pip that succeeded, with the last line that was printed before it."""

    def run(system="Linux", machine="x86_64", python="3.12", macos="15.1", **present):
        calls = []

        def pip_install(*arguments, silent=False):
            source = "index" if "--index-url" in arguments else "pip"
            if CPU_TORCH in arguments and present.get("cpu_build_at") != source:
                return False
            calls.append((arguments[-1], capsys.readouterr().out.splitlines()[-1]))
            return True

        monkeypatch.setattr(sys, "argv", ["install.py"])
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: machine)
        monkeypatch.setattr(platform, "mac_ver", lambda: (macos,))
        monkeypatch.setattr(platform, "python_version_tuple", lambda: python.split("."))
        monkeypatch.setattr(install, "has_torch", lambda: present.get("torch"))
        monkeypatch.setattr(install, "has_nvidia_gpu", lambda: present.get("gpu"))
        monkeypatch.setattr(install, "pip_install", pip_install)
        install.main()
        return calls

    return run


@pytest.mark.parametrize(
    ("machine", "build", "size"),
    [
        ({"cpu_build_at": "pip"}, CPU_TORCH, "200 MB"),
        ({"cpu_build_at": "index"}, CPU_TORCH, "200 MB"),
        ({"cpu_build_at": None}, PYPI_TORCH, "2.8 GB"),
        ({"cpu_build_at": "index", "gpu": True}, PYPI_TORCH, "2.8 GB"),
        ({"system": "Darwin", "machine": "arm64"}, PYPI_TORCH, "120 MB"),
    ],
)
def test_each_fetch_is_announced_and_cuda_is_avoided_without_a_gpu(run_on, machine, build, size):
    (torch, said_of_torch), (project, said_of_project) = run_on(**machine)
    assert (torch, project) == (build, ".")
    assert size in said_of_torch
    assert "110 MB" in said_of_project


def test_a_build_of_torch_that_the_user_chose_stays(run_on):
    assert [target for target, _ in run_on(torch=True)] == ["."]


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        ({"python": "3.10"}, "needs Python 3.11 to 3.14"),
        ({"python": "3.15"}, "needs Python 3.11 to 3.14"),
        ({"system": "Darwin"}, "Intel Macs"),
        ({"system": "Darwin", "machine": "arm64", "macos": "13.6"}, "macOS 14"),
    ],
)
def test_a_machine_without_wheels_is_refused_before_any_fetch(run_on, capsys, machine, reason):
    with pytest.raises(SystemExit, match=reason):
        run_on(**machine)
    assert not capsys.readouterr().out
