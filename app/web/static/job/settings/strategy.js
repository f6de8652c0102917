// How the job picks its questions.

import { h, hint } from "../../dom.js";
import { StrategyPicker } from "../../strategy_picker.js";
import { settingsForm } from "./settings_form.js";

export function strategy({ refresh }) {
  const picker = new StrategyPicker();
  const settings = settingsForm({
    refresh,
    shown: (job) => picker.fieldsWith(job.strategy),
    change: () => ({ strategy: picker.read() }),
    buttonText: "Save the strategy",
  }, picker.node);
  function update(job) {
    picker.follow(job.strategy);
    settings.update(job);
  }
  const node = h("details", { class: "card", "aria-label": "Generators" },
    h("summary", {}, "Generators"),
    h("div", { class: "stack" }, hint("They choose the questions. The usual settings suit most jobs; a change holds from the next round."), settings.node));
  return { node, update };
}
