// The clone in words: which features matter, and a short rule list for each output.

import { call } from "../../api.js";
import { card, h, hint, table } from "../../dom.js";
import { percent, roughly, withUnit } from "../../features.js";
import { inYesAndNo, namedValue } from "../../outputs.js";
import { clonePath } from "./chooser.js";
import { workedOut } from "./worked_out.js";

const MOST_FEATURES = 8;
const OUTDATED = "These rules are of an earlier clone. Work them out again for the present one.";

const withShares = (shares, name = String) => shares.map(([text, share]) => `${name(text)} ${percent(share, 0)}`).join(" · ");

/** Without an `output`, it is of the job's classes. */
function account({ importance, class_shares, rules, agreement, mean_error }, clone, output) {
  const features = Object.entries(importance).sort((a, b) => b[1] - a[1]);
  const decisions = Object.entries(class_shares).filter(([, share]) => share > 0);
  const condition = ({ text, known }) => [inYesAndNo(text, clone), known && h("span", { class: "hint" }, " (the job's own rule)")];
  const row = (rule) => [condition(rule), namedValue(output, rule.label), percent(rule.share, 0)];
  const share = `${percent(agreement.agreement)} of random cases`;
  const fact = (title, text) => h("p", {}, h("strong", {}, `${title}: `), text);
  return [
    output && h("h3", {}, output.name),
    fact(`How often a change of one feature changes ${output?.name ?? "the decision"}`, withShares(features.slice(0, MOST_FEATURES))),
    features.length > MOST_FEATURES && h("details", { class: "minor" }, h("summary", {}, "The other features"), withShares(features.slice(MOST_FEATURES))),
    decisions.length > 0 && fact("How often it gives each", withShares(decisions, (text) => namedValue(output, text))),
    table(["If", "Then", "Share of cases"], rules.map(row)),
    hint("The first rule that holds decides. ", mean_error === undefined
      ? `These rules give the clone's answer on ${share}.`
      : `These rules are within the tolerance of the clone on ${share}, and ${withUnit(output, roughly(mean_error))} from it on average.`),
  ];
}

export function explanation() {
  let clone;
  async function work() {
    const explained = clone;
    const found = await call("GET", clonePath(explained, "explanation"));
    return explained.outputs?.map((output) => account(found.outputs[output.name], explained, output)) ?? account(found, explained);
  }
  const rules = workedOut(work, OUTDATED, h("button", {}, "Work out the rules"));

  function update(view) {
    clone = view.clone;
    rules.follow(view.chosen.release, view.chosen.version);
  }
  return { node: card("The clone in words", hint("Which features matter, and a short list of rules that sums the clone up."), rules.node), update };
}
