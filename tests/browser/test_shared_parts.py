"""What dom.js, forms.js and charts.js promise to every page, tried on small pages of their own."""

import pytest
from playwright.sync_api import Error, expect

from tests.browser.screens import GERMAN, JAPANESE, RUSSIAN, button, layout_faults

LIST = """
window.removed = [];
const row = (name) => [name, h("button", { onclick: () => removed.push(name) }, "Remove")];
window.draw = redrawing(main, (version, names) => [
  h("p", {}, `Version ${version} was made by the night shift.`),
  h("details", {}, h("summary", {}, `${names.length} notes`), "None of them is urgent."),
  h("div", { class: "items" }, table(["Name", ""], names.map(row))),
]);
"""
RANGE = """
async function save(values) {
  const errors = [{ field: "high", message: "must be above the lowest" }];
  if (Number(values.get("high")) <= Number(values.get("low"))) throw Object.assign(new Error(), { errors });
  throw new Error("a test is still running");
}
put(main, form("stack", save,
  field("Lowest", { name: "low", type: "number", min: 1, max: 9, value: 5 }),
  h("details", {}, h("summary", {}, "More"),
    field("Highest", { name: "high", type: "number", required: true })),
  field("Code", { pattern: "[a-z]*" }),
  h("button", {}, "Save")));
"""


@pytest.fixture
def page_of(client, visit):
    def build(script):
        page = visit(f"{client.url}/nowhere", viewport={"width": 320, "height": 640})
        page.evaluate(f"""async () => {{
            const {{ field, h, put, redrawing, table }} = await import("/static/dom.js");
            const {{ form }} = await import("/static/forms.js");
            const {{ axis, frame }} = await import("/static/charts.js");
            const main = document.querySelector("main");
            {script}
        }}""")
        return page

    return build


def test_a_redraw_disturbs_nobody(page_of):
    page = page_of(LIST)
    names = [f"{GERMAN} {number}" for number in range(10, 40)]

    def draw(version, names):
        page.evaluate("(data) => draw(...data)", [version, names])

    draw(9, names)
    page.get_by_text("30 notes").click()
    remove = button(page.get_by_role("row", name=names[20]), "Remove")
    remove.focus()
    page.evaluate("""() => {
        const text = document.querySelector("main p").firstChild;
        getSelection().setBaseAndExtent(text, 26, text, 37);
    }""")
    scrolled = page.locator(".items").evaluate("(list) => list.scrollTop")
    draw(10, ["new", *names])
    expect(remove).to_be_focused()
    expect(page.get_by_text("None of them is urgent.")).to_be_visible()
    assert page.evaluate("String(getSelection())") == "night shift"
    assert page.locator(".items").evaluate("(list) => list.scrollTop") == scrolled > 0

    remove.hover()
    page.mouse.down()
    draw(11, names[5:])
    page.mouse.up()
    expect(page.get_by_text("Version 11")).to_be_visible()
    page.keyboard.down("Space")
    draw(12, names[21:])
    page.keyboard.up("Space")
    expect(page.get_by_text("Version 12")).to_be_visible()
    page.keyboard.press("Enter")  # Its row has gone, and no other row's button takes its place.
    assert page.evaluate("removed") == [names[20]] * 2


def test_a_field_cannot_be_redrawn(page_of):
    with pytest.raises(Error, match="must hold no field"):
        page_of("""redrawing(main, () => field("Name", {}))();""")


def test_messages_are_plain_and_go_with_their_cause(page_of):
    page = page_of(RANGE)
    lowest, highest, code = page.locator("input").all()
    lowest.fill("12")
    code.fill("A 1")
    button(page, "Save").click()
    expect(lowest).to_be_focused()
    expect(lowest).to_have_accessible_description("Enter a number that is from 1 to 9.")
    expect(code).to_have_accessible_description("This cannot be used as it is written.")
    lowest.fill("5")
    code.fill("")
    expect(page.locator(".problem:visible")).to_have_text(["Fill this in."])

    highest.fill("3")
    button(page, "Save").click()
    expect(highest).to_have_accessible_description("Must be above the lowest.")
    lowest.fill("2")
    expect(page.locator(".problem:visible")).to_have_count(0)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_have_text("A test is still running.")
    lowest.fill("1")
    expect(page.locator(".problem:visible")).to_have_count(0)


def test_a_chart_with_long_names_is_legible_on_a_phone(page_of):
    page = page_of(f"""
        const named = {{ title: "{JAPANESE}", ticks: [[0.25, "{GERMAN}"], [0.75, "{RUSSIAN}"]] }};
        put(main, frame("Across", named, axis("Up", 0, 1e6)), frame("Up", axis("Across", 0, 1), named));
    """)
    assert layout_faults(page) == []
    for name in (GERMAN, RUSSIAN, JAPANESE):
        expect(page.get_by_text(name)).to_have_count(2)
    assert page.get_by_text("0.4").bounding_box()["height"] >= 12
