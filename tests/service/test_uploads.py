"""The options for reading a file, as form fields; and what is unclear, as a problem's choices."""

import pytest

from tests.library.test_tables import workbook
from tests.service.inline import refused


def test_an_unclear_file_is_refused_with_a_choice_whose_answer_settles_it(service):
    job = service.create()
    rows = [["x", "y"], [0.1, 0.2], [0.3, 0.4]]
    files = {"file": workbook(may=rows[:2], june=rows)}
    reply = job.send("POST", "/rows", files=files)
    refused(reply, 422, "sheet")
    [choice] = reply.json()["choices"]
    answer = {choice["option"]: choice["answers"][1]["value"]}
    assert job.call("POST", "/rows", files=files, data=answer)["added"] == 2


def test_lists_are_repeated_fields(service):
    files = {"file": b"x|y\n0.1|0.2\n0.3|0.4\n0.5|0.6\n"}
    options = {"delimiter": "|", "skip_rows": [2, 4], "missing": ["", "void"]}
    assert service.create().call("POST", "/rows", files=files, data=options)["added"] == 1


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"types": "real"}, "types"),
        ({"skip_rows": "0"}, "skip_rows.0"),
        ({"delimiter": ":"}, "delimiter"),
    ],
)
def test_a_wrong_option_is_named(service, options, field):
    refused(service.post("/v1/proposals", files={"file": b"x\n1\n"}, data=options), 422, field)
