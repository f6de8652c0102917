"""Active learning: a `Learner` proposes questions, and fits a clone to the answers. Needs torch."""

from cgan.learning.learner import Learner
from cgan.learning.outputs_learner import OutputsLearner
from cgan.learning.questions import Question
from cgan.learning.tuning import Tuning

__all__ = ["Learner", "OutputsLearner", "Question", "Tuning"]
