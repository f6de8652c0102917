// Disputes and suspected slips, and the owner's rulings on them.

import { call, jobPath } from "../../api.js";
import { card, h, hint, redrawing } from "../../dom.js";
import { form } from "../../forms.js";
import { inWords } from "../../features.js";
import { outputsInWords } from "../../outputs.js";
import { rulingFields } from "./ruling_fields.js";

export function said({ author, label, between, outputs, note }, jobOutputs) {
  const asClasses = between ? `between ${between.join(" and ")}` : (label ?? "can't exist");
  return `${author}: ${outputs ? outputsInWords(jobOutputs, outputs) : asClasses}${note ? ` (“${note}”)` : ""}`;
}

function outcome({ ruling, ruling_outputs }, jobOutputs) {
  const decision = ruling_outputs ? outputsInWords(jobOutputs, ruling_outputs) : ruling;
  return h("p", {}, decision === null ? "The answers stand as given." : ["Counts as ", h("strong", {}, decision), "."]);
}

const TO_RULE = {
  menu: "Right answer",
  withDecision: "Rule so",
  other: "Let it stand",
  sendOther: (path) => call("PUT", path, { label: null }),
  outcome: () => null,
};
const RULED = {
  menu: "New ruling",
  withDecision: "Change ruling",
  other: "Take back",
  sendOther: (path) => call("DELETE", path),
  outcome,
};

/** One case with its form. */
function caseRow(stage, job, onSent) {
  let path;
  const about = h("div");
  const fields = rulingFields(stage.menu, job);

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

  const drawAbout = redrawing(about, (item, features, outputs) => [
    h("p", {},
      h("strong", {}, item.kind === "dispute" ? "Dispute. " : "Suspected slip. "),
      item.answers.map((answer) => said(answer, outputs)).join("; ")),
    hint(inWords(features, item.answers[0].case)),
    stage.outcome(item, outputs),
  ]);

  function update(item, latest) {
    path = `${jobPath}/review/${item.answers[0].query_id}`;
    drawAbout(item, latest.features, latest.outputs);
    fields.update(latest);
  }

  const node = h("div", { class: "item" }, about, form("row", send, fields.labels, buttons));
  return { node, update, hasChoice: fields.isBegun };
}

/** Each case keeps its own row, and so its choice. New cases go last, so that no row moves. */
function caseList(stage, whenEmpty, onSent) {
  const rows = new Map();
  const empty = hint(whenEmpty);
  const node = h("div", { class: "items" }, empty);

  function update(items, job) {
    const listed = new Map(items.map((item) => [JSON.stringify(item.answers[0].case), item]));
    for (const [key, row] of rows) {
      // A suspicion can pass with the next clone, while the owner is still ruling on it.
      if (listed.has(key) || row.hasChoice()) continue;
      row.node.remove();
      rows.delete(key);
    }
    for (const [key, item] of listed) {
      if (!rows.has(key)) {
        rows.set(key, caseRow(stage, job, onSent));
        node.append(rows.get(key).node);
      }
      rows.get(key).update(item, job);
    }
    empty.hidden = rows.size > 0;
  }
  return { node, update };
}

export function review({ refresh }) {
  const waiting = caseList(TO_RULE, "No disputes and no suspected slips.", refresh);
  const ruled = caseList(RULED, "No rulings yet.", refresh);
  const earlier = h("details", { class: "minor", ontoggle: refresh }, h("summary", {}, "See or change your rulings"));

  async function update(job) {
    waiting.update(await call("GET", `${jobPath}/review`), job);
    if (!earlier.open) return;
    ruled.update(await call("GET", `${jobPath}/review?ruled=true`), job);
    if (!ruled.node.isConnected) earlier.append(ruled.node);
  }
  return { node: card("To review", waiting.node, earlier), update };
}
