"""Real rows and values are not dropped or changed on a guess, and what is no case stays out."""

import io
import random

import openpyxl
import pytest

from cgan import InputError, Real, Space
from cgan.messages.files import FileOptions
from cgan.tables import records
from tests.library.test_misreads import (
    GAPS,
    HEADER,
    LABELS,
    LOADS,
    OUTPUT,
    PROPOSED,
    ROWS,
    SPACE,
    predict,
    propose,
    read,
    text,
)
from tests.library.test_tables import workbook

BY_SHIFT = [[("early", "late")[n % 2], *row[1:]] for n, row in enumerate(ROWS)]


def imported_into_its_proposal(data):
    proposed = propose(data)
    space = Space(proposed.features)
    found = read(data, space, proposed.classes, columns={"label": proposed.label_column})
    found.require_possible(space)
    assert (found.problems, len(found.labels)) == ([], proposed.rows)
    return proposed


def column(cells, title="x", delimiter=","):
    rows = ([cell, "ab"[n % 2]] for n, cell in enumerate(cells))
    return text([title, "label"], *rows, delimiter=delimiter)


@pytest.mark.parametrize("decimals", [2, 3])
def test_the_last_row_of_a_tight_log_is_no_average(decimals):
    draw = random.Random(0)
    for _ in range(50):
        rows = [
            [f"S{n}", *(round(draw.gauss(size, 0.01), decimals) for size in (40, 90)), "keep"]
            for n in range(12)
        ]
        rows[-1][-1] = ""
        assert propose(text(HEADER, *rows)).rows == 12


@pytest.mark.parametrize(
    "rows",
    [
        [*BY_SHIFT, ["Max", 9.9, 90, ""]],
        [*BY_SHIFT[:5], ["Max Roth", 2.0, 20, ""], *BY_SHIFT[5:], ["Max Roth", 3.0, 30, ""]],
        [*BY_SHIFT, ["total loss", 9.9, 90, ""]],
        [*BY_SHIFT[:5], ["Total", 2.0, 20, "keep"], *BY_SHIFT[5:], ["Total", 3.0, 30, ""]],
        [["Nominal part", 2.0, 20, ""], ["Max speed run", 3.0, 30, ""], *ROWS],
        [["Nominal", 2.0, 20, "keep"], *ROWS, ["Max", 9.9, 90, "drop"]],
        [*ROWS, ["Max", 9.9, 90, "mend"]],
        [[("G1", "G2", "Max")[n % 3], *row[1:3], ""] for n, row in enumerate(ROWS[:12])],
        [*ROWS, [], ["A99", 2.0, 20, ""]],
    ],
    ids=range(9),
)
def test_one_word_drops_no_row(rows):
    data, count = text(HEADER, *rows), sum(map(bool, rows))
    assert (propose(data).rows, len(read(data).labels)) == (count, count)


@pytest.mark.parametrize("remark", ["over tolerance", "limit", "max"])
def test_a_remark_is_no_caption(remark):
    rows = [*(["", *row[1:]] for row in ROWS), [remark, 9.9, 90, ""]]
    assert len(read(text(["remark", *HEADER[1:]], *rows)).labels) == 15


@pytest.mark.parametrize(
    "rows",
    [
        [
            *BY_SHIFT[:7],
            ["early Ergebnis", 30.4, 289, ""],
            *BY_SHIFT[7:],
            ["late Ergebnis", 38.4, 358, ""],
            ["Gesamtergebnis", 68.8, 647, ""],
        ],
        [["Upper", 12, 99, ""], ["Lower", 0, 0, ""], *BY_SHIFT],
        [["Górna", 12, 99, ""], ["Dolna", 0, 0, ""], *ROWS],
        [*BY_SHIFT, [], ["", 4.91, 46.2, ""], ["", 9.3, 81, ""]],
        [*BY_SHIFT, ["Average", 4.91, 46, ""]],
        [*BY_SHIFT, ["Total", 70, 650, "7 drop"]],
        [*BY_SHIFT, ["Average", 5, 50, "50% keep"], ["Total", 68.8, 647, "7 keep"]],
        [*BY_SHIFT, ["", 68.8, 647, 14]],
    ],
    ids=range(8),
)
def test_totals_and_limits_set_no_bound_and_make_no_class(rows):
    for data in (text(HEADER, *rows), workbook(log=[HEADER, *rows])):
        proposed = propose(data)
        assert (proposed.features[-2:], proposed.classes) == (PROPOSED, ["drop", "keep"])
        assert (proposed.rows, read(data).labels) == (14, LABELS)


def test_the_extremes_of_numbered_classes_are_no_cases():
    rows = [[*row[:3], int(row[3] == "drop")] for row in ROWS]
    assert propose(text(HEADER, *rows, ["Min", 0.7, 12, 0], ["Max", 9.3, 81, 1])).rows == 14


def test_every_readable_row_is_predicted_and_the_others_are_named():
    rows = [["Max", 1, 2], ["A1", "Bad", 2], ["A2", 1, 5, 2], ["A3", 2, 3], ["Total", 4, 7], ["Al"]]
    data = text(HEADER[:3], *rows)
    found, _ = records.to_predict(data.encode(), FileOptions(), SPACE, OUTPUT)
    assert (found.row_numbers, found.numbers.tolist()) == ([2, 5, 6], [[1, 2], [2, 3], [4, 7]])
    assert [problem.row for problem in found.first_problems()] == [3, 4, 7]
    answered = [line.endswith("True") for line in predict(data)[1:]]
    assert answered == [True, False, False, True, True, False]


def test_a_fraction_among_percentages_is_a_problem():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["wet"], [0.3], [0.02], [0.4], [0]):
        book.active.append(row)
    book.active["A3"].number_format = book.active["A4"].number_format = "0%"
    book.save(file)
    percent = Space([Real(name="wet", low=0, high=50, unit="%")])
    for data in (file.getvalue(), "wet\n0.3\n20%\n40%\n35\n"):
        [problem] = read(data, percent).problems
        assert (problem.row, "30% or 0.3%" in problem.message) == (2, True)
        assert "30% or 0.3%" in propose(data).table.rows[0].reason
    fraction = Space([Real(name="wet", low=0, high=1)])
    assert read(file.getvalue(), fraction).numbers.ravel().tolist() == [0.3, 0.02, 0.4, 0]


@pytest.mark.parametrize("cells", [["2,375", "0,750", "2.125"], ["2.375", "0.750", "2,125"]])
def test_one_other_decimal_mark_is_not_read_as_thousands(cells):
    space = Space([Real(name="x", low=0, high=5000)])
    [problem] = read(column(cells, delimiter=";"), space, ["a", "b"]).problems
    assert (problem.row, "or 2125" in problem.message) == (4, True)
    thousands = column(["0,5", "870,5", "2.125"], delimiter=";")
    assert read(thousands, space, ["a", "b"]).numbers.ravel().tolist() == [0.5, 870.5, 2125]


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize(
    "remark",
    [
        "Kerbe 0,5 mm, Grat 1,5 mm\nspäter 0,4 mm, Grat 1,1 mm",
        "dent, top, small, see note\nlooked again, same, no change, fine",
        "dent\nbores 5, 6, 7, 8 redone",
    ],
)
def test_a_remark_of_two_lines_is_no_stray_quote(remark, place):
    rows = [row[1:] for row in (HEADER, *ROWS)]
    for number, row in enumerate(rows):
        row.insert(place, {0: "remark", 4: f'"{remark}"'}.get(number, ""))
    assert read(text(*rows)).labels == LABELS


def test_a_stray_quote_is_found_in_a_table_of_words():
    rows = [["left", "cast", "keep", remark] for remark in ("", '"bent', "", 'by 2"', "", "")]
    with pytest.raises(InputError, match="row 3 has an unclosed quote"):
        propose(text(["side", "make", "label", "remark"], *rows))


@pytest.mark.parametrize("title", ["label", "Result", "target"])
def test_titles_may_look_like_values(title):
    proposed = imported_into_its_proposal(text([2, 40, title], *(row[1:] for row in ROWS)))
    assert ([f.name for f in proposed.features], proposed.rows) == (["2", "40"], 14)
    letters = [["XY"[n % 2], "XY"[n % 3 > 0], label] for n, label in enumerate(LABELS)]
    assert propose(text(["X", "Y", title], *letters)).rows == 14


def test_a_header_that_is_taken_for_values_can_be_named():
    data = text([2, 40], *zip(GAPS, LOADS, strict=True))
    [choice] = [one for one in propose(data).choices if one.option == "header_row"]
    assert (choice.taken, [answer.value for answer in choice.answers]) == ("0", ["0", "1"])
    assert [feature.name for feature in propose(data, header_row=1).features] == ["2", "40"]
    with pytest.raises(InputError, match="header_row: is an empty row"):
        propose(data, header_row=40)
    data = text([2, 40, "ocena"], *(row[1:] for row in ROWS))
    assert propose(data, columns={"label": "ocena"}).classes == ["drop", "keep"]


@pytest.mark.parametrize(
    "cells",
    [
        [108, 109, 110, 111, 112, 690, 690],
        [-40, -40, 18, 19, 20, 21, 22],
        [-1, *(n / 20 for n in range(10, 400, 3))],
        [*GAPS, 600, 600],
    ],
)
def test_a_real_extreme_sets_its_bound(cells):
    proposed = imported_into_its_proposal(column(cells))
    room = (max(cells) - min(cells)) / 10
    assert list(proposed.features[0].bounds) == pytest.approx([min(cells), max(cells)], abs=room)
    assert proposed.notes == []


@pytest.mark.parametrize("cells", [[-300, -300, *range(-30, 400, 7)], [255, 255, *LOADS]])
def test_a_code_that_may_be_a_reading_is_named_and_kept(cells):
    [note] = imported_into_its_proposal(column(cells)).notes
    assert f'{cells[0]} looks like a code for "missing"' in note


@pytest.mark.parametrize(
    "values", [("EMEA", "LATAM", "NA"), ("Li", "Mg", "Na"), ("++", "-", "--"), ("-", "--", "0")]
)
def test_a_value_like_its_neighbours_is_not_missing(values):
    assert imported_into_its_proposal(column(values * 3)).features[0].values == values


def test_na_beside_decisions_is_missing():
    assert propose("x,label\n1,OK\n2,NOK\n3,NA\n").classes == ["NOK", "OK"]


def test_codes_that_are_equal_as_numbers_stay_apart():
    data = "gap,load,label\n1,2,2.1\n2,3,2.10\n3,4,2.2\n"
    classes = propose(data).classes
    assert classes == read(data, classes=classes).labels == ["2.1", "2.10", "2.2"]


def test_a_first_row_without_readings_is_not_the_units():
    data = text(HEADER[1:], ["Bad", "I/O Timeout", ""], *(row[1:] for row in ROWS))
    with_gaps = [feature.model_copy(update={"missing": 0.067}) for feature in PROPOSED]
    assert (propose(data).features, propose(data).rows) == (with_gaps, 15)
    assert [problem.row for problem in read(data).problems] == [2, 2]
    units = text(HEADER[1:], ["mm", "kN", ""], *(row[1:] for row in ROWS))
    assert read(units).notes == ["Row 2 is read as units, and not as a case: mm, kN"]
