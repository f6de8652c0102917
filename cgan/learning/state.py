"""The parts of a learner that change as it learns."""

from dataclasses import dataclass

from cgan.learning.acquisition.base import AnyAcquisition
from cgan.learning.clone import Clone
from cgan.learning.measuring import TermMeter
from cgan.learning.reliability.hesitation import Hesitation
from cgan.learning.reliability.trust import Trust
from cgan.learning.training_set import TrainingSet


@dataclass
class LearnerState:
    """All that follows from the labels. To forget them, a learner takes a new one."""

    training_set: TrainingSet
    clone: Clone
    acquisition: AnyAcquisition
    """Proposes questions under the current strategy."""
    trust: Trust
    """How far each label is believed."""
    hesitation: Hesitation
    """Where the donor gives no answer."""
    meter: TermMeter
    """The paper's terms on the latest answers."""
