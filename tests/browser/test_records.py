"""The Records section: imports, the log's figure, and the log against the donor."""

import os

from playwright.sync_api import expect

from tests.browser.long_names import BAD, GOOD, LONG_NAMES
from tests.browser.screens import GERMAN, JAPANESE, RUSSIAN, button, check_screen
from tests.service.inline import LINE, decide

CASES = [{"x": n * 7 % 50 / 50, "y": n * 11 % 49 / 50} for n in range(50)]


def written(path, *more, title="label"):
    rows = [f"{case['x']};{case['y']};{decide(case)}".replace(".", ",") for case in CASES]
    path.write_bytes("".join(f"{line}\r\n" for line in [f"x;y;{title}", *rows, *more]).encode())
    return path


def rename(job, page, name):
    """A change from elsewhere, once the page has shown it."""
    job.change(name=name)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_imports_are_checked_listed_replaced_and_removed(client, owner, tmp_path):
    job = client.create_job(LINE, pool="idle")
    page = owner(f"/jobs/{job.id}/records", viewport={"width": 320, "height": 640})
    card = page.get_by_label("Past records")
    listed = card.get_by_label("Imports").locator("> li")
    log = written(tmp_path / "may.csv", "1,5;0,5;go", "oops;0,5;go", title="Befund")
    expect(card.get_by_text("No records are imported.")).to_be_visible()

    card.get_by_label("Import a file").set_input_files(log)
    expect(card.get_by_text("This needs your answer.")).to_be_visible()
    card.locator(".question").get_by_role("button", name="Befund").first.click()
    expect(card.get_by_text("2 of 52 rows cannot be taken")).to_be_visible()
    card.get_by_label("Rows to hold back").fill("10")
    rename(job, page, "redrawn")
    expect(card.get_by_label("Rows to hold back")).to_be_focused()
    check_screen(page, "records-problems")
    button(card, "Take the 50 good rows").click()
    expect(listed).to_contain_text("50 rows: 50 with a decision, 5 held back. 2 skipped.")
    listed.get_by_text("Why rows were skipped").click()
    expect(listed.get_by_text("Row 53, x: 'oops'")).to_be_visible()

    card.get_by_label("Replace may.csv").set_input_files(log)
    expect(card.get_by_text("2 of 52 rows cannot be taken")).to_be_visible()
    os.utime(written(log, "1,5;0,5;go", title="Befund"), (1e9, 1e9))
    button(card, "Take the 50 good rows").click()
    expect(card.get_by_text("Choose it again.")).to_be_visible()
    card.get_by_label("Import a file").set_input_files(log)
    expect(card.get_by_text("starts its audit afresh")).to_be_visible()
    expect(card.get_by_text("x: 0 to 1.5, in place of 0 to 1.")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.dismiss())
    button(card, "Widen the bounds and import").click()
    assert job.status().revision == 0
    page.once("dialog", lambda dialog: dialog.accept())
    button(card, "Widen the bounds and import").click()
    expect(listed).to_contain_text("51 rows: 51 with a decision, 6 held back. 0 skipped.")
    assert job.status().features[0]["high"] >= 1.5

    page.once("dialog", lambda dialog: dialog.accept())
    button(card, "Remove may.csv").click()
    expect(card.get_by_text("51 rows removed.")).to_be_visible()
    expect(listed).to_have_count(0)


def test_an_import_outlasts_changes_from_elsewhere_and_shows_nothing_stale(client, owner, tmp_path):
    job = client.create_job(LINE, pool="idle")
    page = owner(f"/jobs/{job.id}/records")
    card = page.get_by_label("Past records")
    imports, reports = [], []
    page.route(lambda url: "hold_back" in url, lambda route: imports.append(route), times=1)
    page.route("**/log?*", lambda route: reports.append(route))
    card.get_by_label("Import a file").set_input_files(written(tmp_path / "may.csv"))
    with page.expect_request(lambda request: "hold_back" in request.url):
        button(card, "Import").click()
    card.get_by_label("Import a file").set_input_files(written(tmp_path / "june.csv", "0;0;hold"))
    expect(card.get_by_text("1 of 51 rows cannot be taken")).to_be_visible()
    imports.pop().continue_()
    expect(card.get_by_text("50 rows imported")).to_be_visible()
    expect(card.get_by_role("heading", name="june.csv")).to_be_visible()

    job.change(classes=[*LINE["classes"], "hold"])
    expect(card.get_by_text("51 rows read without problems")).to_be_visible()
    rename(job, page, "redrawn")
    assert len(reports) == 1  # The page goes on while the report is awaited, and asks for no other.

    card.get_by_label("Name in the list").fill("Night shift")
    button(card, "Import").click()
    expect(card.get_by_label("Imports")).to_contain_text("Night shift")
    page.once("dialog", lambda dialog: dialog.accept())
    button(card, "Remove all").click()
    expect(card.get_by_text("51 rows removed.")).to_be_visible()
    expect(card.get_by_text("No records are imported.")).to_be_visible()
    job.import_file(tmp_path / "may.csv")
    expect(card.get_by_text("51 rows removed.")).to_have_count(0)


def test_a_log_is_scored_and_put_to_the_donor(client, owner, tmp_path):
    job = client.create_job(LONG_NAMES | {"budget": 12, "audit_share": 0})
    log = tmp_path / f"{RUSSIAN}.csv"
    rows = [f"{case['x']},{case['y']},{GOOD}" for case in CASES]
    log.write_text("\n".join([f"{GERMAN},{JAPANESE},label", *rows]), encoding="utf-8")
    page = owner(f"/jobs/{job.id}/records")
    page.get_by_label("Import a file").set_input_files(log)
    expect(page.get_by_text("50 rows read without problems")).to_be_visible()
    check_screen(page, "records-preview")
    button(page, "Import").click()
    expect(page.get_by_label("Agreement with the log")).to_contain_text("of 10 ")

    card = page.get_by_label("The log against the donor")
    button(card, "Put them to the donor").click()
    expect(card.get_by_text("The budget has room for no more.")).to_be_visible()
    job.run(lambda _: BAD)
    differing = card.get_by_label("Rows that differ").get_by_role("listitem")
    expect(card.get_by_text("The budget has room for no more.")).to_have_count(0)
    expect(differing).to_have_count(10)
    expect(differing.first).to_contain_text(f"the donor says {BAD}")
    button(card, "Next").click()
    expect(differing).to_have_count(2)
    expect(differing.first).to_contain_text(f"{log.name}, row ")
    button(card, "Put them to the donor").click()
    expect(card.get_by_role("alert")).to_contain_text("The budget is spent")
    check_screen(page, "records-log")
    job.change(budget=13, pool="idle")
    expect(card.get_by_text("The budget is spent")).to_have_count(0)
