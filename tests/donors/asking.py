"""A small job, and a short way to put its cases to a donor."""

import pytest

from cgan import InputError, Real, Skip
from cgan.base.errors import InvalidFieldsError, user_input
from cgan.donors.connection import Connection
from cgan.donors.protocols import MAPPING

LEVEL = Real(name="level", low=0, high=100, step=0.5)
CLASSES = ("low", "high")
CODES = {"low": 1, "high": 2}
PASSWORDS = {"RIGHT": "sésame-ouvre-toi", "WRONG": "barley-open-up"}
FULL = {"level": 80.5}


def connect(mapping, features=(LEVEL,), decides=CLASSES, **job):
    with user_input():
        validated = MAPPING.validate_python(mapping)
    return Connection(validated, features, decides, test_bench=True, **job)


def ask(mapping, case=FULL, **job):
    with connect(mapping, **job) as connection:
        return connection.decide(case)


def fault(mapping, **job):
    answer = ask(mapping, **job)
    assert isinstance(answer, Skip), answer
    assert answer.reason == "fault"
    return answer.note


def refusal(mapping, **job):
    """The message with which the run ends."""
    with pytest.raises((InputError, InvalidFieldsError)) as refused:
        ask(mapping, **job)
    return str(refused.value)
