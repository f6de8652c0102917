"""From a file's bytes to the table that a person sees in it."""

import gzip
import io
import pickle
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgan import InputError
from cgan.base.errors import UnclearError
from cgan.messages.files import FileOptions
from cgan.tables.cells import text_of
from cgan.tables.summaries import without_summaries
from cgan.tables.table import find_table

TITLES = ["gap", "load", "steel", "label"]
CASES = [
    ["1.5", "41", "cast", "keep"],
    ["7.2", "17", "forged", "drop"],
    ["3.1", "63", "forged", "keep"],
    ["8.4", "29", "cast", "drop"],
    ["2.6", "155", "cast", "keep"],
    ["6.9", "72", "forged", "drop"],
    ["0.7", "12", "cast", "keep"],
    ["9.3", "48", "forged", "drop"],
]
NUMBERED = ["column 1", "column 2", "column 3", "column 4"]


def lines(*rows, between=","):
    return "".join(between.join(row) + "\n" for row in rows)


def aligned(*rows, pad=str.rjust):
    return lines(*([pad(cell, 12) for cell in row] for row in rows), between="")


def zipped(**files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def found(data, names=(), **options):
    data = data if isinstance(data, bytes) else data.encode()
    table = without_summaries(find_table(data, FileOptions(**options), names))
    # The settled options and the titles lead an import to the same table.
    for again in (find_table(data, table.options), find_table(data, table.options, table.titles)):
        assert (again.titles, without_summaries(again).rows) == (table.titles, table.rows)
    return table


def cells(table):
    return [list(map(text_of, row[: len(table.titles)])) for _, row in table.rows]


BODY = lines(*CASES)
CLEAN = lines(TITLES) + BODY
SETTINGS = "".join(f"Setting {n}:,{n}\n" for n in range(30))
ARFF = "% a log\n@relation log\n" + "".join(f"@attribute '{t}' string\n" for t in TITLES)
ALIKE = {
    "spaces": lines(TITLES, *CASES, between=" "),
    "right-aligned": aligned(TITLES, *CASES),
    "ruled": aligned(TITLES, ["-----"] * 4, *CASES, ["====="] * 4, pad=str.ljust),
    "uneven tabs": lines(TITLES, *CASES, between="\t").replace("\tcast", "\t\tcast"),
    "sep": "sep=|\n" + lines(TITLES, *CASES, between="|"),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "last delimiter of the header": lines([*TITLES, ""]) + BODY,
    "settings": SETTINGS + "\n" + CLEAN,
    "padded settings": SETTINGS.replace("\n", ",,\n") + CLEAN,
    "a summary above": "parts,kept,dropped\n8,4,4\n\n" + CLEAN,
    "limits above": "Gauge,Bore,Mass,\n10,200,USL,\n0,0,LSL,\n" + CLEAN,
    "a heading as wide": "Plant,North,Line,Three\n\n" + CLEAN,
    "a quote in the heading": '"Line 3\n' + CLEAN,
    "many comments": "# a, b, c, d\n" * 300 + CLEAN,
    "titles in a comment": "# made today\n# " + CLEAN,
    "aligned titles in a comment": "# " + lines(TITLES, *CASES, between=" "),
    "comments within": CLEAN.replace("8.4", "# paused, 3 min\n8.4"),
    "a restarted logger": "Logger 7\n" + CLEAN.replace("3.1", f"Logger 7\n{lines(TITLES)}3.1"),
    "an early repeat": CLEAN.replace("7.2", f"{lines(TITLES)}7.2"),
    "a long legend": CLEAN + "\n" + "".join(f"note {n}: a word, or two\n" for n in range(20)),
    "another table": CLEAN + "\nGauges\nlow,high,gauge,owner\n1,2,g,me\n3,4,h,you\n",
    "arff": ARFF + "@data\n% first\n" + BODY.replace("cast", "'cast'"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"logs/a.csv": CLEAN, "__MACOSX/logs/._a.csv": "x"}),
}


@pytest.mark.parametrize("names", [(), TITLES], ids=["proposal", "import"])
@pytest.mark.parametrize("kind", ALIKE)
def test_a_table_reads_alike_in_any_dress(kind, names):
    table = found(ALIKE[kind], names)
    assert (table.titles, cells(table), table.misshapen_rows) == (TITLES, CASES, {})


@pytest.mark.parametrize(
    "data",
    [BODY, "Line 3\n" + BODY, aligned(*CASES), BODY.replace("\n", ",\n"), BODY.replace(",", ", ")],
    ids=range(5),
)
def test_with_no_header_the_columns_are_numbered_and_no_case_is_lost(data):
    table = found(data)
    assert (table.header_row, table.titles, cells(table)) == (0, NUMBERED, CASES)
    assert [(one.option, one.taken) for one in table.choices] == [("header_row", "0")]
    assert found(data, header_row=0).choices == []


@pytest.mark.parametrize(
    "first",
    [
        ["?", "3", "cast", "rare"],
        ["Bad", "41", "cast", "keep"],
        ["ca. 3", "41", "cast", "keep"],
        ["1.5", "", "", ""],
    ],
)
def test_an_odd_first_case_is_no_header(first):
    assert cells(found(lines(first, *CASES))) == [first, *CASES]


def test_a_table_of_words_alone_may_lack_a_header_too():
    words = [[*row[2:], "ab"[n % 2]] for n, row in enumerate(CASES)]
    assert cells(found(lines(*words))) == words
    assert found(lines(["steel", "verdict", "side"], *words)).header_row == 1


@pytest.mark.parametrize("place", [0, 2, 5])
@pytest.mark.parametrize(
    "words", [["broken", "lost", "cast", "drop"], ["leak", "burr", "", "rare"]]
)
def test_a_case_with_words_for_numbers_is_no_header_and_no_row_of_units(words, place):
    rows = [*CASES[:place], words, *CASES[place:]]
    table = found(lines(TITLES, *rows))
    assert (table.titles, cells(table)) == (TITLES, rows)


@pytest.mark.parametrize("above", ["", "Plant,North,Line,\n"])
@pytest.mark.parametrize(
    "first", [["1st pass", "2nd pass"], ["C", "N"], ["% C", "% Mn"], ["#", "x"]]
)
def test_titles_may_look_like_values_units_or_comments(first, above):
    titles = [*first, *TITLES[2:]]
    table = found(above + lines(titles, *CASES))
    assert (table.titles, cells(table)) == (titles, CASES)


@pytest.mark.parametrize("heading", ["", "Gauge,Bore,Mass\n"])
def test_limits_above_the_titles_are_named_and_are_no_cases(heading):
    rows = [[f"P{n}", *row[:2]] for n, row in enumerate(2 * CASES)]
    table = found(heading + "Nominal,5,50\nUSL,10,200\nLSL,0,0\npart,D1,L1\n" + lines(*rows))
    assert (table.titles, cells(table)) == (["part", "D1", "L1"], rows)
    assert "above the titles" in table.notes[0]


def test_a_scale_of_numbers_is_a_header():
    rows = [[str((row * 7 + column * 5) % 13) for column in range(9)] for row in range(6)]
    titles = [str(column) for column in range(9)]
    assert found(lines(titles, *rows)).titles == titles


@pytest.mark.parametrize(
    ("header", "titles"),
    [
        ("gap,load,steel,label\nmm,kN,,\n", ["gap (mm)", "load (kN)", "steel", "label"]),
        ("gap,load,steel,label\n[1/s],[-],,\n", ["gap (1/s)", "load", "steel", "label"]),
        ("gap (mm),load,steel,label\nmm,klicks,,\n", ["gap (mm)", "load (klicks)", *TITLES[2:]]),
        (
            "TOA5,a,b\ngap,load,steel,label\nmm,N,,\nAvg,Smp,,\n",
            ["gap (mm)", "load (N)", *TITLES[2:]],
        ),
        ("Inlet,,Part,\nt,p,steel,label\n", ["t", "p", "steel", "label"]),
        ("Inlet,Outlet,,\nt,t,steel,label\n", ["Inlet t", "Outlet t", "steel", "label"]),
        ("Size,,steel,label\nt,p,,\n", ["t", "p", "steel", "label"]),
        ("t (K),t (K),,t 1 (K)\n", ["t 2 (K)", "t 3 (K)", "column 3", "t 1 (K)"]),
        ('"gap\nsize",# of pores,steel,label\n', ["gap size", "# of pores", "steel", "label"]),
    ],
)
def test_a_header_gives_distinct_titles(header, titles):
    table = found(header + BODY)
    assert (table.titles, cells(table)) == (titles, CASES)


def test_a_historian_describes_its_tags_under_their_names():
    header = "Time,TT1.PV,PT2.PV,State\nDescription,Inlet heat,Line load,Trip\nUnits,degC,bar,\n"
    rows = [[f"2025-03-01 10:0{n}", *row[:2], row[3]] for n, row in enumerate(CASES)]
    table = found(header + lines(*rows))
    assert table.titles == ["Time", "TT1.PV (degC)", "PT2.PV (bar)", "State"]
    assert (cells(table), table.units_row, list(table.left_out)) == (rows, 3, [2, 3])


@pytest.mark.parametrize(("name", "between"), [('"{}0"', ","), ("{}", "\t"), ("car{}", " ")])
def test_row_names_get_a_title(name, between):
    rows = [[name.format(n), *row] for n, row in enumerate(CASES)]
    table = found(lines(TITLES, *rows, between=between))
    assert (table.titles, table.misshapen_rows) == (["row name", *TITLES], {})


@pytest.mark.parametrize(
    "data",
    [
        lines(TITLES) + BODY.replace(".", ","),
        lines(["id", *TITLES[:3]], *([str(n + 1), *row] for n, row in enumerate(CASES))),
    ],
    ids=["decimal commas", "a last column with no title"],
)
def test_other_rows_that_are_all_too_long_are_doubtful(data):
    table = found(data)
    assert len(table.misshapen_rows) == len(CASES)
    assert "0" in [answer.value for answer in table.choices[0].answers]


@pytest.mark.parametrize("pad", [str.ljust, str.rjust])
def test_aligned_cells_may_be_empty_or_have_spaces(pad):
    titles = ["inlet gap", *TITLES[1:]]
    rows = [*CASES, ["2.2", "", "cast", "keep"], ["2.3", "20", "cast iron", "keep"]]
    table = found(aligned(titles, *rows, pad=pad))
    assert (table.titles, cells(table), table.misshapen_rows) == (titles, rows, {})


def test_a_gap_between_single_spaces_is_doubtful():
    table = found(lines(TITLES, *CASES, ["2.2", "cast", "keep"], between=" "))
    assert list(table.misshapen_rows) == [10]


@pytest.mark.parametrize("place", [0, 1, 7])
def test_one_overlong_row_is_the_only_doubtful_one(place):
    rows = [[*row, *"abcdefghij" * 9] if n == place else row for n, row in enumerate(CASES)]
    table = found(lines(TITLES, *rows))
    assert (table.titles, cells(table)) == (TITLES, CASES)
    assert list(table.misshapen_rows) == [place + 2]


@pytest.mark.parametrize(
    ("remarks", "doubtful"),
    [
        ({3: '"chipped'}, [5]),
        ({7: '"chipped'}, [9]),
        ({3: '"chipped', 6: '"bent'}, [5, 8]),
        ({3: '"chipped', 4: 'by 2"'}, [5]),
        ({3: '"chipped,\nsee 3"'}, []),
    ],
)
def test_a_stray_quote_swallows_no_row(remarks, doubtful):
    data = lines([*TITLES, "remark"], *([*row, remarks.get(n, "")] for n, row in enumerate(CASES)))
    table = found(data)
    assert [row[:4] for row in cells(table)] == CASES
    assert [
        n for n, reason in table.misshapen_rows.items() if "unclosed quote" in reason
    ] == doubtful
    texts = list(table.sheet.row_texts())
    assert ("".join(texts), len(texts)) == (data, len(table.sheet.rows))


def test_the_user_says_which_rows_are_cases():
    data = CLEAN + "# 1.0,2,cast,keep\nTotal,437,,\n"
    assert list(found(data).left_out) == [10, 11]
    table = found(data, skip_rows=[3], keep_rows=[10, 11])
    assert ([number for number, _ in table.rows], list(table.left_out)) == ([2, *range(4, 12)], [3])


def test_further_marks_for_missing_are_emptied_however_they_are_spelt():
    data = "a;b\n-200;1\n-200,0;void\n-2000;VOID\n200;-200.00\n"
    table = found(data, missing=["-200", "void"])
    assert cells(table) == [["", "1"], ["", ""], ["-2000", ""], ["200", ""]]
    assert table.sheet.rows[1] == ["-200", "1"]


def test_two_delimiters_that_fit_are_a_choice():
    data = "side,end;label\nleft,a;keep\nright,b;drop\nleft,b;keep\n"
    [choice] = found(data).choices
    assert [answer.value for answer in choice.answers] == [",", ";"]
    assert found(data, delimiter=";").titles == ["side,end", "label"]


def test_a_code_page_is_chosen_by_how_a_word_is_spelt():
    data = CLEAN.replace("gap", "Зазор").encode("cp1251")
    [choice] = found(data).choices
    [answer] = [one for one in choice.answers if one.words.startswith("Зазор")]
    assert (choice.taken, found(data, encoding=answer.value).titles[0]) == ("cp1252", "Зазор")
    with pytest.raises(UnclearError, match="does not fit") as refusal:
        found(data, encoding="utf-8")
    assert pickle.loads(pickle.dumps(refusal.value)).choice.option == "encoding"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html><table><tr><td>1", "web page"),
        (zipped(a=CLEAN, b=CLEAN), "archive of 2 files"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (gzip.compress(gzip.compress(b"a")), "archive in an archive"),
        (b"\n\n", "is empty"),
        (b"a,b\n" + b"1,2\n" * 200_300, "200,000 rows"),
        (b"a," * 17_000, "16,384 columns"),
        ((b"1," * 999 + b"1\n") * 10_001, "10,000,000 cells"),
        (b"a,b\n1," + b"x" * 140_000, "131,072 characters"),
        (b"a,b\n" + b"1," * 600_000, "a row of more than"),
    ],
    ids=range(10),
)
def test_what_is_no_table_or_too_large_is_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        find_table(data, FileOptions())


PIECES = [*',;\t "#\n\r', "\n", "\n", "a", "mm", "1", "2.5", "---", "Units", "sep=", "@data"]


@settings(max_examples=150, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([None, 0, 2]))
def test_any_text_is_refused_or_has_distinct_titles_and_loses_no_row(text, header_row):
    try:
        table = without_summaries(find_table(text.encode(), FileOptions(header_row=header_row)))
    except InputError:
        return
    assert all(table.titles)
    assert len(set(table.titles)) == len(table.titles)
    assert "".join(table.sheet.row_texts()) == text
    known = {*dict(table.rows), *table.left_out}
    first = table.header_row + 1 if table.header_row else min(known, default=1)
    for number, row in enumerate(table.sheet.rows, 1):
        assert number < first or number in known or not "".join(row).strip()


def test_a_header_may_begin_with_the_sign_of_its_section():
    numbers = [case[:2] for case in CASES]
    data = "~Well\nNAME . 7: its name\n~A" + aligned(["gap", "load"], *numbers)
    table = find_table(data.encode(), FileOptions())
    assert (table.titles, cells(table), table.misshapen_rows) == (["gap", "load"], numbers, {})


def test_lines_of_prose_do_not_turn_tabs_into_blanks():
    prose = [["logger starts again now"]] * 3
    data = lines(TITLES, *CASES, *prose, *CASES, between="\t")
    assert find_table(data.encode(), FileOptions()).options.delimiter == "tab"


def test_a_sparse_row_beside_a_summary_is_no_case():
    maxima = ["9.3", "155", "", ""]
    data = lines(TITLES, *CASES, [], ["", "3", "", ""], maxima)
    assert cells(without_summaries(find_table(data.encode(), FileOptions()))) == CASES
