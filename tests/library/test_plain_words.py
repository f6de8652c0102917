"""Whatever is wrong in a request is told in plain words, under a path that the user wrote."""

import random
import re
from copy import deepcopy

import pytest
from pydantic import TypeAdapter, ValidationError

from cgan.base.errors import explain_all
from cgan.base.plain_words import UNFORESEEN
from cgan.messages import cases, episodes, files, imports, jobs, labels, log, people, releases
from cgan.messages.descriptions import ANY_DESCRIPTION, AnyDescription

NUMBER = {"name": "x", "type": "real", "low": 0, "high": 9, "step": 1, "unit": "mm"}
GRADE = {"name": "grade", "type": "ordinal", "values": ["A", "B"], "description": "As stamped."}
PARTS = {
    "name": "line",
    "features": [NUMBER, GRADE, {"name": "n", "type": "integer", "values": [1, 2], "missing": 0.1}],
    "constraints": ["x > 1"],
    "strategy": {"name": "dynamic", "crossover": 20},
    "budget": 20,
    "target": 0.9,
    "pool": "gpu",
}
CLASSES = {"classes": ["go", "stop"], "class_descriptions": {"go": "Fine."}}
OUTPUTS = {"outputs": [NUMBER | {"name": "y", "tolerance": 1}, GRADE | {"name": "g"}]}
MEMORY = {"kind": "behaviour", "name": "alarm", "steps": 20, "audit_share": 0.1, "seed": 1}
RECURRENT = {"family": "recurrent", "stimuli": [NUMBER], "observations": [NUMBER]}
LIMITS = {"go": {"most_misses": 0.1}}
SOUND = [
    (AnyDescription, PARTS | CLASSES | {"rules": [{"when": "x > 8", "then": "go"}]}),
    (AnyDescription, PARTS | OUTPUTS | {"clone_options": {"model": "blend", "width": 8}}),
    (AnyDescription, MEMORY | {"model": {"family": "alarm", "low": 0, "high": 9, "unit": "K"}}),
    (AnyDescription, MEMORY | {"model": RECURRENT}),
    (jobs.JobChange, PARTS | {"paused": True, "rules": [{"when": "x > 8", "then": {"y": 1}}]}),
    (labels.LeaseRequest, {"count": 1, "wait": 1, "resume": True}),
    (labels.LabelBatch, {"labels": [{"query_id": "a", "probabilities": {"go": 1}, "note": "n"}]}),
    (episodes.Step, {"step": 0, "observation": {"alarm": 1}}),
    (cases.PredictRequest, {"cases": [{"x": 1}], "carry": ["serial"]}),
    (imports.Rows, {"rows": [{"case": {"x": 1}, "label": "go"}]}),
    (files.FileOptions, {"types": {"x": "real"}, "skip_rows": [2], "delimiter": ";"}),
    (log.CheckRequest, {"count": 5}),
    (people.TokenRequest, {"name": "day", "role": "viewer"}),
    (people.Ruling, {"label": "go"}),
    (releases.ReleaseRequest, {"name": "v1"}),
    (releases.TestRequest, {"release": "v1", "least_agreement": 0.9, "classes": LIMITS}),
]
WRONG = [
    *(None, True, -1, 0, 0.5, 10**30, float("nan"), float("inf")),
    *("", " ", "?", "\x00", "\ud800", "9" * 5000),
    *([], [None], [[]], ["a"] * 2000, {}, {"": []}, {"odd": float("nan")}),
]
PYDANTIC_TALK = re.compile(
    r"should|Input|Value error|valid|pattern|instance|discriminator|\btag\b|[Tt]uple|[Ss]tring|"
    r"dictionary|[{}]"
)
FIELD_NAME = re.compile(r"(?!(int|float|str|bool|list|dict|real|integer|ordinal)$)[a-z_]+")


def places(document):
    """Each container within the document, with each of its keys."""
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            yield document, key
            yield from places(document[key])


def spoilt(document, rng):
    document = deepcopy(document)
    container, key = rng.choice(list(places(document)))
    if rng.random() < 0.1:
        del container[key]
    else:
        container[key] = rng.choice(WRONG)
    return document


def errors_in(adapter, document):
    try:
        adapter.validate_python(document)
    except ValidationError as failure:
        return explain_all(failure.errors())
    return []


@pytest.mark.parametrize(("model", "sound"), SOUND)
def test_no_wrong_value_is_answered_in_pydantics_words(model, sound):
    adapter, rng = TypeAdapter(model), random.Random(0)
    assert errors_in(adapter, sound) == []
    tries = 25 * len(list(places(sound)))
    errors = [error for _ in range(tries) for error in errors_in(adapter, spoilt(sound, rng))]
    assert len(errors) > tries / 4
    for error in errors:
        assert error.message != UNFORESEEN, error.field
        assert not PYDANTIC_TALK.search(error.message), str(error)
        assert all(FIELD_NAME.fullmatch(p) for p in error.path if p and isinstance(p, str)), error


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"classes": ["go"]}, "classes: needs at least 2"),
        ({"classes": ["go", ""]}, "classes.1: must not be empty"),
        ({"budget": 10**7}, "budget: must be at most 1,000,000"),
        ({"target": "high"}, "target: must be a number"),
        ({"donor": "robot"}, "donor: must be 'human' or 'system'"),
        ({"class_descriptions": {" ": ""}}, "class_descriptions. : must not be blank"),
        (
            {"features": [NUMBER | {"high": -1}]},
            "features.0.high: must be above the lowest value, 0",
        ),
    ],
)
def test_one_mistake_gets_one_message(change, told):
    assert list(map(str, errors_in(ANY_DESCRIPTION, PARTS | CLASSES | change))) == [told]
