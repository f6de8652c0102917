"""What must hold of every screen, and names that put it to the test."""

import os
from pathlib import Path

from tests.programs import missing

HERE = Path(__file__).parent
AXE = HERE / "node_modules/axe-core/axe.min.js"
SIZES = {320: 640, 820: 1180, 1440: 900}  # A phone, a tablet and a desktop: heights by width.

GERMAN = "Oberflächenrauheitsnachbearbeitungsfreigabeentscheidung"
RUSSIAN = "Высокопроизводительная электрошлакосварочная установка номер семь"
JAPANESE = "自動車用高張力鋼板の溶接部における超音波探傷検査の最終合否判定基準"


def layout_faults(page):
    return page.evaluate((HERE / "layout_faults.js").read_text())


def accessibility_faults(page):
    """The serious and critical findings of axe-core."""
    if not AXE.exists():
        missing("axe-core")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    return [
        f"{rule['id']}: {node['html'][:120]}"
        for rule in found
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]


def check_screen(page, name):
    """It fits every size, and passes axe-core. With SCREENSHOTS set, that folder gets pictures."""
    original = page.viewport_size
    faults = []
    for width, height in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        # Charts are drawn again in the frame after their size has changed.
        page.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")
        faults += [f"at {width}: {fault}" for fault in layout_faults(page)]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{width}.png", full_page=True)
        if width == min(SIZES):  # Only here do lists scroll, and targets crowd.
            faults += accessibility_faults(page)
    page.set_viewport_size(original)
    assert faults == [], "\n".join([name, *faults])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
