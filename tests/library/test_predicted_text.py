"""A text file comes back byte for byte, with columns appended in its own dialect."""

import codecs
import csv
import gzip
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgan import InputError, Real, Space
from tests.library.predicting import Constant, Threshold, predicted, returned

TITLES = "prediction,p(keep),p(drop),in_range"
KEEP = "keep,0.750000,0.250000,True"
DROP = "drop,0.250000,0.750000,True"
ENCODINGS = [
    ("utf-8", b""),
    ("utf-8", codecs.BOM_UTF8),
    ("cp1252", b""),
    ("utf-16-le", codecs.BOM_UTF16_LE),
    ("utf-16-be", codecs.BOM_UTF16_BE),
]
REMARKS = ["", "geprüft", 'a 2" pipe', "x, y; z", "two\nlines", "two\r\nlines", "=1+1", " wide "]


def lines(data, clone=None, **options):
    return returned(data, clone, **options).content.decode().splitlines()


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from([-1.5, 2.25, 7.5, "n/a"]), st.sampled_from(REMARKS)), max_size=8
    ),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_ends=st.lists(st.sampled_from(["\n", "\r\n", "\r"]), min_size=1, max_size=2),
    encoding=st.sampled_from(ENCODINGS),
    preamble=st.sampled_from([[], ["Prüfstand 3", " "]]),
    has_last_line_end=st.booleans(),
)
def test_stripping_the_added_columns_gives_the_original(
    rows, delimiter, quoting, line_ends, encoding, preamble, has_last_line_end
):
    mark = "," if delimiter == ";" else "."
    rows = [(0.5, "Maß"), (6.5, "ok"), *rows]
    cells = [["gap", "load", "Bemerkung"]]
    cells += [[str(gap).replace(".", mark), "3", remark] for gap, remark in rows]
    texts = list(preamble)
    for row in cells:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row)
        texts.append(line.getvalue().removesuffix("\r\n"))
    ends = [line_ends[place % len(line_ends)] for place in range(len(texts))]
    ends[-1] *= has_last_line_end
    codec, bom = encoding
    original = bom + "".join(map(str.__add__, texts, ends)).encode(codec)

    result = returned(original).content

    assert result.startswith(bom)
    text = result[len(bom) :].decode(codec)
    # Each row's own text and line end, in order; and between them what was added, on one line.
    pattern = "".join(
        f"{re.escape(own)}([^\r\n]*){end}" for own, end in zip(texts, ends, strict=True)
    )
    additions = re.fullmatch(pattern, text).groups()
    assert not any(additions[: len(preamble)])
    table = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))[len(preamble) :]
    assert [row[:3] for row in table] == cells
    assert len({len(row) for row in table}) == 1
    for (gap, _), row in zip(rows, table[1:], strict=True):
        expected = (
            ["", ""] if gap == "n/a" else ["keep", "0.750000"] if gap < 5 else ["drop", "0.250000"]
        )
        assert row[3:5] == [cell.replace(".", mark) for cell in expected]


def test_a_plants_export_keeps_its_preamble_units_repeats_and_totals():
    header = "Nr;gap;load;Notiz"
    original = ["Linie 3", "", header, ";mm;;", "007;-0,52;12;=1+1", "008;7,5;4", header]
    original += ["009;2,0;5;-", "", "Summe;8,98;21;"]
    result = returned("\r\n".join(original))
    titles = ";prediction;p(keep);p(drop);in_range"
    keep, drop = ";keep;0,750000;0,250000;True", ";drop;0,250000;0,750000;True"
    additions = ["", "", titles, ";;;;", keep, ";" + drop, titles, keep, "", drop]
    assert result.content.decode() == "\r\n".join(map(str.__add__, original, additions))
    assert result.notes[0].endswith("may run as formulas: row 5")
    assert (result.name, result.media_type) == ("log-predicted.csv", "text/csv")


@pytest.mark.parametrize(
    ("original", "added"),
    [
        ('"gap","load"\n"1","2"', ',"keep","0.750000","0.250000","True"'),
        ('"id","gap","load"\n"a",1,2', ',"keep",0.750000,0.250000,True'),
        ('gap,load\n"1,5",2', ',keep,"0,750000","0,250000",True'),
        ("gap, load\n1, 2", ", keep, 0.750000, 0.250000, True"),
        ("gap load\n1 2", " keep 0.750000 0.250000 True"),
    ],
)
def test_added_cells_are_written_as_the_files_own(original, added):
    assert lines(original)[1] == original.splitlines()[1] + added


def test_aligned_columns_stay_aligned():
    assert lines("gap   load\n1.5   2\n12.5  30\n", Threshold(["keep", "to mend"])) == [
        'gap   load  prediction   p(keep) "p(to mend)"  in_range',
        "1.5   2           keep  0.750000    0.250000      True",
        '12.5  30     "to mend"  0.250000    0.750000      True',
    ]


def test_a_file_with_no_header_gets_none():
    columns = {"gap": "column 1", "load": "column 2"}
    result = returned("1,2\n7,3\n", header_row=0, columns=columns)
    assert result.content.decode() == f"1,2,{KEEP}\n7,3,{DROP}\n"
    assert result.notes[0].endswith(TITLES.replace(",", ", "))


def test_row_names_without_a_title_shift_nothing():
    result = lines('"gap"\t"load"\n"a"\t1\t2\n"b"\t7\t3\n')
    assert result[0].startswith('"gap"\t"load"\t"prediction"')
    assert result[1].startswith('"a"\t1\t2\t"keep"')


def test_every_row_without_a_prediction_says_why():
    rows = ["gap,load", "1,2", *(f"x{number},2" for number in range(150)), "1,2,3", *["1,2"] * 200]
    table = list(csv.DictReader(lines("\n".join(rows))))
    assert (table[0]["prediction"], table[0]["no_prediction"]) == ("keep", "")
    assert table[150]["no_prediction"] == "gap: 'x149' is not a number"
    assert (table[150]["prediction"], table[150]["in_range"]) == ("", "")
    assert "more cells than the header" in table[151]["no_prediction"]
    assert table[151]["prediction"] == ""


def test_a_skipped_row_says_so_and_a_comment_is_left_alone():
    result = lines("gap,load\n1,2\n3,4\n# pause\n7,2\n", skip_rows=[3])
    assert result[2:4] == ["3,4,,,,Left out as asked,", "# pause"]


def test_a_header_that_is_a_comment_shifts_nothing():
    original = "# gap load\n1 2\n7 3\n"
    assert lines(original)[1] == "1 2 " + KEEP.replace(",", " ")
    assert predicted(original)[0].as_csv().splitlines()[:2] == [f"gap,load,{TITLES}", f"1,2,{KEEP}"]


def test_only_rounding_leaves_a_row_in_range():
    space = Space([Real(name="gap", low=0, high=3.175)])
    result = lines("gap\n1.25\n3.18\n3.19\n", Threshold(space=space))
    assert [line.rpartition(",")[2] for line in result[1:]] == ["True", "True", "False"]


def test_one_very_long_row_cannot_blow_up_the_result():
    with pytest.raises(InputError, match="cells"):
        returned("gap,load\n" + "1,2\n" * 3000 + "1,2" + ",x" * 4000)


def test_added_text_cannot_run_in_a_spreadsheet():
    result = lines("gap,load\n1,2\n7,2\n", Threshold(["=cmd()", "a;+b"]))
    assert result[1].startswith("1,2,'=cmd(),")
    assert result[2].startswith('7,2,"a;+b",')


def test_a_title_that_is_taken_in_any_case_gets_an_underscore():
    assert lines("gap,load,Prediction\n1,2,x\n")[0].startswith("gap,load,Prediction,prediction_,")


def test_a_class_that_the_encoding_lacks_is_escaped():
    original = "gap,load,Prüfer\n1,2,Jürgen\n7,2,Jörg\n".encode("cp1252")
    result = returned(original, Threshold(["Δp", "prüfen"]))
    rows = result.content.decode("cp1252").splitlines()
    assert rows[1].startswith("1,2,Jürgen,\\u0394p,")
    assert rows[2].startswith("7,2,Jörg,prüfen,")
    assert "lacks 'Δ'" in result.notes[0]

    result = returned("gap,load\n1,2\n", Threshold(["Δp", "prüfen"]))
    assert "1,2,Δp," in result.content.decode()
    assert "open it as UTF-8" in result.notes[0]


def test_a_row_of_units_gets_that_of_a_number():
    supply = {"name": "supply", "type": "real", "low": 0, "high": 90, "unit": "degC"}
    result = lines("gap,load\nmm,\n1,2\n3,4\n", Constant([supply], [(41.5, (40, 43))]))
    assert result[1:3] == ["mm,,degC,degC,degC,", "1,2,41.5,40,43,True"]


def test_a_packed_file_comes_back_as_its_text():
    result = returned(gzip.compress(b"gap\tload\n1\t2\n"), name="log.tsv.gz")
    assert (result.name, result.media_type) == ("log-predicted.tsv", "text/tab-separated-values")
    assert result.content.startswith(b"gap\tload\tprediction")


def test_the_plain_csv_guards_the_files_own_cells_too():
    file, _ = predicted("gap  load  note\n-1.5  2  =1+1\n")
    assert file.as_csv().splitlines() == [f"gap,load,note,{TITLES}", f"-1.5,2,'=1+1,{KEEP}"]
