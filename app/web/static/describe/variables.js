// The rows that describe features and outputs.

import { jobId } from "../api.js";
import { choice, field, h, textArea } from "../dom.js";
import { TYPES, isNumber } from "../features.js";
import { typedNumber } from "../typed.js";
import { lines, numberIn, readWith, textIn } from "./inputs.js";
import { removeButton } from "./rows.js";

const isNamed = ({ type }) => type === "ordinal" || type === "category";
const hasRange = (state) => isNumber(state) && !state.listed;
const always = () => true;

const number = (title, name, more) => field(title, { name, inputmode: "decimal", ...more });
const bound = (title, name) => field(title, { name, required: true }); // A number pad may lack the minus.
const explained = (title, text) => [title, " ", h("span", { class: "hint" }, text)];

/** For each field: what makes it, and whether it applies to a row in a given state. */
const FIELDS = {
  low: [() => bound("Lowest", "low"), hasRange],
  high: [() => bound("Highest", "high"), hasRange],
  step: [() => number("Step", "step", { placeholder: "any" }), hasRange],
  unit: [() => field("Unit", { name: "unit", maxlength: 40 }), isNumber],
  scale: [() => choice("Scale", { name: "scale" }, ["linear", "log"]), isNumber],
  tolerance: [() => number("Tolerance, ±", "tolerance", { placeholder: "2% of the range" }), isNumber],
  values: [() => textArea("Values, one a line", { name: "values", rows: 3, required: true }), isNamed],
  description: [() => textArea(explained("Description", "for the labeller"), { name: "description", rows: 2, maxlength: 4000 }), always],
  when: [() => field("Applies only when", { name: "when", class: "code", placeholder: "always" }), always],
  missing: [() => number("Missing in % of cases", "missing", { placeholder: "never" }), always],
  formula: [() => field("Worked out by the formula", { name: "formula", class: "code", placeholder: "none" }), hasRange],
  listed: [() => textArea(explained("Only these numbers", "one a line"), { name: "listed", rows: 3 }), (state) => isNumber(state) && !state.formula],
  circular: [() => choice("An angle", { name: "circular" }, [["", "no"], ["true", "yes: its ends meet"]]), hasRange],
};
const LAYOUTS = {
  Feature: { plain: ["low", "high", "step", "unit", "scale", "values"], folded: ["description", "when", "missing", "formula", "listed", "circular"] },
  Output: { plain: ["low", "high", "unit", "tolerance", "values"], folded: ["description", "step", "scale"] },
};

const asPercent = (share) => String(Number((100 * share).toPrecision(12)));

/** The texts of the fields, from a feature or an output as the service gives it. */
function textsOf({ values, missing, circular, ...others }) {
  const list = { [isNumber(others) ? "listed" : "values"]: values?.join("\n") };
  return { ...others, ...list, missing: missing && asPercent(missing), circular: circular ? "true" : "" };
}

export class VariableRow {
  /** `kind` is "Feature" or "Output". Once the job exists, a row keeps its name and type. */
  constructor(kind, given = {}) {
    Object.assign(this, { kind, given });
    const { plain, folded } = LAYOUTS[kind];
    this.labels = new Map([...plain, ...folded].map((name) => [name, FIELDS[name][0]()]));
    const labelsOf = (names) => names.map((name) => this.labels.get(name));
    const more = h("details", { class: "minor" }, h("summary", {}, "More"), h("div", { class: "columns" }, labelsOf(folded)));
    this.node = h("fieldset", { class: "feature", oninput: () => this.#showWhatApplies() },
      field(`${kind} name`, { name: "name", required: true, maxlength: 200, disabled: Boolean(jobId) }),
      choice("Type", { name: "type", disabled: Boolean(jobId) }, TYPES),
      labelsOf(plain),
      !jobId && removeButton(),
      more);
    this.inputs = this.node.elements;
    for (const [name, text] of Object.entries(textsOf(given))) {
      if (text != null && this.inputs[name]) this.inputs[name].value = text;
    }
    this.firstTexts = new Map([...this.inputs].map((input) => [input.name, input.value]));
    this.#showWhatApplies();
    // What has been set is not hidden.
    more.open = ["when", "missing", "formula", "listed", "circular"].some((name) => this.#text(name));
  }

  /** As far as it can be told while the row is being written. */
  get outline() {
    return { name: this.inputs.name.value.trim(), type: this.inputs.type.value, values: lines(this.inputs.values.value) };
  }

  read() {
    const { name, type, values } = this.outline;
    const numbers = ["low", "high", "step", "tolerance"].map((key) => [key, this.inputs[key] && numberIn(this.inputs[key])]);
    const texts = ["unit", "scale", "description", "when", "formula"].map((key) => [key, this.#text(key)]);
    return {
      name,
      type,
      ...Object.fromEntries([...numbers, ...texts]),
      values: isNamed({ type }) ? values : this.#listed(),
      missing: this.#missing(),
      circular: this.#text("circular") && true,
      ...this.#untouched(["when", "formula", "missing"]),
    };
  }

  /** The input for the field that the service names. */
  inputFor(name) {
    const input = this.inputs[name === "values" && this.#text("listed") ? "listed" : name];
    return input && !input.labels[0].hidden ? input : this.inputs.name;
  }

  #text(name) {
    return this.inputs[name] && textIn(this.inputs[name]);
  }

  /** These go back as they came. A field drops line breaks and rounds, which would count as a change. */
  #untouched(names) {
    const kept = names.filter((name) => this.#text(name) && this.inputs[name].value === this.firstTexts.get(name));
    return Object.fromEntries(kept.map((name) => [name, this.given[name]]));
  }

  #listed() {
    return this.#text("listed") && readWith(this.inputs.listed, (text) => lines(text).map(typedNumber));
  }

  #missing() {
    const text = this.#text("missing");
    if (!text) return undefined;
    return readWith(this.inputs.missing, () => {
      const percent = typedNumber(text.replace(/%$/, ""));
      if (percent < 0 || percent >= 100) throw new Error("must be at least 0, and below 100");
      return Number((percent / 100).toPrecision(12));
    });
  }

  #showWhatApplies() {
    const filled = (name) => Boolean(this.inputs[name]?.value.trim());
    const state = { type: this.inputs.type.value, listed: filled("listed"), formula: filled("formula") };
    for (const [name, label] of this.labels) {
      label.hidden = label.control.disabled = !FIELDS[name][1](state);
    }
    this.inputs.low.required = this.inputs.high.required = !state.formula;
    this.node.ariaLabel = this.outline.name;
  }
}
