"""Clone a decision-maker with few questions.

`Client` talks to the service. `cgan.learning.Learner` does the same work in this process.
"""

from cgan.base.errors import InputError, ServiceError
from cgan.client import Client, Job
from cgan.schema.description import CloneOptions, Description
from cgan.schema.labels import Label, Skip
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
