// The form in which the owner corrects one answer.

import { call, jobPath } from "../../api.js";
import { cached, choice, field, h, hint, keep } from "../../dom.js";
import { FieldError, form } from "../../forms.js";
import { roughly } from "../../features.js";
import { typedWithin } from "../../typed.js";
import { decisionFields } from "./decision_fields.js";
import { SKIPS } from "./words.js";

const FINAL_SKIPS = ["unsure", "impossible"]; // The others only hand a case back.
const ROUNDING_PERCENT = 0.5;
const NOT_BLIND = "The audit and tests go on counting the donor's own answer, as you can see the clone.";

/** A percentage for each class. */
function shareFields(probabilities) {
  const given = new Map(Object.entries(probabilities ?? {}));
  const node = h("fieldset", { class: "plain columns" });
  const labelOf = cached((name) =>
    field(`${name}, %`, { inputmode: "decimal", autocomplete: "off", value: given.get(name) ? roughly(100 * given.get(name), 4) : "" }));
  let classes;

  function percentIn(input) {
    try {
      return input.value.trim() ? typedWithin(input.value, { min: 0, max: 100 }, "%") : 0;
    } catch ({ message }) {
      throw new FieldError(input, message);
    }
  }

  function read() {
    const percents = classes.map((name) => [name, percentIn(labelOf(name).control)]);
    const sum = percents.reduce((total, [, percent]) => total + percent, 0);
    if (Math.abs(sum - 100) > ROUNDING_PERCENT) throw new FieldError(node.elements[0], `the shares add up to ${roughly(sum, 4)}%, not to 100%`);
    return { probabilities: Object.fromEntries(percents.filter(([, percent]) => percent > 0).map(([name, percent]) => [name, percent / sum])) };
  }

  function update(job) {
    classes = job.outputs ? [] : job.classes;
    keep(node, classes.map(labelOf));
  }
  return { node, read, update };
}

function kindOf({ skip, probabilities }) {
  if (FINAL_SKIPS.includes(skip)) return skip;
  return probabilities ? "shares" : "decision";
}

/** It starts with the `answer` as it is. `onEnd(isSaved)` is called when it has done its work. */
export function correction(answer, job, onEnd) {
  const decision = decisionFields("Right answer", job);
  const shares = shareFields(answer.probabilities);
  const decisionGroup = h("fieldset", { class: "plain columns" }, decision.labels);
  const kinds = job.outputs ? [["decision", "These values"]] : [["decision", "One class"], ["shares", "Shares of several classes"]];
  const kind = choice("Correct it to", { onchange: showKind }, [...kinds, ...FINAL_SKIPS.map((skip) => [skip, SKIPS[skip]])], kindOf(answer));
  const note = field("Note", { name: "note", maxlength: 2000, autocomplete: "off", value: answer.note });

  function showKind() {
    for (const [name, group] of [["decision", decisionGroup], ["shares", shares.node]]) {
      group.hidden = name !== kind.control.value;
      group.disabled = group.hidden; // Or its empty fields would be refused.
    }
  }

  function read() {
    const { value } = kind.control;
    if (value === "decision") return decision.read();
    return value === "shares" ? shares.read() : { skip: value };
  }

  async function save() {
    const { stored } = await call("PUT", `${jobPath}/labels/${answer.query_id}`, { ...read(), note: note.control.value.trim() });
    onEnd(stored > 0);
  }

  function update(latest) {
    decision.update(latest);
    shares.update(latest);
  }

  const node = form("stack correction", save,
    h("div", { class: "columns" }, kind), decisionGroup, shares.node, note,
    ["audit", "test"].includes(answer.purpose) && hint(NOT_BLIND),
    h("div", { class: "row" },
      h("button", { class: "primary" }, "Save correction"),
      h("button", { type: "button", class: "quiet", onclick: () => onEnd(false) }, "Cancel")));
  update(job);
  decision.fill(answer);
  showKind();
  return { node, update, focus: () => kind.control.focus() };
}
