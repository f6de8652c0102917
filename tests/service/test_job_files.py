import json

import pytest
from pydantic import TypeAdapter, ValidationError

from app.cli.files import read_model
from cgan import Description, InputError, inspection

TYPED = """
name: 2024
features:
  - {name: on, type: category, values: [yes, no, 01]}
  - {name: gap, type: real, low: 1e-3, high: 5, unit: µm}
classes: [1, 2]
budget: 50
batch_size: null
"""


def read(tmp_path, content, name="job.yaml"):
    (tmp_path / name).write_bytes(content)
    return read_model(tmp_path / name, TypeAdapter(Description))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_stay_as_typed_and_numbers_are_numbers(tmp_path, encoding):
    job = read(tmp_path, TYPED.replace("\n", "\r\n").encode(encoding))
    assert (job.name, job.classes, job.budget, job.batch_size) == ("2024", ("1", "2"), 50, None)
    assert job.features[0].values == ("yes", "no", "01")
    assert (job.features[1].low, job.features[1].unit) == (0.001, "µm")


def test_json_indented_with_tabs_is_read(tmp_path):
    text = json.dumps(inspection.DESCRIPTION.model_dump(), indent="\t")
    assert read(tmp_path, text.encode(), "job.json") == inspection.DESCRIPTION


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TYPED + "\nbudget: 9", "given twice\n.* line 10,"), ("a: [", "line 1"), ("", "must hold")],
)
def test_a_broken_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text.encode())


def test_whole_numbers_may_have_an_exponent_and_names_keep_theirs(tmp_path):
    features = "[{name: n, type: integer, low: 1_000, high: 1e4}, {name: 1e3, type: boolean}]"
    text = f"name: a\nfeatures: {features}\nclasses: [1e4, b]\nbudget: 1.5e2\ndonor: System"
    job = read(tmp_path, text.encode())
    assert (list(job.features[0].bounds), job.budget, job.donor) == ([1000, 10_000], 150, "system")
    assert (job.features[1].name, job.classes) == ("1e3", ("1e4", "b"))
    with pytest.raises(ValidationError, match="budget"):
        read(tmp_path, text.replace("1.5e2", "1.55e1").encode())


def test_a_merge_takes_the_fields_of_its_anchor(tmp_path):
    text = """
    name: a
    features:
      - &first {name: inlet, type: real, low: 0, high: 9, unit: bar}
      - &second {<<: *first, name: outlet, unit: null}
      - {<<: *second, name: drain, high: 2}
    classes: [a, b]
    """
    features = read(tmp_path, text.encode()).features
    assert [(one.name, one.high, one.unit) for one in features] == [
        ("inlet", 9, "bar"),
        ("outlet", 9, ""),
        ("drain", 2, ""),
    ]


@pytest.mark.parametrize(
    ("fields", "constraint", "values"),
    [
        ("type: category, values: [false, True]", "y > 0", (False, True)),
        ("type: category, values: ['false', 'true']", "y > 0", ("false", "true")),
        ("type: category, values: [false, true]", "x == 'true' or y > 0", ("false", "true")),
        ("type: category, values: [off, on]", "y > 0", ("off", "on")),
        ("type: ordinal, values: [2, 5]", "x <= y", (2, 5)),
        ("type: ordinal, values: [2, 5]", "x == '2' or y > 0", ("2", "5")),
        ("type: ordinal, values: [2, 5]", "y > 0", ("2", "5")),
        ("type: integer, values: [20, 1e2]", "y > 0", (20, 100)),
        ("type: real, low: 2, high: 2.0", "y > 0", (2,)),
    ],
)
def test_a_features_values_mean_what_was_meant(tmp_path, fields, constraint, values):
    features = f"[{{name: x, {fields}}}, {{name: y, type: real, low: 0, high: 9}}]"
    text = f"name: a\nfeatures: {features}\nclasses: [a, b]\nconstraints:\n- {constraint}"
    assert read(tmp_path, text.encode()).space.features[0].values == values


RULED = """
name: a
features: [{name: x, type: real, low: 0, high: 9}]
outputs:
  - {name: alarm, type: boolean}
"""


def test_a_rules_values_take_the_types_of_their_outputs(tmp_path):
    text = RULED + (
        "  - {name: pump, type: category, values: [off, on]}\n"
        "  - {name: supply, type: real, low: 0, high: 80}\n"
        "rules: [{when: x > 1, then: {alarm: off, pump: off, supply: 4e1}}]"
    )
    job = read(tmp_path, text.encode())
    assert job.rule_book.rules[0].then == {"alarm": False, "pump": "off", "supply": 40}
    lone = read(tmp_path, (RULED + "rules: [{when: x > 1, then: yes}]").encode())
    assert lone.rule_book.rules[0].then == {"alarm": True}
    with pytest.raises(InputError, match=r"then\.alarm: must be true or false"):
        read(tmp_path, (RULED + "rules: [{when: x > 1, then: maybe}]").encode()).check_space()
