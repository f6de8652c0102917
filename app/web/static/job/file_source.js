// A file for a job that exists: choosing it, and saying how to read it.

import { field, h, put, sentence } from "../dom.js";
import { Corrections, isOfRow } from "../files/corrections.js";
import { problemList } from "../files/findings.js";
import { formatFields, onEnter } from "../files/format.js";
import { questions } from "../files/questions.js";
import { upload } from "../files/upload.js";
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

/** `onChange()` is called for a new file, and for each correction. */
export function fileSource(onChange) {
  let file;
  const corrections = new Corrections();
  const asked = questions(corrections);
  const refusal = h("div", { class: "stack", role: "alert" });
  const columns = h("div", { class: "columns items" });
  const name = h("h3");
  const details = h("details", { class: "minor" }, h("summary", {}, "Columns and format"),
    h("div", { class: "stack" }, formatFields(corrections).node, columns));
  const node = h("div", { class: "stack" }, name, refusal, asked.node, corrections.node, details);

  corrections.onChange(() => {
    put(refusal);
    onChange();
  });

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

  return { node, choose, isAgain, refuse, update, ask: asked.show, send: (path) => upload(path, file, corrections.options) };
}
