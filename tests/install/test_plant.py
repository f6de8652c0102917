"""The installation for a plant PC: this source, with only the packages that plant/ names."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from cgan import Real, Space
from cgan.donors.trial_cases import trial_cases
from tests.fixtures import on_sqlite
from tests.programs import EXAMPLES, ROOT
from tests.service.inline import LINE

WHOLE = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PLANT = tomllib.loads((ROOT / "plant/pyproject.toml").read_text())["project"]
# One process for all the commands, as starting it is the slow part.
RUN_COMMANDS = """
import shlex, sys
from app.cli import main
for line in sys.stdin:
    sys.argv[1:] = shlex.split(line)
    try:
        main()
    except SystemExit as end:
        print("exit code", end.code)
"""


def with_dependencies(requirements):
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            installed = distribution(requirement.name)
            yield installed
            yield from with_dependencies(installed.requires or ())


@pytest.fixture(scope="module")
def plant_pc(tmp_path_factory):
    """Runs commands in a Python that sees no other packages. Gives each one's code and output."""
    packages = tmp_path_factory.mktemp("packages")
    for installed in with_dependencies(PLANT["dependencies"]):
        for name in {file.parts[0] for file in installed.files}:
            if not (packages / name).exists():
                (packages / name).symlink_to(installed.locate_file(name))

    def run(*commands):
        ran = subprocess.run(
            [sys.executable, "-S", "-u", "-c", RUN_COMMANDS],
            input="\n".join(commands),
            env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(packages)])},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=200,
        )
        assert ran.returncode == 0, ran.stdout
        results, lines = [], []
        for line in ran.stdout.splitlines():
            if line.startswith("exit code"):
                results.append((int(line.split()[-1]), "\n".join(lines)))
                lines = []
            else:
                lines.append(line)
        return results

    return run


def test_both_wheels_have_one_name_and_the_same_files(tmp_path):
    def files(folder):
        [wheel] = WheelBuilder(str(folder)).build(directory=str(tmp_path), versions=["standard"])
        with ZipFile(wheel) as archive:
            return {name for name in archive.namelist() if ".dist-info/" not in name}

    assert files(ROOT / "plant") == files(ROOT)
    assert PLANT["version"] == f"{WHOLE['version']}+plant"
    for field in ("name", "requires-python", "scripts"):
        assert PLANT[field] == WHOLE[field]


def test_the_plant_has_each_protocol_and_the_same_lower_bounds():
    protocols = set(WHOLE["optional-dependencies"]["plant"])
    assert protocols <= set(PLANT["dependencies"])
    named = {*PLANT["dependencies"], *PLANT["optional-dependencies"]["onnx"]}
    assert named - protocols <= set(WHOLE["dependencies"])


@on_sqlite
def test_a_plant_pc_takes_a_job_from_its_donor_to_its_report(plant_pc, served, tmp_path):
    constraints = ["x + y < 1.8", "x - y < 0.9"]  # The space's own sampler would need SciPy.
    changes = {"classes": ["stop", "go"], "budget": 20, "constraints": constraints}
    job = served.client.create_job(**LINE | changes).id
    donor = tmp_path / "donor.py"
    donor.write_text("def decide(case): return 'go' if case['x'] > case['y'] else 'stop'")
    results = plant_pc(
        f"donor {job} {donor} --dry-run",
        f"donor {job} {donor}",
        f"watch {job}",
        f"release {job} v1",
        f"test {job} v1 --agreement 0.1 --cases 10",
        f"donor {job} {donor}",
        f"report {job}",
        f"explain {job}",
        f"download {job} {tmp_path}/clone.onnx",
        "jobs",
        f"create {EXAMPLES}/alarm.yaml",
        f"donor {job} {tmp_path}/clone.onnx",
    )
    *others, onnx_donor = results
    assert [code for code, _ in others] == [0] * 11, "\n".join(said for _, said in results)
    advice = "ONNX files need `pip install './plant[onnx]'` in the checkout"
    assert onnx_donor[0] == 2
    assert onnx_donor[1].endswith(f" is not installed; {advice}")


def test_what_needs_the_service_says_in_one_line_what_to_install(plant_pc, tmp_path):
    commands = ["serve", "demo", "worker", "migrate", f"start {EXAMPLES}/moulding_log.csv"]
    results = plant_pc(*commands)
    assert len(results) == len(commands)
    for code, said in results:
        assert (code, len(said.splitlines())) == (2, 1), said
        assert "`pip install .`" in said
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("constraints", [[], ["x < y / 9"], ["x + y == 1"], ["x + y < 1e-4"]])
def test_trial_cases_are_possible_however_few_cases_are(constraints):
    space = Space([Real(name=name, low=0, high=1) for name in "xy"], constraints)
    assert space.contains(trial_cases(space, 10)).tolist() == [True] * 10
