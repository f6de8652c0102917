"""Sizes an acceptance test and draws its cases. Holds no lock, as that takes a while."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import exists, select

from app.store.core import clones, jobs, stored_cases
from app.store.core.database import Database, Session
from app.store.core.errors import ConflictError
from app.store.core.tables import CaseJob, Query, RealRow, StoredCase
from app.store.releases import acceptance_tests
from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.evidence import criteria
from cgan.evidence.findings import Group
from cgan.evidence.scope import Population
from cgan.export.runtime import CloneFile
from cgan.messages.releases import TestPlan, TestRequest
from cgan.schema.prediction import margins
from cgan.space import Case

TEST_STREAM = 11  # Parts a test's random numbers from all others of the job's seed.
BOUNDARY_POOL = 50  # Random cases for each one that is kept as near a boundary.
SURVEY = 4000  # Random cases from which the classes' shares are estimated.


def plan(
    database: Database, job_id: str, asked: TestRequest, dry_run: bool = False
) -> acceptance_tests.Draft:
    """In a dry run, a size above the limit is told, not refused."""
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
        release = clones.release(session, job, asked.release)
        number = acceptance_tests.next_number(session, job)
        clone = CloneFile(release.onnx)
        held_back = _untested_held_back_rows(session, job)
    description = job.description
    if release.about.clone_of != description.clone_of:
        raise ConflictError("is the clone of another person than the job now asks", "release")
    if unknown := asked.classes.keys() - set(description.classes):
        raise InputError("is not a class of this job", "classes", min(unknown))

    population = Population(description.space, clone.space)
    # The clone's hash is in the seed, so no file that it learnt from can hold the same draws.
    clone_hash = int(release.about.clone_sha256, 16)
    rng = np.random.default_rng([description.seed, TEST_STREAM, number, clone_hash])
    survey_size = max(SURVEY, BOUNDARY_POOL * asked.boundary_cases)
    survey = _Survey.of(clone, population.sample(survey_size, rng, independent=False))

    fixed = criteria.Criteria(least_agreement=asked.least_agreement, classes=asked.classes)
    alpha = criteria.alpha_of(number)
    needs = criteria.size(fixed, survey.class_shares(), alpha)
    count = asked.cases or needs.advised
    if count > criteria.MAX_CASES and not dry_run:
        raise InputError(
            f"would be {count:,}; loosen the criteria, or give at most {criteria.MAX_CASES:,}",
            "cases",
        )

    groups: dict[Group, list[Case]] = {
        "uniform": population.sample(min(count, criteria.MAX_CASES), rng),
        "real": population.among(held_back)[: asked.real_cases],
        "boundary": survey.least_sure(asked.boundary_cases),
    }
    if modes := population.top_up(groups["uniform"], asked.mode_cases, rng):
        groups["modes"] = modes
    sizes = {group: len(cases) for group, cases in groups.items()}
    sizes["uniform"] = count
    made = TestPlan(
        number=number,
        release=asked.release,
        criteria=fixed,
        alpha=alpha,
        needs=needs,
        cases=sizes,
        left_out=population.scope.left_out,
    )
    drawn = [(group, case) for group, cases in groups.items() for case in cases]
    shuffled = [drawn[place] for place in rng.permutation(len(drawn))]
    return acceptance_tests.Draft(made, population.scope, job.revision, shuffled)


def _untested_held_back_rows(session: Session, job: CaseJob) -> list[Case]:
    tested = exists().where(
        Query.case_id == StoredCase.id, Query.purpose == "test", Query.answer.is_not(None)
    )
    statement = (
        select(StoredCase.values)
        .join_from(RealRow, StoredCase)
        .where(RealRow.job_id == job.id, RealRow.held_back, ~tested)
        .order_by(RealRow.id)
    )
    return [stored_cases.named(job, values) for values in session.scalars(statement)]


@dataclass(frozen=True)
class _Survey:
    """What the clone says about random cases."""

    classes: list[str]
    cases: list[Case]
    probabilities: Floats

    @classmethod
    def of(cls, clone: CloneFile, cases: list[Case]) -> "_Survey":
        return cls(clone.classes, cases, clone.probabilities(clone.space.numbers(cases)))

    def class_shares(self) -> dict[str, float]:
        counts = np.bincount(self.probabilities.argmax(axis=1), minlength=len(self.classes))
        return dict(zip(self.classes, (counts / counts.sum()).tolist(), strict=True))

    def least_sure(self, count: int) -> list[Case]:
        """Different cases, of those with the least margin; a small space has only a few."""
        closest = (self.cases[row] for row in np.argsort(margins(self.probabilities))[:count])
        return list({tuple(case.values()): case for case in closest}.values())
