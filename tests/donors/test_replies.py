"""The forms that a reply takes in a job with classes."""

import sys

import pytest

from cgan import Skip
from tests.donors.asking import FULL, ask, connect, fault, refusal

SHARES = {"low": 0.7, "high": 0.3}


@pytest.fixture
def returning(tmp_path):
    def mapping(expression, **fields):
        (file := tmp_path / "donor.py").write_text(f"def decide(case): return {expression}")
        return {"protocol": "python", "file": file} | fields

    return mapping


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ({"label": "high", "skip": None, "probabilities": None}, "high"),
        ({"label": "high", "skip": False}, "high"),
        ({"label": None, "skip": None, "probabilities": SHARES}, SHARES),
        (SHARES | {"request": 1, "skip": None}, SHARES),
        ({"label": "high", "skip": "unsure"}, Skip("unsure")),
        ({"label": None, "skip": "fault", "note": "no\0 air"}, Skip("fault", "no air")),
        ({"label": "low", "probabilities": SHARES}, SHARES),
        ({"label": "high", "probabilities": SHARES}, "high"),
        ({"label": "high", "probabilities": {"low": 0.5, "high": 0.5}}, "high"),
    ],
    ids=str,
)
def test_a_null_is_no_field_and_a_label_outranks_probabilities(endpoint, reply, answer):
    assert ask(endpoint.replying(reply)) == answer


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({}, "it has no 'label'"),
        ({"label": None}, "it has no 'label'"),
        ({"label": "high", "skip": True}, "`skip` must be one of"),
        ({"label": "error", "probabilities": SHARES}, "'error' is not a class"),
        ({"probabilities": [0.7, 0.3]}, "do not name their classes"),
    ],
    ids=str,
)
def test_a_reply_that_leaves_the_class_open_is_a_fault(endpoint, reply, cause):
    assert cause in fault(endpoint.replying(reply))


def test_a_function_that_returns_nothing_has_not_named_the_class_none(returning):
    defects = ("None", "Crack")
    assert ask(returning("'None'"), decides=defects) == "None"
    assert "answered None" in fault(returning("None"), decides=defects)


def test_probabilities_go_by_the_codes_as_a_label_does(returning):
    codes = {"label": {"codes": {"1": 0, "0": 1}}}
    assert ask(returning("0", outputs=codes), decides=("0", "1")) == "1"
    assert ask(returning("{0: 0.9, 1: 0.1}", outputs=codes), decides=("0", "1"))["1"] == 0.9


def test_codes_and_a_scale_exclude_each_other(returning):
    point = {"codes": {"low": 1, "high": 2}, "scale": 10}
    assert "not both" in refusal(returning("10", outputs={"label": point}))


def program(answer):
    code = f"import json, sys\nfor number, line in enumerate(sys.stdin, 1): {answer}"
    return {"protocol": "command", "command": [sys.executable, "-uc", code]}


def test_a_programs_stray_line_is_no_answer():
    assert "more than one line" in fault(program(r"sys.stdout.write('high\nhigh\n')"))
    assert ask(program("print('high')")) == "high"
    numbered_once = "print('low' if number > 1 else json.dumps({'request': 1, 'label': 'high'}))"
    with connect(program(numbered_once)) as donor:
        assert donor.decide(FULL) == "high"
        assert "does not repeat request 2" in donor.decide(FULL).note
