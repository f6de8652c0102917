// One row of the table as it was read, and below it the reason if it is not taken.

import { h, put, sentence } from "../dom.js";
import { takeAsMissing } from "../files/format.js";

const MOST_OFFERS = 2;

function cell(row, { index, role }) {
  const text = row.cells[index] ?? "";
  if (row.doubtful_cells.includes(index)) return h("td", { class: `${role} flawed` }, h("mark", {}, `⚠ ${text}`));
  if (role === "ignored" || !row.gaps.includes(index)) return h("td", { class: role }, text);
  return h("td", { class: role }, h("i", { class: "gap" }, text.trim() ? `gap: ${text}` : "gap"));
}

export const rowKey = (number) => `row ${number}`;

export function tableRow(number, corrections) {
  const key = rowKey(number);
  function onchange({ target }) {
    if (corrections.get(key)) corrections.takeBack(key);
    else if (target.checked) corrections.set(key, { option: "keep_rows", value: number, words: `Row ${number} is a case` });
    else corrections.set(key, { option: "skip_rows", value: number, words: `Row ${number} is left out` });
  }
  const box = h("input", { type: "checkbox", "aria-label": `Use row ${number}`, onchange });
  const head = h("th", { scope: "row" }, h("label", {}, box, number));
  const cells = h("tr", {}, head);
  const remark = h("tr", { class: "remark" });
  const node = h("tbody", {}, cells, remark);

  const offer = (text) =>
    h("button", { type: "button", class: "link", onclick: () => takeAsMissing(corrections, text) }, `Take “${text}” as no value`);

  /** `columns` are those on show, each with its `index` in the file. `isAfterJump` if the row above it is not. */
  function update(row, columns, isAfterJump) {
    const given = corrections.get(key)?.option;
    box.checked = given ? given === "keep_rows" : row.state === "case";
    box.disabled = row.state === "doubtful" && !given;
    node.className = row.state;
    node.classList.toggle("after-jump", isAfterJump);
    while (head.nextSibling) head.nextSibling.remove(); // The box stays, and so keeps the focus.
    cells.append(...columns.map((column) => cell(row, column)));
    // A row that was just unticked needs no reason, and one would move the next row from under the pointer.
    remark.hidden = row.state === "case" || given === "skip_rows";
    const flawed = [...new Set(row.doubtful_cells.map((index) => row.cells[index]?.trim()))].filter(Boolean);
    put(remark, !remark.hidden && h("td", { colspan: columns.length + 1 },
      h("p", {}, h("strong", {}, "↑ ", row.state === "doubtful" && "Doubtful, so skipped: "), sentence(row.reason), " ", flawed.slice(0, MOST_OFFERS).map(offer))));
  }
  return { node, update };
}
