"""Proposing a job from past records."""

from app.api import guard, uploads
from app.api.collector import collector_paused
from app.api.uploads import TheUpload
from cgan.messages.proposals import Proposal
from cgan.tables import proposal

router = guard.router("rows", guard.TableRoute)


@router.post("/proposals", openapi_extra=uploads.BODY)
@collector_paused()
def propose_job(upload: TheUpload) -> Proposal:
    """Features, bounds, and classes or outputs that fit a file. Nothing is stored."""
    return proposal.propose(upload.data, upload.options)
