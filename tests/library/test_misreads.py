"""Files that are easy to misread: each gives the right values, or says what is the matter."""

import io

import openpyxl
import pytest

from cgan import Category, InputError, Integer, Real, Space
from cgan.messages.files import FileOptions
from cgan.schema.outputs import output_of
from cgan.tables import numbers, proposal, records
from cgan.tables.sentinels import sentinels
from tests.library.predicting import Constant, predicted
from tests.library.test_tables import workbook

GAP = Real(name="gap", low=-50, high=500, unit="mm")
LOAD = Integer(name="load", low=0, high=5000)
SPACE = Space([GAP, LOAD])
CLASSES = ["keep", "mend", "drop"]
OUTPUT = output_of(["keep", "drop"])
GAPS = [1.5, 7.2, 3.1, 8.4, 2.6, 6.9, 0.7, 9.3, 4.0, 5.8, 1.9, 7.7, 3.6, 6.1]
LOADS = [41, 17, 63, 29, 55, 72, 12, 48, 36, 81, 24, 59, 77, 33]
LABELS = ["keep" if gap < 5 else "drop" for gap in GAPS]
HEADER = ["part", "gap", "load", "label"]
ROWS = [[f"A{n:02}", *row] for n, row in enumerate(zip(GAPS, LOADS, LABELS, strict=True))]
PROPOSED = [
    Real(name="gap", low=0.2, high=9.8, step=0.1),
    Integer(name="load", low=8, high=85),
]


def text(*rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def as_bytes(data):
    return data if isinstance(data, bytes) else data.encode()


def propose(data, **options):
    return proposal.propose(as_bytes(data), FileOptions(**options))


def read(data, space=SPACE, classes=CLASSES, **options):
    return records.from_file(as_bytes(data), FileOptions(**options), space, output_of(classes))


def predict(data, space=SPACE):
    clone = Constant(OUTPUT.classes, [(0, (0.75, 0.25))], space)
    return predicted(data, clone)[0].as_csv().splitlines()


def styled(rows, number_format):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = number_format
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        *((title, "utf-8") for title in ("Ω", "Δt", "≥x", "año", "厚さ")),
        *((title, "cp1252") for title in ("año", "Maß", "°C", "épaisseur")),
        ("Δt", "utf-16"),
    ],
)
def test_one_letter_tells_the_encoding(title, encoding):
    assert propose(f"{title},label\n1,a\n2,b\n".encode(encoding)).features[0].name == title


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_letter_far_down_the_file_tells_the_encoding(encoding):
    data = "load,label\n" + "1,ok\n2,ok\n" * 30_000 + "3,rayé\n"
    assert propose(data.encode(encoding)).classes == ["ok", "rayé"]


def test_remarks_may_hold_quotes_and_line_breaks():
    remarks = {1: '"chipped,\nsee 3, 4"', 2: '2" long', 3: '"a ""b""" '}
    rows = [[*row, remarks.get(n, "")] for n, row in enumerate(ROWS)]
    found = read(text([*HEADER, "remark"], *rows))
    assert (found.problems, found.labels) == ([], LABELS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("gap,load,remark\n1.5,3,\n2,9,33,\n4.5,3,\n", "more cells"),
        ("gap,load,batch\n1.5,3,7\n2,9\n4.5,3,8\n", "fewer cells"),
    ],
)
def test_shifted_cells_are_not_read_under_other_titles(data, cause):
    [problem] = read(data).problems
    assert (problem.row, cause in problem.message) == (3, True)
    [doubtful] = (row for row in propose(data).table.rows if row.state == "doubtful")
    assert (doubtful.number, cause in doubtful.reason) == (3, True)


@pytest.mark.parametrize(
    ("number_format", "stored"), [("0%", 0.07125), ("0.000%", 0.07125), ('0.0"%"', 7.125)]
)
def test_a_percentage_is_read_as_it_is_shown(number_format, stored):
    data = styled([["wet", "load"], [stored, 3], [2 * stored, 4]], number_format)
    space = Space([Real(name="wet", low=0, high=20, unit="%"), LOAD])
    assert read(data, space).numbers.tolist() == [[7.125, 3], [14.25, 4]]
    assert propose(data).features[0].high == 14.7


def test_a_percentage_needs_a_feature_in_percent_or_a_fraction():
    data = styled([["wet", "load"], [0.07, 3], [0.5, 4]], "0%")
    assert propose(data).features[0].unit == "%"
    fraction, unclear = (Space([Real(name="wet", low=0, high=high)]) for high in (1, 100))
    assert read(data, fraction).numbers.tolist() == [[0.07], [0.5]]
    assert "'7%' is a percentage" in read(data, unclear).problems[0].message


@pytest.mark.parametrize(("cell", "unit"), [("10³", ""), ("5 mW", "MW")])
def test_what_only_folds_to_a_number_is_none(cell, unit):
    assert numbers.parse_number(cell, unit) == {}


def test_a_comma_in_every_number_is_not_taken_for_thousands():
    assert "could be" in read('gap,load\n"1,250",3\n"2,375",4\n').problems[0].message
    assert read('gap,load\n1,"1,250"\n2,980\n').numbers.tolist() == [[1, 1250], [2, 980]]


@pytest.mark.parametrize("mark", ["NA", "n/a", "?", "-", "NULL", "#N/A", "#REF!", ""])
def test_missing_values_are_counted_and_are_no_class(mark):
    rows = [HEADER, *ROWS, ["B1", 2.0, 20, mark]]
    for data in (text(*rows), workbook(log=rows)):
        assert propose(data).classes == ["drop", "keep"]
        assert "label is missing in 1 of 15 rows" in propose(data).notes[0]
        found = read(data)
        assert (found.problems, found.labels) == ([], [*LABELS, None])
        assert "No label in 1 of 15 rows" in found.notes[0]


def test_a_value_that_only_looks_missing_is_kept():
    assert read("gap,load,label\n1,2,NA\n", classes=["EU", "NA"]).labels == ["NA"]
    found = propose("coat,label\nnone,+\nzinc,-\n")
    assert (found.features[0].values, found.classes) == (("none", "zinc"), ["+", "-"])


@pytest.mark.parametrize("codes", [[-999], [9999], [-100], [-99.9, -9999], [-127, -127]])
def test_a_code_for_missing_sets_no_bound(codes):
    found = propose(
        text(HEADER, *ROWS, *([f"B{n}", 2.0, code, "keep"] for n, code in enumerate(codes)))
    )
    load = found.features[1]
    assert (load.low, load.high) == (8, 85)
    assert load.missing == pytest.approx(len(codes) / found.rows, abs=0.01)
    assert any(f'{codes[0]} looks like a code for "missing"' in note for note in found.notes)


@pytest.mark.parametrize(
    "column",
    [range(-1, 9), range(-200, 900, 100), [*LOADS, 99], [*LOADS, 2000], [0, 0, 91, 92, 93, 94]],
)
def test_ordinary_extremes_are_no_codes(column):
    assert sentinels(map(float, column)) == []


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ["Grand total", 68.8, 647, ""]],
        [*ROWS, [], ["Mittelwert", 4.9, 46.2, ""], ["Std. dev.", 2.7, 21.9, ""]],
        [*ROWS, ["Razem", 68.8, 647, ""]],
        [*ROWS, ["", 68.8, 647, ""]],
        [*ROWS, ["", 700, 700, "Total"]],
        [*ROWS[:7], ["Subtotal line 1", 30.4, 289, ""], *ROWS[7:]],
        [["Lower limit", 0, 0, ""], ["USL", 12, 99, "max"], *ROWS],
        [*ROWS, ["Exported by the gauge"]],
    ],
)
def test_totals_and_limits_are_no_cases(rows):
    for data in (text(HEADER, *rows), workbook(log=[HEADER, *rows])):
        proposed, found = propose(data), read(data)
        assert (proposed.features, proposed.classes) == (PROPOSED, ["drop", "keep"])
        assert (found.problems, found.labels) == ([], LABELS)
        assert "totals, limits or footers" in found.notes[0]


def test_a_case_that_sounds_like_a_total_stays():
    levels = ["min", "average", "max", "average", "min", "average"]
    rows = [[level, gap, int(gap > 5)] for level, gap in zip(levels, GAPS, strict=False)]
    assert propose(text(["level", "gap", "label"], *rows)).rows == 6
    space = Space([Category(name="level", values=("min", "average", "max")), GAP])
    assert len(read(text(["level", "gap"], *(r[:2] for r in rows[:3])), space).labels) == 3
    unlabelled = [["MAX-01", 2.0, 20, "", "max load"], ["A99", 2.5, 21, "", ""]]
    assert len(read(text([*HEADER, "remark"], *ROWS, *unlabelled)).labels) == 16


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (text([400, 410, "label"], *(row[1:] for row in ROWS)), ["400", "410"]),
        (
            ",side,label\n" + "".join(f"p{n},{'lr'[n % 2]},{'ab'[n < 4]}\n" for n in range(9)),
            ["side"],
        ),
        ("gap, mm;load, kN\n1,5;2,5\n3,5;4,5\n", ["gap, mm", "load, kN"]),
        ("gap;day;label\n1,5;1 May;a\n3,5;1 May;b\n", ["gap"]),
        ("gap\n1,5\n3,5\n", ["gap"]),
        ("gap,load\n1.5,2,\n3.5,4,\n", ["gap", "load"]),
        ("gap,load\n1,2\n3,4\n", ["gap", "load"]),
        ("Log; 2025\nside,label\nleft,a\nright,b\nleft,b\n", ["side"]),
    ],
    ids=range(8),
)
def test_an_unusual_header_is_still_found(data, names):
    assert [feature.name for feature in propose(data).features] == names


def test_the_log_is_read_and_not_its_legend():
    legend = [["field", *"abcdefghijklmnopqrst"], *([name, *"u" * 20] for name in HEADER)]
    found = propose(workbook(about=legend, log=[HEADER, *ROWS]))
    assert found.features == PROPOSED
    assert found.notes[0] == "The sheet 'log' was read, and not 'about'"
    with pytest.raises(InputError, match="june, may; name one"):
        read(workbook(may=[HEADER, *ROWS], june=[HEADER, *ROWS[:5]]))


@pytest.mark.parametrize(
    ("title", "values", "place"),
    [
        ("Prüfergebnis", ("A", "B"), 0),
        ("TestResult", (0, 1), 1),
        ("visual", ("i.O.", "n.i.O."), 1),
        ("ocena", ("dobra", "zła"), 2),
        ("failure", (0, 1), 0),
    ],
)
def test_the_decision_column_is_offered_and_is_no_feature(title, values, place):
    rows = [["gap", "load"], *map(list, zip(GAPS, LOADS, strict=True))]
    for row, cell in zip(rows, [title, *(values[gap > 5] for gap in GAPS)], strict=True):
        row.insert(place, cell)
    found = propose(text(*rows))
    assert (found.label_column, found.classes) == (title, list(map(str, values)))
    assert found.features == PROPOSED
    assert len(propose(text(*rows), columns={"label": ""}).features) == 3
    assert title in read(text(*rows), classes=found.classes).problems[0].message


def test_an_input_in_the_last_column_is_no_decision():
    rows = [[*row[1:3], "left" if n % 4 < 2 else "right"] for n, row in enumerate(ROWS)]
    data = text(["gap", "load", "side"], *rows)
    assert (propose(data).label_column, len(propose(data).features)) == (None, 3)
    assert (read(data).problems, read(data).notes) == (
        [],
        ["No column is called label, so no row has one"],
    )


@pytest.mark.parametrize(
    "data",
    [
        "gap,load,Befund\n1,2,gut\n2,3,schlecht\n",
        "gap,load,seen\n1,2,keep\n2,3,drop\n3,4,NA\n4,5,kepe\n",
        "gap,load,label,Result\n1,2,,keep\n",
    ],
)
def test_decisions_are_left_out_of_an_import_only_on_purpose(data):
    assert "seems to hold the labels" in read(data).problems[0].message
    assert read(data, columns={"label": ""}).problems == []


def test_one_number_in_several_spellings_is_one_class():
    data = "gap;load;label\n1;2;1.0\n2;3;1\n3;4;2,0\n4;5;2\n5;6;1.00\n"
    assert propose(data).classes == ["1", "2"]
    assert read(data, classes=["1", "2"]).labels == ["1", "1", "2", "2", "1"]


TIED = {"keep": 0.5, "mend": 0.5}


@pytest.mark.parametrize(
    ("cells", "answer", "note"),
    [
        ("keep;1;0;0", "keep", None),
        ("mend;0,2;0,7;0,1", {"keep": 0.2, "mend": 0.7, "drop": 0.1}, None),
        ("keep or mend;0.5;0.5;0", TIED, None),
        ("keep or mend;;;", TIED, None),
        ("keep;0.5;0.5;0", TIED, "Kept as ties"),
        ("mend;0.5;0.5;0", "mend", "The label was taken"),
        ("drop;0.8;0.2;0", "drop", "The label was taken"),
        ("keep or mend;1;0;0", TIED, "The label was taken"),
        (";1;0;0", None, "No label"),
    ],
)
def test_soft_answers_stay_soft_unless_the_label_was_mended(cells, answer, note):
    found = read(f"gap;load;label;p(keep);p(mend);p(drop)\n1;2;{cells}\n")
    assert (found.problems, found.ignored_columns, found.labels) == ([], [], [answer])
    assert [told[: len(note)] for told in found.notes] == ([note] if note else [])


def test_a_tie_mended_to_its_first_class_is_firm_where_ties_are_spelt_out():
    data = "gap,load,label,p(keep),p(mend)\n1,2,keep,0.5,0.5\n2,3,keep or mend,0.5,0.5\n"
    assert read(data).labels == ["keep", TIED]
    found = propose(data)
    assert (found.classes, [f.name for f in found.features]) == (["keep", "mend"], ["gap", "load"])


def test_a_clones_probabilities_are_not_the_labels():
    assert read("\n".join(predict(text(HEADER, *ROWS)))).labels == LABELS


def test_skips_and_opinions_in_an_export_are_left_out():
    rows = ["q1,1,2,keep,,True", "q2,2,3,,impossible,True", "q3,3,4,drop,,FALSE"]
    found = read("\n".join(["query_id,gap,load,label,skip,counts", *rows]))
    assert (found.numbers.tolist(), found.labels) == ([[1, 2]], ["keep"])
    assert found.notes[0].endswith("rows 3, 4")
    assert len(read("gap,load,counts\n1,2,0\n").labels) == 1


def test_predictions_are_added_to_the_file_as_it_came():
    lines = ["Linie 3", "Nr;gap (mm);load;Drift;Notiz", "007;-0,52;1.200;-1,5;=1+1"]
    lines += ["008;-3 mm;4;+2;-", "009;2,0;5;0", "Summe;-1,52;1.209;;"]
    assert predict("\n".join(lines)) == [
        "Linie 3",
        "Nr;gap (mm);load;Drift;Notiz;prediction;p(keep);p(drop);in_range",
        "007;-0,52;1.200;-1,5;'=1+1;keep;0,750000;0,250000;True",
        "008;-3 mm;4;+2;-;keep;0,750000;0,250000;True",
        "009;2,0;5;0;;keep;0,750000;0,250000;True",
        "Summe;-1,52;1.209;;;keep;0,750000;0,250000;True",
    ]
    book = workbook(log=[["gap", "load", "drift"], [1.5, 2, -0.25]])
    assert predict(book)[1] == "1.5,2,-0.25,keep,0.750000,0.250000,True"
