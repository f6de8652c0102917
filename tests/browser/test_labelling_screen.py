"""The labelling page on screens of every size, and to a screen reader."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.labeller import PHONE, case_on, gauges, link, make_job, press, stored
from tests.browser.screens import GERMAN, JAPANESE, RUSSIAN, button, check_screen, layout_faults

WINDOWS = {
    "phone": (320, 640),
    "sideways": (740, 360),
    "tablet": (820, 1180),
    "desktop": (1440, 900),
}
GRADES = [f"grade {n}" for n in range(1, 13)]
LONG = {
    "name": f"{GERMAN} {RUSSIAN}",
    "description": "Messen Sie zweimal. " * 6,
    "features": [
        {"name": GERMAN, "type": "real", "low": 0, "high": 10, "unit": "µm"},
        {"name": JAPANESE, "type": "integer", "low": 0, "high": 90, "description": RUSSIAN},
        {"name": "Werkstoff", "type": "category", "values": ["Nachbearbeitungsfreigabe", "Guss"]},
    ],
    "classes": ["Nachbearbeitungsfreigabe", "Окончательно забраковано", "合格"],
}
OUTPUTS = [
    {"name": "supply", "type": "real", "low": 20, "high": 80, "unit": "°C"},
    {"name": "pump", "type": "boolean"},
    {"name": "fan", "type": "ordinal", "values": ["off", "low", "high"]},
]
# Each job, and the windows that are too small for it.
JOBS = {
    "plain": ({"features": gauges(3), "classes": ["good", "bad"]}, []),
    "features": ({"features": gauges(25)}, []),
    "classes": ({"features": gauges(3), "classes": GRADES}, []),
    "both": ({"features": gauges(25), "classes": GRADES}, ["phone"]),
    "outputs": ({"features": gauges(5), "outputs": OUTPUTS}, []),
    "long": (LONG, []),
}
OUT_OF_VIEW = """() => [...document.querySelectorAll(".head, .field, #acting :is(button, input)")]
  .filter((node) => node.getBoundingClientRect().bottom > innerHeight).length"""
SMALLEST_TARGET = """() => Math.min(...[...document.querySelectorAll("button, input")]
  .filter((node) => node.checkVisibility())
  .flatMap((node) => [node.offsetWidth, node.offsetHeight]))"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")


@pytest.mark.parametrize("name", JOBS)
def test_case_and_answers_share_one_screen(client, visit, name):
    changes, too_small = JOBS[name]
    page = visit(link(make_job(client, **changes), "day"), has_touch=True, reduced_motion="reduce")
    case_on(page, 1)
    button(page, "Can't tell").tap()  # From now on, the last answer takes room too.
    case_on(page, 2)
    overflowing = []
    for window, size in WINDOWS.items():
        resize(page, *size)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"fit-{name}-{window}.png")
        assert layout_faults(page) == [], window
        assert page.evaluate(SMALLEST_TARGET) >= 44, window
        if page.evaluate(OUT_OF_VIEW):
            overflowing.append(window)
    assert overflowing == too_small
    if name in ("long", "outputs"):
        check_screen(page, f"labelling-{name}")


def test_a_case_that_does_not_fit_is_answered_only_once_seen(client, visit):
    instructions = f"{GERMAN} {JAPANESE}. " * 20
    job = make_job(client, features=gauges(60), description=instructions)
    page = visit(link(job, "day"), **PHONE)
    expect(page.get_by_role("dialog")).to_contain_text(instructions.strip())
    check_screen(page, "labelling-instructions")
    press(page, "1")  # Not through the instructions.
    button(page, "Close").tap()
    page.reload()  # They open by themselves only once.

    last_value = page.locator(".value").last
    for number, key in enumerate("2x", 1):
        case_on(page, number)
        expect(last_value).not_to_be_in_viewport()
        while page.evaluate(
            "(node) => node.getBoundingClientRect().bottom > innerHeight",
            last_value.element_handle(),
        ):
            press(page, key)
            expect(page.locator("#question")).to_contain_text("see the rest of the case first")
            case_on(page, number)
        press(page, key)
    case_on(page, 3)
    assert stored(page, job) == ["rework", "impossible"]

    job.change(description="Mind the burr. " * 40)
    expect(page.get_by_role("dialog")).to_contain_text("Mind the burr.")


def looks(page):
    """The head's lightness from 0 to 255, and whether the values move in."""
    colour = page.locator(".head").evaluate("(head) => getComputedStyle(head).backgroundColor")
    motion = page.locator(".field").first.evaluate("(one) => getComputedStyle(one).animationName")
    return sum(map(int, re.findall(r"\d+", colour))) / 3, motion != "none"


def test_a_case_like_the_last_is_marked_as_new(client, visit):
    constants = [{"name": name, "type": "category", "values": ["same"]} for name in "abc"]
    depth = {"name": "depth", "type": "integer", "low": 0, "high": 1_000_000}
    page = visit(link(make_job(client, features=[*constants, depth]), "day"))
    case_on(page, 1)
    first_lightness, moves = looks(page)
    assert moves
    place = button(page, "rework").bounding_box()
    page.emulate_media(reduced_motion="reduce")
    press(page, "2")
    case_on(page, 2)
    lightness, moves = looks(page)
    assert abs(lightness - first_lightness) > 100
    assert not moves
    expect(page.locator(".head")).to_contain_text("Last answer: rework")
    expect(page.locator(".head")).to_contain_text("A new case: what differs is underlined")
    expect(page.locator(".field:has(.changed) dt")).to_have_text(["depth"])
    assert button(page, "rework").bounding_box() == place
    check_screen(page, "labelling-alike")


# Records each change to any live region.
LISTEN = """() => {
  window.heard = [];
  const live = "[aria-live], [role=status], [role=alert], output";
  new MutationObserver((changes) => {
    const nodes = changes.map(({ target }) => (target.closest ? target : target.parentElement));
    const regions = new Set(nodes.map((node) => node?.closest(live)));
    for (const region of regions) if (region?.textContent) heard.push(region.textContent);
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def test_a_screen_reader_hears_each_case_once_and_can_turn_keys_off(client, visit):
    job = make_job(client, features=[gauges(1)[0] | {"unit": "mm"}])
    page = visit(link(job, "day"))
    case_on(page, 1)
    expect(page.locator("body")).to_match_aria_snapshot(r"""
      - banner:
        - heading "Flanges" [level=1]
        - button "Help"
      - main:
        - heading "Case 1" [level=2]
        - term: gauge 0
        - definition: /^\d\.\d+ mm$/
        - heading "What is your decision?" [level=2]
        - button "accept"
        - button "rework"
        - button "scrap"
        - button "Between two"
        - button "Can't tell"
        - button "Can't exist"
        - textbox /Why/
        - button "Undo" [disabled]
        - status: /^Case 1\. gauge 0/
    """)
    page.evaluate(LISTEN)
    press(page, "Tab", "Tab")
    expect(button(page, "rework")).to_be_focused()
    expect(button(page, "rework")).to_have_css("outline-style", "solid")
    expect(button(page, "rework")).to_have_attribute("aria-keyshortcuts", "2")
    press(page, "Enter")
    case_on(page, 2)
    expect(page.get_by_role("heading", name="What is your decision?")).to_be_focused()
    expect(page.locator("#progress")).to_contain_text("1 of")  # It has been saved, and polled for.
    value = page.locator(".value").inner_text()
    assert page.evaluate("heard") == [f"Case 2. gauge 0: {value}."]

    button(page, "Help").click()
    page.get_by_label("Answer with single keys").uncheck()
    page.reload()
    case_on(page, 2)
    expect(page.locator("[aria-keyshortcuts]:visible, kbd:visible")).to_have_count(0)
    press(page, "1", "t", "u", "Tab", "Tab", "Tab", "Space")
    case_on(page, 3)
    assert stored(page, job) == ["rework", "scrap"]
