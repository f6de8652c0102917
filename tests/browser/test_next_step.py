"""The next step follows the job, and is the same on the page, in the API and in `cgan watch`."""

import os

from playwright.sync_api import expect

from cgan import Client
from tests.browser.long_names import BAD, GOOD, LONG_NAMES
from tests.browser.screens import GERMAN, RUSSIAN, check_screen
from tests.service.live import cgan


def test_the_next_step_follows_links_and_disputes(client, owner, owner_token):
    job = client.create_job(LONG_NAMES | {"donor": "human", "budget": 4, "audit_share": 0})
    page = owner(f"/jobs/{job.id}")
    card = page.get_by_label("Next step")

    def assert_shown(code):
        situation = job.situation()
        assert situation.code == code
        expect(card.locator(".words p")).to_have_text([situation.why, f"Next: {situation.next}"])
        return situation

    assert_shown("no_link")
    card.get_by_role("link", name="Make a link").click()
    page.wait_for_url(f"{job.url}/answers")
    page.go_back()

    links = [job.add_token(name) for name in (GERMAN, RUSSIAN)]
    first, second = (Client(client.url, link.token).job(job.id) for link in links)
    shared = [query.id for query in first.lease(2, wait=60, lease_seconds=0.001).queries]
    second.lease(2)
    first.label(dict.fromkeys(shared, GOOD))
    second.label(dict.fromkeys(shared, BAD))
    assert_shown("disputes")
    check_screen(page, "next-step-disputes")
    for query_id in shared:
        client.request("PUT", f"{job.path}/review/{query_id}", {"label": BAD})
    job.change(paused=True)
    card.get_by_role("button", name="Resume").click()
    expect(card).to_contain_text("Wait for 2 more answers")

    for link in links:
        job.revoke_token(link.id)
    assert_shown("links_revoked")

    job.run(lambda case: BAD)
    situation = assert_shown("unseen_classes")
    check_screen(page, "next-step-finished")
    watched = cgan(
        "watch", job.id, env=os.environ | {"CGAN_URL": client.url, "CGAN_TOKEN": owner_token}
    )
    assert f"{situation.why}\nNext: {situation.next}\n" in watched.stdout
    card.get_by_role("button", name="Ask 10 more").click()
    expect(card).to_contain_text("4 of its 14 answers")
