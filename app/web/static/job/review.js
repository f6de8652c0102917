// Disputes and suspected slips, and the owner's rulings on them.

import { call, jobPath } from "../api.js";
import { card, choice, form, h, hint, redrawing } from "../dom.js";
import { inWords } from "../features.js";

export function said({ author, label, between, note }) {
  const decision = between ? `between ${between.join(" and ")}` : (label ?? "can't exist");
  return `${author}: ${decision}${note ? ` (“${note}”)` : ""}`;
}

const TO_RULE = {
  menu: "Right answer",
  withClass: "Rule so",
  other: "Let it stand",
  sendOther: (path) => call("PUT", path, { label: null }),
  outcome: () => null,
};
const RULED = {
  menu: "New ruling",
  withClass: "Change ruling",
  other: "Take back",
  sendOther: (path) => call("DELETE", path),
  outcome: ({ ruling }) => h("p", {}, ruling === null ? "The answers stand as given." : ["Counts as ", h("strong", {}, ruling), "."]),
};

/** One case with its form. No class is chosen beforehand, so a stray click rules nothing. */
function caseRow(stage, onSent) {
  let path;
  const about = h("div");
  const menu = choice(stage.menu, { name: "label", required: true }, [["", "Choose…"]]);
  const select = menu.querySelector("select");

  async function send(typed, button) {
    if (button.value === "class") await call("PUT", path, { label: typed.get("label") });
    else await stage.sendOther(path);
    select.value = "";
    onSent();
  }
  // A row leaves once it is sent, so the second half of a double click would hit the next one.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const buttons = [
    h("button", { value: "class", onclick }, stage.withClass),
    h("button", { class: "quiet", formnovalidate: true, onclick }, stage.other),
  ];

  const drawAbout = redrawing(about, (item, features) => [
    h("p", {}, h("strong", {}, item.kind === "dispute" ? "Dispute. " : "Suspected slip. "), item.answers.map(said).join("; ")),
    hint(inWords(features, item.answers[0].case)),
    stage.outcome(item),
  ]);

  function update(item, job) {
    path = `${jobPath}/review/${item.answers[0].query_id}`;
    drawAbout(item, job.features);
    // Classes are only ever added. At the end, they leave an open menu as it is.
    const offered = new Set([...select.options].map((option) => option.value));
    select.append(...job.classes.filter((name) => !offered.has(name)).map((name) => h("option", { value: name }, name)));
  }

  const node = h("div", { class: "item" }, about, form("row", send, menu, buttons));
  return { node, update, hasChoice: () => select.value !== "" };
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
        rows.set(key, caseRow(stage, onSent));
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
