"""What a proposal makes of a table's columns, and that the table then imports into it."""

import csv
import io
import random

import numpy as np
import pytest

from cgan import InputError, Integer, Real
from cgan.messages.files import FileOptions
from cgan.schema.description import Description
from cgan.tables import proposal, records
from cgan.tables.number_columns import NumberColumn, settle_marks
from cgan.tables.proposing.ranges import fitting_range
from cgan.tables.reading.values import feature_parser, read_column
from cgan.tables.reading.widening import widening

COUNT = 60
DRAW = random.Random(0)
DEPTH = [round(DRAW.uniform(1, 9), 1) for _ in range(COUNT)]
LOAD = [DRAW.randrange(20, 90) for _ in range(COUNT)]
IS_BAD = [depth + load / 20 > 9 for depth, load in zip(DEPTH, LOAD, strict=True)]
VERDICT = ["scrap" if is_bad else "accept" for is_bad in IS_BAD]
MEASURED = {"depth": DEPTH, "load": LOAD}


def as_file(columns, delimiter=","):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue().encode()


def imported(data, **options):
    """The proposal and the rows as its job reads them. Every test here checks that these agree."""
    proposed = proposal.propose(data, FileOptions(**options))
    decisions = {"outputs": proposed.outputs} if proposed.outputs else {"classes": proposed.classes}
    sent = proposed.model_dump(mode="json", include={"features", *decisions})
    job = Description.model_validate({"name": "log", **sent})
    found = records.from_file(data, proposed.reading, job.space, job.output)
    found.require_possible(job.space)
    doubtful = [row.number for row in proposed.table.rows if row.state == "doubtful"]
    assert not found.has_file_problem
    assert (sorted(found.reasons), found.count) == (doubtful, proposed.rows)
    assert proposed.table.doubtful == len(doubtful)
    return proposed, found


def log_with(title, cells, **options):
    """The column stands first, in a log of measurements and verdicts."""
    return imported(as_file({title: cells, **MEASURED, "label": VERDICT}), **options)


def in_turn(*values):
    return [values[n % len(values)] for n in range(COUNT)]


def roles(proposed, role):
    return [column.title for column in proposed.table.columns if column.role == role]


def choice(proposed, option):
    [found] = (one for one in proposed.choices if one.option == option)
    return [answer.value for answer in found.answers], found.taken


@pytest.mark.parametrize(
    ("pattern", "unit"), [("{}%", "%"), ("{} mm", "mm"), ("{}°C", "°C"), ("{} mg/l", "mg/l")]
)
def test_a_unit_in_the_cells_becomes_the_features(pattern, unit):
    proposed, found = log_with("x", [pattern.format(depth) for depth in DEPTH])
    assert (proposed.features[0].unit, found.numbers[:, 0].tolist()) == (unit, DEPTH)


@pytest.mark.parametrize(
    ("title", "name", "unit"),
    [
        ("flow [m³/h]", "flow", "m³/h"),
        ("深さ（mm）", "深さ", "mm"),
        ("Cr (wt%)", "Cr", "wt%"),
        ("temp (inlet)", "temp (inlet)", ""),
        ("CO(GT)", "CO(GT)", ""),
        ("depth (in)", "depth (in)", "in"),
        ("two\nlines", "two lines", ""),
        ("query_id (s)", "query_id_", "s"),
        ("x" * 250, "x" * 190, ""),
    ],
    ids=range(9),
)
def test_a_title_gives_a_name_that_a_job_takes(title, name, unit):
    proposed, found = log_with(title, DEPTH[::-1])
    assert (proposed.features[0].name, proposed.features[0].unit) == (name, unit)
    assert found.numbers[:, 0].tolist() == DEPTH[::-1]


@pytest.mark.parametrize("gap", ["", "?", "*", "Bad", "I/O Timeout", "n.d.", "<LOD", -999, 3.4e38])
def test_a_gap_keeps_the_column_and_the_row(gap):
    proposed, found = log_with("x", [*DEPTH[:2], gap, *DEPTH[3:]])
    assert (proposed.features[0].missing, proposed.table.columns[0].gaps) == (0.017, 1)
    assert (proposed.table.rows[2].gaps, proposed.table.doubtful) == ([0], 0)
    assert np.isnan(found.numbers[:, 0]).nonzero()[0].tolist() == [2]


def test_a_result_beyond_a_limit_is_that_limit():
    proposed, found = log_with("x", ["<0.1", "> 20", *DEPTH[2:]])
    assert found.numbers[:3, 0].tolist() == [0.1, 20, DEPTH[2]]
    for notes in (proposed.notes, found.notes):
        assert "x: a result beyond a limit is read as that limit (1 '<0.1', 1 '> 20')" in notes


@pytest.mark.parametrize("form", ["({})", "{}-", "({}%)"])
def test_a_negative_may_be_written_as_accountants_do(form):
    columns = {"a": [form.format(n) for n in DEPTH], "b": [form.format(7.5), *DEPTH[1:]]}
    proposed, found = imported(as_file({**columns, "label": VERDICT}))
    assert found.numbers.T.tolist() == [[-n for n in DEPTH], [-7.5, *DEPTH[1:]]]
    assert any("is read as negative" in note for note in proposed.notes)


@pytest.mark.parametrize("values", [("1", "2", "2-"), ("(1)", "(2)", "(3)")])
def test_a_few_whole_numbers_in_those_forms_are_codes(values):
    assert log_with("x", in_turn(*values))[0].features[0].values == values


def test_a_row_that_numbers_the_columns_is_no_case():
    columns = {"depth": ["(1)", *DEPTH], "load": ["(2)", *LOAD], "label": ["(3)", *VERDICT]}
    proposed, found = imported(as_file(columns))
    assert (found.count, [feature.unit for feature in proposed.features]) == (COUNT, ["", ""])
    assert found.table.titles == list(columns)


def test_a_rare_letter_after_a_number_is_no_unit():
    proposed, _ = log_with("x", ["1.2k", *LOAD[1:]])
    assert (proposed.features[0].unit, proposed.table.rows[0].state) == ("", "doubtful")


def test_a_number_far_from_the_rest_is_named():
    proposed, _ = log_with("x", [6711, *DEPTH[1:]])
    assert "Far from the rest of their columns: 6711 in x" in proposed.table.notes[0]


def test_admitting_a_wild_number_keeps_an_outputs_tolerance():
    proposed, found = imported(as_file({"load": LOAD, "label": [6711, *DEPTH[1:]]}))
    job = Description(name="log", features=proposed.features, outputs=proposed.outputs)

    def read_again(wider, only):
        return records.read_again(found, only, wider.space, wider.output)

    [wider] = widening(job, found, read_again).edits["outputs"]
    assert wider["high"] == 6711
    assert wider["tolerance"] == pytest.approx(proposed.outputs[0].default_tolerance)


def test_a_wild_number_does_not_stretch_an_outputs_range():
    proposed, found = imported(as_file({"load": LOAD, "label": [6711, *DEPTH[1:]]}))
    [output] = proposed.outputs
    assert (output.high < 10, output.tolerance, list(found.reasons)) == (True, None, [2])


@pytest.mark.parametrize("least", [0, 0.5])
def test_a_long_tail_does_not_widen_an_outputs_tolerance(least):
    cells = [4e7, 5e8, least, *DEPTH[3:]]
    proposed, found = imported(as_file({"load": LOAD, "label": cells}))
    assert 0.1 < proposed.outputs[0].tolerance < 0.2
    assert not found.reasons


def test_a_value_may_be_missing_in_one_column_only():
    data = as_file({"Temp (°C)": ["0.0", *DEPTH[1:]], "load": [0, *LOAD[1:]], "valve": BITS})
    proposed, found = imported(data, missing=["temp=0"], columns={"label": "valve"})
    assert [column.gaps for column in proposed.table.columns] == [1, 0, 0]
    np.testing.assert_equal(found.numbers[0], [np.nan, 0])
    with pytest.raises(InputError, match="fewer than two classes; a value that you name as miss"):
        imported(data, missing=["0"], columns={"label": "valve"})


@pytest.mark.parametrize("options", [{}, {"decimal": "."}])
def test_a_decimal_mark_is_never_taken_between_thousands(options):
    _, found = log_with("x", ["1.412.698.315", *DEPTH[1:]], **options)
    assert list(found.reasons) == [2]
    assert "more than once" in found.reasons[2].message


def test_a_code_beside_one_other_number_is_a_gap():
    proposed, _ = log_with("x", in_turn(-999.25, -999.25, 1))
    assert (proposed.table.columns[0].gaps, roles(proposed, "ignored")) == (40, ["x"])


def test_a_rare_letter_among_numbered_classes_is_a_class():
    labels = ["U"] * 4 + in_turn(1, 2, 3, 5) * 2
    proposed, _ = imported(as_file({"load": [*LOAD[:4], *LOAD, *LOAD], "label": labels}))
    assert proposed.classes == ["1", "2", "3", "5", "U"]


def test_a_last_column_that_hardly_varies_is_no_decision():
    proposed, _ = imported(as_file({**MEASURED, "m": BITS, "es": [7, *[0] * (COUNT - 1)]}))
    assert proposed.label_column == "m"


def test_flags_for_all_of_the_classes_give_them_away():
    labels = in_turn(1, 2, 3)
    flags = {name: [int(one == n) for one in labels] for n, name in enumerate("abc", 1)}
    proposed, _ = imported(as_file({**MEASURED, **flags, "label": labels}))
    assert roles(proposed, "ignored") == list(flags)


def test_a_number_whose_gaps_settle_two_classes_is_ignored_and_of_more_it_is_named():
    cells = ["" if bad else n for bad, n in zip(IS_BAD, LOAD, strict=True)]
    assert roles(log_with("x", cells)[0], "ignored") == ["x"]
    labels = ["hold" if cell == "" else "ab"[cell % 2] for cell in cells]
    proposed, _ = imported(as_file({"x": cells, "depth": DEPTH, "label": labels}))
    assert any(note.startswith("Whether x is filled in settles") for note in proposed.notes)


def test_a_month_is_a_date_and_a_concentration_is_no_unit():
    assert roles(log_with("start", in_turn("nov.18", "dec.18"))[0], "ignored") == ["start"]
    feature = log_with("acid (55%)", DEPTH[::-1])[0].features[0]
    assert (feature.name, feature.unit) == ("acid (55%)", "")


def test_a_stray_word_costs_its_row_unless_it_is_named_as_missing():
    cells = [*DEPTH[:40], "broken", *DEPTH[41:]]
    proposed, _ = log_with("x", cells)
    last = proposed.table.rows[-1]
    assert (last.number, last.state, last.doubtful_cells) == (42, "doubtful", [0])
    assert choice(proposed, "missing") == (["broken"], None)
    mended, _ = log_with("x", cells, missing=["broken"])
    assert (mended.table.doubtful, mended.table.columns[0].gaps) == (0, 1)


def test_a_recurring_word_is_a_gap_unless_it_is_a_value_elsewhere():
    proposed, _ = log_with("x", ["cleaning"] * 5 + DEPTH[5:])
    assert (proposed.reading.missing, proposed.table.doubtful) == (("cleaning",), 0)
    proposed, found = log_with("x", ["scrap"] * 5 + DEPTH[5:])
    assert (proposed.reading.missing, proposed.table.doubtful, found.labels) == ((), 5, VERDICT)


@pytest.mark.parametrize(
    ("title", "values", "kind"),
    [
        ("alloy", ("304", "316", "316L"), "category"),
        ("alloy", ("304L", "316L"), "category"),
        ("seats", ("2", "4", "more"), "category"),
        ("cavity", ("01", "02", "10"), "category"),
        ("Machine ID", ("3", "7", "12"), "category"),
        ("screw", ("M8", "M10"), "category"),
        ("speed", ("low", "medium", "high"), "ordinal"),
    ],
)
def test_codes_are_named_values_in_their_natural_order(title, values, kind):
    feature = log_with(title, in_turn(*reversed(values)))[0].features[0]
    assert (feature.type, feature.values) == (kind, values)


@pytest.mark.parametrize(
    ("title", "cells", "reason"),
    [
        ("a", in_turn("2025-03-01", "2025-03-02"), "dates"),
        ("a", in_turn("01.03.25 10:00", "02.03.25 11:30"), "dates"),
        ("a", in_turn("10:00", "9:15"), "dates"),
        ("a", in_turn("1-Mar-2025", "April 4th, 2015"), "dates"),
        ("Date", in_turn(20250301, 20250302, 20250305), "dates"),
        ("time (s)", [n * 0.5 for n in range(COUNT)], "dates"),
        ("a", range(COUNT), "counts the rows"),
        ("Unnamed: 0", [n * n for n in range(COUNT)], "serial"),
        ("Part no.", [n * 37 % 101 for n in range(COUNT)], "serial"),
        ("a", [f"SN{n}" for n in range(COUNT)], "hardly ever repeat"),
        ("a", ["dent", "looked twice", *[""] * (COUNT - 2)], "hardly ever repeat"),
        ("Remarks", in_turn("", "dent", "", "rust"), "remarks"),
        ("a", in_turn(4.5), "never varies"),
        ("a", in_turn(""), "empty"),
    ],
    ids=range(14),
)
def test_bookkeeping_is_ignored_with_its_reason(title, cells, reason):
    column = log_with(title, cells)[0].table.columns[0]
    assert (column.role, reason in column.reason) == ("ignored", True)


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("Reynolds number", [4000 + n * 37 % 101 for n in range(COUNT)]),
        ("NO", DEPTH[::-1]),
        ("time (s)", LOAD[::-1]),
        ("speed", range(100, 100 + 10 * COUNT, 10)),
        ("ratio", in_turn("1:2", "1:3")),
        ("rechecked", in_turn("", "x", "")),
    ],
)
def test_an_input_that_sounds_like_bookkeeping_stays(title, cells):
    assert log_with(title, cells)[0].table.columns[0].role == "input"


@pytest.mark.parametrize(
    ("numbers", "bounds"),
    [
        ([20.5, 30.5], (20, 31)),
        ([0.2, 30.5], (0, 33)),
        ([40.5, 99.5], (37, 100)),
        ([0.01, 0.99], (0, 1)),
        ([-0.99, 0.99], (-1, 1)),
        ([-30.5, -0.1], (-33, 0)),
        ([1, 5], (1, 5)),
    ],
)
def test_the_room_at_a_bound_stops_at_a_natural_limit(numbers, bounds):
    assert fitting_range(np.array(numbers, float))[:2] == bounds


def test_a_number_with_an_unclear_mark_is_a_choice():
    data = as_file({"x": [f"{load},028" for load in LOAD], "label": VERDICT}, ";")
    proposed, found = imported(data)
    assert (choice(proposed, "decimal"), found.numbers[0, 0]) == (
        ([".", ","], ","),
        LOAD[0] + 0.028,
    )
    proposed, found = imported(data, decimal=".")
    assert (proposed.choices, found.numbers[0, 0]) == ([], LOAD[0] * 1000 + 28)


BITS = [int(is_bad) for is_bad in IS_BAD]
STRENGTH = [round(3 * depth + load / 7, 2) for depth, load in zip(DEPTH, LOAD, strict=True)]
SHIFT = in_turn("early", "late")


@pytest.mark.parametrize(
    ("columns", "decisions"),
    [
        ({**MEASURED, "a": BITS}, ["a"]),
        ({**MEASURED, "a": STRENGTH}, ["a"]),
        ({**MEASURED, "a": VERDICT, "shift": SHIFT}, ["a"]),
        ({**MEASURED, "a": BITS, "shift": SHIFT}, ["a"]),
        ({"quality": SHIFT, "failure": BITS, **MEASURED}, ["failure"]),
        ({"grade": SHIFT, **MEASURED, "strength": STRENGTH}, ["strength"]),
        ({"y": STRENGTH, **MEASURED}, ["y"]),
        ({"x": DEPTH, "y": LOAD, "a": BITS}, ["a"]),
        ({**MEASURED, "a": STRENGTH, "year": [2020 + bit for bit in BITS]}, ["a"]),
        ({**MEASURED, "shift": SHIFT, "Y1": STRENGTH, "Y2": DEPTH[::-1]}, ["Y1", "Y2"]),
    ],
    ids=range(10),
)
def test_the_likely_decision_is_taken(columns, decisions):
    assert roles(imported(as_file(columns))[0], "decision") == decisions


def test_a_short_designed_experiment_has_its_response_as_the_output():
    factors = {"speed": [90] * 3 + [120] * 3 + [150] * 3, "feed": [0.1, 0.2, 0.3] * 3}
    proposed, _ = imported(as_file({"a": range(1, 10), **factors, "Ra": STRENGTH[:9]}))
    assert (roles(proposed, "input"), proposed.outputs[0].name) == (["speed", "feed"], "Ra")


def test_the_runners_up_are_offered_and_can_be_chosen():
    data = as_file({**MEASURED, "strength": STRENGTH, "Result": VERDICT})
    answers, taken = choice(imported(data)[0], "columns.label")
    assert (answers[:2], taken) == (["Result", "strength"], "Result")
    chosen, _ = imported(data, columns={"label": "strength"})
    assert ([output.name for output in chosen.outputs], chosen.choices) == (["strength"], [])


KINDS = [("cracked", "bent")[n % 2] if is_bad else "none" for n, is_bad in enumerate(IS_BAD)]


@pytest.mark.parametrize(
    "telling",
    [
        {"code": BITS},
        {"bin": ["red" if is_bad else "green" for is_bad in IS_BAD]},
        {"kind": KINDS},
        {"cost": [load if is_bad else "" for load, is_bad in zip(LOAD, IS_BAD, strict=True)]},
        {kind: [int(kind == one) for one in KINDS] for kind in ("cracked", "bent")},
        {"result score": [depth + load / 20 for depth, load in zip(DEPTH, LOAD, strict=True)]},
    ],
    ids=range(6),
)
def test_a_column_that_gives_the_decision_away_is_ignored_unless_it_is_asked_for(telling):
    data = as_file({**MEASURED, "result": VERDICT, **telling})
    proposed, _ = imported(data, columns={"label": "result"})
    assert roles(proposed, "ignored") == list(telling)
    assert "gives the decision away" in proposed.table.columns[-1].reason
    asked, _ = imported(data, columns={"label": "result"}, inputs=list(telling))
    assert roles(asked, "ignored") == []


def test_the_other_columns_of_a_one_hot_target_are_ignored():
    marks = {kind: [int(kind == one) for one in KINDS] for kind in ("none", "cracked", "bent")}
    assert roles(imported(as_file(MEASURED | marks))[0], "input") == ["depth", "load"]


def test_what_the_donor_goes_by_is_no_leak():
    door = in_turn(0, 0, 0, 0, 1)
    trips = [int(is_open or depth > 7) for is_open, depth in zip(door, DEPTH, strict=True)]
    proposed, _ = imported(as_file({"door": door, **MEASURED, "trip": trips}))
    assert roles(proposed, "input") == ["door", "depth", "load"]
    proposed, _ = imported(as_file({**MEASURED, "depth alarm": [int(one > 7) for one in DEPTH]}))
    assert roles(proposed, "input") == ["depth", "load"]
    assert any("depth alone settles depth alarm" in note for note in proposed.notes)


def test_the_user_has_the_last_word_on_columns():
    columns = {"n": range(COUNT), "size": in_turn(8, 10), "on": in_turn(0, 1, 1), "k": in_turn(4.5)}
    data = as_file({**columns, **MEASURED, "label": BITS})
    types = {"size": "ordinal", "on": "boolean", "load": "real", "label": "boolean"}
    proposed, _ = imported(data, inputs=["n", "k"], ignore=["depth"], types=types)
    kinds = [column.type for column in proposed.table.columns]
    assert kinds == ["integer", "ordinal", "boolean", "real", None, "real", "boolean"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["width"]}, "ignore: 'width' is not a column"),
        ({"ignore": ["load"], "inputs": ["load"]}, "'load' is given two roles"),
        (
            {"types": {"shift": "real"}},
            "^The column 'shift' cannot be read as numbers, as it holds no",
        ),
        ({"columns": {"label": "site"}}, "fewer than two classes"),
        ({"ignore": ["depth", "load", "shift"]}, "no column that could be an input"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(options, message):
    data = as_file({**MEASURED, "shift": SHIFT, "site": in_turn("A"), "label": VERDICT})
    with pytest.raises(InputError, match=message):
        imported(data, **options)


def test_texts_that_no_job_could_hold_are_refused_in_plain_words():
    with pytest.raises(InputError, match=r"'x' cannot be an input, as .* control characters$"):
        log_with("x", in_turn("a\x07", "b\x07"), inputs=["x"], encoding="utf-8")


def test_a_table_beyond_a_jobs_limits_is_thinned():
    draw = random.Random(1)
    spectrum = {f"w{n}": [draw.randrange(999) / 10 for _ in range(8)] for n in range(1010)}
    proposed, _ = imported(as_file({**spectrum, "label": list("ab" * 4)}))
    assert (len(proposed.features), roles(proposed, "ignored")[1]) == (1000, "w112")
    codes = [f"c{n % 45}" for n in range(90)]
    wide = {f"k{n}": draw.sample(codes, len(codes)) for n in range(90)}
    assert len(imported(as_file({**wide, "label": list("ab" * 45)}))[0].features) == 88


def test_rare_classes_are_named_and_the_rarest_of_too_many_are_doubtful():
    labels = [*(f"c{n % 256}" for n in range(1024)), "slip"]
    proposed, _ = imported(as_file({"x": [n % 97 for n in range(1025)], "label": labels}))
    assert (len(proposed.classes), proposed.table.rows[-1].reason[:13]) == (256, "label: 'slip'")
    proposed, _ = imported(as_file({"x": DEPTH * 2, "label": ["scarp", *(VERDICT * 2)[1:]]}))
    assert any("fewer than 3 rows have 'scarp'" in note for note in proposed.notes)


ODD_CELLS = ["", " ", "NA", "-", "Bad", "<0.5", "1,234", "1.234", "2,5", "7%", "3 mm", "1e400"]
ODD_CELLS += [
    "-999",
    "1e20",
    "1_0",
    "nan",
    "inf",
    "-0",
    "'=1",
    "a\nb",
    "x" * 300,
    "\x07",
    "０",
    "01",
]
TITLES = ["a", "A", "a (mm)", "a (in)", "label", "Label", "query_id", "p(ok)", "y", "id", "\x01"]
MAKERS = [
    lambda draw: draw.randrange(2),
    lambda draw: draw.randrange(-50, 2000),
    lambda draw: round(draw.uniform(0, 100), 3),
    lambda draw: draw.lognormvariate(0, 8),
    lambda draw: f"{draw.uniform(0, 9):.2f}".replace(".", ","),
    lambda draw: f"{draw.randrange(99)}%",
    lambda draw: draw.choice(["ok", "OK", "nok", "n.i.O.", "1", "1.0"]),
    lambda draw: draw.choice(["yes", "no"]),
    lambda draw: draw.choice(ODD_CELLS),
]


def random_table(draw):
    count = draw.choice([4, 15, 40])
    columns = {"first": [round(draw.uniform(0, 9), 1) + n for n in range(count)]}
    for title in draw.sample(TITLES, draw.randrange(1, 6)):
        make, oddness = draw.choice(MAKERS), draw.choice([0, 0, 0.05, 0.3])
        cells = (
            draw.choice(ODD_CELLS) if draw.random() < oddness else make(draw) for _ in range(count)
        )
        columns[title] = list(cells)
    return as_file(columns, draw.choice(",;\t"))


def test_any_table_imports_into_its_proposal_but_for_the_doubtful_rows():
    decided = 0
    for seed in range(120):
        data = random_table(random.Random(seed))
        try:
            proposed = proposal.propose(data, FileOptions(header_row=1))
        except InputError:
            continue
        if proposed.classes or proposed.outputs:
            imported(data, header_row=1)
            decided += 1
    assert decided > 60


@pytest.mark.parametrize("mark", [None, ".", ","])
def test_a_column_read_in_bulk_is_as_read_cell_by_cell(mark):
    draw = random.Random(0)
    features = [
        Real(name="x", low=-5, high=2000, unit="%", missing=0.1),
        Integer(name="x", low=0, high=9),
    ]
    for _ in range(100):
        cells = [str(draw.choice(MAKERS)(draw)) for _ in range(4)] + [draw.choice([0.5, 2.0, "3"])]
        feature = draw.choice(features)
        column = NumberColumn(cells, feature.unit)
        settle_marks([column], ";", mark)
        numbers, errors = read_column(feature, cells, column)
        for index, cell in enumerate(cells):
            try:
                expected = (feature_parser(feature, column)(cell), None)
            except InputError as error:
                expected = (np.nan, error.message)
            np.testing.assert_equal((numbers[index], errors.get(index)), expected)


def test_titles_that_fit_no_row_are_put_in_question():
    rows = "".join(f"  {n % 7}.  {n % 3}.  {n * 0.37 % 5:.3f}\n" for n in range(40))
    data = f"To read this file, type\nREAD LOG.DAT LOT WAFER SITE WIDTH\n{rows}".encode()
    with pytest.raises(InputError, match="fewer cells") as refusal:
        proposal.propose(data, FileOptions())
    [answer] = refusal.value.choice.answers
    assert proposal.propose(data, FileOptions(header_row=int(answer.value))).rows == 40
