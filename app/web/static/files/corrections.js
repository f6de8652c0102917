// What a person has said about how to read a file. Each correction is listed, and can be taken back.

import { h, put } from "../dom.js";

const LISTS = ["outputs", "skip_rows", "keep_rows", "missing", "ignore", "inputs"];
// These decide which titles a table has, and which rows.
const TITLES_DEPEND_ON = ["sheet", "header_row", "delimiter", "encoding"];
const ROWS_DEPEND_ON = ["sheet"];

export const isList = (option) => LISTS.includes(option);
/** "types.Line 1.2" is ["types", "Line 1.2"]. */
const parts = (option) => option.split(/\.(.*)/s, 2);

export const isOfRow = ({ option }) => option === "skip_rows" || option === "keep_rows";
const isOfColumn = ({ option }) => ["roles", "types", "columns", "outputs", "ignore", "inputs"].includes(parts(option)[0]);

/**
 * A correction is {option, value, words}. Under one `key`, the last replaces the others.
 * Of those that share a `group`, only the last is listed; if that is taken back, the one before it holds.
 */
export class Corrections {
  #made = new Map();
  #listeners = [];
  #list = h("ul", { class: "chips", "aria-label": "Your corrections", tabindex: -1 });
  #lapsed = [];
  #lapse = h("p", { class: "hint caution", role: "status", hidden: true });
  node = h("div", { class: "contents" }, this.#list, this.#lapse);

  onChange(listener) {
    this.#listeners.push(listener);
  }

  get(key) {
    return this.#made.get(key);
  }

  /** The newest is last. */
  get all() {
    return [...this.#made.values()];
  }

  set(key, correction) {
    this.#remove(key);
    this.#forgetWhatDependsOn(correction.option);
    this.#made.set(key, correction);
    this.#changed();
  }

  takeBack(key) {
    this.#remove(key);
    this.#changed();
  }

  /** Drops those that no longer apply, for another file. */
  forget(isOutdated = () => true) {
    this.#drop(isOutdated);
    this.#changed();
  }

  /** As an upload's fields. */
  get options() {
    const options = {};
    for (const { option, value } of this.all) {
      const [name, entry] = parts(option);
      if (entry !== undefined) options[name] = { ...options[name], [entry]: value };
      else if (isList(name)) options[name] = [...(options[name] ?? []), value];
      else options[name] = value;
    }
    return options;
  }

  #remove(key) {
    if (this.#made.has(key)) this.#forgetWhatDependsOn(this.#made.get(key).option);
    this.#made.delete(key);
  }

  #drop(isOutdated) {
    this.#made = new Map([...this.#made].filter(([, correction]) => !isOutdated(correction)));
  }

  #forgetWhatDependsOn(option) {
    const dependsOnIt = (other) =>
      (TITLES_DEPEND_ON.includes(option) && isOfColumn(other)) ||
      (ROWS_DEPEND_ON.includes(option) && (isOfRow(other) || other.option === "header_row"));
    this.#lapsed.push(...this.all.filter(dependsOnIt).map(({ words }) => words));
    this.#drop(dependsOnIt);
  }

  #changed() {
    const listed = new Map([...this.#made].map(([key, { words, group }]) => [group || key, [key, words]]));
    this.#lapse.hidden = !this.#lapsed.length;
    put(this.#lapse, `⚠ Taken back, as the table may now be another: ${this.#lapsed.splice(0).join("; ")}.`);
    put(this.#list, [...listed.values()].map(([key, words]) => {
      const onclick = () => {
        this.#list.focus({ preventScroll: true }); // The button is about to go.
        this.takeBack(key);
      };
      return h("li", {}, words, h("button", { type: "button", class: "quiet", "aria-label": `Take back: ${words}`, onclick }, "✕"));
    }));
    for (const listener of this.#listeners) listener();
  }
}
