"""Sizes a test and draws its cases. Holds no lock, as that takes a while."""

from dataclasses import dataclass

import numpy as np

from app.store import clones, jobs, trials
from app.store.database import Database
from app.store.errors import ConflictError
from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.evidence import criteria
from cgan.evidence.scope import Population
from cgan.evidence.verdict import Group
from cgan.export.runtime import CloneFile
from cgan.messages.releases import TestPlan, TestRequest
from cgan.space import Case

TRIAL_STREAM = 11
BOUNDARY_POOL = 50  # Random cases for each one that is kept as near a boundary.
SURVEY = 4000  # Random cases from which the classes' shares are estimated.


def plan(
    database: Database, job_id: str, asked: TestRequest, dry_run: bool = False
) -> trials.Draft:
    """In a dry run, a size above the limit is told, not refused."""
    with database.reading() as session:
        job = jobs.get(session, job_id)
        release = clones.release(session, job, asked.release)
        number = trials.next_number(session, job)
        clone, rows = CloneFile(release.onnx), trials.held_back(session, job)
    description = jobs.describe(job)
    if release.about["clone_of"] != description.clone_of:
        raise ConflictError("is the clone of another person than the job now asks", "release")
    if unknown := asked.classes.keys() - set(description.classes):
        raise InputError("is not a class of this job", "classes", min(unknown))
    population = Population(description.space, clone.space)
    # The clone's hash is in the seed, so no file that it learnt from can hold the same draws.
    clone_hash = int(release.about["clone_sha256"], 16)
    rng = np.random.default_rng([description.seed, TRIAL_STREAM, number, clone_hash])

    fixed = criteria.Criteria(least_agreement=asked.least_agreement, classes=asked.classes)
    alpha = criteria.alpha_of(number)
    surveyed = population.sample(max(SURVEY, BOUNDARY_POOL * asked.boundary_cases), rng, False)
    survey = _Survey(clone.classes, surveyed, clone.probabilities(clone.space.numbers(surveyed)))
    needs = criteria.size(fixed, survey.class_shares(), alpha)
    count = asked.cases or needs.advised
    if count > criteria.MAX_CASES and not dry_run:
        raise InputError(
            f"would be {count:,}; loosen the criteria, or give at most {criteria.MAX_CASES:,}",
            "cases",
        )
    uniform = population.sample(min(count, criteria.MAX_CASES), rng)
    groups: dict[Group, list[Case]] = {
        "uniform": uniform,
        "real": population.among(rows)[: asked.real_cases],
        "boundary": survey.least_sure(asked.boundary_cases),
    }
    if modes := population.top_up(uniform, asked.mode_cases, rng):
        groups["modes"] = modes
    sizes = {group: count if group == "uniform" else len(found) for group, found in groups.items()}
    drawn = [(group, case) for group, found in groups.items() for case in found]
    made = TestPlan(
        number=number,
        release=asked.release,
        criteria=fixed,
        alpha=alpha,
        needs=needs,
        cases=sizes,
        left_out=population.scope.left_out,
    )
    shuffled = [drawn[place] for place in rng.permutation(len(drawn))]
    return trials.Draft(made, population.scope, job.revision, shuffled)


@dataclass(frozen=True)
class _Survey:
    """What the clone says about random cases."""

    classes: list[str]
    cases: list[Case]
    probabilities: Floats

    def class_shares(self) -> dict[str, float]:
        counts = np.bincount(self.probabilities.argmax(axis=1), minlength=len(self.classes))
        return dict(zip(self.classes, (counts / counts.sum()).tolist(), strict=True))

    def least_sure(self, count: int) -> list[Case]:
        """Different cases, of the closest calls; in a small space there are only a few."""
        second, best = np.sort(self.probabilities, axis=1)[:, -2:].T
        closest = (self.cases[row] for row in np.argsort(best - second)[:count])
        return list({tuple(case.values()): case for case in closest}.values())
