from playwright.sync_api import expect

from tests.browser.test_labelling import button
from tests.fixtures import on_sqlite
from tests.service.live import cgan

pytestmark = on_sqlite


def test_what_was_made_of_a_file_is_shown_and_can_be_undone(live, visit, tmp_path):
    live.start()
    log = tmp_path / "log.csv"
    rows = [f"{n * 7 % 10},125;{'ab'[n % 2]};{'ok' if n < 5 else 'nok'}" for n in range(1, 9)]
    log.write_text("\n".join(["gap;side;Befund", *rows, "0,5;a;NA"]))
    page = visit(cgan("link").stdout.strip())
    page.get_by_role("link", name="New job").click()
    page.get_by_label("Fill in from").set_input_files(log)
    expect(page.get_by_text("Befund is taken as the decision")).to_be_visible()
    for column, classes in (("side", "a\nb"), ("Befund", "nok\nok")):
        page.get_by_label("Decision column").fill(column)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Classes")).to_have_value(classes)
    page.get_by_label("Name", exact=True).fill("line")
    button(page, "Create job").click()
    page.get_by_label("CSV or XLSX file").set_input_files(log)
    button(page, "Import").click()
    expect(page.get_by_text("'Befund' seems to hold the labels")).to_be_visible()
    page.get_by_text("Columns and format", exact=True).click()
    page.get_by_label("Column for label").fill("Befund")
    button(page, "Import").click()
    expect(page.get_by_text("9 rows imported")).to_be_visible()
    expect(page.get_by_text("No label in 1 of 9 rows (1 'NA').")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Remove all rows").click()
    expect(page.get_by_text("9 rows removed.")).to_be_visible()
