"""Files on a job's page: imports, the log's figure, predictions and archives."""

import os

from playwright.sync_api import expect

from tests.browser.test_labelling import button
from tests.browser.test_start import is_no_wider_than_screen
from tests.service.inline import LINE, decide

CASES = [{"x": n * 7 % 50 / 50, "y": n * 11 % 49 / 50} for n in range(50)]


def written(path, *more, title="label"):
    rows = [f"{case['x']};{case['y']};{decide(case)}".replace(".", ",") for case in CASES]
    path.write_bytes("".join(f"{line}\r\n" for line in [f"x;y;{title}", *rows, *more]).encode())
    return path


def test_imports_are_checked_listed_replaced_and_removed(client, owner, tmp_path):
    job = client.create_job(LINE)
    job.change(paused=True)
    page = owner(f"/jobs/{job.id}", viewport={"width": 320, "height": 640})
    card = page.get_by_label("Past records")
    listed = card.get_by_label("Imports").locator("> li")
    log = written(tmp_path / "may.csv", "1,5;0,5;go", "oops;0,5;go", title="Befund")

    card.get_by_label("Import a file").set_input_files(log)
    expect(card.get_by_text("This needs your answer.")).to_be_visible()
    card.locator(".question").get_by_role("button", name="Befund").first.click()
    expect(card.get_by_text("2 of 52 rows cannot be taken")).to_be_visible()
    card.get_by_label("Rows to hold back").fill("10")
    job.change(budget=77)  # The page is redrawn.
    expect(page.get_by_label("Budget")).to_have_value("77")
    expect(card.get_by_label("Rows to hold back")).to_be_focused()
    assert is_no_wider_than_screen(page)
    button(card, "Take the 50 good rows").click()
    expect(listed).to_contain_text("50 rows: 50 labelled, 5 held back. 2 skipped.")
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
    expect(listed).to_contain_text("51 rows: 51 labelled, 6 held back. 0 skipped.")
    assert job.status().features[0]["high"] >= 1.5

    page.once("dialog", lambda dialog: dialog.accept())
    button(card, "Remove may.csv").click()
    expect(card.get_by_text("51 rows removed.")).to_be_visible()
    expect(listed).to_have_count(0)


def test_a_file_chosen_during_an_import_stays_and_the_log_is_fetched_at_leisure(
    client, owner, tmp_path
):
    job = client.create_job(LINE)
    job.change(paused=True)
    page = owner(f"/jobs/{job.id}")
    card = page.get_by_label("Past records")
    imports, reports = [], []
    page.route(lambda url: "hold_back" in url, lambda route: imports.append(route))
    page.route("**/log", lambda route: reports.append(route))
    card.get_by_label("Import a file").set_input_files(written(tmp_path / "may.csv"))
    with page.expect_request(lambda request: "hold_back" in request.url):
        button(card, "Import").click()
    card.get_by_label("Import a file").set_input_files(written(tmp_path / "june.csv", "0;0;go"))
    expect(card.get_by_text("51 rows read without problems")).to_be_visible()
    imports.pop().continue_()
    expect(card.get_by_text("50 rows imported")).to_be_visible()
    expect(card.get_by_role("heading", name="june.csv")).to_be_visible()

    for budget in (71, 72):  # The page goes on while the report is awaited, and asks for no other.
        job.change(budget=budget)
        expect(page.get_by_label("Budget")).to_have_value(str(budget))
    assert len(reports) == 1


def test_a_log_is_scored_checked_predicted_and_moved(client, owner, tmp_path):
    job = client.create_job(LINE, name="Moved", budget=20)
    page = owner(f"/jobs/{job.id}")
    log = written(tmp_path / "log.csv")
    page.get_by_label("Import a file").set_input_files(log)
    button(page, "Import").click()
    expect(page.get_by_label("Agreement with the log")).to_contain_text("of 10 ")

    card = page.get_by_label("Decide a file")
    card.get_by_label("Choose a file").set_input_files(written(tmp_path / "new.csv", "0,5;Bad;go"))
    expect(card.get_by_text("50 rows decided")).to_be_visible()
    expect(card.get_by_text("agrees with")).to_be_visible()
    expect(card.get_by_label("Problems")).to_contain_text("Row 52, y: 'Bad'")
    with page.expect_download() as download:
        card.get_by_role("link", name="Save new-predicted.csv").click()
    assert download.value.path().read_bytes().startswith(b"x;y;label;prediction;")

    card = page.get_by_label("The log against the donor")
    card.get_by_label("Rows to check").fill("3")
    with page.expect_response("**/log/checks"):
        button(card, "Put them to the donor").click()
    job.run(lambda _: "alarm")
    expect(card.get_by_label("Rows that differ")).to_contain_text("the donor says alarm")
    expect(card.get_by_label("Rows that differ")).to_contain_text("log.csv, row ")

    with page.expect_download() as download:
        page.get_by_role("link", name="Export job").click()
    download.value.save_as(archive := tmp_path / download.value.suggested_filename)
    job.delete()
    page.goto(client.url)
    page.get_by_label("Open an exported job").set_input_files(log)
    expect(page.get_by_text("log.csv was not opened.")).to_be_visible()
    page.get_by_label("Open an exported job").set_input_files(archive)
    page.get_by_role("status").get_by_role("link", name="Moved").click()
    expect(page.get_by_label("Imports")).to_contain_text("50 rows")
