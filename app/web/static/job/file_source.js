// A file for a job that exists: choosing it, and saying how to read it.

import { field, h, put, sentence } from "../dom.js";
import { Corrections, isOfRow } from "../files/corrections.js";
import { problemList } from "../files/findings.js";
import { formatFields, onEnter } from "../files/format.js";
import { questions } from "../files/questions.js";
import { upload } from "../files/upload.js";
import { clearProblems, showBeside } from "../forms.js";
import { partsOf } from "../outputs.js";

const NO_COLUMN = "-";

function columnField(name, corrections) {
  const option = `columns.${name}`;
  const given = () => (corrections.get(option) ? corrections.get(option).value || NO_COLUMN : "");
  function apply({ target }) {
    const title = target.value.trim();
    if (title === given()) return;
    if (!title) corrections.takeBack(option);
    else if (title === NO_COLUMN) corrections.set(option, { option, value: "", words: `No column for ${name}` });
    else corrections.set(option, { option, value: title, words: `${name} is the column ${title}` });
  }
  const label = field(`Column for ${name}`, { placeholder: `${name}; ${NO_COLUMN} for none`, onchange: apply, onkeydown: onEnter(apply) });
  corrections.onChange(() => (label.control.value = given()));
  return label;
}

/** `option` lists rows by number. Each becomes a correction, which can be taken back. */
function rowsField(title, option, words, corrections) {
  function add({ target }) {
    const rows = target.value.split(/[\s,;]+/).filter(Boolean).map(Number);
    clearProblems(label);
    if (!rows.every((row) => Number.isInteger(row) && row > 0)) return showBeside(target, "type the numbers of rows, such as 2, 15");
    target.value = "";
    for (const row of rows) corrections.set(`row ${row}`, { option, value: row, words: `Row ${row} ${words}` });
  }
  const label = field(title, { placeholder: "such as 2, 15", onchange: add, onkeydown: onEnter(add) });
  return label;
}

/** `onChange()` is called for a new file, for each correction, and by `again()`. */
export function fileSource(onChange) {
  let file;
  const corrections = new Corrections();
  const asked = questions(corrections);
  const refusal = h("div", { class: "stack", role: "alert" });
  const columns = h("div", { class: "columns items" });
  const name = h("h3");
  const rows = h("div", { class: "columns" },
    rowsField("Leave out rows", "skip_rows", "is left out", corrections),
    rowsField("Keep rows that look like totals or units", "keep_rows", "is a case", corrections));
  const details = h("details", { class: "minor" }, h("summary", {}, "Columns and format"),
    h("div", { class: "stack" }, formatFields(corrections).node, rows, columns));
  const node = h("div", { class: "stack" }, name, refusal, asked.node, corrections.node, details);

  function again() {
    put(refusal);
    onChange();
  }
  corrections.onChange(again);

  const isAgain = (chosen) => chosen.name === file?.name;

  function choose(chosen) {
    const isOutdated = isAgain(chosen) ? isOfRow : undefined;
    file = chosen;
    put(name, file.name);
    asked.show();
    corrections.forget(isOutdated);
  }

  function refuse({ message, reply: { choices, problems = [], problem_count } = {} }) {
    asked.show(choices, { refused: true });
    put(refusal, h("p", { class: "problem" }, problems.length ? "The file cannot be taken as it stands." : sentence(message)), problemList(problems, problem_count));
  }

  /** A job keeps the names of its features and outputs, so their fields are made once. */
  function update(job) {
    if (!columns.children.length) put(columns, [...partsOf(job), ...job.features].map((one) => columnField(one.name, corrections)));
  }

  return { node, choose, again, isAgain, refuse, update, ask: asked.show, send: (path) => upload(path, file, corrections.options) };
}
