"""Files with a column for each output: importing, predicting and proposing."""

import csv
import io

import pytest

from cgan import InputError, Real, Space
from cgan.messages.files import FileOptions
from cgan.messages.imports import Row
from cgan.schema.outputs import output_of
from cgan.tables import records
from cgan.tables.reading import json_rows
from tests.library.predicting import Constant, predicted
from tests.library.test_misreads import GAPS, LOADS, as_bytes, propose, styled, text
from tests.library.test_tables import workbook

SPACE = Space([Real(name="outside", low=-20, high=20)])
SUPPLY = {"name": "supply", "type": "real", "low": -5, "high": 2000, "unit": "degC"}
PUMP = {"name": "pump", "type": "category", "values": ["off", "on"]}
ALARM = {"name": "alarm", "type": "boolean"}
OUTPUT = output_of([SUPPLY, PUMP, ALARM])
HEADER = "outside,supply,pump,alarm\n"
FIRST = {"supply": 41.5, "pump": "on", "alarm": False}
SECOND = {"supply": 1234.0, "pump": "off", "alarm": True}


def read(data, output=OUTPUT, space=SPACE, **options):
    return records.from_file(as_bytes(data), FileOptions(**options), space, output)


def answers(found):
    assert found.problems == []
    return [label and label.by_name for label in found.labels]


def problems(found):
    return [f"{problem.place}: {problem.message}" for problem in found.first_problems()]


@pytest.mark.parametrize(
    "data",
    [
        HEADER + "1,41.5,on,false\n2,1234,off,true\n3,,,\n",
        "Outside;Alarm;Supply (degC);Pump\n1;nein;41,5;ON\n2;ja;1.234,0;Off\n3;n/a;Bad;-\n",
        HEADER + "1,41.5 degC,on,0\n2,1234 degC,off,1\n3,,,\n",
        workbook(log=[HEADER.split(","), [1, 41.5, "on", False], [2, 1234, "off", True], [3]]),
    ],
    ids=range(4),
)
def test_outputs_are_read_as_features_are(data):
    found = read(data)
    assert answers(found) == [FIRST, SECOND, None]
    assert found.labels[0].by_name["alarm"] is False
    assert "No label in 1 of 3 rows" in found.notes[-1]


def test_features_and_outputs_settle_the_decimal_mark_together():
    supply = output_of([SUPPLY])
    assert answers(read("outside;supply\n1,5;1.234\n", supply)) == [{"supply": 1234}]
    assert read("outside;supply\n1,250;41,5\n", supply).numbers.tolist() == [[1.25]]
    assert "could be 1.234 or 1234" in problems(read("outside;supply\n1;1.234\n", supply))[0]


def test_a_percentage_follows_the_outputs_unit():
    data = styled([["valve", "outside"], [0.29, 1]], "0%")
    valve = {"name": "valve", "type": "real", "low": 0}
    assert answers(read(data, output_of([valve | {"high": 100, "unit": "%"}]))) == [{"valve": 29}]
    assert answers(read(data, output_of([valve | {"high": 1}]))) == [{"valve": 0.29}]
    assert "output's unit is not %" in problems(read(data, output_of([valve | {"high": 9}])))[0]


def test_a_wrong_or_partial_answer_is_named_by_row_and_column():
    found = read(HEADER + "1,41.5,,no\n2,2001,on,no\n3,40,slow,maybe\n4,inf,on,\n")
    assert problems(found) == [
        "row 2, pump: is empty; give every output of the row, or none",
        "row 3, supply: must be from -5 to 2000, not 2001",
        "row 4, pump: 'slow' is not one of 'off', 'on'",
        "row 4, alarm: 'maybe' is not true or false, yes or no, on or off, or 1 or 0",
        "row 5, supply: 'inf' is not a number",
        "row 5, alarm: is empty; give every output of the row, or none",
    ]
    assert found.labels == [None] * 4


def test_a_file_has_a_column_for_every_output_or_for_none():
    assert [one.column for one in read("outside,supply\n1,40\n").problems] == ["pump", "alarm"]
    assert "so no row has a label" in read("outside,remark\n1,x\n").notes[0]
    assert "the output in degC" in problems(read("outside,supply (K),pump,alarm\n1,300,on,no"))[0]
    renamed = "outside,Vorlauf,Pumpe,Alarm\n1,41.5,on,no\n"
    assert answers(read(renamed, columns={"supply": "Vorlauf", "pump": "Pumpe"})) == [FIRST]
    assert answers(read(renamed, columns={"label": ""})) == [None]
    assert "'Pumpe' seems to hold" in problems(read("outside,Pumpe\n1,on\n"))[0]
    with pytest.raises(InputError, match="map each of"):
        read(renamed, columns={"label": "Vorlauf"})
    lone = read(renamed, output_of([SUPPLY]), columns={"label": "Vorlauf"})
    assert answers(lone) == [{"supply": 41.5}]


def test_a_features_column_is_not_also_an_outputs():
    assert answers(read("outside\n1\n", output_of([SUPPLY | {"name": "Outside"}]))) == [None]


def test_a_row_of_averages_is_no_case_although_it_has_a_number():
    rows = [[f"A{n}", gap, load] for n, (gap, load) in enumerate(zip(GAPS, LOADS, strict=True))]
    data = text(["part", "outside", "supply"], *rows, ["Average", 4.9, 46.2])
    assert answers(read(data, output_of([SUPPLY]))) == [{"supply": load} for load in LOADS]


def test_json_rows_give_every_output_or_none():
    given = [
        {"outputs": FIRST},
        {},
        {"outputs": dict.fromkeys(FIRST)},
        {"outputs": FIRST | {"pump": None}},
        {"outputs": FIRST | {"alarm": "false"}},
        {"outputs": FIRST | {"supply": float("nan")}},
        {"outputs": {"suply": None}},
        {"label": "on"},
    ]
    found = json_rows.from_rows([Row(case={"outside": 1}, **one) for one in given], SPACE, OUTPUT)
    assert [label and label.by_name for label in found.labels] == [FIRST, *[None] * 7]
    assert [problem.place for problem in found.problems] == [
        "row 4, outputs.pump",
        "row 5, outputs.alarm",
        "row 6, outputs.supply",
        "row 7, outputs.suply",
        "row 8, label",
    ]
    row = Row(case={"outside": 1}, outputs={"label": "b"})
    assert json_rows.from_rows([row], SPACE, output_of(["a", "b"])).labels == ["b"]


def predict(data, supply=-1.23456789):
    answers = [(supply, (-2.5, 1000)), (1, (0.25, 0.75)), (0, (1, 0))]
    return predicted(data, Constant([SUPPLY, PUMP, ALARM], answers, SPACE))[0].as_csv()


def test_predictions_stand_beside_the_users_columns_in_their_style():
    result = predict("outside;supply;predicted_pump\n-1,5;-3 degC;mine\nx;;\n")
    first, unanswered = csv.DictReader(io.StringIO(result), delimiter=";")
    assert first == {
        "outside": "-1,5",
        "supply": "-3 degC",
        "predicted_pump": "mine",
        "predicted_supply": "-1,23",
        "predicted_supply_low": "-2,5",
        "predicted_supply_high": "1000",
        "predicted_pump_": "on",
        "p(pump = off)": "0,250000",
        "p(pump = on)": "0,750000",
        "predicted_alarm": "False",
        "p(alarm = false)": "1,000000",
        "p(alarm = true)": "0,000000",
        "no_prediction": "",
        "in_range": "True",
    }
    assert unanswered["predicted_supply"] == ""
    assert unanswered["no_prediction"] == "outside: 'x' is not a number"


def test_a_clones_values_are_not_taken_for_the_donors():
    assert answers(read(predict(HEADER + "1,41.5,on,no\n2,,,\n"))) == [FIRST, None]
    assert "seems to hold the labels" in problems(read(predict("outside\n1\n")))[0]


LOG = [
    [gap, load, round(20 + 3.1 * gap, 2), "on" if gap > 5 else "off", "ABC"[load % 3]]
    for gap, load in zip(GAPS, LOADS, strict=True)
]


@pytest.mark.parametrize("title", ["label", "Result (degC)"])
def test_a_decision_column_of_measurements_is_proposed_as_an_output(title):
    data = text(["gap", "load", title], *(row[:3] for row in LOG))
    proposed = propose(data)
    [output] = proposed.outputs
    assert (output.type, output.low, output.high, proposed.classes) == ("real", 20, 51, [])
    found = read(data, output_of(proposed.outputs), Space(proposed.features))
    assert answers(found) == [{output.name: row[2]} for row in LOG]


def test_named_columns_are_proposed_as_outputs():
    data = text(["gap", "load", "Supply (degC)", "pump", "grade"], *LOG)
    proposed = propose(data, outputs=["supply", "pump", "grade"])
    assert [feature.name for feature in proposed.features] == ["gap", "load"]
    assert [one.type for one in proposed.outputs] == ["real", "boolean", "category"]
    found = read(data, output_of(proposed.outputs), Space(proposed.features))
    assert answers(found)[1] == {"Supply": 42.32, "pump": True, "grade": "C"}
    with pytest.raises(InputError, match="'fan' is not a column"):
        propose(data, outputs=["fan"])
