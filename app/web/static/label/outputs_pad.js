// Answers with a value for each output. Enter goes from one to the next, and from the last it sends.

import { byId, put } from "../dom.js";
import { isNumber } from "../features.js";
import { TEXT_GAP_MS, isPlain } from "./keys.js";
import { ChoiceRow, NumberRow } from "./output_rows.js";
import { isPaused, pause } from "./pause.js";

const IN_A_NUMBER = /^[\d.,+−-]$/;

export class OutputsPad {
  again = "Change it, and send it again.";
  prompt = "";
  isHalfPicked = false;
  #drafts = new Map(); // The entries of open cases that have left the screen, by query id.
  #openId = null; // Of the case on screen, unless it has an answer.
  #filledFor;

  constructor({ outputs }, { give }) {
    this.give = give;
    this.rows = outputs.map((output, index) =>
      isNumber(output)
        ? new NumberRow(output, `output-${index}`, index === outputs.length - 1)
        : new ChoiceRow(output, `output-${index}`, (row, name) => this.#pick(row, name)));
    put(byId("outputs"), this.rows.map((row) => row.node));
    byId("outputs").hidden = byId("send").hidden = false;
    byId("send").addEventListener("click", () => this.#send());
  }

  learn({ outputs }) {
    return this.rows.map((row, index) => row.learn(outputs[index])).filter(Boolean).join(" ");
  }

  /** A case shows only what was entered for it: its `earlier` answer, or what was left unsent. */
  show(query, earlier) {
    const key = JSON.stringify([query.id, earlier && (earlier.outputs ?? {})]);
    if (key === this.#filledFor) return;
    if (this.#openId) this.#drafts.set(this.#openId, this.#entries);
    this.#filledFor = key;
    this.#openId = earlier ? null : query.id;
    const answered = (row) => (earlier.outputs ? row.entryFor(earlier.outputs[row.output.name]) : "");
    this.#entries = earlier ? this.rows.map(answered) : (this.#drafts.get(query.id) ?? []);
    if (this.#focused) this.#focused.focus({ preventScroll: true }); // Selects the new text.
  }

  begin() {
    // In a pause, the keys that are coming were meant for another case. On a touch screen, the
    // keyboard would come up and cover this one.
    const start = isPaused() || matchMedia("(pointer: coarse)").matches ? byId("question") : this.rows[0];
    start.focus({ preventScroll: true });
  }

  snapshot() {
    const [key, entries] = [this.#filledFor, this.#entries];
    return () => key === this.#filledFor && (this.#entries = entries);
  }

  /** All that is typed in a field stays there, but for a letter at its start, which may be a shortcut. */
  takesAsTyping(event) {
    if (event.key.length > 1 || !isPlain(event)) return false;
    const isNumeric = IN_A_NUMBER.test(event.key);
    if (this.#focused instanceof NumberRow) return isNumeric || !this.#focused.isAtStart;
    if (!isNumeric) return false;
    if (isPaused()) {
      pause(TEXT_GAP_MS); // What follows is dropped too: without its start, it would be another number.
      return true;
    }
    if (!this.#focused) (this.#firstOpen ?? this.rows[0]).focus();
    return this.#focused instanceof NumberRow;
  }

  press(key, event) {
    const row = this.#focused;
    if (/^\d$/.test(key) && row instanceof ChoiceRow) {
      event.preventDefault(); // Or the digit would land in the field that comes next.
      if (row.menu.type(key)) this.#pickTyped(row);
      else row.draw();
    } else if (key === "Enter" && row?.menu?.digits) {
      event.preventDefault();
      this.#pickTyped(row);
    } else if (key === "Enter" && !event.target.matches("button")) {
      this.#enter(row);
    } else if ((key === "Escape" || key === "Backspace") && row?.menu?.digits) {
      row.menu.take();
      row.draw();
    } else {
      return false;
    }
    return true;
  }

  get #entries() {
    return this.rows.map((row) => row.entry);
  }

  set #entries(entries) {
    this.rows.forEach((row, index) => (row.entry = entries[index] ?? ""));
  }

  get #focused() {
    return this.rows.find((row) => row.node.contains(document.activeElement));
  }

  get #firstOpen() {
    return this.rows.find((row) => !row.entry);
  }

  #after(row) {
    return this.rows[this.rows.indexOf(row) + 1];
  }

  #pick(row, name) {
    if (isPaused()) return;
    row.entry = name;
    (this.#after(row) ?? row).focus();
  }

  #pickTyped(row) {
    const { digits } = row.menu;
    const name = row.menu.take();
    row.draw();
    if (name) return this.#pick(row, name);
    row.refuse(`No choice has the key ${digits}.`);
    pause(TEXT_GAP_MS); // It may be the start of a number that was meant for a field.
  }

  #enter(row) {
    if (isPaused() && !row?.entry) return; // The last case's Enter, pressed twice.
    if (!row) return (this.#firstOpen ?? this.rows.at(-1)).focus();
    if (!this.#after(row)) return this.#send();
    (row.check() ? this.#after(row) : row).focus();
  }

  #send() {
    if (isPaused()) return;
    const [wrong] = this.rows.filter((row) => !row.check());
    if (!wrong) return this.give({ outputs: Object.fromEntries(this.rows.map((row) => [row.output.name, row.read()])) });
    wrong.focus();
    wrong.node.scrollIntoView({ block: "nearest" });
  }
}
