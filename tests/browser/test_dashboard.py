import re

from playwright.sync_api import expect

from cgan.export.runtime import CloneFile
from tests.browser.test_labelling import button
from tests.fixtures import on_sqlite
from tests.library.machines import LatchedAlarm
from tests.service.inline import decide
from tests.service.live import cgan

pytestmark = on_sqlite
HOSTILE = "<script>alert(1)</script>"


def test_an_owner_makes_a_job_has_it_labelled_and_takes_the_clone(live, visit):
    client = live.start()
    page = visit(client.url)
    expect(page.get_by_label("Owner's token")).to_be_visible()
    page.goto(cgan("link").stdout.strip())
    page.get_by_role("link", name="New job").click()
    page.get_by_label("Name", exact=True).fill("<b>Welds</b>")
    page.get_by_label("Classes").fill("good\n<img src=x>\n")
    page.get_by_label("Feature name").fill(HOSTILE)
    page.get_by_label("Lowest").fill("0,5")
    page.get_by_label("Highest").fill("0")
    button(page, "Add a feature").click()
    page.get_by_label("Feature name").last.fill("side")
    page.get_by_label("Type").last.select_option("category")
    page.get_by_label("Values").last.fill("left\nright")
    page.get_by_label("Constraints").fill(f"`{HOSTILE}` > 3 or side == 'left'")
    page.get_by_label("Budget").fill("5")
    button(page, "Show sample cases").click()
    expect(page.get_by_role("alert")).to_have_text(f"{HOSTILE}, Highest: must be above low.")
    page.get_by_label("Highest").first.fill("5.5")
    constraints = page.get_by_label("Constraints")
    sound = constraints.input_value()
    constraints.fill(f"{sound}\n\nside >")
    button(page, "Show sample cases").click()
    expect(page.get_by_role("alert")).to_contain_text("line 3 cannot be read")
    constraints.fill(sound)
    button(page, "Show sample cases").click()
    expect(page.get_by_text("About 75% of all combinations")).to_be_visible()
    expect(page.locator("#preview tbody tr")).to_have_count(10)
    button(page, "Create job").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Welds</b>")
    expect(page.get_by_label("Next step")).to_contain_text("Make a link")
    page.get_by_label("Person's name").fill("<i>welder</i>")
    button(page, "Make link").click()
    tablet = visit(page.get_by_label("Link for <i>welder</i>").input_value())
    expect(tablet.get_by_role("term").first).to_have_text(HOSTILE)
    button(tablet, "Can't exist").click()
    for _ in range(5):
        button(tablet, "<img src=x>").click()
    expect(tablet.get_by_text("All done")).to_be_visible()

    expect(page.get_by_text("finished", exact=True)).to_be_visible()
    expect(page.get_by_label("Flagged as")).to_contain_text(HOSTILE)
    expect(page.get_by_role("img", name="The clone's decisions").locator("circle")).to_have_count(5)
    button(page, "Ask the clone").click()
    expect(page.get_by_label("Try a case").get_by_role("status")).to_contain_text("<img src=x>")
    page.get_by_text("Generators", exact=True).click()
    expect(page.get_by_text("Weights in its loss")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download clone").click()
    assert CloneFile(download.value.path().read_bytes()).classes == ["good", "<img src=x>"]

    page.get_by_label("Strategy").select_option("basic")
    button(page, "Set strategy").click()
    expect(page.get_by_text("The strategy is changed.")).to_be_visible()
    button(page, "Ask 10 more").click()
    button(page, "Pause").click()
    button(page, "Resume").click()
    page.get_by_role("link", name="Change features or classes").click()
    expect(page.get_by_label("Classes")).to_have_value(re.compile("good"))
    page.get_by_label("Classes").fill("good\n<img src=x>\nporous")
    button(page, "Save changes").click()
    expect(button(tablet, "porous")).to_be_visible()
    job = client.job(next(client.jobs()).id)
    status = job.status()
    assert (status.budget, status.strategy["name"], status.answered) == (15, "basic", 5)

    viewer = visit(client.url + job.add_token("manager", "viewer").link)
    expect(viewer.get_by_role("img", name="The clone's decisions")).to_be_visible()
    expect(viewer.get_by_role("link", name="Download clone")).to_have_count(0)


def test_from_records_to_a_report(live, visit, tmp_path):
    client, log = live.start(), tmp_path / "log.csv"
    cases = [{"x": n * 7 % 50 / 50, "y": n * 11 % 49 / 50} for n in range(60)]
    log.write_text("x;y;label\n" + "".join(f"{c['x']};{c['y']};{decide(c)}\n" for c in cases))
    page = visit(cgan("link").stdout.strip())
    page.get_by_role("link", name="Start from a log").click()
    page.get_by_label("Choose a file").set_input_files(log)
    page.get_by_label("Name", exact=True).fill("line")
    button(page, "Edit it in the full form first").click()
    expect(page.get_by_label("Classes")).to_have_value("go\nstop")
    page.get_by_label("Budget").fill("1")
    button(page, "Create job").click()
    expect(page.get_by_text("60 rows imported")).to_be_visible()
    page.get_by_role("link", name="Open the job").click()
    job = client.job(next(client.jobs()).id)
    job.run(decide)
    button(page, "Work out the rules").click()
    expect(page.get_by_role("cell", name="otherwise")).to_be_visible()
    page.get_by_label("Name of a new release").fill("v1")
    button(page, "Release the clone").click()
    page.get_by_label("Least agreement").fill("75")
    button(page, "Start test").click()
    expect(page.get_by_label("Next step")).to_contain_text("test 1 is waiting")
    job.run(decide)
    page.get_by_role("link", name="Report").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Pass")

    page.goto(f"{client.url}/jobs/{job.id}")
    job.test("v1", least_agreement=0.9)
    page.once("dialog", lambda question: question.accept())
    button(page, "Stop").click()
    expect(page.get_by_role("cell", name="stopped")).to_be_visible()
    job.test("v1", least_agreement=0.9)
    job.run(lambda _: "go")
    expect(page.get_by_label("Next step")).to_contain_text("Do not use this clone")
    expect(page.get_by_text("Release v1 failed test 3")).to_be_visible()
    page.goto(client.url)
    expect(page.get_by_role("row", name="line")).to_contain_text("v1 failed")

    page.goto(f"{client.url}/jobs/{job.id}/edit")
    expect(page.get_by_label("Classes")).to_have_value("go\nstop")
    job.change(constraints=["x < 0.5"])
    button(page, "Save changes").click()
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")


def test_a_donor_with_memory_is_shown_beside_its_clone(live, visit):
    job = live.start().create_job(
        kind="behaviour", name="alarm", model={"family": "alarm"}, budget=10, steps=50
    )
    job.run(LatchedAlarm())
    page = visit(cgan("link").stdout.strip())
    page.get_by_role("link", name="alarm").click()
    expect(page.get_by_role("cell", name="deadband", exact=True)).to_be_visible()
    expect(page.get_by_role("img", name="alarm, step by step").locator("polyline")).to_have_count(2)
