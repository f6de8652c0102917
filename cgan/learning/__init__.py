"""The learner: clone, generators and selection. Needs torch."""

from cgan.learning.learner import Learner, Question

__all__ = ["Learner", "Question"]
