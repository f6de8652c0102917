// The labelling page: joins the desk to the screen, and both to the labeller's keys and clicks.

import { sleep } from "../api.js";
import { byId } from "../dom.js";
import { SKIPS } from "./answers.js";
import { Desk } from "./desk.js";
import { openHelp } from "./help.js";
import { onKey } from "./keyboard.js";
import { GLANCE_MS, pause } from "./pause.js";
import { Screen, drawNotice } from "./screen.js";
import { outlivesPage } from "./storage.js";
import { fetchSheet, troubleOf } from "./trouble.js";

const RETRY_MS = 1500;

/** Gives null if this link will never get one. */
async function firstSheet() {
  for (;;) {
    try {
      return await fetchSheet();
    } catch (error) {
      const { text, isFinal } = troubleOf(error);
      drawNotice(text);
      if (isFinal) return null;
    }
    await sleep(RETRY_MS);
  }
}

function listenToButtons(desk, screen) {
  const onClick = (id, action) => byId(id).addEventListener("click", action);
  for (const skip of Object.keys(SKIPS)) onClick(skip, () => screen.give({ skip }));
  onClick("undo", (event) => event.detail < 2 && screen.undo({ byKey: false }));
  onClick("keep", () => desk.turnTo(null));
  onClick("open-help", openHelp);
  onClick("check", () => {
    desk.feed.checkAgain();
    screen.draw();
  });
  onClick("dismiss", () => {
    desk.outbox.dismissRefusals();
    pause(GLANCE_MS);
    screen.draw();
  });
  byId("help").addEventListener("close", () => pause(GLANCE_MS)); // An answer lies under its button.
  addEventListener("mousedown", (event) => {
    if (!event.target.closest("main button")) return;
    // A button that is clicked takes no focus, so that Space goes on scrolling.
    event.preventDefault();
    if (document.activeElement.matches("input, button")) document.activeElement.blur();
  });
}

function listenToWindow({ feed, burst, outbox }, screen) {
  const on = (names, action) => names.forEach((name) => addEventListener(name, action, { capture: true }));
  on(["keydown", "pointerdown", "pointermove", "wheel", "input", "click"], () => feed.notePresence());
  on(["click", "beforeunload", "visibilitychange"], () => burst.end()); // No text follows these.
  on(["online", "offline", "visibilitychange"], () => feed.wake());
  on(["visibilitychange"], () => document.hidden || pause(GLANCE_MS)); // The case may have gone meanwhile.
  addEventListener("resize", () => screen.draw());
  addEventListener("beforeunload", (event) => {
    const isAtRisk = outbox.stuck || (!outlivesPage && outbox.entries.length > 0);
    if (isAtRisk && !feed.trouble?.isFinal) event.preventDefault();
  });
}

function start(sheet) {
  let screen;
  const desk = new Desk(sheet, { onSheet: (newer) => screen.learn(newer), onChange: () => screen?.draw() });
  screen = new Screen(desk);
  listenToButtons(desk, screen);
  listenToWindow(desk, screen);
  addEventListener("keydown", (event) => onKey(event, desk, screen));
  byId("why").addEventListener("input", ({ target }) => (desk.note = target.value));
  desk.outbox.send();
  desk.feed.run();
}

const sheet = await firstSheet();
if (sheet) start(sheet);
