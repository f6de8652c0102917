// Parts that together make an object. fields.js says what a part is.

import { h } from "../../dom.js";
import { menuField } from "../../fields.js";

export class Group {
  /** `parts` are by their names in the object. Each of the `inlined` gives several of its fields. */
  constructor(parts, inlined = []) {
    Object.assign(this, { parts, inlined });
  }

  /** Sets the `node`. `layout` is given the parts' nodes, by name. */
  laidOut(layout) {
    this.node = layout(this.#map((part) => part.node));
    return this;
  }

  get texts() {
    return Object.assign(this.#map((part) => part.texts), ...this.inlined.map((part) => part.texts));
  }

  set texts(texts) {
    for (const part of this.inlined) part.texts = texts;
    for (const [name, part] of Object.entries(this.parts)) if (name in texts) part.texts = texts[name];
    this.adapt();
  }

  fill(value = {}) {
    for (const part of this.inlined) part.fill(value);
    for (const [name, part] of Object.entries(this.parts)) part.fill(value[name]);
    this.adapt();
  }

  read(mistakes) {
    return Object.assign(this.#map((part) => part.read(mistakes)), ...this.inlined.map((part) => part.read(mistakes)));
  }

  blame(path, message) {
    const [name, ...rest] = path;
    if (Object.hasOwn(this.parts, name)) return this.parts[name].blame(rest, message);
    return this.inlined.map((part) => part.blame(path, message)).find(Boolean);
  }

  /** For a subclass whose parts depend on each other: bring them into line. */
  adapt() {}

  #map(valueOf) {
    return Object.fromEntries(Object.entries(this.parts).map(([name, part]) => [name, valueOf(part)]));
  }
}

/** Several groups, and a `menu` that says which one counts. Its choice is the object's field `tag`. */
export class Variants {
  /** `variants` has a {title, group} for each value of the tag. */
  constructor(tag, title, variants) {
    Object.assign(this, { tag, variants });
    this.menu = menuField(title, Object.entries(variants).map(([name, variant]) => [name, variant.title]));
    this.node = h("div", {}, Object.values(variants).map(({ group }) => group.node));
    this.menu.input.addEventListener("input", () => this.#showChosen());
    this.#showChosen();
  }

  get chosen() {
    return this.variants[this.menu.texts].group;
  }

  get texts() {
    return { [this.tag]: this.menu.texts, ...this.chosen.texts };
  }

  set texts(texts) {
    this.menu.texts = texts[this.tag];
    this.#showChosen();
    this.chosen.texts = texts;
  }

  fill(value = {}) {
    this.menu.fill(value[this.tag]);
    this.#showChosen();
    this.chosen.fill(value);
  }

  read(mistakes) {
    return { [this.tag]: this.menu.texts, ...this.chosen.read(mistakes) };
  }

  blame(path, message) {
    return path.length ? this.chosen.blame(path, message) : this.menu.blame([], message);
  }

  #showChosen() {
    for (const { group } of Object.values(this.variants)) group.node.hidden = group !== this.chosen;
  }
}
