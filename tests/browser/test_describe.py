"""The form that makes a job, or changes one."""

import re

from playwright.sync_api import expect

from cgan.schema.description import Description
from cgan.turing.description import BehaviourDescription
from tests.browser.long_names import BAD, GOOD, LONG_NAMES
from tests.browser.screens import GERMAN, JAPANESE, RUSSIAN, button, check_screen

MARKUP = "<img src=x>"


def press(page, name):
    button(page, name).click()


def box(scope, label):
    """The field in sight whose label starts so."""
    return scope.get_by_label(re.compile(rf"^{re.escape(label)}")).filter(visible=True)


def enter(scope, texts):
    for label, text in texts.items():
        field = box(scope, label).last
        if field.evaluate("(field) => field.matches('select')"):
            field.select_option(text)
        else:
            field.fill(text)


def unfold(page):
    page.locator("details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")


def is_refused(field, words):
    expect(field).to_have_accessible_description(re.compile(words))
    expect(field).to_be_visible()


def stored(client, page):
    """The job that the form has led to."""
    page.wait_for_url(re.compile(r"/jobs/\w+$"))
    return client.request("GET", f"/v1/jobs/{page.url.rpartition('/')[2]}").json()


def described(job, model):
    return {field: job.get(field) for field in model.model_fields}


def test_each_mistake_stands_by_its_field_and_every_setting_arrives(client, owner):
    page = owner("/new")
    enter(page, {"Name": RUSSIAN, "Classes": f"{GOOD}, {BAD}", "Feature name": GERMAN})
    enter(page, {"Lowest": "2.500"})
    press(page, "Add a feature")
    unfold(page)
    enter(page, {"Feature name": GERMAN, "Type": "category", "Values": f"left\n{MARKUP}"})
    enter(page, {"Stop at": "0.95", "Budget": "2,5", "Share for checking": "60"})
    page.get_by_text("More settings").first.click()
    press(page, "Create job")
    is_refused(box(page, "Classes"), "on a line of its own")
    is_refused(box(page, "Lowest"), "Write 2500 or 2.5,")
    is_refused(box(page, "Highest"), "Fill this in")
    is_refused(box(page, "Feature name").last, "Another one has this name")
    is_refused(box(page, "Stop at"), "from 1% to 99.9%")
    is_refused(box(page, "Budget"), "whole number")
    is_refused(box(page, "Share for checking"), "from 0% to 50%")
    expect(box(page, "Classes")).to_be_focused()

    enter(page, {"Classes": GOOD, "Lowest": "0,5"})
    enter(page, {"Highest": "0", "Feature name": JAPANESE, "Stop at": "99,9", "Budget": "1.000"})
    enter(page, {"Share for checking": "12,5 %", "Pool": "GPU 1", "Turing": "0,9"})
    press(page, "Create job")
    is_refused(box(page, "Classes"), "^Needs at least 2")
    is_refused(box(page, "Highest"), "above the lowest value, 0.5")
    is_refused(box(page, "Pool"), "start with a small letter")
    is_refused(box(page, "Strategy"), "sum to 1")
    expect(page.get_by_text("4 fields need another look.")).to_be_visible()
    check_screen(page, "new-mistakes")

    constraint = f"{GERMAN} > 3 or {JAPANESE} == 'left'"
    enter(page, {"Classes": f"{GOOD}\n{BAD}", "Highest": "5.5", "Pool": "idle", "Seed": "7"})
    enter(page, {"Strategy": "dynamic", "Crossover": "30", "Questions a round": "4"})
    enter(page, {"Kind of clone": "networks", "Width": "16", f"Meaning of {BAD}": "Cracked."})
    enter(page, {"Clone only": "night", "Constraints": f"{constraint}\n\n{GERMAN} >"})
    press(page, "Add a rule")
    enter(page, {"If": f"{GERMAN} > 5", "Then": BAD})
    press(page, "Show sample cases")
    is_refused(box(page, "Constraints"), "^Line 3: cannot be read; look for a missing")
    enter(page, {"Constraints": constraint})
    press(page, "Show sample cases")
    expect(page.locator("#preview")).to_contain_text("About 75% of all combinations")
    check_screen(page, "new-preview")
    enter(page, {"Instructions": "Look closely."})
    expect(page.locator("#preview")).to_be_hidden()
    press(page, "Create job")

    job = stored(client, page)
    settings = ["target", "budget", "check_share", "batch_size", "pool", "seed", "clone_of"]
    assert [job[field] for field in settings] == [0.999, 1000, 0.125, 4, "idle", 7, "night"]
    assert (job["strategy"]["crossover"], job["clone_options"]["width"]) == (30, 16)
    assert job["class_descriptions"] == {BAD: "Cracked."}
    assert job["rules"] == [{"when": f"{GERMAN} > 5", "then": BAD}]


def test_a_copy_of_a_job_has_every_field_of_its_description(client, owner):
    original = client.create_job(
        name="Heating",
        description="Mind\nthe frost.",
        features=[
            {"name": GERMAN, "type": "real", "low": 1, "high": 9, "scale": "log", "missing": 0.07},
            {"name": "heater", "type": "boolean", "description": "The big one."},
            {"name": "power", "type": "integer", "values": [1, 2, 5], "when": "heater"},
            {"name": "wind", "type": "real", "low": 0, "high": 360, "step": 5, "circular": True},
            {"name": "chill", "type": "real", "formula": f"20 - {GERMAN}", "unit": "K"},
        ],
        constraints=["heater or wind > 10"],
        outputs=[
            {"name": JAPANESE, "type": "real", "low": 20, "high": 80, "tolerance": 1.125},
            {"name": "pump.1", "type": "boolean"},
            {"name": RUSSIAN, "type": "ordinal", "values": ["A", "B"]},
        ],
        rules=[{"when": "wind > 300", "then": {JAPANESE: 25.125, "pump.1": False}}],
        donor="system",
        strategy={"name": "dynamic", "crossover": 9, "beta": 2, "distance": "jensen_shannon"},
        clone_options={"model": "networks", "loss": "euclidean", "width": 8},
        **{"budget": 20, "batch_size": 3, "audit_share": 0.29, "check_share": 0, "target": 0.999},
        **{"clone_of": "night", "pool": "idle", "seed": 5},
    )
    page = owner(f"/new?like={original.id}")
    expect(box(page, "Name")).to_have_value("Heating (copy)")
    enter(page, {"Name": "Heating", f"Then {JAPANESE}": "90"})
    page.reload()  # So that all of it goes through the draft, too.
    press(page, "Create job")
    is_refused(box(page, f"Then {JAPANESE}"), "from 20 to 80")
    check_screen(page, "new-outputs")
    enter(page, {f"Then {JAPANESE}": "25.125"})
    press(page, "Create job")
    copy, job = stored(client, page), client.request("GET", original.path).json()
    assert copy["id"] != job["id"]
    assert described(copy, Description) == described(job, Description)
    assert [field for field, value in described(job, Description).items() if value is None] == [
        "classes",
        "class_descriptions",
    ]


def test_the_sign_in_comes_first_and_a_draft_outlasts_it(client, owner_token, visit):
    def sign_in():
        page.get_by_label("Owner's token").fill(owner_token)
        press(page, "Sign in")

    page = visit(f"{client.url}/new")
    sign_in()
    enter(page, {"Name": "First try"})
    page.once("dialog", lambda question: question.accept())
    press(page, "Discard what I typed")
    expect(box(page, "Name")).to_have_value("")

    enter(page, {"Name": RUSSIAN, "The donor's answer": "behaviour", "The donor is": "recurrent"})
    enter(page, {"Stimulus name": GERMAN, "Observation name": JAPANESE, "Type": "integer"})
    for row in (GERMAN, JAPANESE):
        enter(page.get_by_role("group", name=row), {"Lowest": "0", "Highest": "1"})
    unfold(page)
    enter(page, {"Steps in each": "1000", "Budget": "201", "Pool": "idle"})
    page.context.clear_cookies()
    press(page, "Create job")
    sign_in()
    expect(page.get_by_text("What you had typed here is back.")).to_be_visible()
    press(page, "Create job")
    is_refused(box(page, "Budget"), "at most 200 with episodes of 1,000 steps")
    check_screen(page, "new-memory")
    enter(page, {"Budget": "2"})
    press(page, "Create job")
    job = stored(client, page)
    assert (job["name"], job["steps"], job["pool"]) == (RUSSIAN, 1000, "idle")
    assert job["model"]["observations"][0]["type"] == "integer"
    page.goto(f"{client.url}/new")
    expect(box(page, "Name")).to_have_value("")

    for family, texts, options in (
        ("alarm", {"Lowest value": "-2,5", "Unit": "bar"}, {"low": -2.5, "unit": "bar"}),
        ("state_machine", {"States": "3"}, {"states": 3}),
    ):
        page.goto(f"{client.url}/jobs/{job['id']}/edit")
        page.get_by_role("link", name="Make a job like this one").click()
        enter(page, {"The donor is": family, "Name": RUSSIAN, **texts})
        press(page, "Create job")
        made = stored(client, page)
        assert made["model"].items() >= (options | {"family": family}).items()
        like = described(job | {"model": made["model"]}, BehaviourDescription)
        assert described(made, BehaviourDescription) == like


def test_saving_a_form_that_was_open_while_the_job_changed_removes_nothing(client, owner):
    gappy = {"name": "gap", "type": "real", "low": 0, "high": 1, "missing": 1 / 3}
    features = [*LONG_NAMES["features"], gappy | {"when": f"({GERMAN} > 1 and\n{GERMAN} < 9)"}]
    job = client.create_job(LONG_NAMES, features=features, constraints=["gap < 0.9"], pool="idle")
    page = owner("/")
    page.goto(f"{client.url}/jobs/{job.id}/edit#constraints")
    expect(box(page, "Constraints")).to_be_focused()
    enter(page, {"Constraints": "gap < 0.8", "Instructions": "Mine.", "Highest": "2"})
    job.change(name="Renamed", description="Theirs.", class_descriptions={GOOD: "Fine."})
    press(page, "Save changes")
    expect(page.get_by_text("changed meanwhile, in its name")).to_be_visible()
    is_refused(box(page, "Instructions"), "Meanwhile set to “Theirs.”")
    check_screen(page, "edit-clash")

    job.change(constraints=["gap < 0.9", f"{JAPANESE} > 1"], classes=[GOOD, BAD, "hold"])
    page.reload()
    expect(page.get_by_text("changed meanwhile, in its classes")).to_be_visible()
    expect(box(page, "Constraints")).to_have_value(f"gap < 0.8\n{JAPANESE} > 1")
    page.once("dialog", lambda question: question.accept())
    press(page, "Save changes")
    saved = stored(client, page)
    assert (saved["name"], saved["description"]) == ("Renamed", "Mine.")
    assert (saved["classes"][2], saved["class_descriptions"]) == ("hold", {GOOD: "Fine."})
    assert saved["features"][2].items() >= (features[2] | {"high": 2}).items()

    page.goto(f"{client.url}/jobs/{job.id}/edit")
    expect(box(page, "Classes")).to_be_visible()
    unfold(page)
    enter(page, {"Description": "In the middle.", f"Meaning of {GOOD}": ""})
    press(page, "Save changes")  # Nothing is asked, as the audit goes on.
    again = stored(client, page)
    assert (again["revision"], again.get("class_descriptions")) == (saved["revision"], None)

    page.goto(f"{client.url}/jobs/0123456789abcdef/edit")
    expect(page.get_by_text("There is no such job")).to_be_visible()
    expect(box(page, "Name")).to_have_count(0)
