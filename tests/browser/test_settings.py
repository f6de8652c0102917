"""A job's settings, for both kinds of job."""

import re

from playwright.sync_api import expect

from tests.browser.long_names import LONG_NAMES, decide
from tests.browser.screens import JAPANESE, button, check_screen


def test_settings_are_saved_and_follow_the_job_until_they_are_touched(client, owner):
    job = client.create_job(LONG_NAMES)
    job.label({query.id: decide(query.case) for query in job.lease(3, wait=60).queries})
    page = owner(f"/jobs/{job.id}/settings")
    general = page.get_by_label("General")
    name, budget, target = (general.get_by_label(text) for text in ("Name", "Budget", "Target"))
    receipt = general.get_by_role("status")

    budget.fill("2")
    button(general, "Save").click()
    expect(budget).to_have_accessible_description("Must be at least 3, the answers already given.")
    budget.fill("1.000")
    target.fill("100")
    button(general, "Save").click()
    expect(target).to_have_accessible_description("Must be from 1% to 99.9%.")
    target.fill("99,9")
    job.change(name=JAPANESE, budget=50)
    expect(name).to_have_value(JAPANESE)
    expect(budget).to_have_value("1.000")
    button(general, "Save").click()
    expect(receipt).to_have_text("Saved.")
    status = job.status()
    assert (status.name, status.budget, status.target) == (JAPANESE, 1000, 0.999)
    job.change(target=0.8)
    expect(target).to_have_value("80")
    expect(receipt).to_be_empty()
    target.fill("")
    expect(receipt).to_have_text("Not saved yet.")
    button(general, "Save").click()
    expect(receipt).to_have_text("Saved.")
    assert job.status().target is None

    generators = page.get_by_label("Generators")
    generators.get_by_text("Generators").click()
    strategy = generators.get_by_label("Strategy")
    strategy.select_option("basic")
    generators.get_by_label("Turing").fill("0,6")
    generators.get_by_label("Distance").select_option("Jensen-Shannon")
    button(generators, "Save the strategy").click()
    expect(strategy).to_have_accessible_description(re.compile("must sum to 1, not 1.1"))
    check_screen(page, "settings")
    strategy.select_option("dynamic")
    generators.get_by_label("Crossover").fill("80")
    button(generators, "Save the strategy").click()
    expect(generators.get_by_role("status")).to_have_text("Saved.")
    chosen = {"name": "dynamic", "crossover": 80, "distance": "jensen_shannon", "beta": 0}
    assert job.status().strategy.items() >= chosen.items()

    with page.expect_download() as download:
        page.get_by_role("link", name="Export job").click()
    assert download.value.failure() is None
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda question: question.dismiss())
        button(page, "Delete job").click()
    assert "and 3 answers. This cannot be undone." in asked.value.message
    assert job.status().answered == 3


def test_a_job_with_memory_has_its_own_settings_and_can_be_deleted(client, owner):
    job = client.create_job(kind="behaviour", name="alarm", model={"family": "alarm"}, pool="idle")
    page = owner(f"/jobs/{job.id}/settings")
    pool = page.get_by_label("Pool")
    expect(pool).to_have_value("idle")
    expect(page.get_by_label("Target")).to_be_hidden()
    pool.fill("Hall 2")
    button(page, "Save the pool").click()
    expect(pool).to_have_accessible_description(re.compile("^Must start with a small letter"))
    pool.fill("hall_2")
    button(page, "Save the pool").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert job.status().pool == "hall_2"

    page.once("dialog", lambda question: question.accept())
    button(page, "Delete job").click()
    page.wait_for_url(f"{client.url}/")
    assert job.id not in [other.id for other in client.jobs()]
