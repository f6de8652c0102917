"""Episodes: how a donor with memory is questioned."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from fastapi import Query, Request

from app.api import guard, long_polls
from app.api.context import TheDatabase, TheService
from app.store.core import clones, jobs
from app.store.core.tables import EpisodeJob
from app.store.episodes import ledger
from app.store.episodes.clone import EpisodeClone
from cgan.base.arrays import Floats
from cgan.messages.base import Id
from cgan.messages.episodes import EpisodeLease, EpisodeRequest, NextStimulus, Step, Trace
from cgan.turing.system import Channel

router = guard.router("episodes")


@router.post(
    "/jobs/{job_id}/episodes/lease", openapi_extra=guard.open_to("labeller") | guard.LONG_POLL
)
async def lease_episodes(
    job_id: str,
    service: TheService,
    caller: guard.TheCaller,
    request: Request,
    asked: EpisodeRequest | None = None,
) -> EpisodeLease:
    """Wait up to `wait` seconds for an episode. Each step renews its lease."""
    asked = asked or EpisodeRequest()
    attempt = partial(ledger.lease, service.database, job_id, caller.name, asked)
    return await long_polls.lease(
        service, job_id, caller.name, attempt, lambda lease: lease.episodes, asked.wait, request
    )


@router.post("/jobs/{job_id}/episodes/{episode_id}/steps", openapi_extra=guard.open_to("labeller"))
def post_step(
    job_id: str, episode_id: Id, step: Step, database: TheDatabase, caller: guard.TheCaller
) -> NextStimulus:
    """Say what was observed after the last stimulus, and get the next."""
    with database.writing() as session:
        job = jobs.get(session, job_id, EpisodeJob)
        stimulus = ledger.observe(session, job, episode_id, caller.name, step)
    return NextStimulus(stimulus=stimulus)


@router.get("/jobs/{job_id}/episodes")
def list_episodes(
    job_id: str, database: TheDatabase, limit: Annotated[int, Query(ge=1, le=5000)] = 10
) -> list[Trace]:
    """The latest whole episodes, oldest first, with what the present clone expects of each step."""
    with database.reading() as session:
        job = jobs.get(session, job_id, EpisodeJob)
        played = ledger.finished(session, job, limit)
        clone = EpisodeClone(job, clones.latest(session, job)) if job.summary.clone else None
    if not played:
        return []
    family = job.description.family
    arrays = ledger.as_arrays(played)
    expected = family.expected(clone.parameters, arrays) if clone else None
    return [
        Trace(
            id=episode.id,
            purpose=episode.purpose,
            stimuli=_series(family.stimuli, arrays.stimuli[..., place]),
            donor=_series(family.observations, arrays.observations[..., place]),
            clone=None if expected is None else _series(family.observations, expected[..., place]),
        )
        for place, episode in enumerate(played)
    ]


def _series(channels: Sequence[Channel], values: Floats) -> dict[str, list[float]]:
    return {
        channel.name: column.tolist() for channel, column in zip(channels, values.T, strict=True)
    }
