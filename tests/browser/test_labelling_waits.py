"""When there is nothing to answer, the labelling page says why, before another answer is given."""

from dataclasses import replace

from playwright.sync_api import expect

from app.settings import Settings
from app.store.core import jobs
from app.store.core.database import Database
from app.store.core.tables import CaseJob
from cgan.situation.facts import IDLE_SECONDS
from tests.browser.labeller import case_on, link, make_job, press, saved, stored, table
from tests.browser.screens import button, check_screen

BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Access is denied", "SecurityError"); },
})"""
SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""


def says(page, text):
    expect(page.locator("#notice")).to_be_visible()
    expect(page.locator("#notice")).to_contain_text(text)
    expect(page.locator("#case")).to_be_hidden()


def test_each_halt_is_told_without_another_answer(client, visit):
    job = make_job(client)
    page = visit(link(job, "day"))
    first = case_on(page, 1)
    job.change(paused=True)
    says(page, job.lease().waiting.text)
    check_screen(page, "labelling-paused")
    job.change(paused=False)
    assert case_on(page, 1) == first

    page.route("**/v1/**", lambda request: request.abort("connectionrefused"))
    expect(page.locator("#warning")).to_contain_text("the service does not answer")
    check_screen(page, "labelling-no-service")
    page.unroute("**/v1/**")
    expect(page.locator("#warning")).to_be_hidden()

    job.add_token("night")
    job.change(clone_of="night")
    says(page, "copies another person's decisions")
    job.delete()
    says(page, "This job has been deleted")
    page.reload()
    says(page, "This job has been deleted")

    with_memory = client.create_job(kind="behaviour", name="alarm", model={"family": "alarm"})
    page.goto(link(with_memory, "day"))
    says(page, "donor has memory")
    with_memory.delete()


def test_with_storage_blocked_answers_are_taken_only_while_they_can_be_sent(client, visit):
    job = make_job(client)
    page = visit("about:blank")
    page.add_init_script(BLOCK_STORAGE)
    page.goto(link(job, "day"))
    case_on(page, 1)
    expect(page.locator("#warning")).to_contain_text("lets the page store nothing")
    press(page, "1")
    case_on(page, 2)
    saved(page)
    page.context.set_offline(True)
    says(page, "this device is offline")
    press(page, "2")
    page.context.set_offline(False)
    case_on(page, 2)
    for name in ("Undo", "scrap"):
        button(page, name).click()
    assert stored(page, job) == ["scrap"]


def make_idle(database, job):
    """As if those who hold cases had last touched their pages long ago."""
    with database.writing() as session:
        row = jobs.get_for_update(session, job.id, CaseJob)
        holders = [replace(one, since=one.since - 2 * IDLE_SECONDS) for one in row.cursors.holders]
        row.cursors = replace(row.cursors, holders=tuple(holders))


def test_an_idle_labellers_last_cases_go_to_a_colleague(client, home, visit, monkeypatch):
    monkeypatch.setenv("CGAN_HOME", str(home))
    job = make_job(client, budget=2)
    idle = visit(link(job, "day"))
    case_on(idle, 1)
    busy = visit(link(job, "night"))
    says(busy, "with a colleague")
    expect(button(busy, "Check again")).to_be_visible()

    # A touch is reported once, and the page's own renewals do not pass for one.
    with idle.expect_request(lambda r: "lease" in r.url and r.post_data_json["present"]):
        idle.mouse.move(5, 5)
    with idle.expect_request("**/lease") as renewal:
        pass
    assert not renewal.value.post_data_json["present"]

    database = Database(Settings())
    make_idle(database, job)
    database.close()
    case_on(busy, 1)
    idle.evaluate(SET_HIDDEN, True)
    press(busy, "1")
    case_on(busy, 2)
    idle.evaluate(SET_HIDDEN, False)
    expect(idle.locator("#news")).to_contain_text("passed to a colleague")
    says(idle, "with a colleague")
    press(busy, "3")
    for page in (busy, idle):
        says(page, "All done")
    assert [row["author"] for row in table(job)] == ["night", "night"]
