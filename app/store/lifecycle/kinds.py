"""The kinds of job, by the `kind` of their descriptions."""

from typing import Any

from app.store.cases.kind import CaseKind
from app.store.core.job_kind import JobKind
from app.store.episodes.kind import EpisodeKind

KINDS: dict[str, JobKind[Any, Any]] = {
    "cases": CaseKind(),
    "behaviour": EpisodeKind(),
}
