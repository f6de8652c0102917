// How far the job is, and whether this person's answers are saved.

import { byId, h, put, redrawing } from "../dom.js";
import { count } from "../features.js";
import { inWords } from "./answers.js";

const BREAK_MS = 120_000;

const paces = [];
let answeredAt = -Infinity;

/** Call at each new answer, for the estimate of the time left. */
export function notePace() {
  const now = performance.now();
  if (now - answeredAt < BREAK_MS) paces.push(now - answeredAt);
  answeredAt = now;
}

export function drawProgress(sheet, finished) {
  const left = sheet.budget - sheet.answered;
  const median = paces.toSorted((a, b) => a - b)[Math.floor(paces.length / 2)];
  const pace = paces.length >= 3 && median;
  const time = pace && left > 0 && !finished && ` · about ${Math.ceil((left * pace) / 60_000)} min left`;
  put(byId("job"), sheet.name);
  put(byId("labeller"), sheet.labeller);
  put(byId("progress"), `${count(sheet.answered)} of ${count(sheet.budget)}`, time);
  byId("bar").value = finished ? 1 : sheet.answered / sheet.budget;
}

const quoted = (answer, sheet) => `“${inWords(answer, sheet)}”${answer.note ? ` (${answer.note})` : ""}`;

const refusalInWords = ({ number, answer, reason, stored }, sheet) => [
  number && `Case ${number}: `,
  `${quoted(answer, sheet)} was not saved. ${reason}`,
  stored && ` Your answer is still ${quoted(stored, sheet)}.`,
];

const drawRefusals = redrawing(byId("problem"), (texts) => texts.map((text) => h("p", {}, text)));

function badge({ entries, refusals, stuck }) {
  if (entries.length && stuck) return [`${entries.length} not sent yet`, "waiting"];
  if (refusals.length) return [`${refusals.length} refused`, "failed"];
  return entries.length ? ["Saving…", ""] : ["Saved", "saved"];
}

export function drawSaving(outbox, sheet) {
  const [text, look] = badge(outbox);
  if (byId("saved").textContent !== text) put(byId("saved"), text);
  byId("saved").className = `badge ${look}`;
  byId("refusals").hidden = !outbox.refusals.length;
  drawRefusals(outbox.refusals.map((refusal) => refusalInWords(refusal, sheet)));
}
