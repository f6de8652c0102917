// The table as it was read. Heads and rows outlast a new reading, so the focus and an open menu do too.

import { cached, card, choice, field, h, hint, keep, put } from "../dom.js";
import { count } from "../features.js";
import { columnHead } from "./column_head.js";
import { rowKey, tableRow } from "./table_row.js";

const PAGE = 30;
const KINDS = [["", "all"], ["decision", "decisions"], ["input", "inputs"], ["ignored", "ignored"], ["gaps", "with gaps"]];

export function grid(corrections) {
  let table, matching, first;
  const headOf = cached((title) => columnHead(title, corrections));
  const rowOf = cached((number) => tableRow(number, corrections));

  const search = field("Find a column", { type: "search", oninput: filter });
  const kind = choice("Columns", { onchange: filter }, KINDS);
  const whichRows = choice("Rows", { onchange: draw }, [["", "all"], ["odd", "doubtful or left out"]]);
  const place = h("span", { class: "hint", "aria-live": "polite" });
  const pager = (text, step) => h("button", { type: "button", "aria-label": `${text} columns`, onclick: () => turn(step) }, text);
  const pagers = [pager("Earlier", -PAGE), pager("Later", PAGE)];
  const tools = h("div", { class: "row grid-tools" }, search, kind, whichRows, h("div", { class: "row" }, pagers, place));

  const corner = h("th", { scope: "col" }, "Row");
  const heads = h("tr");
  const top = h("thead", {}, heads);
  const body = h("table");
  const frame = h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "The table" }, body);
  const extent = hint();
  const skip = h("button", { type: "button", class: "skip", onclick: () => document.querySelector("#creation input").focus() }, "Skip the table");

  function draw() {
    const columns = matching.slice(first, first + PAGE).map((index) => ({ ...table.columns[index], index }));
    for (const column of columns) headOf(column.title).update(column);
    const rows = table.rows.filter(({ state, number }) => !whichRows.control.value || state !== "case" || corrections.get(rowKey(number)));
    rows.forEach((row, index) => rowOf(row.number).update(row, columns, index > 0 && rows[index - 1].number < row.number - 1));
    keep(heads, [corner, ...columns.map(({ title }) => headOf(title).node)]);
    keep(body, [top, ...rows.map(({ number }) => rowOf(number).node)]);
    frame.classList.toggle("one-decision", columns.filter(({ role }) => role === "decision").length === 1);
    for (const button of pagers) button.hidden = matching.length <= PAGE;
    const range = matching.length > PAGE && `Columns ${count(first + 1)} to ${count(first + columns.length)} of ${count(matching.length)}`;
    put(place, range, !columns.length && "No such column. ", !rows.length && "No such row.");
  }

  function turn(step) {
    const pages = Math.ceil(matching.length / PAGE) * PAGE;
    first = (first + step + pages) % pages;
    frame.scrollLeft = 0;
    draw();
  }

  function filter() {
    const [text, wanted] = [search.control.value.trim().toLowerCase(), kind.control.value];
    const isWanted = ({ role, gaps }) => !wanted || (wanted === "gaps" ? gaps > 0 && role !== "ignored" : role === wanted);
    matching = table.columns.flatMap((column, index) => (isWanted(column) && column.title.toLowerCase().includes(text) ? [index] : []));
    first = 0;
    draw();
  }

  function show(proposal) {
    const titles = (one) => JSON.stringify(one?.columns.map(({ title }) => title));
    const isSame = titles(proposal.table) === titles(table);
    table = proposal.table;
    const isWhole = table.rows.length >= proposal.rows + table.left_out;
    put(extent, !isWhole && "These are the first rows, and the first that are doubtful or left out. ", "Correct a column in its head; untick a row to leave it out.");
    // A column whose role has just been changed stays in sight, even if it no longer meets the filter.
    if (isSame) return draw();
    search.control.value = kind.control.value = whichRows.control.value = "";
    filter();
  }

  function showOddRows() {
    whichRows.control.value = "odd";
    draw();
    frame.focus();
    frame.scrollIntoView({ block: "nearest" });
  }
  return { node: card("The table, as it was read", extent, tools, skip, frame), show, showOddRows };
}
