// The table as it was read. Heads and rows outlast a new reading, so the focus and an open menu do too.

import { cached, card, choice, field, h, hint, keep, put } from "../dom.js";
import { count } from "../features.js";
import { columnHead } from "./column_head.js";
import { decisionsOf } from "./roles.js";
import { rowKey, tableRow } from "./table_row.js";

const COLUMN_PIXELS = 140; // The least that a column's menus need.
const ROW_HEAD_PIXELS = 72;
const FEWEST_FOR_PINNING = 4;
const KINDS = [["", "all"], ["decision", "decisions"], ["input", "inputs"], ["ignored", "ignored"], ["gaps", "with gaps"]];

export function grid(corrections) {
  let table, matching;
  // As many columns as fit are shown at a time. Where there is room, the decision stands beside each page.
  let [first, room] = [0, 1];
  let pinned;
  const headOf = cached((title) => columnHead(title, corrections));
  const rowOf = cached((number) => tableRow(number, corrections));

  const search = field("Find a column", { type: "search", oninput: filter });
  const kind = choice("Columns", { onchange: filter }, KINDS);
  const whichRows = choice("Rows", { onchange: draw }, [["", "all"], ["odd", "doubtful or left out"]]);
  const place = h("span", { class: "hint", "aria-live": "polite" });
  const pager = (text, step) => h("button", { type: "button", "aria-label": `${text} columns`, onclick: () => turn(step) }, text);
  const pagers = [pager("Earlier", -1), pager("Later", 1)];
  const tools = h("div", { class: "row grid-tools" }, search, kind, whichRows, h("div", { class: "row" }, pagers, place));

  const corner = h("th", { scope: "col" }, "Row");
  const heads = h("tr");
  const top = h("thead", {}, heads);
  const body = h("table");
  const frame = h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "The table" }, body);
  const extent = hint();
  const skip = h("button", { type: "button", class: "skip", onclick: () => document.querySelector("#creation input").focus() }, "Skip the table");
  const ruler = h("div"); // As wide as the table, whatever its height.

  const perPage = () => (pinned === undefined ? room : room - 1);

  function draw() {
    const paged = matching.slice(first, first + perPage());
    const columns = [...new Set([...paged, pinned ?? []].flat())].map((index) => ({ ...table.columns[index], index }));
    for (const column of columns) headOf(column.title).update(column);
    const rows = table.rows.filter(({ state, number }) => !whichRows.control.value || state !== "case" || corrections.get(rowKey(number)));
    rows.forEach((row, index) => rowOf(row.number).update(row, columns, index > 0 && rows[index - 1].number < row.number - 1));
    keep(heads, [corner, ...columns.map(({ title }) => headOf(title).node)]);
    keep(body, [top, ...rows.map(({ number }) => rowOf(number).node)]);
    for (const button of pagers) button.hidden = matching.length <= room;
    const numbers = paged.length > 1 ? `Columns ${count(first + 1)} to ${count(first + paged.length)}` : `Column ${count(first + 1)}`;
    const range = matching.length > room && `${numbers} of ${count(matching.length)}`;
    put(place, range, !columns.length && "No such column. ", !rows.length && "No such row.");
  }

  /** Only here does another column get pinned: one whose role is being changed must stay in sight. */
  function showPageWith(position) {
    const decisions = decisionsOf(table);
    const pins = decisions.length === 1 && room >= FEWEST_FOR_PINNING && matching.length > room;
    pinned = pins ? table.columns.indexOf(decisions[0]) : undefined;
    first = position - (position % perPage());
    draw();
  }

  function turn(pages) {
    const position = first + pages * perPage();
    if (position < 0) showPageWith(matching.length - 1);
    else showPageWith(position < matching.length ? position : 0);
  }

  function fitWidth() {
    const fitting = Math.max(1, Math.floor((ruler.clientWidth - ROW_HEAD_PIXELS) / COLUMN_PIXELS));
    if (!ruler.clientWidth || fitting === room) return;
    room = fitting;
    if (table) showPageWith(first);
  }

  function filter() {
    const [text, wanted] = [search.control.value.trim().toLowerCase(), kind.control.value];
    const isWanted = ({ role, gaps }) => !wanted || (wanted === "gaps" ? gaps > 0 && role !== "ignored" : role === wanted);
    matching = table.columns.flatMap((column, index) => (isWanted(column) && column.title.toLowerCase().includes(text) ? [index] : []));
    showPageWith(0);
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
    const [doubtful] = table.rows.flatMap((row) => row.doubtful_cells);
    showPageWith(matching.includes(doubtful) ? matching.indexOf(doubtful) : first);
    frame.focus();
    frame.scrollIntoView({ block: "nearest" });
  }
  new ResizeObserver(fitWidth).observe(ruler);
  return { node: card("The table, as it was read", extent, tools, skip, h("div", {}, ruler, frame)), show, showOddRows };
}
