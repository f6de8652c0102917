"""The whole way from a new job to a report, on screens alone."""

import re

from playwright.sync_api import expect

from tests.browser.labeller import case_on, saved
from tests.browser.screens import button


def answer(page, numbers):
    for number in numbers:
        is_wet = case_on(page, number).split()[1] == "yes"
        button(page, "redry" if is_wet else "ship").click()
    saved(page)


def test_the_next_step_leads_from_a_new_job_to_a_passed_test(owner, visit):
    def take_next_step(name):
        page.get_by_role("link", name="Overview").click()
        page.get_by_label("Next step").get_by_role("link", name=name).click()

    page = owner("/new")
    job = {"Name": "Kiln", "Classes": "ship\nredry", "Budget": "2", "Share for the audit": "0"}
    for label, text in (job | {"Feature name": "wet"}).items():
        page.get_by_role("textbox", name=label).first.fill(text)
    # Two answers then give a flawless clone, which passes whatever cases are drawn.
    page.get_by_role("combobox", name="Type").select_option(label="Yes or no")
    button(page, "Create job").click()

    take_next_step("Make a link")
    page.get_by_label("Person's name").fill("Anna")
    button(page, "Make link").click()
    tablet = visit(page.get_by_role("textbox", name="Link for Anna").input_value())
    answer(tablet, [1, 2])

    take_next_step("Release and test")
    page.get_by_label("Name of the release").fill("v1")
    button(page, "Release the clone").click()
    page.get_by_text("Numbers of cases").click()
    criteria = {"Least agreement": "20", "Random cases": "3", "each mode": "1", "in doubt": "0"}
    for label, text in criteria.items():
        page.get_by_label(label).fill(text)
    button(page, "Plan the test").click()
    cases = int(re.search(r"will take (\d+)", page.get_by_text("will take").inner_text())[1])
    button(page, "Start the test").click()
    answer(tablet, range(3, 3 + cases))

    page.get_by_role("link", name="Answers", exact=True).click()
    given = page.get_by_label("Answers given")
    given.get_by_label("Asked").select_option(label="for a test")
    expect(given.get_by_role("listitem")).to_contain_text(["for a test"] * cases)
    button(given, "Correct").first.click()
    button(given, "Cancel").click()
    expect(button(given, "Correct").first).to_be_focused()
    button(given, "Correct").first.click()
    expect(given).to_contain_text("go on counting the donor's own answer")
    given.get_by_label("Correct it to").select_option("unsure")
    button(given, "Save correction").click()
    given.get_by_label("Show").select_option(label="All skips")
    expect(given).to_contain_text("The test still counts the donor's own answer")

    page.get_by_role("link", name="Releases", exact=True).click()
    page.get_by_label("Test 1").get_by_role("link", name="Report").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Pass")
    expect(page.get_by_role("main")).to_contain_text("Anna")
