// Answers wait here, in the browser's storage, until the service has acknowledged them.

import { call, jobPath, sleep } from "../api.js";

const RETRY_MS = 1000;

export class Outbox {
  #sending = false;

  /** Keyed by person, not by link, so that a new link sends what a revoked one could not. */
  constructor(labeller, onChange, onRefusal) {
    Object.assign(this, { key: `outbox ${jobPath} ${labeller}`, onChange, onRefusal, stuck: false });
  }

  get entries() {
    return JSON.parse(localStorage.getItem(this.key) ?? "[]");
  }

  add(queryId, answer, corrects) {
    const entry = { id: Math.random(), queryId, answer, corrects };
    localStorage.setItem(this.key, JSON.stringify([...this.entries, entry]));
    this.send();
  }

  /** In order, so that a correction never overtakes its answer. Sending twice is harmless. */
  async send() {
    this.onChange();
    if (this.#sending) return;
    this.#sending = true;
    for (let entry; ([entry] = this.entries).length; this.onChange()) {
      try {
        await deliver(entry);
        this.stuck = false;
      } catch (error) {
        if (!error.passing) this.onRefusal(error);
        this.stuck = error.passing || error.status === 401;
        if (error.status === 401) return this.onChange();
        if (error.passing) {
          this.onChange();
          await sleep(RETRY_MS);
          continue;
        }
      }
      localStorage.setItem(this.key, JSON.stringify(this.entries.filter(({ id }) => id !== entry.id)));
    }
    this.#sending = false;
  }
}

async function deliver({ queryId, answer, corrects }) {
  const correct = () => call("PUT", `${jobPath}/labels/${queryId}`, answer, 15);
  if (corrects) return correct();
  try {
    await call("POST", `${jobPath}/labels`, { labels: [{ query_id: queryId, ...answer }] }, 15);
  } catch (error) {
    if (error.status !== 409) throw error;
    await correct(); // The same person answered it in another tab; the later answer stands.
  }
}
