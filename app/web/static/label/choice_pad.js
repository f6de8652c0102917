// Answers with one press: for a job with classes, or one whose only output is a choice.

import { byId, redrawing } from "../dom.js";
import { namesOf, valueNamed } from "../outputs.js";
import { about } from "./help.js";
import { betweenClasses } from "./answers.js";
import { Menu } from "./menu.js";
import { GLANCE_MS, isPaused } from "./pause.js";

export class ChoicePad {
  again = "Choose again.";
  #output; // Undefined in a job with classes.
  #descriptions;
  #between = null; // The classes picked so far for "between two".
  #begunTooSoon = false; // Of the number that is being typed.
  #betweenTappedAt = -Infinity;

  constructor(sheet, { give, redraw }) {
    Object.assign(this, { give, redraw });
    this.menu = new Menu(sheet.outputs?.[0]);
    byId("classes").hidden = false;
    byId("between").hidden = Boolean(sheet.outputs);
    byId("between").addEventListener("click", (event) => {
      // A double tap would switch it off again, and the first class picked would be stored as firm.
      if (event.timeStamp - this.#betweenTappedAt < GLANCE_MS) return;
      this.#betweenTappedAt = event.timeStamp;
      this.#toggleBetween();
    });
  }

  learn({ classes, class_descriptions = {}, outputs }) {
    this.#output = outputs?.[0];
    this.#descriptions = new Map(Object.entries(class_descriptions));
    return this.menu.learn(this.#output ? namesOf(this.#output) : classes);
  }

  get prompt() {
    if (this.menu.prompt || !this.#between) return this.menu.prompt;
    return this.#between.length ? `Between “${this.#between[0]}” and which other?` : "Between which two?";
  }

  get isHalfPicked() {
    return Boolean(this.#between || this.menu.digits);
  }

  /** Drops the last pick. */
  stepBack() {
    if (this.menu.digits) this.menu.digits = "";
    else this.#between = this.#between.length ? [] : null;
    this.redraw();
  }

  show() {
    const { names } = this.menu;
    this.#drawButtons(names, names.map((name) => this.#descriptions.get(name)));
    byId("between").setAttribute("aria-pressed", Boolean(this.#between));
    names.forEach((name, index) => {
      byId("classes").children[index].ariaPressed = this.#between && String(this.#between.includes(name));
    });
    this.#drawOutput(this.#output);
  }

  begin() {
    this.#between = null;
    this.menu.digits = "";
  }

  snapshot() {
    const between = this.#between;
    return () => {
      this.begin();
      this.#between = between;
    };
  }

  takesAsTyping() {
    return false;
  }

  press(key, event) {
    if (/^\d$/.test(key)) {
      this.#typeDigit(key);
    } else if (key === "Enter" && this.menu.digits) {
      event.preventDefault();
      this.#enterNumber();
    } else if ((key === "Escape" || key === "Backspace") && this.isHalfPicked) {
      this.stepBack();
    } else if (key === "B" && !this.#output) {
      this.#toggleBetween();
    } else {
      return false;
    }
    return true;
  }

  #drawOutput = redrawing(byId("asked"), (output) => output && [output.name, about(output)]);

  #drawButtons = redrawing(byId("classes"), (names, descriptions) =>
    names.map((name, index) => {
      // A double click must not pick a class and drop it again.
      const onclick = (event) => !(event.detail > 1 && this.#between?.includes(name)) && this.#choose(name);
      return this.menu.button(name, onclick, descriptions[index]);
    }));

  #choose(name) {
    this.menu.digits = "";
    if (this.#output) return this.give({ outputs: { [this.#output.name]: valueNamed(this.#output, name) } });
    if (!this.#between) return this.give({ label: name });
    const picked = this.#between.includes(name) ? [] : [...this.#between, name];
    if (picked.length === 2) return this.give(betweenClasses(picked));
    this.#between = picked;
    this.redraw();
  }

  #toggleBetween() {
    this.#between = this.#between ? null : [];
    this.menu.digits = "";
    this.redraw();
  }

  #typeDigit(digit) {
    // A number begun too soon is dropped whole: without its first digit it would be another class.
    if (!this.menu.digits) this.#begunTooSoon = isPaused() && !this.#between;
    if (this.menu.type(digit)) this.#enterNumber();
    else this.redraw();
  }

  #enterNumber() {
    const name = this.menu.take();
    if (name && !this.#begunTooSoon) this.#choose(name);
    else this.redraw();
  }
}
