"""Labelling a job with outputs, and features of every kind."""

from playwright.sync_api import expect

from tests.browser.labeller import PHONE, case_on, link, press, saved, type_quickly
from tests.browser.screens import button

MARKUP = "<img src=x> <b>hot</b>"
# It has four cases, so that each kind of null comes up.
DOSING = {
    "name": "Dosing",
    "description": f"{MARKUP}\n" + "Read the gauges twice. " * 150,
    "features": [
        {"name": "heater", "type": "boolean", "description": MARKUP},
        {"name": "power", "type": "real", "values": [1, 2], "when": "heater", "missing": 0.5},
        {"name": "heat", "type": "real", "formula": "2 * power"},
    ],
    "outputs": [
        {"name": "dose", "type": "real", "low": -10, "high": 5000, "unit": "ml"},
        {"name": "alarm", "type": "boolean"},
        {"name": "trim", "type": "real", "low": 0, "high": 2},
    ],
    "audit_share": 0,
    "check_share": 0,
    "strategy": {"name": "sobol"},
}


def answers(page, job):
    saved(page)
    return job.client.request("GET", f"{job.path}/labels").json()[::-1]


def test_outputs_are_stored_as_they_were_meant(client, visit):
    job = client.create_job(DOSING)
    page = visit(link(job, "day"))
    dose, trim = (page.get_by_role("textbox", name=name) for name in ("dose", "trim"))
    shown = []

    def next_case(number):
        case_on(page, number)
        shown.append(page.locator("#case .value").all_inner_texts())

    expect(page.get_by_role("dialog")).to_contain_text(f"{MARKUP} Read the gauges")
    button(page, "Close").click()
    next_case(1)
    expect(page.locator("#case")).to_contain_text(MARKUP)
    expect(button(page, "Send")).to_be_in_viewport()
    refused = {
        "1,234": "Write 1234 or 1.2340",
        "1.234": "Write 1234 or 1.2340",
        "41 5": "is not a number",
        "0x10": "is not a number",
        "5001": "Must be from -10 to 5000 ml",
        "": "Type a number",
    }
    for text, reason in refused.items():
        dose.fill(text)
        press(page, "Enter")
        expect(page.locator(".output", has=dose).get_by_role("alert")).to_contain_text(reason)
    press(page, *"1.234,5", "Enter", "1", *"1,250")  # The lone 1 is the key of "yes".
    expect(page.get_by_text("Read as 1.25.")).to_be_visible()
    press(page, "Enter", "Enter")

    next_case(2)
    assert (dose.input_value(), trim.input_value()) == ("", "")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    type_quickly(page, "Too wet, 2 times")  # Meant for the note's box.
    expect(page.locator("#news")).to_contain_text("Those keys were taken back")
    page.context.set_offline(True)
    expect(page.locator("#warning")).to_contain_text("offline")  # It moves the fields, and pauses.
    case_on(page, 2)
    press(page, *"-2,5", "Enter", "0", *".5", "Enter")
    next_case(3)
    expect(page.locator("#saved")).to_have_text("1 not sent yet")
    page.context.set_offline(False)
    saved(page)
    page.reload()
    case_on(page, 3)
    press(page, "u")
    expect(page.locator("#question")).to_contain_text('"dose -2.5 ml, alarm no, trim 0.5"')
    press(page, "7", "Enter", "Enter", "Enter")
    case_on(page, 3)
    expect(dose).to_have_value("")
    press(page, "x")
    case_on(page, 4)

    page.close()
    phone = visit(link(job, "day"), **PHONE)
    button(phone, "Close").tap()
    case_on(phone, 1)
    shown.append(phone.locator("#case .value").all_inner_texts())
    button(phone, "yes").tap()
    button(phone, "Send").tap()
    expect(phone.get_by_text("Type a number.")).to_have_count(2)
    for name, text in (("dose", "１２。０"), ("trim", "2")):  # As Japanese input types it.
        phone.get_by_role("textbox", name=name).fill(text)
    button(phone, "Send").tap()
    expect(phone.get_by_text("Last answer: dose 12 ml, alarm yes, trim 2")).to_be_visible()
    expect(phone.locator("input:focus")).to_have_count(0)  # So the on-screen keyboard goes.

    given = answers(phone, job)
    assert [answer["outputs"] for answer in given] == [
        {"dose": 1234.5, "alarm": True, "trim": 1.25},
        {"dose": 7, "alarm": False, "trim": 0.5},
        {"dose": 12, "alarm": True, "trim": 2},
    ]
    [flagged] = client.request("GET", f"{job.path}/labels?skips=true").json()
    assert flagged["skip"] == "impossible"
    given.insert(2, flagged)
    for answer, (heater, *others) in zip(given, shown, strict=True):
        case = answer["case"]
        assert heater == ("yes" if case["heater"] else "no")
        if case["power"] is None:
            assert others == ["missing" if case["heater"] else "does not apply"] * 2
    assert {"missing", "does not apply"} <= {values[1] for values in shown}

    grade = {"name": "grade", "type": "ordinal", "values": ["A", "B"]}
    grading = client.create_job(DOSING, outputs=[grade])
    phone.goto(link(grading, "day"))
    button(phone, "Close").tap()
    case_on(phone, 1)
    button(phone, "B").tap()  # A lone choice needs no Send.
    case_on(phone, 2)
    assert answers(phone, grading)[0]["outputs"] == {"grade": "B"}
