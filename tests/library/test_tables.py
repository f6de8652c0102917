import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgan import Category, InputError, Integer, Real, Space
from cgan.messages.files import FileOptions
from cgan.schema.outputs import output_of
from cgan.tables import numbers, proposal, records
from cgan.tables.cells import as_text, text_of

SPACE = Space(
    [
        Real(name="scratch depth", low=-5, high=5000, unit="µm"),
        Integer(name="pores", low=0, high=12),
        Category(name="grade", values=("Größe", "01")),
    ]
)
CLASSES = ["accept", "scrap"]
OUTPUT = output_of(CLASSES)
CLEAN = "scratch depth,pores,grade,label\n1.5,2,Größe,accept\n1234.25,0,01,scrap\n-3,12,Größe,\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = [[1.5, 2, 0], [1234.25, 0, 1], [-3, 12, 0]], ["accept", "scrap", None]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CELLS = [
    ["Scratch depth", "pores", "grade", "label"],
    [1.5, 2, "Größe", "accept"],
    ["1234,25", 0, 1, "scrap"],
    [-3, 12.0, "Größe"],
]


def read(data, **options):
    data = data if isinstance(data, bytes) else data.encode()
    found = records.from_file(data, FileOptions(**options), SPACE, OUTPUT)
    found.require_possible(SPACE)
    return found


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        GERMAN.encode("utf-8-sig"),
        GERMAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        "Inspection log, March\n\n" + GERMAN.replace("\n", "\n;;;\n"),
        "sep=;\n" + GERMAN.replace("1234,25", "1.234,25"),
        CLEAN.replace("1234.25", '"1,234.25"').replace("1.5", "1.5 um").replace("-3", "−3"),
        CLEAN.upper().replace("SCRATCH DEPTH", "Scratch_Depth [um]").replace(",", " , "),
        CLEAN.replace("\n1234", "\nscratch depth,pores,grade,label\n1234"),
        CLEAN.replace("label\n", "label\n[µm],-,,\n").replace("accept", "Accept."),
        workbook(notes=[["see the next sheet"]], log=[["March"], [], *CELLS]),
    ],
    ids=range(12),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(data):
    found = read(data)
    assert (found.problems, (found.numbers.tolist(), found.labels)) == ([], EXPECTED)


@pytest.mark.parametrize(
    ("data", "row", "column", "cause"),
    [
        ("Log\n\n" + CLEAN.replace(",0,", ",many,"), 5, "pores", "'many' is not a number"),
        (CLEAN.replace(",0,", ",0.5,"), 3, "pores", "whole"),
        (CLEAN.replace(",0,", ",13,"), 3, "pores", "13 is not within 0 to 12"),
        (CLEAN.replace(",0,", ",,"), 3, "pores", "is empty"),
        (CLEAN.replace("scrap", "junk"), 3, "label", "'junk' is not one of"),
        (CLEAN.replace("1.5", "1,5"), 2, None, "more cells"),
        (CLEAN.replace("depth", "depth (mm)"), None, "scratch depth", "in mm"),
        (CLEAN.replace("label\n", "label\nmm,,,\n"), None, "scratch depth", "in mm"),
        (CLEAN.replace("pores", "holes"), None, "pores", "no column"),
        (CLEAN.replace("label", "pores"), None, "pores", "'pores 1', 'grade', 'pores 2'"),
        (CLEAN.replace("label", "verdict"), None, "label", "'verdict' seems to hold"),
        ("scratch depth;pores;grade\n1,234;0;01\n", 2, "scratch depth", "1.234 or 1234"),
    ],
)
def test_a_problem_names_its_row_column_and_cause(data, row, column, cause):
    problem = read(data).first_problems()[0]
    assert (problem.row, problem.column) == (row, column)
    assert cause in problem.message


def test_options_settle_what_is_ambiguous():
    text = "Tiefe;pores;grade;verdict\n1,234;0;01;scrap\n"
    found = read(
        text.encode("cp850"),
        columns={"scratch depth": "tiefe", "label": "verdict"},
        decimal=",",
        encoding="cp850",
    )
    assert (found.numbers.tolist(), found.labels) == ([[1.234, 0, 1]], ["scrap"])
    both = workbook(march=CELLS, april=CELLS[:2])
    with pytest.raises(InputError, match="april, march"):
        read(both)
    assert len(read(both, sheet="april").labels) == 1


def test_one_column_of_decimal_commas_is_not_two_columns():
    found, _ = records.to_predict(
        b"pores\n1,0\n2,0\n", FileOptions(), Space(SPACE.features[1:2]), OUTPUT
    )
    assert (found.problems, found.numbers.tolist()) == ([], [[1], [2]])


def test_a_stray_far_cell_is_refused_before_the_sheet_is_unpacked():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD100000"] = "pores", 1
    book.save(file)
    with pytest.raises(InputError, match="cells; split it"):
        read(file.getvalue())


@given(st.binary(max_size=60), st.sampled_from([b"", b"PK\x03\x04", CLEAN.encode()]))
def test_any_bytes_are_read_or_refused(tail, head):
    try:
        found = read(head + tail)
    except InputError:
        return
    assert found.problems or SPACE.contains(found.numbers).all()


@given(
    st.decimals(-(10**7), 10**7, places=2),
    st.sampled_from([".", ","]),
    st.sampled_from(["", " ", "'", None]),
)
def test_a_number_reads_the_same_in_each_convention(value, mark, group):
    text = f"{float(value):_.2f}".replace(".", mark).replace(
        "_", numbers.OTHER_MARK[mark] if group is None else group
    )
    assert numbers.parse_number(text) == {mark: float(value)}


@given(st.text("=+-@'a ", min_size=1).map(str.strip))
def test_text_survives_being_made_safe_for_a_spreadsheet(text):
    assert text_of(as_text(text)) == text
    assert not as_text(text).startswith(("=", "+", "-", "@"))


def test_a_job_is_proposed_from_records():
    lines = [
        f"{n};{n * 7 % 10 + 0.5:.1f};{1.4**n:.6f};{'Cast' if n % 3 else 'forged'};x;{CLASSES[n % 2]}"
        for n in range(1, 31)
    ]
    text = "Log\nNo;Depth (mm);area;material;site;Label\n" + "\n".join(lines).replace(".", ",")
    found = proposal.propose(text.encode(), FileOptions())
    assert found.features == [
        Real(name="Depth", low=0, high=10, step=0.1, unit="mm"),
        Real(name="area", low=1.33, high=26_000, scale="log"),
        Category(name="material", values=("Cast", "forged")),
    ]
    assert (found.classes, found.rows, len(found.notes)) == (CLASSES, 30, 2)
    assert found.label_column == "Label"


def test_a_mapped_column_in_another_unit_is_named():
    data = CLEAN.replace("scratch depth", "Depth (mm)")
    found = read(data, columns={"scratch depth": "Depth (mm)"})
    assert not found.problems
    assert found.notes[0].startswith("'Depth (mm)' is in mm, but scratch depth in µm")
    assert "is in mm" in read(data, columns={"scratch depth": "Depth"}).problems[0].message


def test_code_pages_that_read_a_file_alike_are_offered_once():
    [choice] = read(GERMAN.encode("cp1252")).choices
    offered = {answer.value for answer in choice.answers}
    assert offered & {"cp1250", "cp1251", "cp1252", "cp1254"} == {"cp1251", "cp1252"}
