// The labelling page. It holds a few cases ahead, so the next is on screen at once, even offline.

import { call, jobPath, sleep } from "../api.js";
import { byId, h, put, redrawing } from "../dom.js";
import { SKIPS, betweenClasses, inWords, storedAnswer } from "./answers.js";
import { Burst } from "./burst.js";
import { caseView } from "./case.js";
import { Journal } from "./journal.js";
import { readKey } from "./keys.js";
import { classOf, isComplete, keyOf } from "./numbers.js";
import { Outbox } from "./outbox.js";
import { GLANCE_MS, SURPRISE_MS, endPause, isPaused, pause } from "./pause.js";
import { drawProgress, drawSaving, notePace } from "./status.js";

const HELD = 3;
const LEASE_SECONDS = 300;
const REFRESH_MS = 5000;
const RETRY_MS = 1500;
const NO_CASE_MS = 200;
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
let between = null; // The classes picked so far for "between two".
let typed = null; // The start of a class's number: its `digits`, and whether they came `tooSoon`.
let betweenTappedAt = -Infinity;

const shutOut = () => typeof state === "number";
const noteOnScreen = () => drafts.get(shown.id) ?? revisited?.answer.note ?? "";

// Drawing

const drawCase = redrawing(byId("case"), (number, features, values) => [
  h("h2", {}, `Case ${number}`),
  caseView(features, values),
]);
const drawClasses = redrawing(byId("classes"), (classes) =>
  classes.map((name) => {
    const key = keyOf(name, journal.numbers);
    // A double click must not pick a class and drop it again.
    const onclick = (event) => !(event.detail > 1 && between?.includes(name)) && choose(name);
    const attributes = { "aria-keyshortcuts": key.length === 1 && key, onclick };
    return h("button", attributes, h("kbd", { "aria-hidden": "true" }, key), name);
  }),
);

function draw() {
  const before = shown;
  shown = shutOut() ? null : (revisited?.query ?? held[0] ?? null);
  const last = journal.before(revisited);
  byId("case").hidden = byId("answer").hidden = !shown;
  byId("notice").hidden = Boolean(shown);
  put(byId("notice"), NOTICES[state]);
  byId("undo").hidden = !last || shutOut();
  byId("keep").hidden = !revisited || shutOut();
  put(byId("last"), !revisited && last && `Last answer: ${inWords(last.answer)}`);
  if (!sheet) return;
  drawProgress(sheet, state === "finished");
  drawSaving(outbox);
  if (!shown) return;
  drawCase(revisited?.number ?? journal.total + 1, sheet.features, shown.case);
  drawClasses(journal.classes);
  if (shown.id !== before?.id) beginCase();
  drawQuestion();
}

/** Whatever brought another case, it comes into view, and nothing begun on the last carries over. */
function beginCase() {
  between = typed = null;
  scrollTo(0, 0);
  // On a focused button, Space and Enter would answer again.
  if (document.activeElement?.matches("button")) byId("case").focus({ preventScroll: true });
  pause(GLANCE_MS);
}

function question() {
  if (typed) {
    const name = classOf(typed.digits, journal.numbers);
    return `${typed.digits}… Type the next digit${name ? `, or Enter for “${name}”` : ""}.`;
  }
  if (between) return "Pick the two classes.";
  return revisited ? `You answered "${inWords(revisited.answer)}". Choose again.` : "What is your decision?";
}

function drawQuestion() {
  put(byId("question"), question());
  byId("between").setAttribute("aria-pressed", Boolean(between));
  journal.classes.forEach((name, index) => {
    byId("classes").children[index].ariaPressed = between && String(between.includes(name));
  });
  if (byId("why").value !== noteOnScreen()) byId("why").value = noteOnScreen();
}

/** Tell of a change that the labeller did not make, and give them time to see it. */
function announce(news) {
  put(byId("news"), news);
  draw();
  scrollTo(0, 0);
  pause(SURPRISE_MS);
}

// Answering

function choose(name) {
  typed = null;
  if (!between) return give({ label: name });
  const picked = between.includes(name) ? [] : [...between, name];
  if (picked.length === 2) return give(betweenClasses(picked));
  between = picked;
  draw();
}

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
  const before = { revisited, between };
  burst.remember(() => {
    revisited = journal.done.includes(before.revisited) ? before.revisited : null;
    draw(); // Coming back to a case clears its picks.
    between = before.between;
    typed = null;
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

function toggleBetween() {
  between = between ? null : [];
  typed = null;
  draw();
}

function typeDigit(digit) {
  // A number begun too soon is dropped whole: without its first digit it would be another class.
  const tooSoon = typed?.tooSoon ?? (isPaused() && !between);
  typed = { digits: (typed?.digits ?? "") + digit, tooSoon };
  if (isComplete(typed.digits, journal.numbers)) enterNumber();
  else draw();
}

function enterNumber() {
  const name = !typed.tooSoon && classOf(typed.digits, journal.numbers);
  typed = null;
  if (name) choose(name);
  draw();
}

function onKey(event) {
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (event.target === byId("why")) {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) event.target.blur();
    return;
  }
  const { key, isText } = readKey(event) ?? {};
  if (!key) return;
  if (key.length === 1) burst.hear(key, event.timeStamp);
  if (isText) {
    if (burst.takeBack()) announce("Those keys were taken back, as they began a text. For a note, click its box first.");
    return;
  }
  if (key.length === 1 && key !== " ") rememberScreen();
  if (key === "U") return undo({ byKey: true });
  if (!shown) return;
  if (/^\d$/.test(key)) {
    typeDigit(key);
  } else if (key === "Enter" && typed) {
    event.preventDefault();
    enterNumber();
  } else if ((key === "Escape" || key === "Backspace") && (typed || between)) {
    if (typed) typed = null;
    else between = null;
    draw();
  } else if (key === "Escape" && revisited) {
    turnTo(null);
  } else if (key === "B") {
    toggleBetween();
  } else if (key === "T" || key === "X") {
    give({ skip: key === "T" ? "unsure" : "impossible" });
  }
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
    draw();
    pause(SURPRISE_MS); // The message has moved the buttons.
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
  outbox.send();
  const knewClasses = journal.classes.length > 0;
  const { added, renumbered } = journal.learnClasses(sheet.classes);
  if (knewClasses && added.length) {
    typed = null;
    const moves = renumbered.map((name) => ` The key for “${name}” is now ${keyOf(name, journal.numbers)}.`);
    announce(`New class: ${added.join(", ")}.${moves.join("")}`);
  }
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

byId("between").addEventListener("click", (event) => {
  // A double tap would switch it off again, and the first class picked would be stored as firm.
  if (event.timeStamp - betweenTappedAt < GLANCE_MS) return;
  betweenTappedAt = event.timeStamp;
  toggleBetween();
});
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
