// A case that is typed by hand, and what the clone decides. The picture is drawn through this case.

import { call } from "../../api.js";
import { card, h, hint, redrawing, say, sentence } from "../../dom.js";
import { choicesOf, percent, reading, withUnit } from "../../features.js";
import { newestOnly } from "../../files/newest.js";
import { clearProblems, showBeside } from "../../forms.js";
import { namedValue } from "../../outputs.js";
import { caseFields } from "./case_fields.js";
import { cloneName, clonePath } from "./chooser.js";

const TYPING_PAUSE_MS = 500;
const MOST_RANKED = 4;
const PATH_OF_CASE = "cases.0.";

function likeliest(probabilities, output) {
  const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).slice(0, MOST_RANKED);
  return ranked.map(([name, share]) => `${namedValue(output, name)} ${percent(share, 0)}`).join(" · ");
}

function doubt(output, { intervals, probabilities }) {
  if (choicesOf(output)) return likeliest(probabilities[output.name], output);
  const [low, high] = intervals[output.name].map((end) => reading(output, end));
  return `90% interval: ${withUnit(output, `${low} to ${high}`)}`;
}

function decision(outputs, prediction) {
  if (!outputs) return h("div", {}, h("p", { class: "figure" }, prediction.label), hint(likeliest(prediction.probabilities)));
  return h("div", { class: "columns" }, outputs.map((output) =>
    h("div", {},
      h("h3", {}, output.name),
      h("p", { class: "figure" }, reading(output, prediction.outputs[output.name]), output.unit ? h("small", {}, ` ${output.unit}`) : null),
      hint(doubt(output, prediction)))));
}

/** `onCase(values)` is told of each case, and given null for one with a mistake. */
export function tryCase({ onCase, onTyping }) {
  const fields = caseFields();
  const result = h("div", { class: "stack", role: "status" });
  const source = hint(); // Apart, so that a screen reader does not announce every new version.
  const drawResult = redrawing(result, (outcome) => {
    if (!outcome) return [];
    if (outcome.problem) return h("p", { class: "problem" }, outcome.problem);
    return [
      decision(clone.outputs, outcome),
      !outcome.in_range && h("p", { class: "caution" }, "This case cannot occur: it is out of range, or breaks a constraint. The decision is a guess."),
    ];
  });
  const asking = newestOnly(ask, show, refuse);
  let clone, values, typing, mustRetry;

  function ask() {
    return values && call("POST", clonePath(clone, "predict"), { cases: [values] });
  }

  function show(reply) {
    if (!reply || !values) return;
    drawResult(reply.predictions[0]);
    say(source, `Decided by ${cloneName(clone, reply.version)}.`);
  }

  function refuse(error) {
    if (!values) return;
    mustRetry = error.passing;
    const [{ field = "", message } = error] = error.errors;
    const name = field.slice(PATH_OF_CASE.length);
    const input = fields.inputFor(name);
    removeResult();
    if (input) showBeside(input, message);
    else drawResult({ problem: sentence(`${name} ${message}`.trim()) }); // A formula has no field.
  }

  function removeResult() {
    drawResult(null);
    say(source, "");
  }

  function decide() {
    clearTimeout(typing);
    typing = mustRetry = null;
    clearProblems(fields.node);
    values = fields.read();
    onCase(values);
    if (!values) removeResult();
    asking.again();
  }

  function oninput() {
    values = null; // So that a reply on its way is not shown.
    removeResult();
    onTyping();
    clearTimeout(typing);
    typing = setTimeout(decide, TYPING_PAUSE_MS);
  }

  function enter(entered) {
    fields.write(entered);
    removeResult();
    decide();
  }

  function update(view) {
    if (view.clone === clone && !mustRetry) return;
    if (view.clone.release !== clone?.release) removeResult();
    clone = view.clone;
    fields.describe(clone);
    if (!typing) decide();
  }

  const node = card("Try a case",
    hint("Change a value, or click the picture. The decision and the picture follow."),
    h("div", { oninput, onkeydown: ({ key }) => key === "Enter" && typing && decide() }, fields.node),
    h("div", {}, h("button", { type: "button", onclick: () => enter(clone.typical_case) }, "Back to a typical case")),
    h("div", { class: "tried" }, result, source));
  return { node, update, enter };
}
