"""The owner's rulings, and the sign-out."""

import httpx
from playwright.sync_api import expect

from cgan import Client
from tests.browser.test_labelling import button, table
from tests.fixtures import on_sqlite
from tests.service.inline import LINE
from tests.service.live import cgan

pytestmark = on_sqlite


def test_a_choice_stays_with_its_case_and_a_ruling_can_be_changed(live, visit):
    job = live.start().create_job(LINE, donor="human", check_share=0)
    day, night = (
        Client(job.client.url, job.add_token(name).token).job(job.id) for name in ("day", "night")
    )

    def dispute(first, second):
        [query] = night.lease(1, wait=60, lease_seconds=0.001).queries
        assert day.lease(1).queries == [query]
        day.label({query.id: first})
        night.label({query.id: second})
        return query.id

    def counted(query_id):
        rows = [r for r in table(job) if r["query_id"] == query_id and r["counts"] == "True"]
        return [(row["author"], row["label"]) for row in rows]

    tied = dispute({"stop": 0.5, "go": 0.5}, "alarm")
    page = visit(cgan("link").stdout.strip())
    page.get_by_role("link", name="line").click()
    rows = page.get_by_label("To review").locator(".item")
    row = rows.filter(has_text="day: between stop and go; night: alarm")
    button(row, "Rule so").click()  # Nothing is chosen yet.
    row.get_by_label("Right answer").select_option("go")
    row.get_by_label("Right answer").focus()
    other = dispute("stop", "go")
    job.change(classes=["hold", *LINE["classes"]])
    expect(rows.filter(has_text="day: stop; night: go").get_by_role("option")).to_have_count(5)
    expect(rows.first.get_by_label("Right answer")).to_have_value("go")
    expect(row.get_by_label("Right answer")).to_be_focused()
    assert counted(tied) == [("day", "stop or go")]
    button(row, "Rule so").click()
    expect(row).to_have_count(0)
    assert (counted(tied), counted(other)) == ([("owner", "go")], [("day", "stop")])

    page.get_by_text("See or change your rulings").click()
    expect(row).to_contain_text("Counts as go.")
    row.get_by_label("New ruling").select_option("hold")
    button(row, "Change ruling").click()
    expect(row).to_contain_text("Counts as hold.")
    assert counted(tied) == [("owner", "hold")]
    button(row, "Take back").click()
    expect(page.get_by_text("No rulings yet.")).to_be_visible()
    expect(row.get_by_label("Right answer")).to_have_value("")
    assert counted(tied) == [("day", "stop or go")]

    whom = page.get_by_label("Whom to clone")
    whom.select_option("night")
    job.add_token("weekend")
    expect(whom.get_by_role("option")).to_have_count(4)
    expect(whom).to_have_value("night")


def test_after_a_sign_out_the_cookie_is_dead_and_back_shows_no_job(live, visit):
    client = live.start(workers=0)
    job = client.create_job(LINE, name="Secret recipe")
    address = cgan("link").stdout.strip()
    page, elsewhere = visit(address), visit(address)
    listed = page.get_by_role("link", name="Secret recipe")

    listed.click()
    page.get_by_role("link", name="Change features or classes").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Change Secret recipe")
    page.get_by_role("link", name="Cloning-GAN").click()
    expect(listed).to_be_visible()
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}

    page.context.set_offline(True)
    button(page, "Sign out").click()
    expect(page.get_by_text("You are still signed in.")).to_be_visible()
    page.context.set_offline(False)
    button(page, "Sign out").click()
    expect(page.get_by_label("Owner's token")).to_be_visible()
    assert httpx.get(f"{client.url}/v1/jobs", cookies=cookies, trust_env=False).status_code == 401

    for path in ("/", f"/jobs/{job.id}/edit", f"/jobs/{job.id}", "/"):
        page.evaluate("history.back()")  # A page out of the browser's memory fires no load event.
        expect(page).to_have_url(f"{client.url}/signin?next={path.replace('/', '%2F')}")
        expect(page.get_by_label("Owner's token")).to_be_visible()
    elsewhere.reload()
    expect(elsewhere.get_by_role("link", name="Secret recipe")).to_be_visible()
