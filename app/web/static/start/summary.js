// What was made of the file, in three tiles: the decision, the inputs and the rows.

import { choice, h, hint, put, redrawing, sentence, tile } from "../dom.js";
import { choicesOf, count, counted, exactly, withUnit } from "../features.js";
import { offer } from "../forms.js";
import { DECISION, chooseDecision, decisionsOf } from "./roles.js";

const MOST_NAMED = 6;
const UNCHOSEN = ["", "Choose…"];

function someOf(names) {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}

function outputInWords(output) {
  const values = choicesOf(output)?.map(exactly);
  return `${output.name}: ${values ? someOf(values) : withUnit(output, `a number from ${exactly(output.low)} to ${exactly(output.high)}`)}.`;
}

function aboutDecision({ table, classes, outputs, choices }) {
  const [first] = decisionsOf(table);
  const { answers = [], taken, is_weak } = choices.find(({ option }) => option === DECISION) ?? {};
  const others = someOf(answers.map(({ value }) => value).filter((title) => title && title !== taken));
  if (!first) return [h("p", { class: "caution" }, "⚠ Choose the one that holds what was decided."), others !== "" && hint(`It could be: ${others}.`)];
  return [
    outputs ? outputs.map((output) => hint(outputInWords(output))) : hint(`${count(classes.length)} classes: ${someOf(classes)}.`),
    first.reason !== "" && hint(`Why this one: ${sentence(first.reason)}`),
    is_weak && h("p", { class: "caution" }, "⚠ This is only a guess; check it.", others !== "" && ` It could also be: ${others}.`),
  ];
}

function inputsTile({ columns }) {
  const inputs = columns.filter(({ role }) => role === "input");
  const titles = (some) => someOf(some.map(({ title }) => title));
  const [ignored, gappy] = [columns.filter(({ role }) => role === "ignored"), inputs.filter(({ gaps }) => gaps > 0)];
  return tile("Inputs", [count(inputs.length), h("small", {}, ` of ${counted(columns.length, "column")}`)],
    ignored.length > 0 && hint(`Ignored: ${titles(ignored)}.`),
    gappy.length > 0 && hint(`With gaps, so they may be missing: ${titles(gappy)}.`));
}

function rowsTile({ rows, table: { doubtful, left_out } }, onclick) {
  return tile("Rows", [count(rows - doubtful), h("small", {}, " to import")],
    doubtful > 0 && hint(`⚠ ${counted(doubtful, "doubtful row")} will be skipped.`),
    left_out > 0 && hint(`${counted(left_out, "row")} left out.`),
    doubtful + left_out === 0 ? hint("None is doubtful or left out.") : h("div", {}, h("button", { class: "link", onclick }, "Show them")));
}

export function summary(corrections, showOddRows) {
  const [about, counts] = [h("div"), h("div", { class: "contents" })];
  const picker = choice("Which column holds the decision?", { onchange: ({ target }) => chooseDecision(corrections, target.value) }, [UNCHOSEN]);
  const menu = picker.control;
  menu.options[0].disabled = true;
  const drawCounts = redrawing(counts, (proposal) => [inputsTile(proposal.table), rowsTile(proposal, showOddRows)]);
  const node = h("div", { class: "thirds" }, h("section", { class: "card stack tile decision-picker" }, picker, about), counts);

  function show(proposal) {
    const titles = proposal.table.columns.map(({ title }) => title);
    if (!titles.includes(menu.value)) menu.value = ""; // Or another file's column would stay on offer.
    offer(menu, [UNCHOSEN, ...titles]);
    menu.value = decisionsOf(proposal.table)[0]?.title ?? "";
    put(about, aboutDecision(proposal));
    drawCounts(proposal);
  }
  return { node, show };
}
