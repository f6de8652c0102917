// Answers wait here, in the browser's storage, until the service has acknowledged them.
// Those that it refuses stay too, until the labeller has read why.

import { call, jobPath, sleep } from "../api.js";
import { sentence } from "../dom.js";
import { covers, storedAnswer } from "./answers.js";
import { read, write } from "./storage.js";

const RETRY_MS = 1000;
// A hold lapses by itself, as the tab that would release it may be gone.
const HOLD_MS = 3000;
const ANSWERED_ELSEWHERE = "You had already answered this case on another device or tab.";
const GONE = "The case or its job has been deleted.";
const BUDGET_SPENT = "The job has all the answers that its budget allows.";

const isHeld = ({ heldAt }) => Boolean(heldAt) && Math.abs(Date.now() - heldAt) < HOLD_MS;

export class Outbox {
  #sending = false;
  #held = new Set();
  #timer;

  /** Keyed by person, not by link, so that a new link sends what a revoked one could not. */
  constructor(labeller, { onChange, onRefusal }) {
    Object.assign(this, { onChange, onRefusal, stuck: false });
    this.key = `outbox ${jobPath} ${labeller}`;
    this.refusalsKey = `refusals ${jobPath} ${labeller}`;
  }

  get entries() {
    return read(this.key) ?? [];
  }

  /** Each is an entry with its `reason`, and the answer that is `stored` instead, if any. */
  get refusals() {
    return read(this.refusalsKey) ?? [];
  }

  /** The entry to send next, if it may go. */
  get due() {
    const [entry] = this.entries;
    return entry && !isHeld(entry) ? entry : null;
  }

  holds(queryId) {
    return this.entries.some((entry) => entry.queryId === queryId);
  }

  /** Takes `{ queryId, number, answer, corrects }`, and gives its id. Throws if the browser cannot store it. */
  add(entry, { hold }) {
    const id = Math.random();
    write(this.key, [...this.entries, { id, ...entry, heldAt: hold ? Date.now() : 0 }]);
    if (hold) this.#held.add(id);
    return id;
  }

  /** Gives false if it is too late. */
  withdraw(id) {
    const { entries } = this;
    if (!entries.some((entry) => entry.id === id && isHeld(entry))) return false;
    write(this.key, entries.filter((entry) => entry.id !== id));
    return true;
  }

  /** Send what this tab has held. */
  release() {
    if (!this.#held.size) return;
    write(this.key, this.entries.map((entry) => (this.#held.has(entry.id) ? { ...entry, heldAt: 0 } : entry)));
    this.#held.clear();
    this.send();
  }

  dismissRefusals() {
    write(this.refusalsKey, []);
  }

  /** In order, so that a correction never overtakes its answer. Sending twice is harmless. */
  async send() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#timer);
    for (let entry = this.due; entry; entry = this.due) {
      try {
        this.#settle(entry, await deliver(entry));
        this.stuck = false;
      } catch (error) {
        this.stuck = true;
        if (error.status === 401) return this.onChange(); // Only a new link can send the rest.
      }
      this.onChange();
      if (this.stuck) await sleep(RETRY_MS);
    }
    this.stuck = this.#sending = false;
    if (this.entries.length) this.#timer = setTimeout(() => this.send(), RETRY_MS);
  }

  #settle(entry, refusal) {
    if (!this.entries.some(({ id }) => id === entry.id)) return; // Another tab was quicker.
    const others = this.refusals.filter(({ queryId }) => queryId !== entry.queryId);
    write(this.refusalsKey, refusal ? [...others, { ...entry, ...refusal }] : others);
    write(this.key, this.entries.filter(({ id }) => id !== entry.id));
    if (refusal) this.onRefusal(entry.queryId, refusal.stored);
  }
}

/** Gives null once the service has the answer, or else a refusal. Throws if it must be sent again. */
async function deliver({ queryId, answer, corrects }) {
  let reason = ANSWERED_ELSEWHERE;
  try {
    const receipt = corrects
      ? await call("PUT", `${jobPath}/labels/${queryId}`, answer, 15)
      : await call("POST", `${jobPath}/labels`, { labels: [{ query_id: queryId, ...answer }] }, 15);
    if (corrects || receipt.stored) return null;
  } catch (error) {
    if (error.passing || error.status === 401) throw error;
    if (error.status !== 409) reason = error.status === 404 ? GONE : sentence(error.message);
    else if (corrects) reason = BUDGET_SPENT;
  }
  // A duplicate may be this page's own retry, or an answer that has been corrected since.
  const stored = await storedAnswer(queryId);
  return !corrects && stored && covers(stored, answer) ? null : { reason, stored };
}
