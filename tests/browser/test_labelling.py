import csv
import io
import re

import pytest
from playwright.sync_api import expect

from cgan import inspection
from tests.fixtures import on_sqlite
from tests.service.live import eventually

pytestmark = on_sqlite


@pytest.fixture
def job(live):
    return live.start().create_job(inspection.DESCRIPTION, donor="human")


def link(job, name):
    return job.client.url + job.add_token(name).link


def table(job):
    return list(
        csv.DictReader(
            io.StringIO(job.client.request("GET", f"{job.path}/labels.csv?skips=true").text)
        )
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def case_on(page, number):
    expect(page.get_by_role("heading", name=f"Case {number}", exact=True)).to_be_visible()
    expect(button(page, "accept")).to_be_enabled()
    return page.locator("#case").inner_text()


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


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
    button(day, "scrap").click()
    expect(day.get_by_text("This link no longer works")).to_be_visible()
    button(night, "rework").click()
    saved(night)
    assert [row["label"] for row in table(job)] == ["accept", "accept", "rework"]
