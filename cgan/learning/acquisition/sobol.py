"""The passive baseline: a space-filling design, whatever the answers."""

from cgan.learning.acquisition.base import Acquisition, Proposal
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.clone import Clone
from cgan.schema.strategies import Sobol


class SobolAcquisition(Acquisition[Sobol]):
    """The Sobol cases with which the other strategies open, for the whole job."""

    adaptive = False

    def propose(self, count: int, clone: Clone, candidates: Candidates) -> list[Proposal]:
        """Places are left only if the opening found no more cases, so there is none to add."""
        return []
