// What the service says of a file: its notes, and the problems of its rows.

import { h, hint, sentence, table } from "../dom.js";
import { count, counted } from "../features.js";

export const notesList = (notes = []) => notes.length > 0 && h("ul", { class: "notes" }, notes.map((note) => h("li", {}, sentence(note))));

/** `total` counts them all, where only the first are listed. */
export function problemTable(problems, total = problems.length) {
  const rows = problems.map(({ row, column, message }) => [row, column, message]);
  return problems.length > 0 && [
    h("div", { class: "items problems", tabindex: 0, role: "group", "aria-label": "Problems" }, table(["Row", "Column", "Problem"], rows)),
    total > problems.length && hint(`These are the first ${count(problems.length)} of ${count(total)} problems.`),
  ];
}

export function importInWords({ rows, added, held_back, skipped }) {
  const parts = [
    `${counted(rows - skipped, "row")} imported`,
    added < rows - skipped && `${count(added)} of them new`,
    held_back > 0 && `${count(held_back)} held back`,
    skipped > 0 && `${count(skipped)} more skipped`,
  ];
  return parts.filter(Boolean).join(", ");
}
