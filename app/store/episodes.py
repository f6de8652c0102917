"""The ledger of a job whose donor has memory. Only whole episodes count."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select

from app.store import jobs
from app.store.database import Database, Session, now
from app.store.errors import ConflictError, NotFoundError
from app.store.tables import OPEN, Episode, Job, Purpose
from cgan.base.errors import InputError
from cgan.messages import episodes as messages
from cgan.space import Case
from cgan.turing.families.family import Episodes, Family
from cgan.turing.interrogator import Interrogators

KIND = "behaviour"
LEASE_SECONDS = 60  # For each step.
MAX_FAULTS_IN_A_ROW = 20


def add(session: Session, job: Job, purpose: Purpose, genes: Sequence[float]) -> None:
    job.ranks += 1
    session.add(Episode(job_id=job.id, rank=job.ranks, purpose=purpose, genes=list(genes)))


def waiting(session: Session, job: Job, lock: bool = False) -> Sequence[Episode]:
    statement = (
        select(Episode)
        .where(Episode.job_id == job.id, Episode.state.in_(OPEN))
        .order_by(Episode.rank)
    )
    return session.scalars(statement.with_for_update() if lock else statement).all()


def finished(session: Session, job: Job, latest: int | None = None) -> Sequence[Episode]:
    statement = select(Episode).where(Episode.job_id == job.id, Episode.state == "answered")
    return session.scalars(statement.order_by(Episode.rank.desc()).limit(latest)).all()[::-1]


def as_arrays(episodes: Sequence[Episode]) -> Episodes:
    return Episodes(
        np.dstack([e.stimuli for e in episodes]), np.dstack([e.observations for e in episodes])
    )


def lease(
    database: Database, job_id: str, author: str, asked: messages.EpisodeRequest
) -> tuple[messages.EpisodeLease, int]:
    """What can be leased right now, and the job's change counter as of then."""
    with database.reading() as session:  # Donors that find nothing take no lock.
        job = jobs.get(session, job_id, kind=KIND)
        if not _free(session, job, lock=False):
            return messages.EpisodeLease(
                state=job.state, reason=job.reason, episodes=[]
            ), job.changes
    with database.writing() as session:
        job, leased = jobs.get(session, job_id, lock=True, kind=KIND), []
        family = jobs.describe_behaviour(job).family
        for free in _free(session, job, lock=True)[: asked.count]:
            episode = _void(session, free) if free.state == "leased" else free
            episode.state, episode.holder = "leased", author
            episode.lease_seconds = asked.lease_seconds or LEASE_SECONDS
            episode.leased_until = now(session) + episode.lease_seconds
            _interrogate(job, family, episode)
            session.flush()
            leased.append(
                messages.Episode(id=episode.id, stimulus=_named(family, episode.stimuli[0]))
            )
        return messages.EpisodeLease(
            state=job.state, reason=job.reason, episodes=leased
        ), job.changes


def observe(
    session: Session, job: Job, episode_id: str, author: str, step: messages.Step
) -> Case | None:
    """Record one step, and give the next stimulus. The same step again gets the same reply."""
    description = jobs.describe_behaviour(job)
    family, ends = description.family, step.skip or step.step == description.steps - 1
    if ends:  # Other steps change nothing but their own episode.
        session.refresh(job, with_for_update=True)
    episode = session.get(Episode, episode_id, with_for_update=True)
    if episode is None or (episode.job_id, episode.holder) != (job.id, author):
        raise NotFoundError("was not leased to you in this job", "episode_id")
    if step.observation is None:
        if episode.state == "leased":
            _fault(session, job, episode, step.note)
        return None
    if episode.state in ("skipped", "cancelled"):
        raise ConflictError("is void; lease another", "episode_id")
    seen, due = _numbers(family, step.observation), len(episode.observations)
    if step.step < due and episode.observations[step.step] != seen:
        raise ConflictError("was posted with another observation", "step")
    if step.step > min(due, description.steps - 1):
        raise ConflictError(
            f"must be {due}" if episode.state == "leased" else "is past the last", "step"
        )
    if step.step == due:
        episode.observations = [*episode.observations, seen]
        if ends:
            _finish(session, job, episode)
        else:
            episode.leased_until = now(session) + episode.lease_seconds
            _interrogate(job, family, episode)
    return None if ends else _named(family, episode.stimuli[step.step + 1])


def _free(session: Session, job: Job, lock: bool) -> list[Episode]:
    moment = now(session)
    return [
        e
        for e in waiting(session, job, lock)
        if e.leased_until <= moment and job.state == "running"
    ]


def _interrogate(job: Job, family: Family, episode: Episode) -> None:
    asking, last = (
        Interrogators(np.array([episode.genes]), family.stimuli, family.observations, 1),
        None,
    )
    if episode.memory:
        asking.memory, last = episode.memory, np.reshape(episode.observations[-1], (-1, 1, 1))
    rng = np.random.default_rng([job.description["seed"], episode.rank, len(episode.stimuli)])
    episode.stimuli = [*episode.stimuli, asking.next(last, rng).ravel().tolist()]
    episode.memory = asking.memory


def _finish(session: Session, job: Job, episode: Episode) -> None:
    episode.state, episode.memory, job.skips_in_a_row = "answered", [], 0
    job.audit_labels += episode.purpose == "audit"
    job.training_labels += episode.purpose != "audit"
    job.changes += 1
    if not waiting(session, job):
        jobs.want(session, job)


def _fault(session: Session, job: Job, episode: Episode, note: str | None) -> None:
    _void(session, episode)
    job.skips, job.skips_in_a_row, job.changes = (
        job.skips + 1,
        job.skips_in_a_row + 1,
        job.changes + 1,
    )
    if job.skips_in_a_row >= MAX_FAULTS_IN_A_ROW and job.state == "running":
        jobs.pause(
            job,
            f"{job.skips_in_a_row} episodes in a row ended in a fault: {note or 'no cause given'}",
        )


def _void(session: Session, episode: Episode) -> Episode:
    """Its steps are kept but never learnt. A new one, with a new id, takes its place."""
    episode.state = "skipped"
    anew = Episode(
        job_id=episode.job_id, rank=episode.rank, purpose=episode.purpose, genes=episode.genes
    )
    session.add(anew)
    session.flush()
    return anew


def _named(family: Family, numbers: Sequence[float]) -> Case:
    return {c.name: c.value(number) for c, number in zip(family.stimuli, numbers, strict=True)}


def _numbers(family: Family, observation: dict[str, float]) -> list[float]:
    names = [channel.name for channel in family.observations]
    if odd := observation.keys() ^ set(names):
        raise InputError(
            "is missing" if min(odd) in names else "is not an observation of this job",
            "observation",
            min(odd),
        )
    for channel in family.observations:
        if channel.levels == 2 and observation[channel.name] not in channel.bounds:
            raise InputError(
                f"must be {channel.low:g} or {channel.high:g}", "observation", channel.name
            )
    return [observation[name] for name in names]
