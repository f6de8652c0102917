import re

import pytest
from playwright.sync_api import expect

from cgan import inspection
from tests.browser.labeller import case_on, link, saved, table
from tests.browser.screens import button
from tests.service.live import eventually


@pytest.fixture
def job(client):
    return client.create_job(inspection.DESCRIPTION, donor="human")


def test_label_by_key_and_touch_undo_and_reload(job, visit):
    page = visit(link(job, "first shift"), has_touch=True)
    first = case_on(page, 1)
    assert "#" not in page.url
    assert re.search(r"depth\s+\d+\.[05] um", first)
    page.reload()
    assert case_on(page, 1) == first

    page.get_by_label("Why?").fill("1 deep scratch")
    page.keyboard.press("Enter")
    page.keyboard.press("3")
    second = case_on(page, 2)
    page.reload()
    assert case_on(page, 2) == second
    page.keyboard.press("u")
    assert case_on(page, 1) == first
    button(page, "rework").tap()
    assert case_on(page, 2) == second

    button(page, "accept").dblclick()
    case_on(page, 3)
    for name in ("Between two", "rework", "scrap", "Can't tell", "Can't exist"):
        button(page, name).click()
    case_on(page, 6)
    saved(page)
    rows = table(job)
    assert [row["label"] or row["skip"] for row in rows] == [
        "rework",
        "accept",
        "rework or scrap",
        "unsure",
        "impossible",
    ]
    assert (rows[0]["note"], rows[2]["p(scrap)"]) == ("1 deep scratch", "0.5")
    assert {row["author"] for row in rows} == {"first shift"}
    assert page.evaluate("document.cookie") == ""
    assert [(c["httpOnly"], c["sameSite"]) for c in page.context.cookies()] == [(True, "Strict")]

    expect(page.locator("#progress")).to_contain_text("min left")
    job.change(paused=True)
    expect(page.locator("#progress")).not_to_contain_text("min left")


def test_answers_given_offline_are_sent_when_the_network_returns(job, visit):
    address = link(job, "first shift")
    page = visit(address)
    case_on(page, 1)
    page.context.set_offline(True)
    for name in ("accept", "scrap"):
        button(page, name).click()
    expect(page.locator("#saved")).to_have_text("2 not sent yet")
    assert table(job) == []
    page.context.set_offline(False)
    saved(page)
    assert [row["label"] for row in table(job)] == ["accept", "scrap"]

    page.context.set_offline(True)
    button(page, "rework").click()
    page.close()
    page.context.set_offline(False)
    page.context.new_page().goto(address)
    eventually(lambda: len(table(job)) == 3)


def test_two_labellers_share_a_tablet_until_one_link_is_revoked(job, visit):
    day = visit(link(job, "day shift"))
    first = case_on(day, 1)
    night = day.context.new_page()
    night.goto(link(job, "night shift"))
    assert case_on(night, 1) != first
    for page in (day, night):
        button(page, "accept").click()
        case_on(page, 2)
        saved(page)
    assert [row["author"] for row in table(job)] == ["day shift", "night shift"]

    job.revoke_token(job.tokens()[0].id)
    expect(day.locator("#notice")).to_contain_text("This link no longer works")
    button(night, "rework").click()
    saved(night)
    assert [row["label"] for row in table(job)] == ["accept", "accept", "rework"]
