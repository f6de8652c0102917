// What the check of a file has found, before anything is stored.

import { h, hint, table } from "../../dom.js";
import { count, counted, exactly, reading } from "../../features.js";
import { notesList, problemList } from "../../files/findings.js";
import { sharesInWords } from "../answers/words.js";

const PREVIEW = 3;

const answer = ({ label, probabilities }) => (probabilities ? sharesInWords(probabilities) : label);

function previewTable(rows, { features, outputs }) {
  const shown = (feature, value = null) => (value === null ? reading(feature, null) : exactly(value));
  const decision = (row) => (outputs ? outputs.map(({ name }) => exactly(row.outputs?.[name])) : [answer(row)]);
  const headings = [...(outputs?.map(({ name }) => name) ?? ["Decision"]), ...features.map(({ name }) => name)];
  return table(headings, rows.map((row) => [...decision(row), ...features.map((feature) => shown(feature, row.case[feature.name]))]));
}

export function findings({ rows, bad_rows, preview, problems, problem_count, ignored_columns, notes, widen, widen_words, widenable }, job) {
  return [
    problems.length
      ? h("p", { class: "caution" }, `⚠ ${count(bad_rows)} of ${counted(rows, "row")} cannot be taken. Nothing is stored yet.`)
      : h("p", {}, `${counted(rows, "row")} read without problems. Nothing is stored yet.`),
    problemList(problems, problem_count),
    !problems.length && previewTable(preview.slice(0, PREVIEW), job),
    ignored_columns.length > 0 && hint(`Columns not used: ${ignored_columns.join(", ")}.`),
    notesList(notes),
    widen && hint(
      `Widening admits ${counted(widenable, "more row")}${widenable < bad_rows ? ", and the others are skipped" : ""}. `,
      "It changes the job for good, and starts its audit afresh:"),
    notesList(widen_words),
  ];
}
