// The labelling page. It holds a few cases ahead, so the next is on screen at once, even offline.

import { call, jobPath, sleep } from "../api.js";
import { byId, h, put, redrawing } from "../dom.js";
import { isNumber } from "../features.js";
import { drawInstructions } from "./about.js";
import { SKIPS, inWords, storedAnswer } from "./answers.js";
import { Burst } from "./burst.js";
import { caseView } from "./case.js";
import { ChoicePad } from "./choice_pad.js";
import { Journal } from "./journal.js";
import { readKey } from "./keys.js";
import { Outbox } from "./outbox.js";
import { OutputsPad } from "./outputs_pad.js";
import { GLANCE_MS, SURPRISE_MS, endPause, isPaused, markButtons, pause } from "./pause.js";
import { drawProgress, drawSaving, notePace } from "./status.js";

const HELD = 3;
const LEASE_SECONDS = 300;
const REFRESH_MS = 5000;
const RETRY_MS = 1500;
const NO_CASE_MS = 200;
const SKIP_KEYS = { T: "unsure", X: "impossible" };
const NOTICES = {
  running: "Waiting for the next case…",
  finished: "All done. Thank you!",
  paused: "This job is paused. The page goes on by itself when it resumes.",
  failed: "This job has stopped. Your answers are safe; please tell its owner.",
  offline: "No connection. Your answers are kept on this device, and are sent when it returns.",
  401: "This link no longer works. Please ask the job's owner for a new one.",
  403: "This link does not allow labelling.",
  404: "This job no longer exists.",
};

const journal = new Journal();
const burst = new Burst({ onEnd: () => outbox?.release() });
const drafts = new Map(); // Notes that are typed but not sent, by query id.
let sheet, outbox, wake;
let held = [];
let state = "running"; // The job's state, "offline", or the HTTP status that shut this link out.
let shown = null; // The query on screen. Every answer goes to this one.
let revisited = null; // The journal's record of it, if Undo brought it back.
/**
 * Where an answer is entered: a ChoicePad or an OutputsPad. Each has
 * - `learn(sheet)`, which gives any news for the labeller, and `show(query, earlierAnswer)`;
 * - `begin()` for another case, and `snapshot()`, which gives the way back to what is entered now;
 * - `takesAsTyping(event)` and `press(key, event)`, which give whether the key was theirs;
 * - the texts `prompt`, for an entry that is half made, and `again`, for a correction.
 */
let pad;

const shutOut = () => typeof state === "number";
const noteOnScreen = () => drafts.get(shown.id) ?? revisited?.answer.note ?? "";

// Drawing

const drawCase = redrawing(byId("case"), (number, features, query) => [
  h("h2", {}, `Case ${number}`),
  caseView(features, query),
]);

function draw() {
  const before = shown;
  shown = shutOut() ? null : (revisited?.query ?? held[0] ?? null);
  const last = journal.before(revisited);
  byId("reading").hidden = byId("answer").hidden = !shown;
  byId("notice").hidden = Boolean(shown);
  put(byId("notice"), NOTICES[state]);
  byId("undo").hidden = !last || shutOut();
  byId("keep").hidden = !revisited || shutOut();
  if (!sheet) return;
  put(byId("last"), !revisited && last && `Last answer: ${inWords(last.answer, sheet)}`);
  drawProgress(sheet, state === "finished");
  drawSaving(outbox, sheet);
  if (!shown) return;
  drawCase(revisited?.number ?? journal.total + 1, sheet.features, shown);
  if (shown.id !== before?.id) beginCase();
  pad.show(shown, revisited?.answer);
  put(byId("question"), pad.prompt || question());
  if (byId("why").value !== noteOnScreen()) byId("why").value = noteOnScreen();
  drawInstructions(sheet.description);
  markButtons();
}

/** Whatever brought another case, it comes into view, and nothing begun on the last carries over. */
function beginCase() {
  scrollTo(0, 0);
  // On a focused button, Space and Enter would answer again.
  if (document.activeElement?.matches("button")) byId("case").focus({ preventScroll: true });
  pad.begin();
  pause(GLANCE_MS);
}

const question = () => (revisited ? `You answered "${inWords(revisited.answer, sheet)}". ${pad.again}` : "What is your decision?");

/** Tell of a change that the labeller did not make, and give them time to see it. */
function announce(news) {
  put(byId("news"), news);
  pause(SURPRISE_MS);
  draw();
  scrollTo(0, 0);
}

// Answering

function give(decision) {
  if (!shown || isPaused() || !submit(decision)) return;
  revisited = null;
  draw();
}

/** Queue this answer to the case on screen, with its note. Gives whether that worked. */
function submit(decision) {
  const corrects = Boolean(revisited);
  const note = noteOnScreen().trim();
  // In a correction, an empty note removes the old one.
  const answer = note || corrects ? { ...decision, note } : decision;
  const entry = { queryId: shown.id, number: revisited?.number ?? journal.total + 1, answer, corrects };
  try {
    rememberAnswer(outbox.add(entry, { hold: burst.isOpen }));
  } catch {
    announce("That answer was not saved, because this browser's storage is full.");
    return false;
  }
  if (corrects) {
    journal.amend(shown.id, answer);
  } else {
    journal.add(shown, answer);
    held = held.filter(({ id }) => id !== shown.id);
    notePace();
  }
  drafts.delete(shown.id);
  put(byId("news"));
  outbox.send();
  return true;
}

/** Let the burst withdraw the answer that the case on screen is about to get. */
function rememberAnswer(entryId) {
  const query = shown;
  const earlier = revisited?.answer;
  const draft = drafts.get(query.id);
  burst.remember(() => {
    if (!outbox.withdraw(entryId)) return;
    if (draft !== undefined) drafts.set(query.id, draft);
    if (earlier) return journal.amend(query.id, earlier);
    journal.takeBack(query.id);
    held = [query, ...held];
    journal.keepOrder(held);
  });
}

/** Let the burst return to the case on screen, and to what was picked on it. */
function rememberScreen() {
  const record = revisited;
  const restorePad = pad.snapshot();
  burst.remember(() => {
    revisited = journal.done.includes(record) ? record : null;
    draw(); // Coming back to a case clears its picks.
    restorePad();
  });
}

/** Go to an earlier answer, or with null to the open case. A note that was changed is saved. */
function turnTo(record) {
  const noteChanged = revisited && noteOnScreen().trim() !== (revisited.answer.note ?? "");
  if (noteChanged && !submit(revisited.answer)) return;
  revisited = record;
  put(byId("news"));
  draw();
  if (record) catchUp(record);
}

/** The answer may have been corrected on another device. */
async function catchUp(record) {
  const { query, answer } = record;
  if (outbox.holds(query.id)) return;
  const stored = await storedAnswer(query.id).catch(() => null);
  if (stored && record.answer === answer) journal.amend(query.id, stored);
  draw();
}

function undo({ byKey }) {
  const record = journal.before(revisited);
  if (!record || !sheet || shutOut()) return;
  const wasPaused = isPaused();
  turnTo(record);
  // The case has been seen before, and a key cannot land on whatever moved under it.
  if (byKey && !wasPaused) endPause();
}

function onKey(event) {
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (event.target === byId("why")) {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) event.target.blur();
    return;
  }
  if (!pad || (shown && pad.takesAsTyping(event))) return;
  const { key, isText } = readKey(event) ?? {};
  if (!key) return;
  if (key.length === 1) burst.hear(key, event.timeStamp);
  if (isText) {
    if (!burst.takeBack()) return;
    announce("Those keys were taken back, as they began a text. For a note, click its box first.");
    return byId("case").focus({ preventScroll: true }); // The rest of the text goes in no field.
  }
  if (key.length === 1 && key !== " ") rememberScreen();
  if (shown && pad.press(key, event)) return;
  if (key === "U" || key in SKIP_KEYS) event.preventDefault(); // Or the letter would land in a field.
  if (key === "U") undo({ byKey: true });
  else if (key in SKIP_KEYS) give({ skip: SKIP_KEYS[key] });
  else if (key === "Escape" && shown && revisited) turnTo(null);
}

// Keeping in step with the service

const outboxEvents = {
  onChange() {
    draw();
    if (!outbox.due) wake?.();
  },
  onRefusal(queryId, stored) {
    if (!outbox.holds(queryId)) journal.amend(queryId, stored);
    if (!journal.done.includes(revisited)) revisited = null;
    pause(SURPRISE_MS); // The message moves the buttons.
    draw();
  },
  onRevoked() {
    state = 401;
    draw();
  },
};

async function refreshSheet() {
  sheet = await call("GET", `${jobPath}/worksheet`, null, 15);
  document.title = `${sheet.name} · Labelling`;
  outbox ??= new Outbox(sheet.labeller, outboxEvents);
  pad ??= padFor(sheet);
  const news = pad.learn(sheet);
  outbox.send();
  if (news) announce(news);
}

function padFor({ outputs = [] }) {
  const Pad = outputs.length > 1 || outputs.some(isNumber) ? OutputsPad : ChoicePad;
  return new Pad(sheet, { give, redraw: draw });
}

/** Renew the leases and top them up. A case that is no longer this person's to answer leaves. */
async function refreshCases() {
  if (!held.length && state === "offline") state = "running";
  const count = Math.max(HELD, held.length) + outbox.entries.length;
  const asked = { count, wait: held.length ? 0 : 5, lease_seconds: LEASE_SECONDS, resume: true };
  const lease = await call("POST", `${jobPath}/queries/lease`, asked, 20);
  const answered = new Set([...journal.done.map(({ query }) => query.id), ...outbox.entries.map((e) => e.queryId)]);
  const { order } = journal;
  const turn = ({ id }) => (order.includes(id) ? order.indexOf(id) : order.length);
  held = lease.queries.filter(({ id }) => !answered.has(id)).sort((a, b) => turn(a) - turn(b));
  state = lease.state;
  if (held.length) journal.keepOrder(held);
  if (shown && !revisited && state === "running" && shown.id !== held[0]?.id) {
    announce("The case that was here has been answered elsewhere, or withdrawn.");
  }
}

/** The fewer cases are held, the sooner more are asked for. */
function refreshDelay() {
  if (state !== "running") return RETRY_MS;
  if (held.length >= HELD) return REFRESH_MS;
  return held.length ? RETRY_MS : NO_CASE_MS;
}

for (const skip of Object.keys(SKIPS)) byId(skip).addEventListener("click", () => give({ skip }));
byId("undo").addEventListener("click", (event) => event.detail < 2 && undo({ byKey: false }));
byId("keep").addEventListener("click", () => turnTo(null));
byId("why").addEventListener("input", ({ target }) => shown && drafts.set(shown.id, target.value));
byId("dismiss").addEventListener("click", () => {
  outbox.dismissRefusals();
  draw();
  pause(GLANCE_MS);
});
addEventListener("keydown", onKey);
// No text follows a click, or a page that is being left.
for (const name of ["click", "beforeunload", "visibilitychange"]) addEventListener(name, () => burst.end(), { capture: true });
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  // A button that is clicked takes no focus, so that Space goes on scrolling.
  event.preventDefault();
  document.activeElement?.blur();
});
for (const name of ["online", "focus", "visibilitychange"]) addEventListener(name, () => wake?.());
addEventListener("beforeunload", (event) => outbox?.stuck && state !== 401 && event.preventDefault());

while (!shutOut()) {
  const woken = new Promise((resolve) => (wake = resolve));
  try {
    if (!document.hidden || !sheet) {
      await refreshSheet();
      await refreshCases();
    }
  } catch (error) {
    state = error.status in NOTICES ? error.status : "offline";
  }
  draw();
  await Promise.race([woken, sleep(refreshDelay())]);
}
