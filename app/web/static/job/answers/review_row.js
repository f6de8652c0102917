// One case under review, with the form for its ruling.

import { call, jobPath } from "../../api.js";
import { h, redrawing } from "../../dom.js";
import { form } from "../../forms.js";
import { outputsInWords } from "../../outputs.js";
import { caseLine } from "../case_line.js";
import { decisionFields } from "./decision_fields.js";
import { answerInWords, noteInWords } from "./words.js";

function outcome({ ruling, ruling_outputs }, jobOutputs) {
  const decision = ruling_outputs ? outputsInWords(jobOutputs, ruling_outputs) : ruling;
  return h("p", {}, decision === null ? "The answers stand as given." : ["Counts as ", h("strong", {}, decision), "."]);
}

export const TO_RULE = {
  menu: "Right answer",
  withDecision: "Rule so",
  other: "Let it stand",
  sendOther: (path) => call("PUT", path, {}),
  outcome: () => null,
};
export const RULED = {
  menu: "New ruling",
  withDecision: "Change ruling",
  other: "Take back",
  sendOther: (path) => call("DELETE", path),
  outcome,
};

/** `stage` is TO_RULE or RULED. */
export function reviewRow(stage, job, onSent) {
  let path;
  const about = h("div", { class: "lines" });
  const unlisted = h("p", { class: "caution", hidden: true }, "This case has left the list meanwhile. You can still rule on it.");
  const fields = decisionFields(stage.menu, job);

  async function send(_, button) {
    if (button.value === "decision") await call("PUT", path, fields.read());
    else await stage.sendOther(path);
    fields.clear();
    onSent();
  }
  // A row leaves once it is sent, so the second half of a double click would hit the next one.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const buttons = [
    h("button", { value: "decision", onclick }, stage.withDecision),
    h("button", { class: "quiet", formnovalidate: true, onclick }, stage.other),
  ];

  const said = (answer, outputs) =>
    h("p", {}, `${answer.author}: `, h("strong", {}, answerInWords(answer, outputs)), noteInWords(answer), " ",
      outputs && h("button", { class: "link", onclick: () => fields.fill(answer), "aria-label": `Use these values, by ${answer.author}` }, "Use these values"));

  const drawAbout = redrawing(about, (item, features, outputs) => [
    h("h3", {}, item.kind === "dispute" ? "Dispute" : "Suspected slip"),
    caseLine(features, item.answers[0].case),
    item.answers.map((answer) => said(answer, outputs)),
    stage.outcome(item, outputs),
  ]);

  function update(item, latest) {
    path = `${jobPath}/review/${item.answers[0].query_id}`;
    unlisted.hidden = true;
    drawAbout(item, latest.features, latest.outputs);
    fields.update(latest);
  }

  const ruling = form("stack ruling", send, h("div", { class: "columns" }, fields.labels), h("div", { class: "row" }, buttons));
  const node = h("div", { class: "item" }, about, unlisted, ruling);
  return { node, update, isInUse: fields.isInUse, markUnlisted: () => (unlisted.hidden = false) };
}
