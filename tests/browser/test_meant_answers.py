"""No answer is stored that the labeller did not mean, and none is called saved that is not."""

from playwright.sync_api import expect

from tests.browser.labeller import (
    PHONE,
    case_on,
    gauges,
    link,
    make_job,
    press,
    saved,
    stored,
    table,
    type_quickly,
)
from tests.browser.screens import button


def press_foreign(page, key, code):
    """Playwright's own keyboard has the US layout only."""
    devtools = page.context.new_cdp_session(page)
    for kind in ("keyDown", "keyUp"):
        devtools.send("Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code})


def test_the_next_case_comes_into_view_and_stray_presses_answer_nothing(client, visit):
    job = make_job(client, features=gauges(60))
    page = visit(link(job, "day"), **PHONE)
    case_on(page, 1)
    button(page, "rework").scroll_into_view_if_needed()
    place = button(page, "rework").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(place["x"] + 20, place["y"] + 20)
        case_on(page, 2)
    expect(page.get_by_role("heading", name="Case 2")).to_be_in_viewport()

    button(page, "scrap").dblclick()
    case_on(page, 3)
    press(page, "Space")
    expect(page.get_by_role("heading", name="Case 3")).not_to_be_in_viewport()

    button(page, "accept").focus()
    for _ in range(3):
        page.keyboard.down("Enter")
        case_on(page, 4)
    page.keyboard.up("Enter")
    press(page, "Enter", "Space")
    expect(page.get_by_role("heading", name="Case 4")).not_to_be_in_viewport()

    button(page, "Between two").dblclick()
    button(page, "scrap").click()
    press(page, "3")  # A wrong first pick is dropped by picking it again, or by Undo.
    button(page, "rework").click()
    button(page, "Undo").click()
    expect(page.get_by_role("heading", name="Between which two?")).to_be_visible()
    button(page, "accept").dblclick()
    press(page, "Space", "2")
    case_on(page, 5)
    type_quickly(page, "next to 2 cuts")  # Meant for the note's box.
    assert stored(page, job, "p(accept)") == ["0", "0", "1", "0.5"]
    assert table(job)[-1]["p(rework)"] == "0.5"


def test_keys_under_other_layouts_with_many_classes_and_after_a_new_class(client, visit):
    classes = ["accept", *(f"grade {n}" for n in range(2, 13))]
    job = make_job(client, classes=classes)
    page = visit(link(job, "day"))
    for number, keys in enumerate((["1", "2"], ["3"], ["1", "Enter"], ["1", "7", "0", "1"]), 1):
        case_on(page, number)
        press(page, *keys)
    case_on(page, 5)
    press_foreign(page, "и", "KeyB")
    press_foreign(page, "é", "Digit2")
    press(page, "1", "0")
    case_on(page, 6)
    press_foreign(page, "End", "Numpad3")
    press_foreign(page, "x", "KeyB")  # Dvorak
    seventh = case_on(page, 7)

    job.change(classes=["hold", *classes])
    expect(page.locator("#news")).to_contain_text("New class: hold")
    assert case_on(page, 7) == seventh
    press(page, "2")
    page.reload()
    case_on(page, 8)
    press(page, "1", "3")
    case_on(page, 9)
    press_foreign(page, "Process", "KeyT")  # A Japanese input method hides the key's letter.
    case_on(page, 10)
    press_foreign(page, "４", "Digit4")
    case_on(page, 11)
    press_foreign(page, "5", "Numpad5")
    case_on(page, 12)
    assert stored(page, job) == [
        *("grade 12", "grade 3", "accept", "accept"),
        *("grade 2 or grade 10", "impossible", "grade 2", "hold"),
        *("unsure", "grade 4", "grade 5"),
    ]
    assert table(job)[4]["p(grade 10)"] == "0.5"


def test_a_second_device_moves_on_and_replaces_no_answer(client, visit):
    job = make_job(client)
    address = link(job, "day")
    desk = visit(address)
    first = case_on(desk, 1)
    tablet = visit(address, **PHONE)
    assert case_on(tablet, 1) == first
    button(desk, "accept").click()
    expect(tablet.locator("#news")).to_contain_text("has been answered elsewhere")
    assert case_on(tablet, 1) == case_on(desk, 2)

    tablet.context.set_offline(True)
    for name in ("rework", "accept", "Undo", "rework"):
        button(desk, name).click()
    saved(desk)
    # The first differs from the desk's answer. The second is one that the desk has corrected.
    for name in ("scrap", "accept"):
        button(tablet, name).click()
    tablet.context.set_offline(False)
    expect(tablet.locator("#saved")).to_have_text("2 refused")
    expect(tablet.get_by_role("alert")).to_contain_text("Case 1: “scrap” was not saved")
    expect(tablet.get_by_text("Last answer: rework")).to_be_visible()
    assert stored(desk, job) == ["accept", "rework", "rework"]

    for name in ("Undo", "scrap", "Understood"):
        button(tablet, name).click()
    assert stored(tablet, job) == ["accept", "rework", "scrap"]
    button(desk, "Undo").click()
    expect(desk.get_by_role("heading", name='You answered "scrap"')).to_be_visible()


def test_what_could_not_be_saved_is_never_shown_as_saved(client, visit):
    job = make_job(client, budget=1)
    page = visit(link(job, "day"))
    first = case_on(page, 1)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    button(page, "scrap").click()
    expect(page.locator("#news")).to_contain_text("storage is full")
    assert case_on(page, 1) == first
    page.reload()

    for name in ("Can't tell", "accept"):
        button(page, name).click()
    expect(page.locator("#notice")).to_contain_text("All done")
    press(page, "u", "u")
    button(page, "scrap").click()
    for _ in range(2):
        expect(page.get_by_role("alert")).to_contain_text("Your answer is still “Can't tell”")
        expect(page.locator("#saved")).to_have_text("1 refused")
        page.reload()
    expect(page.locator("#notice")).to_contain_text("All done")
    press(page, "u", "u")
    expect(page.get_by_role("heading", name='You answered "Can\'t tell"')).to_be_visible()
    button(page, "Understood").click()
    assert stored(page, job) == ["unsure", "accept"]


def test_a_note_is_stored_as_it_was_left(client, visit):
    job = make_job(client)
    page = visit(link(job, "day"))
    why = page.get_by_label("Why?")
    case_on(page, 1)
    why.fill("burr")
    button(page, "rework").click()
    why.fill("for the second case")

    button(page, "Undo").click()
    expect(why).to_have_value("burr")
    why.fill("")
    button(page, "rework").click()
    assert stored(page, job, "note") == [""]
    button(page, "Undo").click()
    why.fill("dent")
    button(page, "Keep my answer").click()
    button(page, "scrap").click()
    assert stored(page, job, "note") == ["dent", "for the second case"]
    assert stored(page, job) == ["rework", "scrap"]


def keys_shown(page):
    return [text.split("\n") for text in page.locator("#classes button").all_inner_texts()]


def test_a_class_named_by_a_number_has_that_key(client, visit):
    classes = ["accept", "5", "0", "grade 3", "1", "10", "scrap"]
    job = make_job(client, classes=classes)
    page = visit(link(job, "day"))
    for number, keys in enumerate((["5"], ["0"], ["3"], ["1", "Enter"], ["1", "0"], ["2"]), 1):
        case_on(page, number)
        press(page, *keys)
    case_on(page, 7)
    job.change(classes=["2", *classes])
    expect(page.locator("#news")).to_contain_text("The key for “accept” is now 6")
    page.reload()
    for number, key in enumerate("246", 7):
        case_on(page, number)
        press(page, key)
    assert stored(page, job) == ["5", "0", "grade 3", "1", "10", "accept", "2", "scrap", "accept"]
    case_on(page, 10)
    assert [key for key, _ in keys_shown(page)] == ["6", "5", "0", "3", "1", "10", "4", "2"]


def test_a_note_typed_beside_its_box_answers_nothing(client, visit):
    job = make_job(client)
    page = visit(link(job, "day"))
    case_on(page, 1)
    press(page, "1")
    second = case_on(page, 2)
    saved(page)
    page.get_by_label("Why?").fill("burr")
    press(page, "Enter")
    for text in ("Too deep, 2 pores", "2 pores", "Tube", "Ut", "but 3.5", "21 x 3 mm"):
        type_quickly(page, f"{text}.")
        expect(page.locator("#news")).to_contain_text("Those keys were taken back")
        assert case_on(page, 2) == second
    press(page, "3")
    case_on(page, 3)
    assert stored(page, job) == ["accept", "scrap"]
    assert stored(page, job, "note") == ["", "burr"]

    press(page, "2")
    page.reload()  # While the answer is still held.
    case_on(page, 4)
    assert stored(page, job) == ["accept", "scrap", "rework"]
