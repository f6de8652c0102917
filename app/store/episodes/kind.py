"""The kind of job whose donor has memory."""

from collections.abc import Sequence

from app.store.core.database import Session
from app.store.core.job_kind import JobKind
from app.store.core.tables import Clone, Episode, EpisodeJob, Release
from app.store.episodes import holders, ledger
from app.store.episodes.clone import EpisodeClone
from cgan.messages.labels import Progress, Worksheet
from cgan.situation.facts import Questions
from cgan.turing.description import BehaviourDescription


class EpisodeKind(JobKind[EpisodeJob, BehaviourDescription]):
    row_type = EpisodeJob
    description_type = BehaviourDescription
    export_forms = ("py",)

    def questions(self, session: Session, job: EpisodeJob, moment: float) -> Questions:
        return holders.questions(session, job, moment)

    def open_work(self, session: Session, job: EpisodeJob) -> Sequence[Episode]:
        return ledger.waiting(session, job, lock=True)

    def worksheet(self, job: EpisodeJob, progress: Progress, labeller: str) -> Worksheet:
        family = job.description.family
        return Worksheet(
            **dict(progress),
            labeller=labeller,
            features=list(family.stimuli),
            observations=[channel.name for channel in family.observations],
        )

    def load_clone(self, job: EpisodeJob, stored: Clone | Release) -> EpisodeClone:
        return EpisodeClone(job, stored)
