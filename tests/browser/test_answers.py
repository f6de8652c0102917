"""The Answers section: who answers, the review, and the answers themselves."""

import codecs
import csv
import io
import re
import shlex

from playwright.sync_api import expect

from cgan import Client, Skip
from tests.browser.long_names import BAD, GOOD, LONG_NAMES
from tests.browser.screens import GERMAN, JAPANESE, RUSSIAN, button, check_screen
from tests.service.heating import HEATING, WARM

BY_PEOPLE = {"donor": "human", "check_share": 0, "audit_share": 0}


def labellers(job, *names):
    return [Client(job.client.url, job.add_token(name).token).job(job.id) for name in names]


def dispute(people, first, second):
    """Two people answer one query. The first one's answer counts."""
    [query] = people[1].lease(1, wait=60, lease_seconds=0.001).queries
    assert people[0].lease(1).queries == [query]
    people[0].label({query.id: first})
    people[1].label({query.id: second})
    return query.id


def counted(job, query_id, column="label"):
    table = csv.DictReader(io.StringIO(job.client.request("GET", f"{job.path}/labels.csv").text))
    rows = [row for row in table if row["query_id"] == query_id and row["counts"] == "True"]
    return [(row["author"], row[column]) for row in rows]


def asked_by(page, control, accept):
    """Click it, answer the question that follows, and give its text."""
    questions = []

    def answer(dialog):
        questions.append(dialog.message)
        dialog.accept() if accept else dialog.dismiss()

    page.once("dialog", answer)
    control.click()
    [question] = questions
    return question


def test_links_and_tokens_are_made_copied_and_revoked(client, owner):
    job = client.create_job(LONG_NAMES | BY_PEOPLE, pool="idle")
    page = owner(f"/jobs/{job.id}/answers")
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {})")  # As over plain http.
    name = page.get_by_label("Person's name")
    name.fill("owner")
    button(page, "Make link").click()
    expect(name).to_have_accessible_description(re.compile("the owner's own answers"))
    name.fill(RUSSIAN)
    button(page, "Make link").click()
    link = page.get_by_role("textbox", name=f"Link for {RUSSIAN}")
    button(page, "Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    name.press("Control+V")
    expect(name).to_have_value(link.input_value())
    expect(page.get_by_role("row", name=RUSSIAN)).to_be_visible()
    name.fill(RUSSIAN.upper())
    assert "not count as the same" in asked_by(page, button(page, "Make link"), accept=False)

    page.get_by_text("Connect a system").click()
    page.get_by_label("System's name").fill(JAPANESE)
    button(page, "Make token").click()
    command = page.get_by_role("textbox", name="Command for Linux").input_value()
    url, token, *words = (word.split("=")[-1] for word in shlex.split(command))
    assert words[:3] == ["cgan", "donor", job.id]
    assert Client(url, token).job(job.id).worksheet().labeller == JAPANESE

    whom = page.get_by_label("Whom to clone")
    whom.select_option(RUSSIAN)
    job.add_token(GERMAN)
    expect(whom.get_by_role("option")).to_have_count(4)
    expect(whom).to_have_value(RUSSIAN)
    assert "a new audit starts" in asked_by(page, button(page, "Change"), accept=False)
    expect(whom).to_have_value("")
    whom.select_option(RUSSIAN)
    asked_by(page, button(page, "Change"), accept=True)
    expect(page.get_by_text(f"The clone learns from {RUSSIAN} alone.")).to_be_visible()
    assert job.status().revision == 1
    check_screen(page, "answers-links")

    revoke = button(page, f"Revoke {RUSSIAN}")
    assert "the job will wait" in asked_by(page, revoke, accept=False)
    asked_by(page, revoke, accept=True)
    expect(page.get_by_role("row", name=RUSSIAN)).to_contain_text("revoked")
    expect(link).to_have_count(0)
    expect(page.get_by_role("textbox", name=f"Token for {JAPANESE}")).to_have_value(token)

    page.get_by_text("Answer cases yourself").click()
    page.get_by_role("link", name="Open the labelling page").click()
    expect(page).to_have_url(f"{client.url}/jobs/{job.id}/label")


def test_a_job_with_memory_gives_a_token_and_a_viewers_link(client, owner):
    job = client.create_job(kind="behaviour", name="alarm", model={"family": "alarm"}, pool="idle")
    page = owner(f"/jobs/{job.id}/answers")
    page.get_by_label("System's name").fill("bench")
    button(page, "Make token").click()
    token = page.get_by_role("textbox", name="Token for bench").input_value()
    assert Client(client.url, token).job(job.id).worksheet().observations == ["alarm"]
    expect(page.get_by_role("row", name="bench")).to_be_visible()
    page.get_by_text("Make a link for a person").click()
    expect(page.get_by_role("option")).to_have_text([re.compile("Viewer")])


def test_a_choice_stays_with_its_case_and_a_ruling_can_be_changed(client, owner):
    job = client.create_job(LONG_NAMES | BY_PEOPLE | {"classes": [GOOD, BAD, "go"]})
    people = labellers(job, "day", RUSSIAN)
    tied = dispute(people, {GOOD: 0.5, BAD: 0.5}, "go")
    page = owner(f"/jobs/{job.id}/answers")
    rows = page.get_by_label("To review").locator(".item")
    row = rows.filter(has_text=f"day: between {GOOD} and {BAD}")
    button(row, "Rule so").click()
    expect(row.get_by_label("Right answer")).to_have_attribute("aria-invalid", "true")
    row.get_by_label("Right answer").select_option("go")
    other = dispute(people, GOOD, "go")
    job.change(classes=["hold", GOOD, BAD, "go"])
    expect(rows.filter(has_text=f"day: {GOOD}").get_by_role("option")).to_have_count(5)
    expect(rows.first.get_by_label("Right answer")).to_have_value("go")
    expect(row.get_by_label("Right answer")).to_be_focused()
    pair = page.get_by_role("row", name=f"day and {RUSSIAN}")
    expect(pair.get_by_role("cell")).to_contain_text(["day", "2", "0%", "too few cases to tell"])
    check_screen(page, "answers-review")
    assert counted(job, tied) == [("day", f"{GOOD} or {BAD}")]
    button(row, "Rule so").click()
    expect(row).to_have_count(0)
    assert (counted(job, tied), counted(job, other)) == ([("owner", "go")], [("day", GOOD)])

    page.get_by_text("See or change your rulings").click()
    expect(row).to_contain_text("Counts as go.")
    row.get_by_label("New ruling").select_option("hold")
    button(row, "Change ruling").click()
    expect(row).to_contain_text("Counts as hold.")
    assert counted(job, tied) == [("owner", "hold")]
    button(row, "Take back").click()
    expect(page.get_by_text("No rulings yet.")).to_be_visible()
    expect(row.get_by_label("Right answer")).to_have_value("")
    assert counted(job, tied) == [("day", f"{GOOD} or {BAD}")]


def test_a_long_review_list_says_so_and_keeps_a_case_that_is_settled_elsewhere(client, owner):
    job = client.create_job(LONG_NAMES | BY_PEOPLE | {"batch_size": 11, "budget": 11})
    day, night = labellers(job, "day", "night")
    ids = [query.id for query in night.lease(11, wait=60, lease_seconds=0.001).queries]
    day.lease(11)
    day.label(dict.fromkeys(ids, GOOD))
    night.label(dict.fromkeys(ids, BAD))
    review = owner(f"/jobs/{job.id}/answers").get_by_label("To review")
    menus = review.get_by_label("Right answer")
    expect(menus).to_have_count(10)
    button(review, "Show more cases").click()
    expect(menus).to_have_count(11)
    expect(button(review, "Show more cases")).to_be_hidden()

    menus.last.select_option(BAD)
    for query_id in ids:
        client.request("PUT", f"{job.path}/review/{query_id}", json={})
    expect(menus).to_have_count(1)
    expect(menus).to_have_value(BAD)
    expect(review.get_by_text("has left the list meanwhile")).to_be_visible()


def test_several_outputs_are_ruled_on_and_corrected(client, owner):
    job = client.create_job(HEATING | BY_PEOPLE)
    query_id = dispute(labellers(job, "day", "night"), WARM, WARM | {"supply": 60, "pump": False})
    page = owner(f"/jobs/{job.id}/answers")
    review = page.get_by_label("To review")
    button(review, "Use these values, by night").click()
    supply = review.get_by_label("supply")
    expect(supply).to_have_value("60")
    supply.fill("90")
    button(review, "Rule so").click()
    expect(supply).to_have_accessible_description("Must be from 20 to 80 degC.")
    check_screen(page, "answers-outputs")
    supply.fill("55,5")
    supply.press("Enter")
    expect(review.get_by_text("Nothing to review.")).to_be_visible()

    given = page.get_by_label("Answers given")
    expect(given.get_by_role("listitem").first).to_contain_text("supply 55.5 degC, pump no")
    button(given, "Correct").click()  # The opinion of the night shift has no such button.
    given.get_by_label("stage").select_option("high")
    button(given, "Save correction").click()
    expect(given).to_contain_text("supply 55.5 degC, pump no, stage high")
    assert counted(job, query_id, "stage") == [("owner", "high")]


def test_answers_are_paged_narrowed_corrected_and_downloaded(client, owner):
    job = client.create_job(LONG_NAMES | {"audit_share": 0, "batch_size": 30})
    [day] = labellers(job, "day")
    ids = [query.id for query in day.lease(19, wait=60, lease_seconds=600).queries]
    day.label(dict(zip(ids, [BAD, *[GOOD] * 11, *[Skip("impossible")] * 6], strict=False)))
    page = owner(f"/jobs/{job.id}/answers")
    given, flagged = page.get_by_label("Answers given"), page.get_by_label("Flagged as")
    answers, flags = given.get_by_role("listitem"), flagged.get_by_role("listitem")
    expect(answers).to_have_count(10)

    button(answers.last, "Correct").click()
    given.get_by_label("Correct it to").select_option("shares")
    given.get_by_label(f"{GOOD}, %").fill("70")
    day.label({ids[-1]: BAD})  # It would push the form off this page.
    expect(page.get_by_role("row", name="day")).to_contain_text("13")
    expect(answers.last.get_by_label(f"{GOOD}, %")).to_be_focused()
    expect(answers).to_have_count(10)
    button(given, "Save correction").click()
    expect(given.get_by_text("The shares add up to 70%")).to_be_visible()
    check_screen(page, "answers-correction")
    given.get_by_label(f"{BAD}, %").fill("30")
    given.get_by_label("Note").fill("Riß")
    button(given, "Save correction").click()
    expect(answers.first).to_contain_text(f"{GOOD} 70%, {BAD} 30% “Riß”")
    assert counted(job, ids[2], f"p({BAD})") == [("owner", "0.3")]

    button(given, "Older").click()
    expect(answers).to_have_count(3)
    given.get_by_label("Show").select_option(label=BAD)
    expect(answers).to_have_count(2)
    given.get_by_label("Given by").select_option(label="owner")
    expect(given.get_by_text("No answer fits that.")).to_be_visible()

    button(flagged, "Older").click()
    expect(flags).to_have_count(1)
    button(flagged, "Correct").click()
    flagged.get_by_label("Correct it to").select_option("decision")
    flagged.get_by_label("Right answer").select_option(BAD)
    button(flagged, "Save correction").click()
    expect(answers).to_have_count(1)
    expect(flags).to_have_count(5)
    assert job.status().skips == 5

    with page.expect_download() as download:
        given.get_by_role("link", name="Download answers").click()
    content = download.value.path().read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    assert content.count(b",impossible,") == 5
    flagged.get_by_role("link", name="Add a constraint").click()
    expect(page).to_have_url(re.compile("/edit#constraints"))
