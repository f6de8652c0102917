"""Clone a decision-maker with few questions.

`Client` talks to the service. `cgan.learning.Learner` does the same work in this process.
"""

from cgan.client import Client
from cgan.description import CloneOptions, Description
from cgan.errors import InputError, ServiceError
from cgan.job import Job
from cgan.labels import Label, Skip
from cgan.space import Category, Integer, Ordinal, Real, Space

__all__ = [
    "Category",
    "Client",
    "CloneOptions",
    "Description",
    "InputError",
    "Integer",
    "Job",
    "Label",
    "Ordinal",
    "Real",
    "ServiceError",
    "Skip",
    "Space",
]
