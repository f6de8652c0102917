"""A job with outputs and features of every kind, from its form to its test."""

import re

from playwright.sync_api import expect

from tests.browser.test_labelling import button, link, saved
from tests.browser.test_meant_answers import PHONE, press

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


def case_ready(page, number):
    expect(page.get_by_role("heading", name=f"Case {number}", exact=True)).to_be_visible()
    expect(button(page, "Can't tell")).to_be_enabled()


def test_outputs_are_stored_as_they_were_meant(client, visit):
    job = client.create_job(DOSING)
    page = visit(link(job, "day"))
    dose, trim = (page.get_by_role("textbox", name=name) for name in ("dose", "trim"))
    shown = []

    def next_case(number):
        case_ready(page, number)
        shown.append(page.locator("#case .value").all_inner_texts())

    next_case(1)
    expect(page.locator("#instructions")).to_contain_text(MARKUP)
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
    page.keyboard.type("Too wet, 2 times")  # Meant for the note's box.
    expect(page.get_by_text("Those keys were taken back")).to_be_visible()
    case_ready(page, 2)
    page.context.set_offline(True)
    press(page, *"-2,5", "Enter", "0", *".5", "Enter")
    next_case(3)
    expect(page.locator("#saved")).to_have_text("1 not sent yet")
    page.context.set_offline(False)
    saved(page)
    page.reload()
    case_ready(page, 3)
    press(page, "u")
    expect(page.get_by_text('You answered "dose -2.5 ml, alarm no, trim 0.5"')).to_be_visible()
    press(page, "7", "Enter", "Enter", "Enter")
    case_ready(page, 3)
    expect(dose).to_have_value("")
    press(page, "x")
    case_ready(page, 4)

    page.close()
    phone = visit(link(job, "day"), **PHONE)
    case_ready(phone, 1)
    shown.append(phone.locator("#case .value").all_inner_texts())
    button(phone, "yes").tap()
    button(phone, "Send").tap()
    expect(phone.get_by_text("Type a number.")).to_have_count(2)
    for name, text in (("dose", "12"), ("trim", "2")):
        phone.get_by_role("textbox", name=name).fill(text)
    button(phone, "Send").tap()
    expect(phone.get_by_text("Last answer: dose 12 ml, alarm yes, trim 2")).to_be_visible()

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
    case_ready(phone, 1)
    button(phone, "B").tap()  # A lone choice needs no Send.
    case_ready(phone, 2)
    assert answers(phone, grading)[0]["outputs"] == {"grade": "B"}


def describe(row, kind, name, type_, **fields):
    row.get_by_label(f"{kind} name").fill(name)
    row.get_by_label("Type").select_option(type_)
    row.get_by_text("More").click()
    for label, text in fields.items():
        row.get_by_label(label.replace("_", " ")).fill(text)


def heating(case):
    """It ignores the owner's rule."""
    return {"supply": 60 - case["outside"] - 2 * (case["power"] or 0), "pump": case["heater"]}


def test_an_owner_describes_outputs_and_follows_them_to_a_test(client, owner_token, visit):
    page = visit(client.url)
    page.get_by_label("Owner's token").fill(owner_token)
    button(page, "Sign in").click()
    page.get_by_role("link", name="New job").click()
    page.get_by_label("Name", exact=True).fill("Heating")
    page.get_by_label("The donor gives").select_option("outputs")
    outputs, features = page.locator("#outputs fieldset"), page.locator("#features fieldset")
    supply = {"Lowest": "20", "Highest": "80", "Unit": "degC", "Tolerance": "1,500"}
    describe(outputs.last, "Output", "supply", "real", **supply)
    button(page, "Add an output").click()
    describe(outputs.last, "Output", "pump", "boolean")
    describe(features.last, "Feature", "outside", "real", Lowest="-10", Highest="20")
    for name, type_, fields in (
        ("heater", "boolean", {}),
        ("power", "integer", {"Only_these": "1\n2\n5", "Applies_only": "heeter"}),
        ("chill", "real", {"formula": "20 - outside"}),
    ):
        button(page, "Add a feature").click()
        describe(features.last, "Feature", name, type_, **fields)
    button(page, "Add a rule").click()
    page.get_by_label("If", exact=True).fill("outside > 8")
    page.get_by_label("Then supply").fill("25,5")
    page.get_by_label("Donor").last.select_option("system")
    page.get_by_label("Budget").fill("20")
    page.get_by_label("Share for the audit").fill("50")

    for label, reason, mended in (
        ("Tolerance", "write 1500 or 1.5", "1,5"),
        ("Applies only", "heeter", "heater"),
    ):
        button(page, "Show sample cases").click()
        wrong = page.locator("label:has([aria-invalid])")
        expect(wrong).to_contain_text(re.compile(f"{label}.*{reason}"))
        wrong.get_by_role("textbox").fill(mended)
    button(page, "Show sample cases").click()
    expect(page.locator("#preview")).to_contain_text(re.compile("nodoes not apply"))
    button(page, "Create job").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Heating")
    job = client.job(page.url.rpartition("/")[2])
    job.run(heating)

    expect(page.get_by_text("finished", exact=True)).to_be_visible()
    error = job.status().fidelity.outputs["supply"].mean_error
    expect(page.get_by_label("Each output")).to_contain_text(f"{error:.3g} degC")
    contradicted = page.get_by_label("Rules that the donor contradicts")
    expect(contradicted.get_by_role("row", name="outside > 8 supply = 25.5")).to_be_visible()
    expect(page.get_by_label("Colour scale")).to_contain_text("supply (degC)")
    page.get_by_label("What the clone does").get_by_label("Output").select_option("pump")
    expect(page.get_by_role("img", name="The clone's pump over outside and heater")).to_be_visible()
    trial = page.get_by_label("Try a case")
    trial.get_by_label("outside").fill("15")
    button(page, "Ask the clone").click()
    expect(trial.get_by_role("status")).to_contain_text("90% interval: 25.50 to 25.50 degC")
    button(page, "Work out the rules").click()
    expect(page.get_by_text("degC from it on average")).to_be_visible()

    page.get_by_label("Name of a new release").fill("v1")
    button(page, "Release the clone").click()
    page.get_by_text("See what has changed").click()
    button(page, "Compare").click()
    expect(page.get_by_text("They differ on 0.0%")).to_be_visible()
    page.get_by_text("Limits for single outputs").click()
    page.get_by_label("Most misses of pump = yes").fill("20")
    button(page, "Start test").click()
    expect(page.get_by_text("as agreeing: supply within 1.5 degC")).to_be_visible()
    [test] = client.request("GET", f"{job.path}/tests").json()
    assert test["criteria"]["outputs"]["pump"]["classes"]["true"]["most_misses"] == 0.2
    page.once("dialog", lambda question: question.accept())
    button(page, "Stop").click()
    expect(page.get_by_role("cell", name="stopped")).to_be_visible()

    before = client.request("GET", job.path).json()
    page.get_by_role("link", name="Change rules or instructions").click()
    expect(page.get_by_label("Then supply")).to_have_value("25.5")
    page.get_by_label("Instructions").fill("Mind the frost.")
    button(page, "Save changes").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Heating")
    after = client.request("GET", job.path).json()
    assert after["description"] == "Mind the frost."
    for part in ("revision", "features", "outputs", "rules"):
        assert after[part] == before[part]

    job.change(rules=[{"when": "outside > 8", "then": {"supply": 70}}])
    expect(page.get_by_text(f"Version {before['clone']['version'] + 1}.")).to_be_visible()
    page.get_by_text("See what has changed").click()
    button(page, "Compare").click()
    expect(page.get_by_role("row", name="supply 25.5 degC supply 70 degC")).to_be_visible()
