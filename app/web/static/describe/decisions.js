// What the donor decides: classes with their meanings, or outputs.

import { cached, hint, keep } from "../dom.js";
import { explained, lines, namesField, proseField } from "../fields.js";
import { columns, folded, stack, subheading } from "./layout.js";
import { Group, Variants } from "./parts/group.js";
import { OUTPUT, variableList } from "./variables.js";

/** A part with a field for each class that is listed. */
class Meanings {
  node = columns();
  #fieldOf = cached((name) => proseField(`Meaning of ${name}`));
  #none = hint("No class is listed yet.");

  constructor(classNames) {
    this.classNames = classNames;
  }

  get texts() {
    const meanings = this.classNames().map((name) => [name, this.#fieldOf(name).texts]);
    return Object.fromEntries(meanings.filter(([, text]) => text)); // Or a new class would count as a new meaning.
  }

  set texts(texts) {
    for (const name of this.classNames()) this.#fieldOf(name).fill();
    for (const [name, text] of Object.entries(texts)) this.#fieldOf(name).texts = text;
  }

  fill(meanings = {}) {
    this.texts = meanings;
  }

  read() {
    return Object.fromEntries(Object.entries(this.texts).map(([name, text]) => [name, text.trim()]).filter(([, text]) => text));
  }

  blame(path, message) {
    return this.#fieldOf(path.join(".")).blame([], message);
  }

  adapt() {
    const nodes = this.classNames().map((name) => this.#fieldOf(name).node);
    keep(this.node, nodes.length ? nodes : [this.#none]);
  }
}

class Classes extends Group {
  constructor() {
    const classes = namesField(explained("Classes", "the possible decisions, one a line"), { placeholder: "accept\nrework\nscrap" });
    const meanings = new Meanings(() => this.names);
    super({ classes, class_descriptions: meanings });
    this.node = stack(classes.node, folded("What each class means", meanings.node));
    classes.input.addEventListener("input", () => this.adapt());
    this.adapt();
  }

  get names() {
    return [...new Set(lines(this.parts.classes.texts))];
  }

  adapt() {
    this.parts.class_descriptions.adapt();
  }
}

export class Decisions extends Variants {
  constructor({ jobExists }) {
    const outputs = new Group({ outputs: variableList(OUTPUT, { jobExists }) }).laidOut((nodes) =>
      stack(subheading("Outputs", "two numbers agree if they are within the tolerance"), nodes.outputs));
    super("decides", "The donor gives", {
      classes: { title: "One class", group: new Classes() },
      outputs: { title: "A number, or several outputs", group: outputs },
    });
    this.menu.input.disabled = jobExists;
  }

  get outputRows() {
    return this.chosen.parts.outputs?.rows ?? [];
  }

  /** What a rule can decide. Each has a `key` that outlasts a change of its name; the classes have no name. */
  get outlines() {
    if (this.chosen instanceof Classes) return [{ key: this.chosen, type: "category", values: this.chosen.names }];
    return this.outputRows.map((row) => ({ key: row, ...row.outline }));
  }

  // The API has no field for the choice: a job has either classes or outputs.

  fill(job = {}) {
    super.fill({ ...job, decides: job.outputs ? "outputs" : "classes" });
  }

  read(mistakes) {
    return this.chosen.read(mistakes);
  }
}
