// What each key does.

import { byId } from "../dom.js";
import { isHelpOpen } from "./help.js";
import { isComposing, readKey } from "./keys.js";

const SKIP_KEYS = { T: "unsure", X: "impossible" };

export function onKey(event, desk, screen) {
  const { pad } = screen;
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (isHelpOpen() || isComposing(event)) return;
  if (event.target === byId("why")) {
    if (["Enter", "Escape"].includes(event.key)) byId("question").focus({ preventScroll: true });
    return;
  }
  if (desk.shown && pad.takesAsTyping(event)) return;
  const { key, isText } = readKey(event) ?? {};
  if (!key) return;
  if (key.length === 1) desk.burst.hear(key, event.timeStamp);
  if (isText) return takeBackKeys(desk);
  if (key.length === 1 && key !== " ") desk.rememberScreen(pad.snapshot());
  if (desk.shown && pad.press(key, event)) return;
  if (key === "U" || key in SKIP_KEYS) event.preventDefault(); // Or the letter would land in a field.
  if (key === "U") screen.undo({ byKey: true });
  else if (key in SKIP_KEYS) screen.give({ skip: SKIP_KEYS[key] });
  else if (key === "Escape" && desk.shown && desk.revisited) desk.turnTo(null);
}

function takeBackKeys(desk) {
  if (!desk.burst.takeBack()) return;
  desk.announce("Those keys were taken back, as they began a text. For a note, click its box first.");
  byId("question").focus({ preventScroll: true }); // The rest of the text goes in no field.
}
