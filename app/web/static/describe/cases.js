// The description of a job whose donor decides each case by itself.

import { h, hint } from "../dom.js";
import { explained, linesField, proseField } from "../fields.js";
import { Decisions } from "./decisions.js";
import { columns, heading, panel, stack } from "./layout.js";
import { Group } from "./parts/group.js";
import { ruleList } from "./rules.js";
import { caseSettings } from "./settings.js";
import { FEATURE, variableList } from "./variables.js";

export class Cases extends Group {
  /** A job that exists has its settings on its own page. */
  constructor({ jobExists = false } = {}) {
    const decisions = new Decisions({ jobExists });
    const settings = jobExists ? [] : [caseSettings()];
    super({
      features: variableList(FEATURE, { jobExists }),
      constraints: linesField(explained("Constraints", "what every real case meets, one a line"), { code: true, placeholder: "depth <= 30 * length", ifEmpty: [] }),
      description: proseField(explained("Instructions", "the labeller sees them with every case"), { rows: 3 }),
      rules: ruleList(decisions),
    }, [decisions, ...settings]);
    this.decisions = decisions;
    this.parts.constraints.input.id = "constraints";
    this.laidOut(({ features, constraints, description, rules }) => stack(
      panel(heading("Decision", "what the clone is to give"), columns(decisions.menu.node), decisions.node),
      panel(heading("Features", "what the donor looks at"), features, constraints),
      h("section", { id: "known", class: "card stack" },
        heading("What you already know", "optional"),
        description,
        hint("The clone always obeys a rule. Where several hold, the first decides."),
        rules),
      settings.map(({ node }) => node)));
  }

  /** The rows of the features and the outputs. */
  get variables() {
    return [...this.parts.features.rows, ...this.decisions.outputRows];
  }
}
