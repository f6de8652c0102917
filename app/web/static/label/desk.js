// Which case is on screen, and what answering it, going back and taking keys back do.

import { storedAnswer } from "./answers.js";
import { Burst } from "./burst.js";
import { Feed } from "./feed.js";
import { Journal } from "./journal.js";
import { Outbox } from "./outbox.js";
import { SURPRISE_MS, pause } from "./pause.js";
import { notePace } from "./standing.js";
import { outlivesPage } from "./storage.js";

export class Desk {
  /** The journal's record of the case on screen, if Undo brought it back. */
  revisited = null;
  /** Of a change that the labeller did not make. It stays until their next step. */
  news = "";
  #drafts = new Map(); // Notes that are typed but not sent, by query id.

  constructor(sheet, { onSheet, onChange }) {
    this.onChange = onChange;
    this.journal = new Journal();
    this.outbox = new Outbox(sheet.labeller, {
      onChange: () => {
        onChange();
        if (!this.outbox.due) this.feed.wake();
      },
      onRefusal: (queryId, stored) => this.#acceptRefusal(queryId, stored),
    });
    this.feed = new Feed(sheet, {
      journal: this.journal,
      outbox: this.outbox,
      onSheet,
      onChange,
      onTaken: () => this.revisited || this.announce("A case has left your screen: it has been answered elsewhere, passed to a colleague, or withdrawn."),
    });
    this.burst = new Burst({ onEnd: () => this.outbox.release() });
  }

  /** Without a connection, answers are taken only where they outlive the page. */
  get takesAnswers() {
    const { trouble } = this.feed;
    return !trouble || (!trouble.isFinal && outlivesPage);
  }

  /** The query on screen, or null. Every answer goes to this one. */
  get shown() {
    return this.takesAnswers ? (this.revisited?.query ?? this.feed.held[0] ?? null) : null;
  }

  get number() {
    return this.revisited?.number ?? this.journal.total + 1;
  }

  /** The record that Undo goes back to, if there is one. */
  get previous() {
    return this.takesAnswers ? this.journal.before(this.revisited) : undefined;
  }

  get note() {
    return this.#drafts.get(this.shown.id) ?? this.revisited?.answer.note ?? "";
  }

  set note(text) {
    this.#drafts.set(this.shown.id, text);
  }

  /** Tell of a change that the labeller did not make, and give them time to see it. */
  announce(news) {
    this.news = news;
    pause(SURPRISE_MS);
    this.onChange();
  }

  answer(decision) {
    if (!this.#submit(decision)) return;
    this.revisited = null;
    this.onChange();
  }

  /** Go to an earlier answer, or with null to the open case. A note that was changed is saved. */
  turnTo(record) {
    const noteChanged = this.revisited && this.note.trim() !== (this.revisited.answer.note ?? "");
    if (noteChanged && !this.#submit(this.revisited.answer)) return;
    this.revisited = record;
    this.news = "";
    this.onChange();
    if (record) this.#catchUp(record);
  }

  /** Let the burst return to the case on screen, and then restore what was picked on it. */
  rememberScreen(restorePicks) {
    const record = this.revisited;
    this.burst.remember(() => {
      this.revisited = this.journal.done.includes(record) ? record : null;
      this.onChange(); // Coming back to a case clears its picks.
      restorePicks();
    });
  }

  /** Queue this answer to the case on screen, with its note. Gives whether that worked. */
  #submit(decision) {
    const query = this.shown;
    const corrects = Boolean(this.revisited);
    const note = this.note.trim();
    // In a correction, an empty note removes the old one.
    const answer = note || corrects ? { ...decision, note } : decision;
    const entry = { queryId: query.id, number: this.number, answer, corrects };
    try {
      this.#rememberAnswer(query, this.outbox.add(entry, { hold: this.burst.isOpen }));
    } catch {
      this.announce("That answer was not saved, because this browser's storage is full.");
      return false;
    }
    if (corrects) {
      this.journal.amend(query.id, answer);
    } else {
      this.journal.add(query, answer);
      this.feed.remove(query);
      notePace();
    }
    this.#drafts.delete(query.id);
    this.news = "";
    this.outbox.send();
    return true;
  }

  /** Let the burst withdraw the answer that the query is about to get. */
  #rememberAnswer(query, entryId) {
    const earlier = this.revisited?.answer;
    const draft = this.#drafts.get(query.id);
    this.burst.remember(() => {
      if (!this.outbox.withdraw(entryId)) return;
      if (draft !== undefined) this.#drafts.set(query.id, draft);
      if (earlier) return this.journal.amend(query.id, earlier);
      this.journal.takeBack(query.id);
      this.feed.putBack(query);
    });
  }

  /** The answer may have been corrected on another device. */
  async #catchUp(record) {
    const { query, answer } = record;
    if (this.outbox.holds(query.id)) return;
    const stored = await storedAnswer(query.id).catch(() => null);
    if (stored && record.answer === answer) this.journal.amend(query.id, stored);
    this.onChange();
  }

  #acceptRefusal(queryId, stored) {
    if (!this.outbox.holds(queryId)) this.journal.amend(queryId, stored);
    if (!this.journal.done.includes(this.revisited)) this.revisited = null;
    pause(SURPRISE_MS);
  }
}
