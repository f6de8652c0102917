"""A file with recorded decisions scores its own prediction."""

import numpy as np
import pytest

from cgan.messages.files import FileOptions
from tests.library.predicting import Constant, Threshold, predicted

GAPS = [1.5, 7.2, 3.1, 8.4, 2.6, 6.9, 0.7, 9.3, 4.0, 5.8]
RIGHT = ["keep", "drop"] * 5
SUPPLY = {"name": "supply", "type": "real", "low": 0, "high": 90, "unit": "degC", "tolerance": 1}
PUMP = {"name": "pump", "type": "category", "values": ["slow", "fast"]}


def log(columns, delimiter=","):
    rows = [["gap", "load", *columns], *zip(GAPS, range(10), *columns.values(), strict=True)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def nothing_learnt(cases):
    return np.zeros(len(cases), bool)


def scored(data, clone=None, learnt=nothing_learnt, **options):
    file, notes = predicted(data, clone, **options)
    return file.score(FileOptions(**options), learnt), notes


def test_the_score_is_named_as_agreement_with_the_files_decisions():
    score, _ = scored(log({"label": ["drop", "keep or drop", "", "n/a", *RIGHT[4:]]}))
    assert (score.rows, score.agreeing, score.agreement) == (8, 7, 7 / 8)
    assert score.low < 7 / 8 < score.high
    assert score.words.startswith("Agreement with the file's recorded decisions, in 'label'")
    assert scored(log({})) == (None, [])


def test_learnt_cases_do_not_flatter_it():
    data = log({"label": [*RIGHT[:9], "keep"]})
    score, _ = scored(data, learnt=lambda cases: cases[:, 1] < 8)
    assert (score.rows, score.agreement) == (2, 0.5)
    assert (score.learnt.rows, score.learnt.agreeing) == (8, 8)

    score, _ = scored(data, learnt=lambda cases: ~nothing_learnt(cases))
    assert (score.rows, score.agreement, score.learnt.agreeing) == (0, None, 9)

    for unknown in (None, lambda cases: None):
        score, _ = scored(data, learnt=unknown)
        assert (score.rows, score.agreeing, score.agreement, score.learnt) == (10, 9, None, None)
        assert "no measure of the clone" in score.words


@pytest.mark.parametrize(
    ("columns", "options", "found"),
    [
        ({"Sichtung": RIGHT}, {}, "Sichtung"),
        ({"first look": RIGHT, "Befund": RIGHT}, {}, "Befund"),
        ({"prediction": RIGHT, "prediction_": RIGHT}, {}, None),
        ({"a": RIGHT, "b": RIGHT}, {"label": "b"}, "b"),
        ({"label": RIGHT}, {"label": ""}, None),
        ({"remark": ["keep", *"abcdefghi"]}, {}, None),
    ],
)
def test_the_column_is_found_where_that_is_clear(columns, options, found):
    score, notes = scored(log(columns), columns=options)
    assert (score and score.columns, notes) == (found and [found], [])


def test_a_column_of_ones_and_zeros_needs_a_title():
    clone = Threshold(["0", "1"])
    assert scored(log({"shift": [0, 1] * 5}), clone)[0] is None
    score, _ = scored(log({"shift": [1, 0] * 5, "Machine failure": [0, 1] * 5}), clone)
    assert (score.columns, score.agreement) == (["Machine failure"], 1)


@pytest.mark.parametrize(
    ("columns", "options", "reason"),
    [
        ({"a": RIGHT, "b": RIGHT}, {}, "may hold the decisions"),
        ({"Befund": ["keep", "mend"] * 5}, {}, "map it to label"),
        ({"label": list("abcdefghij")}, {}, "holds no decision"),
        ({"label": RIGHT}, {"label": "Urteil"}, "is called 'Urteil'"),
    ],
)
def test_no_column_stops_the_predictions(columns, options, reason):
    score, [note] = scored(log(columns), columns=options)
    assert score is None
    assert reason in note


def test_an_unknown_class_is_a_miss_and_a_total_is_no_case():
    data = log({"part": [f"A{n}" for n in range(10)], "label": ["mend", *RIGHT[1:]]})
    score, notes = scored(data + "n/a,3,A10,keep\n49.5,48,Total,11\n")
    assert (score.rows, score.agreeing) == (10, 9)
    assert notes[-1].endswith("none of the clone's: row 2")
    assert score.words.endswith("for want of a prediction: 1 row.")


def test_outputs_agree_within_their_tolerance_and_all_together():
    clone = Constant([SUPPLY, PUMP], [(40, (39, 41)), (0, (1, 0))])
    supply = ["40,5", "39,2", "42", "95", "warm", "", "40", "40", "40", "40"]
    pump = ["slow"] * 7 + ["fast", "off", ""]
    score, notes = scored(log({"supply": supply, "Pumpe": pump}, ";"), clone)
    assert (score.columns, score.rows, score.agreeing) == (["supply", "Pumpe"], 7, 3)
    assert notes[0].endswith("unreadable or incomplete: rows 6, 7, 11")

    assert "a column for each" in scored(log({"supply": [40] * 10}), clone)[1][0]
    assert "unit" in scored(log({"supply (degF)": [40] * 10, "pump": pump}), clone)[1][0]


def test_a_mapped_column_of_decisions_in_another_unit_is_named():
    data = log({"supply (degF)": [40] * 10})
    clone = Constant([SUPPLY], [(40, (39, 41))])
    score, notes = scored(data, clone, columns={"supply": "supply (degF)"})
    assert score.rows == 10
    assert notes[0].startswith("'supply (degF)' is in degF, but supply in degC")


def test_a_footer_is_no_row_without_a_prediction():
    data = log({"part": [f"P{n}" for n in range(10)]}) + "Exported by Miller\n"
    file, notes = predicted(data)
    assert (file.unanswered, notes) == (
        [],
        ["Left as they are, as totals, limits or footers: row 12"],
    )
    assert file.as_csv().splitlines()[-1] == "Exported by Miller"
