"""Clones as releases store them. Add a file for each new format; never change an old one.

Beside each file lies what the version that wrote it predicted.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from cgan.evidence.explanation import explain
from cgan.export import plc, storage
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from tests.library import exported, structured_text

STORED = Path(__file__).with_name("stored")
every_format = pytest.mark.parametrize("number", range(1, storage.FORMAT + 1))


def stored(number):
    return (STORED / f"clone-format-{number}.safetensors").read_bytes()


def with_note_changed(data, old, new):
    arrays = safetensors.numpy.load(data)
    note = arrays["note"].tobytes().decode()
    assert old in note
    arrays["note"] = np.frombuffer(note.replace(old, new, 1).encode(), np.uint8)
    return safetensors.numpy.save(arrays)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_stored_clone_exports_and_predicts_as_when_it_was_written(number, tmp_path):
    weights = storage.load(stored(number))
    then = json.loads((STORED / f"clone-format-{number}.json").read_text())
    numbers = np.array(then["cases"])
    assert {member.name: member.share for member in weights.heads[0].members} == then["shares"]
    for form, probabilities in exported.run_every_form(weights, numbers, tmp_path).items():
        assert probabilities == pytest.approx(np.array(then["probabilities"]), abs=1e-6), form
    file = CloneFile(to_onnx(weights))
    explanation = explain(weights, file)
    assert explanation.rules[0].text.startswith("torque × speed")
    text = plc.to_structured_text(weights, file, explanation)
    assert structured_text.decide(text, numbers).outputs[:, 0].tolist() == then["rule_classes"]


@pytest.mark.parametrize(("number", "curved"), [(4, "outputs"), (5, "power"), (6, "level")])
def test_a_stored_clone_with_outputs_predicts_as_when_it_was_written(number, curved):
    then = json.loads((STORED / f"clone-format-{number}.json").read_text("utf-8"))
    file = CloneFile(to_onnx(storage.load(stored(number))))
    for now, expected in zip(file.predict(then["cases"]), then["predictions"], strict=True):
        assert now.outputs == expected["outputs"] | {
            curved: pytest.approx(expected["outputs"][curved], rel=1e-4)
        }
        assert now.in_range == expected["in_range"]
        for name, interval in expected["intervals"].items():
            assert now.intervals[name] == pytest.approx(interval, rel=1e-4)
        for name, probabilities in expected["probabilities"].items():
            assert now.probabilities[name] == pytest.approx(probabilities, abs=1e-5)


def test_the_current_format_is_written_as_in_its_stored_file():
    data = stored(storage.FORMAT)
    then = safetensors.numpy.load(data)
    now = safetensors.numpy.load(storage.dump(storage.load(data)))
    np.testing.assert_equal(now, then)


@pytest.mark.parametrize("unknown", [storage.FORMAT + 1, 0, '"1"', "[1]"])
def test_an_unknown_format_is_refused(unknown):
    data = with_note_changed(stored(1), '"format": 1', f'"format": {unknown}')
    with pytest.raises(storage.UnknownFormatError, match=r"stored in format .*upgrade"):
        storage.load(data)


@pytest.mark.parametrize(
    ("number", "old", "new"),
    [
        (2, '"kind": "stairs"', '"kind": "attention"'),
        (2, '"activation": "silu"', '"activation": "relu"'),
        (2, '"kind": "softmax"', '"kind": "softmax", "temperature": 2'),
        (2, '"name": "kernel"', '"name": "kernel(); //"'),
        (2, '"slope": 6.0', '"slope": "abort()"'),
        (2, '"limit": 1000.0', '"limit": "abort()"'),
        (2, '"limit": 1000.0', '"limit": NaN'),
        (2, '"type": "real"', '"type": "complex"'),
        (2, '"format": 2', '"format": 1'),
        (3, '"count": 4', '"count": 5'),
        (4, '"kind": "number"', '"kind": "choice"'),
        (4, '"limits": [12.3', '"limits": [-12.3'),
        (4, '"least_width": 0.01', '"least_width": NaN'),
        (4, '"plateaus": [-5.0, ', '"plateaus": ['),
        (4, '"when": "moisture is None', '"when": "abort() is None'),
        (1, '"format": 1', '"format": 2'),
        (1, '"shares": [', '"shares": [0.5, '),
        (1, '"product"', '"power"'),
        (1, '"clone"', '"other"'),
        (1, "}", ""),
    ],
)
def test_an_unknown_block_or_a_damaged_note_is_refused(number, old, new):
    with pytest.raises(storage.UnknownFormatError, match="damaged, or in an unknown format"):
        storage.load(with_note_changed(stored(number), old, new))


@every_format
def test_a_file_that_is_cut_short_or_has_a_missing_or_misshapen_array_is_refused(number):
    arrays = safetensors.numpy.load(stored(number))
    damaged = [b"", b"something else", stored(number)[:-1]]
    for name, array in arrays.items():
        others = {key: value for key, value in arrays.items() if key != name}
        damaged.append(safetensors.numpy.save(others))
        if name != "note":
            damaged.append(safetensors.numpy.save(others | {name: array[None]}))
    for data in damaged:
        with pytest.raises(storage.UnknownFormatError, match="damaged"):
            storage.load(data)
