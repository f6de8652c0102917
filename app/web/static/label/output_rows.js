// One output of an answer: a field for a number, or buttons for a choice.
// A row's `entry` is what is typed or picked, as text. `read` gives its value, or throws why it has none.

import { h, put, redrawing } from "../dom.js";
import { exactly, withUnit } from "../features.js";
import { namesOf, valueNamed } from "../outputs.js";
import { asTyped, inputMode, meanings, typedOutput } from "../typed.js";
import { about } from "./help.js";
import { Menu } from "./menu.js";

const KANA_SIGNS = { "。": ".", "、": ",", "ー": "-" };

/** Japanese input gives full-width digits, and its own signs on the keys of point, comma and minus. */
const narrow = (text) => text.replace(/[！-～。、ー]/g, (sign) => KANA_SIGNS[sign] ?? sign.normalize("NFKC"));

class Row {
  constructor(id) {
    this.problem = h("p", { id: `${id}-problem`, class: "problem", role: "alert" });
    this.about = h("div", { id: `${id}-about` });
    this.drawAbout = redrawing(this.about, (description) => about({ description }));
    this.describedBy = `${id}-hint ${id}-about ${id}-problem`;
  }

  /** Gives whether the row has a value. If not, it says why. */
  check() {
    try {
      this.read();
      return true;
    } catch ({ message }) {
      this.refuse(`${message[0].toUpperCase()}${message.slice(1)}.`);
      return false;
    }
  }

  /** Without a message, the last one goes. */
  refuse(message = "") {
    put(this.problem, message);
    this.control.ariaInvalid = message ? "true" : null;
  }
}

export class NumberRow extends Row {
  constructor({ name }, id, isLast) {
    super(id);
    this.control = h("input", {
      id,
      autocomplete: "off",
      spellcheck: "false",
      enterkeyhint: isLast ? "send" : "next",
      "aria-describedby": this.describedBy,
      oninput: () => this.#changed(),
    });
    this.unit = h("span", { class: "unit" });
    this.hint = h("span", { id: `${id}-hint`, class: "hint" });
    this.echo = h("p", { class: "hint echo", role: "status" });
    this.node = h("div", { class: "output" },
      h("div", { class: "name" }, h("label", { for: id }, name), this.hint),
      this.about,
      h("div", { class: "number" }, this.control, this.unit),
      this.echo,
      this.problem);
  }

  learn(output) {
    this.output = output;
    this.control.inputMode = inputMode(output);
    put(this.unit, output.unit);
    put(this.hint, output.type === "integer" && "a whole number, ", withUnit(output, `${output.low} to ${output.high}`));
    this.drawAbout(output.description);
    return "";
  }

  get entry() {
    return this.control.value;
  }

  set entry(text) {
    this.control.value = text;
    this.#changed();
  }

  entryFor(value) {
    return asTyped(value);
  }

  /** Whether the next character would be the only one. */
  get isAtStart() {
    return this.control.selectionEnd - this.control.selectionStart === this.entry.length;
  }

  read() {
    return typedOutput(this.output, narrow(this.entry));
  }

  focus(options) {
    this.control.focus(options);
    this.control.setSelectionRange(0, this.entry.length);
  }

  /** Where only the range tells what 1,234 means, the row says what it is taken for. */
  #changed() {
    this.refuse();
    put(this.echo);
    if (meanings(narrow(this.entry)).length < 2) return;
    try {
      put(this.echo, `Read as ${withUnit(this.output, this.read())}.`);
    } catch {
      // It may not be finished. `check` refuses it if it is.
    }
  }
}

export class ChoiceRow extends Row {
  #picked = "";

  constructor(output, id, onPick) {
    super(id);
    this.menu = new Menu(output);
    this.hint = h("span", { id: `${id}-hint`, class: "hint", role: "status" });
    this.control = h("div", { class: "options", role: "group", tabindex: -1, "aria-labelledby": id, "aria-describedby": this.describedBy });
    this.drawButtons = redrawing(this.control, (names) => names.map((one) => this.menu.button(one, () => onPick(this, one))));
    this.node = h("div", { class: "output" },
      h("div", { class: "name" }, h("span", { id }, output.name), this.hint),
      this.about,
      this.control,
      this.problem);
  }

  learn(output) {
    this.output = output;
    const news = this.menu.learn(namesOf(output));
    this.drawAbout(output.description);
    this.draw();
    return news;
  }

  draw() {
    this.drawButtons(this.menu.names);
    this.menu.names.forEach((name, index) => (this.control.children[index].ariaPressed = String(name === this.#picked)));
    if (this.hint.textContent !== this.menu.prompt) put(this.hint, this.menu.prompt);
  }

  get entry() {
    return this.#picked;
  }

  set entry(name) {
    this.#picked = name;
    this.menu.digits = "";
    this.refuse();
    this.draw();
  }

  entryFor(value) {
    return exactly(value);
  }

  read() {
    if (!this.#picked) throw new Error("choose one");
    return valueNamed(this.output, this.#picked);
  }

  focus(options) {
    this.control.focus(options);
  }
}
