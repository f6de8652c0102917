// The labelling page. It holds a few cases ahead, so the next is on screen at once, even offline.

import { call, jobPath, session, sleep } from "../api.js";
import { byId, h, put, redrawing } from "../dom.js";
import { count } from "../features.js";
import { caseView } from "./case.js";
import { Outbox } from "./outbox.js";

const HELD = 3;
const LEASE_SECONDS = 300;
const REFRESH_MS = 20_000;
const DOUBLE_TAP_MS = 400;
const BREAK_MS = 120_000;
const UNDO_DEPTH = 20;
const SKIPS = { unsure: "Can't tell", impossible: "Can't exist" };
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

const memoryKey = `labelling ${jobPath} ${session}`;
// What outlives a reload: the order of the cases held, and the answers that can be undone.
const memory = { order: [], done: [], total: 0, ...JSON.parse(localStorage.getItem(memoryKey)) };
let sheet, outbox, wake;
let held = [];
let state = "running";
let undone = 0; // How many answers back the case on screen is.
let between = null; // The classes picked so far for "between two".
let answeredAt = -Infinity;
const paces = [];

const revisited = () => (undone ? memory.done.at(-undone) : null);
const current = () => (typeof state === "number" ? null : (revisited()?.query ?? held[0]));
const remember = () => localStorage.setItem(memoryKey, JSON.stringify({ ...memory, order: held.map((q) => q.id) }));
const inWords = ({ label, probabilities, skip }) =>
  label ?? SKIPS[skip] ?? `between ${Object.keys(probabilities).join(" and ")}`;

const drawCase = redrawing(byId("case"), (number, features, values) => [
  h("h2", {}, `Case ${number}`),
  caseView(features, values),
]);
const drawClasses = redrawing(byId("classes"), (classes) =>
  classes.map((name, index) => {
    const key = index < 9 && String(index + 1);
    const shortcut = key && h("kbd", { "aria-hidden": "true" }, key);
    return h("button", { "aria-keyshortcuts": key, onclick: () => choose(name) }, shortcut, name);
  }),
);

function draw() {
  const query = current();
  const last = memory.done.at(-undone - 1);
  byId("case").hidden = byId("answer").hidden = !query;
  byId("notice").hidden = Boolean(query);
  put(byId("notice"), NOTICES[state]);
  byId("undo").hidden = !last || typeof state === "number";
  byId("keep").hidden = !undone;
  put(byId("last"), !undone && last && `Last answer: ${inWords(last.answer)}`);
  if (!sheet) return;
  drawProgress();
  if (!query) return;
  drawCase(memory.total + 1 - undone, sheet.features, query.case);
  drawClasses(sheet.classes);
  const question = undone ? `You answered "${inWords(revisited().answer)}". Choose again.` : "What is your decision?";
  put(byId("question"), between ? "Pick the two that it lies between." : question);
  byId("between").setAttribute("aria-pressed", Boolean(between));
  sheet.classes.forEach((name, i) => (byId("classes").children[i].ariaPressed = between && String(between.includes(name))));
}

function drawProgress() {
  const waiting = outbox.entries.length;
  const left = sheet.budget - sheet.answered;
  const pace = paces.length >= 3 && paces.toSorted((a, b) => a - b)[paces.length >> 1];
  const time = pace && left > 0 && state !== "finished" && ` · about ${Math.ceil((left * pace) / 60_000)} min left`;
  put(byId("job"), sheet.name);
  put(byId("labeller"), sheet.labeller);
  put(byId("progress"), `${count(sheet.answered)} of ${count(sheet.budget)}`, time);
  byId("bar").value = state === "finished" ? 1 : sheet.answered / sheet.budget;
  const status = outbox.stuck ? `${waiting} not sent yet` : waiting ? "Saving…" : "Saved";
  if (byId("saved").textContent !== status) put(byId("saved"), status);
  byId("saved").className = `badge ${outbox.stuck ? "waiting" : waiting ? "" : "saved"}`;
}

const tooSoon = () => performance.now() - answeredAt < DOUBLE_TAP_MS;

function choose(name) {
  if (tooSoon()) return;
  if (!between) return give({ label: name });
  between = between.includes(name) ? between : [...between, name];
  if (between.length < 2) return draw();
  give({ probabilities: Object.fromEntries(between.map((one) => [one, 0.5])) });
}

function give(answer) {
  const query = current();
  if (!query || tooSoon()) return;
  const note = byId("why").value.trim();
  if (note) answer.note = note;
  const corrects = revisited();
  if (corrects) {
    corrects.answer = answer;
  } else {
    memory.done = [...memory.done, { query: held.shift(), answer }].slice(-UNDO_DEPTH);
    memory.total += 1;
    if (performance.now() - answeredAt < BREAK_MS) paces.push(performance.now() - answeredAt);
  }
  answeredAt = performance.now();
  const buttons = byId("answer").querySelectorAll("button");
  for (const button of buttons) button.ariaDisabled = "true";
  setTimeout(() => buttons.forEach((button) => (button.ariaDisabled = null)), DOUBLE_TAP_MS + 5);
  put(byId("problem"));
  outbox.add(query.id, answer, Boolean(corrects));
  remember();
  turnTo(0);
}

function turnTo(back) {
  [undone, between] = [back, null];
  byId("why").value = revisited()?.answer.note ?? "";
  draw();
}

function onRefusal(error) {
  if (error.status === 401) state = 401;
  else put(byId("problem"), `An answer was not taken: ${error.message}`);
  draw();
}

function onSent() {
  draw();
  if (!outbox.entries.length) wake?.();
}

/** Renew the leases and top them up. The case on screen stays, whatever the service says. */
async function refresh() {
  sheet = await call("GET", `${jobPath}/worksheet`, null, 15);
  document.title = `${sheet.name} · Labelling`;
  if (!outbox) (outbox = new Outbox(sheet.labeller, onSent, onRefusal)).send();
  if (!held.length && state === "offline") state = "running";
  const asked = { count: HELD + outbox.entries.length, wait: held.length ? 0 : 5, lease_seconds: LEASE_SECONDS, resume: true };
  const lease = await call("POST", `${jobPath}/queries/lease`, asked, 20);
  const gone = new Set([...memory.done.map(({ query }) => query.id), ...outbox.entries.map((e) => e.queryId)]);
  const order = held.length ? held.map(({ id }) => id) : memory.order;
  const turn = ({ id }) => (order.includes(id) ? order.indexOf(id) : order.length);
  const leased = lease.queries.filter(({ id }) => !gone.has(id) && id !== held[0]?.id);
  held = [...held.slice(0, lease.state === "finished" ? 0 : 1), ...leased.sort((a, b) => turn(a) - turn(b))];
  state = lease.state;
  if (held.length) remember();
}

byId("between").addEventListener("click", () => {
  between = between ? null : [];
  draw();
});
for (const skip of Object.keys(SKIPS)) byId(skip).addEventListener("click", () => give({ skip }));
byId("undo").addEventListener("click", (event) => event.detail < 2 && turnTo(undone + 1));
byId("keep").addEventListener("click", () => turnTo(0));
addEventListener("online", () => wake?.());
addEventListener("beforeunload", (event) => outbox?.stuck && state !== 401 && event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.target === byId("why")) return void (["Enter", "Escape"].includes(event.key) && event.target.blur());
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const bound = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
  );
  if (bound?.offsetParent) bound.click();
});

while (typeof state !== "number") {
  const woken = new Promise((resolve) => (wake = resolve));
  try {
    if (!document.hidden || !sheet) await refresh();
  } catch (error) {
    state = error.status in NOTICES ? error.status : "offline";
  }
  draw();
  const content = held.length === HELD && state === "running";
  await Promise.race([woken, sleep(content ? REFRESH_MS : state === "running" && !held.length ? 200 : 1500)]);
}
