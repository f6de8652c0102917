// What outlives a reload: the answers that can be undone, and the order of the cases.

import { jobPath, session } from "../api.js";
import { keep, read } from "./storage.js";

const UNDO_DEPTH = 20;
const KEY = `labelling ${jobPath} ${session}`;

export class Journal {
  constructor() {
    const { order = [], done = [], total = 0 } = read(KEY) ?? {};
    /** The ids of the queries that were held last. */
    this.order = order;
    /** Records of `{ number, query, answer }`, oldest first. Earlier versions stored no number. */
    this.done = done.map((record, index) => ({ number: total - done.length + index + 1, ...record }));
    this.total = total;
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

  #save() {
    keep(KEY, { order: this.order, done: this.done, total: this.total });
  }
}
