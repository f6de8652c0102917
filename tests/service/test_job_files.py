import json

import pytest
from pydantic import TypeAdapter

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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_stay_as_typed_and_numbers_are_numbers(tmp_path, encoding):
    job = read(tmp_path, TYPED.replace("\n", "\r\n").encode(encoding))
    assert (job.name, job.classes, job.budget, job.batch_size) == ("2024", ("1", "2"), 50, None)
    assert job.features[0].values == ("yes", "no", "01")
    assert (job.features[1].low, job.features[1].unit) == (0.001, "µm")


def test_json_indented_with_tabs_is_read(tmp_path):
    text = json.dumps(inspection.DESCRIPTION.model_dump(), indent="\t")
    assert read(tmp_path, text.encode(), "job.json") == inspection.DESCRIPTION


@pytest.mark.parametrize(
    ("text", "cause"), [(TYPED + "budget: 9", "given twice"), ("a: [", "line 1"), ("", "must hold")]
)
def test_a_broken_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text.encode())
