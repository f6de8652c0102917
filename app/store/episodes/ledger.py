"""The ledger of a job whose donor has memory. Only whole episodes count."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select

from app.store.core import jobs, scheduling
from app.store.core.database import Database, Session, now
from app.store.core.errors import ConflictError, NotFoundError
from app.store.core.tables import OPEN, Episode, EpisodeJob, Purpose
from cgan.base.errors import InputError
from cgan.messages import episodes as messages
from cgan.space import Case
from cgan.turing.families.family import Episodes, Family
from cgan.turing.interrogator import Interrogators

LEASE_SECONDS = 60  # For each step.
MAX_FAULTS_IN_A_ROW = 20


def add(session: Session, job: EpisodeJob, purpose: Purpose, genes: Sequence[float]) -> None:
    """A new episode, whose stimuli will come from the interrogator with these genes."""
    session.add(Episode(job_id=job.id, rank=job.next_rank(), purpose=purpose, genes=list(genes)))


def waiting(session: Session, job: EpisodeJob, lock: bool = False) -> Sequence[Episode]:
    """The episodes that are ready or under way, in order."""
    statement = (
        select(Episode)
        .where(Episode.job_id == job.id, Episode.state.in_(OPEN))
        .order_by(Episode.rank)
    )
    return session.scalars(statement.with_for_update() if lock else statement).all()


def finished(session: Session, job: EpisodeJob, latest: int | None = None) -> Sequence[Episode]:
    """All whole episodes or the `latest`, oldest first."""
    statement = select(Episode).where(Episode.job_id == job.id, Episode.state == "answered")
    newest_first = session.scalars(statement.order_by(Episode.rank.desc()).limit(latest)).all()
    return newest_first[::-1]


def as_arrays(episodes: Sequence[Episode]) -> Episodes:
    """Stimuli and observations, each [steps, channels, episodes]."""
    stimuli = np.dstack([episode.stimuli for episode in episodes])
    observations = np.dstack([episode.observations for episode in episodes])
    return Episodes(stimuli, observations)


def lease(
    database: Database, job_id: str, author: str, asked: messages.EpisodeRequest
) -> tuple[messages.EpisodeLease, int]:
    """What can be leased right now, and the job's change counter as of then."""
    with database.reading() as session:  # Donors that find nothing take no lock.
        job = jobs.get(session, job_id, EpisodeJob)
        if not _free(session, job, lock=False):
            return _reply(job, []), job.changes
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, EpisodeJob)
        seconds = asked.lease_seconds or LEASE_SECONDS
        free = _free(session, job, lock=True)[: asked.count]
        leased = [_begin(session, job, episode, author, seconds) for episode in free]
        return _reply(job, leased), job.changes


def observe(
    session: Session, job: EpisodeJob, episode_id: str, author: str, step: messages.Step
) -> Case | None:
    """Record one step, and give the next stimulus. The same step again gets the same reply."""
    family = job.description.family
    last_step = job.description.steps - 1
    ends_episode = step.skip is not None or step.step == last_step
    if ends_episode:  # Other steps change nothing but their own episode.
        session.refresh(job, with_for_update=True)
    episode = session.get(Episode, episode_id, with_for_update=True)
    if episode is None or episode.job_id != job.id or episode.holder != author:
        raise NotFoundError("was not leased to you in this job", "episode_id")
    if step.observation is None:
        if episode.state == "leased":
            _note_fault(session, job, episode, step.note)
        return None
    if episode.state in ("skipped", "cancelled"):
        raise ConflictError("is void; lease another", "episode_id")

    observed = _numbers(family, step.observation)
    due_step = len(episode.observations)
    if step.step < due_step and episode.observations[step.step] != observed:
        raise ConflictError("was posted with another observation", "step")
    if step.step > min(due_step, last_step):
        message = f"must be {due_step}" if episode.state == "leased" else "is past the last"
        raise ConflictError(message, "step")
    if step.step == due_step:
        episode.observations = [*episode.observations, observed]
        if ends_episode:
            _finish(session, job, episode)
        else:
            episode.leased_until = now(session) + episode.lease_seconds
            _add_stimulus(job, family, episode)
    return None if ends_episode else _named(family, episode.stimuli[step.step + 1])


def _free(session: Session, job: EpisodeJob, lock: bool) -> list[Episode]:
    """The episodes that are ready, or whose lease has lapsed."""
    if job.state != "running":
        return []
    moment = now(session)
    return [episode for episode in waiting(session, job, lock) if episode.leased_until <= moment]


def _begin(
    session: Session, job: EpisodeJob, free: Episode, author: str, seconds: float
) -> messages.Episode:
    episode = _replace(session, free) if free.state == "leased" else free
    episode.state = "leased"
    episode.holder = author
    episode.lease_seconds = seconds
    episode.leased_until = now(session) + seconds
    family = job.description.family
    _add_stimulus(job, family, episode)
    session.flush()
    return messages.Episode(id=episode.id, stimulus=_named(family, episode.stimuli[0]))


def _reply(job: EpisodeJob, episodes: list[messages.Episode]) -> messages.EpisodeLease:
    return messages.EpisodeLease(state=job.state, episodes=episodes)


def _add_stimulus(job: EpisodeJob, family: Family, episode: Episode) -> None:
    """Run the episode's interrogator for one step."""
    interrogator = Interrogators(np.array([episode.genes]), family.stimuli, family.observations, 1)
    last_observation = None
    if episode.interrogator_state:
        interrogator.restore(episode.interrogator_state)
        last_observation = np.reshape(episode.observations[-1], (-1, 1, 1))
    rng = np.random.default_rng([job.description.seed, episode.rank, len(episode.stimuli)])
    stimulus = interrogator.next(last_observation, rng).ravel().tolist()
    episode.stimuli = [*episode.stimuli, stimulus]
    episode.interrogator_state = interrogator.state()


def _finish(session: Session, job: EpisodeJob, episode: Episode) -> None:
    episode.state = "answered"
    episode.interrogator_state = []
    if episode.purpose == "audit":
        job.audit_labels += 1
    else:
        job.training_labels += 1
    job.skips_in_a_row = 0
    job.changes += 1
    if not waiting(session, job):
        scheduling.request_step(session, job)


def _note_fault(session: Session, job: EpisodeJob, episode: Episode, note: str | None) -> None:
    _replace(session, episode)
    job.skips += 1
    job.skips_in_a_row += 1
    job.changes += 1
    if job.skips_in_a_row >= MAX_FAULTS_IN_A_ROW and job.state == "running":
        cause = note or "no cause given"
        jobs.pause(job, f"{job.skips_in_a_row} episodes in a row ended in a fault: {cause}")


def _replace(session: Session, void: Episode) -> Episode:
    """A void episode's steps are kept but never learnt. A new one, with a new id, takes its place."""
    void.state = "skipped"
    anew = Episode(job_id=void.job_id, rank=void.rank, purpose=void.purpose, genes=void.genes)
    session.add(anew)
    session.flush()
    return anew


def _named(family: Family, stimulus: Sequence[float]) -> Case:
    return {
        channel.name: channel.value(number)
        for channel, number in zip(family.stimuli, stimulus, strict=True)
    }


def _numbers(family: Family, observation: dict[str, float]) -> list[float]:
    """A checked observation, in the order of the family's channels."""
    names = [channel.name for channel in family.observations]
    if unmatched := observation.keys() ^ set(names):
        name = min(unmatched)
        message = "is missing" if name in names else "is not an observation of this job"
        raise InputError(message, "observation", name)
    for channel in family.observations:
        if channel.levels == 2 and observation[channel.name] not in channel.bounds:
            message = f"must be {channel.low:g} or {channel.high:g}"
            raise InputError(message, "observation", channel.name)
    return [observation[name] for name in names]
