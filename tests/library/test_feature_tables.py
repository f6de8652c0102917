"""Yes or no, gaps, modes, listed numbers, formulas and angles, as files have them."""

import pytest

from cgan import Space
from cgan.messages.files import FileOptions
from cgan.tables import records
from tests.library import test_misreads
from tests.library.predicting import Threshold, predicted
from tests.library.test_misreads import GAPS, OUTPUT, propose, text
from tests.library.test_output_tables import problems
from tests.library.test_real_rows import column, imported_into_its_proposal
from tests.library.test_tables import workbook

FLOW = {"name": "flow", "type": "real", "low": 0, "high": 10}
HEATER = {"name": "heater", "type": "boolean"}
POWER = {"name": "power", "type": "real", "low": 0, "high": 5, "when": "heater"}
MOISTURE = {"name": "moisture", "type": "real", "low": 0, "high": 30, "missing": 0.1}
BEARING = {"name": "bearing", "type": "real", "low": 0, "high": 360, "circular": True}


def read(data, *features, constraints=(), **options):
    space = Space(features, constraints)
    found = test_misreads.read(data, space, **options)
    found.require_possible(space)
    return found, space


def cases(data, *features, **options):
    found, space = read(data, *features, **options)
    assert found.problems == []
    return [tuple(case.values()) for case in space.cases(found.numbers)]


def wrong(data, *features, **options):
    return problems(read(data, *features, **options)[0])


def beside_flow(title, *cells):
    return text(["flow", title], *([1, cell] for cell in cells), delimiter=";")


@pytest.mark.parametrize(
    "words",
    ["true false", "TRUE FALSE", "Yes No", "1 0", "1,0 0,0", "on off", "ja nein", "WAHR FALSCH"],
)
def test_yes_or_no_in_many_spellings(words):
    assert cases(beside_flow("heater", *words.split()), FLOW, HEATER) == [(1, True), (1, False)]


def test_a_workbooks_logical_cells_are_yes_or_no():
    data = workbook(log=[["heater"], [True], [False], [1], [0]])
    assert cases(data, HEATER) == [(True,), (False,), (True,), (False,)]


def test_nothing_else_is_no():
    data = beside_flow("heater", "", "n/a", "2", "x")
    assert [problem[:5] for problem in wrong(data, FLOW, HEATER)] == [f"row {n}" for n in "2345"]
    assert cases(beside_flow("heater", "", "off"), FLOW, HEATER | {"missing": 0.1}) == [
        (1, None),
        (1, False),
    ]


def test_marks_and_codes_are_null_only_where_a_feature_may_be_missing():
    data = beside_flow("moisture", "0", "", "NA", "#N/A", "Bad", "-999", "9999")
    assert cases(data, FLOW, MOISTURE) == [(1, 0), *[(1, None)] * 6]
    assert "missing in 6 of 7 rows" in read(data, FLOW, MOISTURE)[0].notes[0]
    assert len(wrong(data, FLOW, MOISTURE | {"missing": 0})) == 6
    assert len(wrong(beside_flow("moisture", "wet", "99", "-1"), FLOW, MOISTURE)) == 3
    region = {"name": "region", "type": "category", "values": ["EU", "NA"], "missing": 0.1}
    assert cases(beside_flow("region", "NA", "", "?"), FLOW, region)[:2] == [(1, "NA"), (1, None)]


def test_a_nullable_column_is_left_out_only_on_purpose():
    data = "flow,Feuchte\n1,2\n"
    assert "or map it to nothing" in wrong(data, FLOW, MOISTURE)[0]
    assert cases(data, FLOW, MOISTURE, columns={"moisture": ""}) == [(1, None)]
    assert wrong("heater\nno\nyes\n", HEATER, POWER, columns={"power": ""}) == [
        "row 3, power: has no column; it needs a value when heater"
    ]


def test_a_cell_counts_only_where_its_feature_applies():
    data = "power,heater\n2.5,on\n2.5,off\n99,off\nrubbish,off\n,off\n"
    assert cases(data, POWER, HEATER) == [(2.5, True), *[(None, False)] * 4]
    assert read(data, POWER, HEATER)[0].notes[0].endswith("not used in rows 3, 4")
    assert wrong("power,heater\n,on\n99,on\n,perhaps\n", POWER, HEATER)[:2] == [
        "row 2, power: is empty; it needs a value when heater",
        "row 3, power: 99 is not within 0 to 5",
    ]


def test_a_null_breaks_no_constraint_and_hides_none():
    data = "flow,moisture\n1,\n6,\n"
    found = wrong(data, FLOW, MOISTURE, constraints=["moisture > flow", "flow < 5"])
    assert found == ["row 3: breaks flow < 5"]


def test_a_listed_number_may_be_rounded_but_not_another():
    size = {"name": "size", "type": "real", "values": [3.175, 12.7, 20]}
    data = beside_flow("size", "3,18", "12,69999981", "20")
    assert cases(data, FLOW, size) == [(1, 3.175), (1, 12.7), (1, 20)]
    assert wrong(beside_flow("size", "13", "3,19"), FLOW, size) == [
        "row 2, size: 13 is not one of 3.175, 12.7, 20.0",
        "row 3, size: 3.19 is not one of 3.175, 12.7, 20.0",
    ]


def test_a_constant_needs_no_column_and_takes_no_other_value():
    gap = {"name": "gap", "type": "real", "values": [2]}
    oil = {"name": "oil", "type": "category", "values": ["mineral"]}
    assert cases(beside_flow("gap", "2", ""), FLOW, gap, oil) == [(1, 2, "mineral")] * 2
    assert len(wrong("flow,gap,oil\n1,3,ester\n", FLOW, gap, oil)) == 2


def test_a_formulas_column_may_be_absent_empty_or_rounded():
    load = {"name": "load", "type": "real", "formula": "flow * moisture"}
    features = (FLOW, MOISTURE, load)
    assert cases("flow,moisture\n2,3\n2,\n", *features) == [(2, 3, 6), (2, None, None)]
    # The last was worked out from 0.54 and 2.5, before those were rounded.
    data = "flow,moisture,load\n" + "".join(f"0.5,2.5,{x}\n" for x in ("", "#REF!", 1.2, 1.35))
    assert cases(data, *features) == [(0.5, 2.5, 1.25)] * 4
    assert wrong("flow,moisture,load\n0.5,2.5,1.6\nx,2.5,1\n", *features) == [
        "row 2, load: is 1.6, but flow * moisture gives 1.25; mend it, or leave it empty",
        "row 3, flow: 'x' is not a number",
    ]
    ratio = {"name": "ratio", "type": "real", "low": 0, "high": 9, "formula": "1 / flow"}
    assert "row 2, ratio: cannot be worked out" in wrong("flow\n0\n", FLOW, ratio)[0]


def test_an_angle_is_wrapped_but_a_code_for_missing_is_not():
    data = beside_flow("bearing", "-100", "360", "725,5°", "-500")
    assert [case[1] for case in cases(data, FLOW, BEARING)] == [260, 0, 5.5, 220]
    coded = beside_flow("bearing", "999")
    assert wrong(coded, FLOW, BEARING) == ['row 2, bearing: 999 looks like a code for "missing"']
    assert cases(coded, FLOW, BEARING | {"missing": 0.1}) == [(1, None)]


def test_rows_with_nulls_are_predicted_and_unreadable_ones_are_not():
    space = Space([HEATER, POWER, MOISTURE])
    data = b"heater,power,moisture\noff,,\non,,1\non,9,wet\non,9,\n"
    found, _ = records.to_predict(data, FileOptions(), space, OUTPUT)
    assert (found.row_numbers, [problem.row for problem in found.problems]) == ([2, 5], [3, 4])


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["TRUE", "false"], "boolean"),
        (["ja", "nein", ""], "boolean"),
        (["on", "off", "auto"], "category"),
        ([0, 1], "integer"),
    ],
)
def test_a_column_of_yes_and_no_is_proposed_as_such(values, kind):
    assert imported_into_its_proposal(column(values * 3)).features[0].type == kind


def test_a_column_with_gaps_is_proposed_as_missing_and_then_imports():
    data = column([*GAPS[:7], "", "n/a", *GAPS[7:], "Bad", -999, -999, 5])
    [feature] = imported_into_its_proposal(data).features
    assert (feature.low, feature.high, feature.missing) == (0.2, 9.8, 0.25)
    assert propose(column(GAPS)).features[0].missing == 0


SHARES = [{"name": name, "type": "real", "low": 0, "high": 1} for name in "abc"]


@pytest.mark.parametrize(
    ("constraint", "rounded", "far"),
    [
        ("a + b + c == 1", (0.333, 0.333, 0.333), (0.333, 0.333, 0.331)),
        ("a + b + c == 1", (0, 0.334, 0.667), (0, 1, 1)),
        ("a + b == 1 and b + c == 0.5", (0.667, 0.334, 0.167), (0.667, 0.333, 0.177)),
        ("a * b == c or a == b", (0.123, 0.456, 0.056), (0.123, 0.456, 0.058)),
    ],
)
def test_rounding_alone_breaks_no_equality(constraint, rounded, far):
    found, space = read(text(list("abc"), rounded, far), *SHARES, constraints=[constraint])
    assert [problem.row for problem in found.problems] == [3]
    assert found.notes[-1] == "Moved onto an equality that only rounding broke: row 2"
    assert space.contains(found.numbers).tolist() == [True, False]
    assert found.numbers[0] == pytest.approx(rounded, abs=0.001)
    assert (found.numbers[0, 0] == 0) == (rounded[0] == 0)


def test_a_rounded_mixture_is_predicted_as_in_range():
    space = Space(SHARES, ["a + b + c == 1"])
    data = text(list("abc"), (0.1, 0.2, 0.7), (0.333, 0.333, 0.333), (0.5, 0.5, 0.5))
    file, notes = predicted(data, Threshold(space=space))
    in_range = [line.rpartition(",")[2] for line in file.as_csv().splitlines()[1:]]
    assert in_range == ["True", "True", "False"]
    assert [note.split(": ")[-1] for note in notes] == ["row 3", "row 4"]
