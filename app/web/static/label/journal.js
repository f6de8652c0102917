// What outlives a reload: the answers that can be undone, and the order of the cases, and the classes' keys.

import { jobPath, session } from "../api.js";
import { numberClasses } from "./numbers.js";

const UNDO_DEPTH = 20;
const KEY = `labelling ${jobPath} ${session}`;
const CLASSES_KEY = `classes ${jobPath}`;
const NUMBERS_KEY = `class numbers ${jobPath}`;

function keep(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full. No answer is lost by that here, and the outbox reports it.
  }
}

export class Journal {
  constructor() {
    const { order = [], done = [], total = 0 } = JSON.parse(localStorage.getItem(KEY)) ?? {};
    /** The ids of the queries that were held last. */
    this.order = order;
    /** Records of `{ number, query, answer }`, oldest first. Earlier versions stored no number. */
    this.done = done.map((record, index) => ({ number: total - done.length + index + 1, ...record }));
    this.total = total;
    /** In the order of their buttons. */
    this.classes = JSON.parse(localStorage.getItem(CLASSES_KEY)) ?? [];
    /** What to type for each class. */
    this.numbers = new Map(JSON.parse(localStorage.getItem(NUMBERS_KEY)));
  }

  /** The record before this one, or the latest if there is none. */
  before(record) {
    return record ? this.done[this.done.indexOf(record) - 1] : this.done.at(-1);
  }

  add(query, answer) {
    this.total += 1;
    this.done = [...this.done, { number: this.total, query, answer }].slice(-UNDO_DEPTH);
    this.#save();
  }

  /** Reverses `add`. */
  takeBack(queryId) {
    this.total -= 1;
    this.done = this.done.filter(({ query }) => query.id !== queryId);
    this.#save();
  }

  /** Without an answer, the query counts as never answered. */
  amend(queryId, answer) {
    const record = this.done.find(({ query }) => query.id === queryId);
    if (!record) return;
    if (answer) record.answer = answer;
    else this.done = this.done.filter((other) => other !== record);
    this.#save();
  }

  keepOrder(queries) {
    this.order = queries.map(({ id }) => id);
    this.#save();
  }

  /** New classes go last, wherever the job lists them. Gives those `added`, and those `renumbered` for them. */
  learnClasses(classes) {
    const added = classes.filter((name) => !this.classes.includes(name));
    this.classes = [...this.classes.filter((name) => classes.includes(name)), ...added];
    const earlier = this.numbers;
    this.numbers = numberClasses(this.classes, earlier);
    if (added.length) keep(CLASSES_KEY, this.classes);
    if (this.numbers.size !== earlier.size) keep(NUMBERS_KEY, [...this.numbers]);
    const renumbered = this.classes.filter((name) => earlier.has(name) && earlier.get(name) !== this.numbers.get(name));
    return { added, renumbered };
  }

  #save() {
    keep(KEY, { order: this.order, done: this.done, total: this.total });
  }
}
