"""Runs a system as a job's donor."""

import logging
import math
import os
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from app.cli import display
from app.cli.files import read_model
from app.cli.options import DryRun, JobId, connect
from cgan import InputError, Space
from cgan.base.errors import FaultError
from cgan.client.answering import answer_queries, play_episodes
from cgan.donors.connection import MAPPING, AnyMapping, Connection
from cgan.donors.mapping import LABEL
from cgan.donors.probe import probe

DRY_CASES = 3
FINDINGS = {
    "steady": "The donor gave each trial case the same answer in every order.",
    "one class": "The donor gave every trial case the same class. "
    "If that is odd, look for a latch or a wrong mapping.",
    "noisy": "The donor is noisy: it answered the same trial cases differently. Expect agreement below 100%.",
    "memory": (
        "The donor has memory (a deadband, a delay or a latch): its answer depends on earlier cases, "
        "so no table of cases can copy it. "
        "Clone it with a job of kind 'behaviour' (docs/memory.md), or pass --no-probe."
    ),
}
Source = Annotated[
    str,
    typer.Argument(metavar="DONOR", help="A mapping file, a model.onnx, or file.py[:function]."),
]


def donor(
    job_id: JobId,
    source: Source,
    dry_run: DryRun = False,
    test_bench: Annotated[
        bool, typer.Option("--test-bench", help="Confirm without being asked.")
    ] = False,
    probe_first: Annotated[
        bool, typer.Option("--probe/--no-probe", help="Look for noise and memory.")
    ] = True,
) -> None:
    """Answer a job's queries from a function, a program, a model, an endpoint or a controller."""
    mapping, job = _mapping(source), connect(job_id)
    sheet = job.worksheet()
    space = Space(sheet.features, sheet.constraints)
    mapping.check(space.features, sheet.observations or [LABEL], sheet.classes)
    if dry_run or (mapping.drives_equipment and not test_bench):
        for case in space.cases(
            space.sample(DRY_CASES if dry_run else 1, np.random.default_rng(0))
        ):
            print(f"For {case}:", *mapping.writes(mapping.encode(case)), sep="\n  ")
        if dry_run:
            return
        question = "Values over each feature's whole range will be written. "
        question += "Is this a test bench, not a live plant?"
        if not (sys.stdin.isatty() and typer.confirm(question)):
            raise InputError(
                "nothing was written; if this is a test bench, confirm with --test-bench"
            )
    for library in ("pymodbus", "asyncua"):
        logging.getLogger(library).setLevel(logging.CRITICAL)  # Faults are told once, by us.
    job.client.patience = math.inf  # An answer waits for as long as the service is away.
    with Connection(
        mapping, space.features, sheet.classes, sheet.observations, test_bench=True
    ) as link:
        if probe_first and sheet.classes:
            _probe(link, space)
        with display.progress_bar() as show:
            if sheet.observations:
                play_episodes(job, link, show, patient=True)
            else:
                answer_queries(job, link.decide, show, patient=True)
    print("The job is finished.")


def _mapping(source: str) -> AnyMapping:
    """Paths in a mapping file count from that file's folder."""
    file, _, function = source.rpartition(".py:") if ".py:" in source else (source, "", "")
    path = Path(f"{file}.py" if function else file)
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.suffix == ".py":
        return MAPPING.validate_python(
            {"protocol": "python", "file": path, "function": function or "decide"}
        )
    if path.suffix == ".onnx":
        return MAPPING.validate_python({"protocol": "onnx", "file": path})
    mapping = read_model(path, MAPPING)
    os.chdir(path.parent)
    return mapping


def _probe(link: Connection, space: Space) -> None:
    try:
        finding = probe(link.decide, space)
    except FaultError as error:
        raise InputError(f"the donor does not answer: {error}") from None
    if finding == "memory":
        raise InputError(FINDINGS[finding])
    print(FINDINGS[finding])
