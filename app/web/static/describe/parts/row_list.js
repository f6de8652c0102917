// A list of rows that can be added and removed, such as features or rules. fields.js says what a part is.

import { h } from "../../dom.js";
import { FieldError } from "../../forms.js";

const firstInput = (row) => row.node.querySelector("label:not([hidden]) > :read-write");

export class RowList {
  rows = [];
  #list = h("div", { class: "stack rows" });
  #adder;

  /**
   * `makeRow(removeButton)` gives a new row, which is a Group. A list that `needsOne` is never
   * empty, and one that `isFixed` offers neither to add nor to remove.
   */
  constructor({ title, addText, makeRow, needsOne = false, isFixed = false }) {
    Object.assign(this, { title, makeRow, needsOne, isFixed });
    this.#list.classList.toggle("needs-one", needsOne);
    this.#adder = h("button", { type: "button", onclick: () => this.#addByHand() }, addText);
    this.node = h("div", { class: "stack" }, this.#list, !isFixed && h("div", {}, this.#adder));
    this.fill();
  }

  get texts() {
    return this.rows.map((row) => row.texts);
  }

  set texts(texts) {
    this.#resize(texts.length);
    texts.forEach((text, index) => (this.rows[index].texts = text));
  }

  fill(values = []) {
    this.#resize(Math.max(values.length, this.needsOne ? 1 : 0));
    this.rows.forEach((row, index) => row.fill(values[index]));
  }

  read(mistakes) {
    const values = this.rows.map((row) => row.read(mistakes));
    const names = values.map(({ name }) => name);
    names.forEach((name, index) => {
      if (name && names.indexOf(name) < index) mistakes.push(this.blame([index, "name"], "another one has this name already"));
    });
    return values;
  }

  /** What has no field of its own stands at the start of its row, or of the list. */
  blame([index, ...rest], message) {
    const row = this.rows[index];
    if (row) return row.blame(rest, message) ?? new FieldError(firstInput(row), message);
    return this.rows[0] && new FieldError(firstInput(this.rows[0]), `${this.title}: ${message}`);
  }

  #resize(length) {
    for (const row of this.rows.splice(length)) row.node.remove();
    while (this.rows.length < length) this.#add();
  }

  #add() {
    const remover = h("button", { type: "button", class: "quiet remove", onclick: () => this.#removeByHand(row) }, "Remove");
    const row = this.makeRow(!this.isFixed && remover);
    this.rows.push(row);
    this.#list.append(row.node);
    return row;
  }

  #addByHand() {
    firstInput(this.#add()).focus();
    this.#tellOfChange();
  }

  #removeByHand(row) {
    this.rows.splice(this.rows.indexOf(row), 1);
    row.node.remove();
    this.#adder.focus({ preventScroll: true });
    this.#tellOfChange();
  }

  #tellOfChange() {
    this.node.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
