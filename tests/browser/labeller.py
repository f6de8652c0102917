"""What the tests of the labelling page do with it."""

import csv
import io

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
# All in one task, in which no timer can run, and with one time for every key.
TYPE = """(text) => {
  const timeStamp = { value: performance.now() };
  for (const key of text) {
    const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
    Object.defineProperty(event, "timeStamp", timeStamp);
    const isTyped = document.activeElement.dispatchEvent(event);
    if (isTyped && document.activeElement.matches("input")) {
      document.execCommand("insertText", false, key);
    }
  }
}"""
CLASSES = ["accept", "rework", "scrap"]


def gauges(count):
    return [{"name": f"gauge {n}", "type": "real", "low": 0, "high": 9} for n in range(count)]


def make_job(client, **changes):
    """A job for people, with no hidden checks and cases that are quick to propose."""
    description = {
        "name": "Flanges",
        "features": gauges(2),
        "donor": "human",
        "audit_share": 0,
        "check_share": 0,
        "strategy": {"name": "sobol"},
    }
    if "outputs" not in changes:
        description["classes"] = CLASSES
    return client.create_job(description | changes)


def link(job, name):
    return job.client.url + job.add_token(name).link


def table(job):
    text = job.client.request("GET", f"{job.path}/labels.csv?skips=true").text
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def case_on(page, number):
    """Waits until that case takes an answer, and gives its values."""
    expect(page.get_by_role("heading", name=f"Case {number}", exact=True)).to_be_visible()
    page.wait_for_selector("#unsure[aria-disabled=false]")
    return page.locator("#case dl").inner_text()


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def stored(page, job, column="label"):
    saved(page)
    return [row[column] or row["skip"] for row in table(job)]


def type_quickly(page, text):
    """The page tells text from answers by the gaps between keys, which a busy machine widens."""
    page.evaluate(TYPE, text)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
