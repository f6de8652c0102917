"""The main way through the labelling page, in Firefox as Debian ships it."""

import pytest

from tests.browser.firefox import firefox_tab
from tests.browser.labeller import gauges, link, make_job, table
from tests.browser.screens import GERMAN, HERE, JAPANESE, RUSSIAN, SIZES
from tests.service.live import eventually

LAYOUT_FAULTS = (HERE / "layout_faults.js").read_text().strip().removesuffix(";")


@pytest.fixture
def tab(tmp_path):
    with firefox_tab(tmp_path) as tab:
        yield tab
    assert tab.script_errors == []


def case_on(tab, number):
    eventually(lambda: tab.text("#case h2") == f"Case {number}")
    eventually(lambda: tab.text("#unsure[aria-disabled=false]"))
    return tab.text("#case dl")


def test_labelling_in_firefox(client, tab):
    features = [*gauges(4), gauges(1)[0] | {"name": GERMAN}]
    job = make_job(client, features=features, classes=["accept", RUSSIAN, JAPANESE])

    def stored():
        eventually(lambda: tab.text("#saved") == "Saved")
        return [row["label"] for row in table(job)]

    tab.open(link(job, "day"))
    eventually(lambda: "/label?" in tab.address())
    first = case_on(tab, 1)
    tab.click("#classes button")
    second = case_on(tab, 2)
    assert stored() == ["accept"]
    tab.reload()
    assert case_on(tab, 2) == second
    tab.press("u")
    assert case_on(tab, 1) == first
    tab.press("2")
    case_on(tab, 2)
    assert stored() == [RUSSIAN]

    tab.set_offline(True)
    eventually(lambda: "No connection" in tab.text("#warning"))
    case_on(tab, 2)
    tab.click("#classes button:last-child")
    eventually(lambda: tab.text("#saved") == "1 not sent yet")
    tab.set_offline(False)
    assert stored() == [RUSSIAN, JAPANESE]

    case_on(tab, 3)
    for width, height in SIZES.items():
        tab.resize(width, height)
        eventually(lambda: tab.evaluate("document.documentElement.scrollHeight <= innerHeight + 2"))
        assert tab.evaluate("innerWidth") == width
        assert tab.evaluate(f"({LAYOUT_FAULTS})()") == []
