"""Signing in and out, links, and addresses that lead nowhere."""

from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from app.api import sessions
from tests.browser.screens import button, check_screen
from tests.browser.tls_proxy import tls_proxy
from tests.service.inline import LINE
from tests.service.live import eventually


def sign_in(page, token):
    page.get_by_label("Owner's token").fill(token)
    button(page, "Sign in").click()


def test_signing_in_leads_to_the_address_that_was_asked_for(
    client, finished_job, owner_token, visit
):
    url, job_id = client.url, finished_job.id
    page = visit(f"{url}/v1/jobs/{job_id}/labels.csv?skips=true")
    sign_in(page, "a guess")
    box = page.get_by_label("Owner's token")
    expect(box).to_have_accessible_description("This is not the owner's token.")
    check_screen(page, "sign-in")
    with page.expect_download() as download:
        sign_in(page, owner_token)
    assert download.value.url.endswith("/labels.csv?skips=true")
    expect(page.get_by_text("You are signed in.")).to_be_visible()

    page.context.clear_cookies()
    address = f"{url}/jobs/{job_id}/settings?from=mail#top"
    page.goto(address, wait_until="commit")
    sign_in(page, owner_token)
    expect(page).to_have_url(address)

    # A link on another site sends no cookie, but the owner is not asked again.
    missing_report = f"{url}/v1/jobs/{job_id}/tests/7/report.html"
    page.goto("about:blank")
    page.set_content(f"<a href='{missing_report}'>Report</a>")
    page.get_by_role("link").click()
    expect(page.get_by_role("heading")).to_have_text("There is no such page")
    expect(page).to_have_url(missing_report)
    check_screen(page, "no-such-page")

    elsewhere = url.replace("http://127.0.0.1", "//localhost")  # To a browser, another site.
    for wanted in (elsewhere, elsewhere.replace("//", "/%5C"), f"blob:{url}"):
        page.goto(f"{url}/signin?next={wanted}/new#{owner_token}", wait_until="commit")
        expect(page).to_have_url(f"{url}/")


def test_a_dead_link_says_so(client, owner_token, visit, monkeypatch):
    job = client.create_job(LINE, pool="idle")
    link = job.add_token("manager", "viewer")
    page = visit(client.url + link.link)
    expect(page.get_by_role("heading", level=1)).to_have_text("line")
    client.request("DELETE", f"/v1/jobs/{job.id}/tokens/{link.id}")
    expect(page.get_by_role("heading", level=1)).to_have_text("This link no longer works")

    page.goto(client.url + link.link)
    expect(page.get_by_text("Ask whoever sent it for a new one.")).to_be_visible()
    expect(page.get_by_label("Owner's token")).to_have_count(0)

    monkeypatch.setattr(sessions, "LINK_SECONDS", -1)
    page.goto(f"{client.url}/signin#{sessions.issue(owner_token, 'link')}")
    expect(page.get_by_text("each lasts an hour")).to_be_visible()
    expect(page.get_by_label("Owner's token")).to_be_visible()


def test_after_a_sign_out_the_cookie_is_dead_and_back_shows_no_job(client, owner):
    job = client.create_job(LINE, name="Secret recipe", pool="idle")
    page = owner("/")
    page.get_by_role("link", name="Secret recipe").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Secret recipe")
    expect(button(page, "Sign out")).to_be_visible()
    page.get_by_role("link", name="Cloning-GAN").click()
    expect(page.get_by_role("link", name="Secret recipe")).to_be_visible()
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}

    page.context.set_offline(True)
    button(page, "Sign out").click()
    expect(page.get_by_text("You are still signed in.")).to_be_visible()
    page.context.set_offline(False)
    button(page, "Sign out").click()
    expect(page.get_by_label("Owner's token")).to_be_visible()
    assert httpx.get(f"{client.url}/v1/jobs", cookies=cookies, trust_env=False).status_code == 401

    for path in ("/", f"/jobs/{job.id}", "/"):
        page.evaluate("history.back()")  # A page out of the browser's memory fires no load event.
        expect(page).to_have_url(f"{client.url}/signin?next={quote(path, safe='')}")
        expect(page.get_by_label("Owner's token")).to_be_visible()


@pytest.mark.parametrize("keeps_host", [True, False])
def test_links_work_by_a_host_name_through_a_tls_proxy(
    client, owner_token, visit, tmp_path, keeps_host
):
    job = client.create_job(LINE, donor="human", strategy={"name": "sobol"}, budget=3)
    with tls_proxy(client.url, tmp_path, keeps_host) as url:
        page = visit(f"{url}/signin?next=/jobs/{job.id}/answers", ignore_https_errors=True)
        sign_in(page, owner_token)
        page.get_by_label("Person's name").fill("welder")
        button(page, "Make link").click()
        link = page.get_by_label("Link for welder").input_value()
        assert link.startswith(f"{url}/signin#")

        tablet = visit(link, ignore_https_errors=True)
        button(tablet, "alarm").click()
        eventually(lambda: job.status().answered == 1)
        cookies = page.context.cookies() + tablet.context.cookies()
        assert [cookie["secure"] for cookie in cookies] == [True, True]

        page.context.clear_cookies()
        page.goto(f"{url}/v1/jobs/{job.id}/archive")
        assert page.url.startswith(f"{url}/signin?next=")
