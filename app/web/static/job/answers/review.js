// Disputes and suspected slips, and the owner's rulings on them.

import { call, jobPath } from "../../api.js";
import { card, h, hint } from "../../dom.js";
import { paced } from "../paced.js";
import { RULED, TO_RULE, reviewRow } from "./review_row.js";

const AT_A_TIME = 10;

/** Each case keeps its own row, and so its choice. New cases go last, so that no row moves. */
function caseList(stage, whenEmpty, onSent) {
  let job;
  let limit = AT_A_TIME;
  const rows = new Map();
  const empty = h("p", { class: "hint", hidden: true }, whenEmpty);
  const list = h("div", { class: "stack outcome", tabindex: -1, hidden: true });
  const more = h("div", { hidden: true }, h("button", { onclick: showMore }, "Show more cases"));
  // The one beyond the limit tells whether there are more.
  const fetched = paced(() => call("GET", `${jobPath}/review?ruled=${stage === RULED}&limit=${limit + 1}`), show);

  function showMore() {
    limit += AT_A_TIME;
    fetched.now();
  }

  function afterSending() {
    list.focus({ preventScroll: true }); // The row may be about to leave.
    onSent();
  }

  function show(items) {
    const listed = new Map(items.slice(0, limit).map((item) => [JSON.stringify(item.answers[0].case), item]));
    for (const [key, row] of rows) {
      if (listed.has(key)) continue;
      // A suspicion can pass with the next clone, while the owner is still ruling on it.
      if (row.isInUse()) row.markUnlisted();
      else {
        row.node.remove();
        rows.delete(key);
      }
    }
    for (const [key, item] of listed) {
      if (!rows.has(key)) {
        rows.set(key, reviewRow(stage, job, afterSending));
        list.append(rows.get(key).node);
      }
      rows.get(key).update(item, job);
    }
    empty.hidden = rows.size > 0;
    list.hidden = !rows.size;
    more.hidden = items.length <= limit;
  }

  function update(latest) {
    job = latest;
    fetched.soon();
  }
  return { node: h("div", { class: "stack" }, fetched.problem, empty, list, more), update, renew: fetched.now };
}

export function review({ refresh }) {
  const waiting = caseList(TO_RULE, "Nothing to review.", onSent);
  const ruled = caseList(RULED, "No rulings yet.", onSent);
  const earlier = h("details", { class: "minor", ontoggle: refresh }, h("summary", {}, "See or change your rulings"), ruled.node);
  const about = hint("Cases on which people differ, and answers that look like a slip. The clone learns your ruling in their place.");

  function onSent() {
    waiting.renew();
    if (earlier.open) ruled.renew();
    refresh();
  }

  function update(job) {
    waiting.update(job);
    if (earlier.open) ruled.update(job);
  }
  return { node: card("To review", about, waiting.node, earlier), update };
}
