"""Sizes a test and draws its cases. Holds no lock, as that takes a while."""

import numpy as np

from app.store import cases, clones, jobs, trials
from app.store.database import Database
from app.store.errors import ConflictError
from cgan.errors import InputError
from cgan.evidence import criteria
from cgan.evidence.verdict import Group
from cgan.export.runtime import CloneFile
from cgan.messages.releases import TestPlan, TestRequest
from cgan.space import Case

TRIAL_STREAM = 11
BOUNDARY_POOL = 50  # Random cases for each one that is kept as near a boundary.
TRIES = 100


def plan(
    database: Database, job_id: str, asked: TestRequest, draw: bool = True
) -> tuple[TestPlan, list[tuple[Group, Case]]]:
    with database.reading() as session:
        job = jobs.get(session, job_id)
        release, number = (
            clones.release(session, job, asked.release),
            trials.next_number(session, job),
        )
        clone, trained = CloneFile(release.onnx), trials.trained_digests(session, job)
        rows = trials.held_back(session, job)
    if release.about["clone_of"] != job.description["clone_of"]:
        raise ConflictError("is the clone of another person than the job now asks", "release")
    if unknown := asked.classes.keys() - set(clone.classes):
        raise InputError("is not a class of this release", "classes", min(unknown))
    fixed, alpha = (
        criteria.Criteria(least_agreement=asked.least_agreement, classes=asked.classes),
        criteria.alpha_of(number),
    )
    needs = criteria.size(fixed, release.explanation["class_shares"], alpha)
    count = asked.cases or needs.advised
    if count > criteria.MAX_CASES and draw:
        raise InputError(
            f"would be {count:,}; loosen the criteria, or give at most {criteria.MAX_CASES:,}",
            "cases",
        )
    space, rng = clone.space, np.random.default_rng([job.description["seed"], TRIAL_STREAM, number])

    def fresh(candidates: list[Case]) -> list[Case]:
        return [case for case in candidates if cases.digest(case) not in trained]

    def uniform(wanted: int) -> list[Case]:
        found: list[Case] = []
        for _ in range(TRIES):
            found += fresh(space.cases(space.sample(max(wanted - len(found), 200), rng)))
            if len(found) >= wanted:
                return found[:wanted]
        raise ConflictError(
            "hardly a case is left that the clone was not trained on; see the job's exact agreement",
            "release",
        )

    pool = space.sample(BOUNDARY_POOL * asked.boundary_cases, rng, independent=False)
    second, best = np.sort(clone.probabilities(pool), axis=1)[:, -2:].T
    groups: dict[Group, list[Case]] = {
        "uniform": uniform(count if draw else 1),
        "real": [row for row in fresh(rows) if _fits(clone, row)][: asked.real_cases],
        "boundary": fresh(space.cases(pool[np.argsort(best - second)]))[: asked.boundary_cases],
    }
    sizes = {group: count if group == "uniform" else len(found) for group, found in groups.items()}
    drawn = [(group, case) for group, found in groups.items() for case in found]
    made = TestPlan(
        number=number, release=asked.release, criteria=fixed, alpha=alpha, needs=needs, cases=sizes
    )
    return made, [drawn[place] for place in rng.permutation(len(drawn))]


def _fits(clone: CloneFile, case: Case) -> bool:
    """A row may have a category that was added after the release."""
    try:
        clone.space.row(case)
    except InputError:
        return False
    return True
