// A note typed beside its box may begin with shortcuts: "Too deep", "2 pores". So what a burst of keys
// does is shown at once, but its answers are held, and all is taken back if it goes on as text.

import { TEXT_GAP_MS } from "./keys.js";
import { GLANCE_MS } from "./pause.js";

/** Whether a key belongs with the one before it, `gap` milliseconds earlier. */
function follows(previous, key, gap) {
  if (gap < GLANCE_MS) return true;
  // The next case takes answers by now, so only what reads as a slow typist's text still belongs.
  const answers = /^[\dTX]$/.test(key);
  const beginsWord = /^\d$/.test(previous) && /^\p{L}$/u.test(key);
  return gap < TEXT_GAP_MS && !answers && !beginsWord;
}

export class Burst {
  #last = null;
  #reversals = [];
  #timer;

  constructor({ onEnd }) {
    this.onEnd = onEnd;
  }

  get isOpen() {
    return this.#last !== null;
  }

  /** Call before acting on a key, so that a new burst ends the one before. */
  hear(key, time) {
    if (this.isOpen && !follows(this.#last.key, key, time - this.#last.time)) this.end();
    this.#last = { key, time };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), TEXT_GAP_MS);
  }

  /** Keep the way to reverse a step, if a burst took it. */
  remember(reversal) {
    if (this.isOpen) this.#reversals.push(reversal);
  }

  /** Gives whether there was anything to reverse. */
  takeBack() {
    const reversals = this.#reversals.splice(0).reverse();
    for (const reverse of reversals) reverse();
    return reversals.length > 0;
  }

  end() {
    if (!this.isOpen) return;
    clearTimeout(this.#timer);
    this.#last = null;
    this.#reversals = [];
    this.onEnd();
  }
}
