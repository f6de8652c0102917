// What the service says of a file: its notes, and the problems of its rows.

import { h, hint, sentence } from "../dom.js";
import { count, counted } from "../features.js";

export const notesList = (notes = []) => notes.length > 0 && h("ul", { class: "notes", tabindex: 0 }, notes.map((note) => h("li", {}, sentence(note))));

function problemItem({ row, column, message }) {
  const place = [row && `Row ${row}`, column].filter(Boolean).join(", ");
  return h("li", {}, place !== "" && h("strong", {}, `${place}: `), sentence(message));
}

/** `total` counts them all, where only the first are listed. */
export const problemList = (problems, total = problems.length) =>
  problems.length > 0 && [
    h("ul", { class: "notes", tabindex: 0, "aria-label": "Problems" }, problems.map(problemItem)),
    total > problems.length && hint(`These are the first ${count(problems.length)} of ${count(total)} problems.`),
  ];

export function importInWords({ rows, added, held_back, skipped }) {
  const parts = [
    `${counted(rows - skipped, "row")} imported`,
    added < rows - skipped && `${count(added)} of them new`,
    held_back > 0 && `${count(held_back)} held back`,
    skipped > 0 && `${count(skipped)} more skipped`,
  ];
  return parts.filter(Boolean).join(", ");
}
