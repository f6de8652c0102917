"""Puts together the report of a test that has ended."""

from datetime import UTC, datetime

from sqlalchemy import func, select

from app.store import clones, releases, trials
from app.store.database import Session
from app.store.errors import ConflictError
from app.store.tables import Answer, Job, Query, Release, Trial, TrialCase
from cgan.evidence.explanation import Explanation
from cgan.evidence.scope import Scope
from cgan.evidence.verdict import Findings
from cgan.export.runtime import CloneFile
from cgan.messages.releases import Report, Respondent

FIRST_POPULATION = (
    "Drawn at random from all possible cases, less any that the clone was trained on."
)
"""Of the tests in database revision 0001, which have no scope of their own."""


def report(session: Session, job: Job, number: int) -> Report:
    trial = trials.get(session, job, number)
    if trial.verdict is None or trial.findings is None:
        raise ConflictError("this test still waits for the donor's answers")
    release = clones.release(session, job, trial.plan["release"])
    return Report(
        verdict=trial.verdict,
        job=job.description["name"],
        job_id=job.id,
        donor=job.description["donor"],
        test=trials.info(job, trial),
        release=releases.info(release),
        scope=scope(trial, release),
        respondents=_respondents(session, trial),
        findings=Findings(**trial.findings),
        explanation=Explanation(**release.explanation),
        attempts=trials.listed(session, job),
        corrections=trials.corrections(session, trial),
    )


def scope(trial: Trial, release: Release) -> Scope:
    if trial.scope:
        return Scope(**trial.scope)
    return Scope(**CloneFile(release.onnx).space.described(), population=[FIRST_POPULATION])


def _respondents(session: Session, trial: Trial) -> list[Respondent]:
    rows = session.execute(
        select(
            Answer.author, func.count(), func.min(Answer.created_at), func.max(Answer.created_at)
        )
        .join_from(TrialCase, Query, Query.id == TrialCase.query_id)
        .join(Answer)
        .where(TrialCase.job_id == trial.job_id, TrialCase.trial == trial.number)
        .where(Answer.counts, Answer.supersedes.is_(None), Answer.created_at <= trial.ended_at)
        .group_by(Answer.author)
        .order_by(Answer.author)
    )
    return [
        Respondent(
            name=name,
            answers=count,
            first=datetime.fromtimestamp(first, UTC),
            last=datetime.fromtimestamp(last, UTC),
        )
        for name, count, first, last in rows
    ]
