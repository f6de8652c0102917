"""What an import offers where rows have problems: skipping them, a wider job, or a choice."""

import pytest

from tests.fixtures import on_sqlite
from tests.service.inline import LINE, Job, refused

pytestmark = on_sqlite

FEATURES = [
    {"name": "depth", "type": "real", "low": 0, "high": 10, "step": 0.5},
    {"name": "line", "type": "category", "values": ["A", "B"]},
]


def create(service, **changes):
    body = {field: value for field, value in (LINE | changes).items() if value is not None}
    return Job(service, service.post("/v1/jobs", json=body).json()["id"])


def send(job, text, data=None, **params):
    return job.send("POST", "/rows", files={"file": text.encode()}, data=data, params=params)


def test_every_bad_row_is_found_and_can_be_skipped(service):
    job = create(service)
    lines = ["0.1,0.1,go,astray", *(f"{n / 300:.4f},{n % 2 * 5},go" for n in range(300)), ",7,go"]
    text = "\n".join(["x,y,label", "0.5,0.5,stop", *lines])
    refusal = send(job, text)
    refused(refusal, 422)
    counts = refusal.json()
    assert (len(counts["problems"]), counts["problem_count"], counts["bad_rows"]) == (100, 153, 152)
    assert (counts["skipped"], job.call("GET", "/imports")) == (0, [])

    reply = send(job, text, skip_bad=True).json()
    assert (reply["rows"], reply["added"], reply["skipped"]) == (303, 151, 152)
    [entry] = job.call("GET", "/imports")
    assert (entry["rows"], entry["skipped"], entry["problems"]) == (151, 152, counts["problems"])


def test_json_rows_can_be_skipped_unless_none_is_left(service):
    job = create(service)
    bad = [{"case": {"x": "high", "y": 0}, "label": "go"}] * 150
    rows = [*bad, {"case": {"x": 0, "y": 0}, "label": "go"}, {"case": {"x": 2, "y": 0}}]
    reply = job.call("POST", "/rows", {"rows": rows}, params={"skip_bad": True})
    assert (reply["added"], reply["skipped"], reply["unlabelled"]) == (1, 151, 0)
    refused(job.send("POST", "/rows", {"rows": bad}, params={"skip_bad": True}), 422)


@pytest.mark.parametrize("as_json", [False, True])
def test_the_wider_job_admits_the_rows_that_it_says_and_is_no_wider(service, as_json):
    job = create(service, features=FEATURES)
    rows = [(1, "A", "go"), (-0.7, "C", "go"), (11.2, "B", "hold"), (40, "", "odd"), (5, "", "go")]

    def attempt():
        if as_json:
            given = [{"case": {"depth": d, "line": line}, "label": one} for d, line, one in rows]
            return job.send("POST", "/rows", {"rows": given}).json()
        return send(
            job, "depth,line,label\n" + "\n".join("{},{},{}".format(*r) for r in rows)
        ).json()

    reply = attempt()
    assert (reply["bad_rows"], reply["widenable"]) == (4, 2)
    depth, line = reply["widen"]["features"]
    assert (depth["low"], depth["high"], line["values"]) == (-1, 11.5, ["A", "B", "C"])
    assert reply["widen"]["classes"] == [*LINE["classes"], "hold"]
    job.call("PATCH", "", reply["widen"])
    after = attempt()
    assert (after["bad_rows"], "widen" in after) == (2, False)


def test_an_outputs_bounds_are_widened_but_not_for_a_code(service):
    outputs = [{"name": "flow", "type": "real", "low": 0, "high": 5}]
    job = create(service, classes=None, outputs=outputs)
    lines = [f"0.{n},0.5,{n}.5" for n in range(7)]
    reply = send(job, "\n".join(["x,y,flow", *lines, "-9999,0.5,1", "0.9,0.5,-9999"])).json()
    [flow] = reply["widen"]["outputs"]
    assert (flow["low"], flow["high"], "features" in reply["widen"]) == (0, 6.5, False)


def test_a_number_is_taken_if_only_rounding_put_it_over_its_bound(service):
    features = [{"name": "x", "type": "real", "low": 0, "high": 3.175}]
    job = create(service, features=features)
    for text, is_taken in [("3.18", True), ("3.1750000000000003", True), ("3.19", False)]:
        reply = send(job, f"x,label\n1.25,go\n{text},stop", dry_run=True).json()
        assert (reply["bad_rows"] == 0) == is_taken
        assert (reply["preview"][1]["case"]["x"] == 3.175) == is_taken


@pytest.mark.parametrize(
    ("text", "option", "answers", "data"),
    [
        ("x;y;label\n0;1,000;go\n0;1;go", "decimal", [".", ","], {"decimal": ","}),
        ("x,Höhe,label\n0,1,go", "columns.y", ["Höhe"], {"columns": '{"y": "Höhe"}'}),
        ("x,y,Z\n0,1,go\n1,0,stop", "columns.label", ["Z", ""], {"columns": '{"label": ""}'}),
    ],
)
def test_what_is_unclear_is_a_choice_and_is_not_skipped(service, text, option, answers, data):
    job = create(service)
    reply = send(job, text, skip_bad=True)
    refused(reply, 422)
    [choice] = reply.json()["choices"]
    assert (choice["option"], [one["value"] for one in choice["answers"]]) == (option, answers)
    assert send(job, text, data).json()["choices"] == []
