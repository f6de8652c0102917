// Keeps what is typed in a form over a reload or a new sign-in, until it is saved or discarded.

import { h } from "../dom.js";
import { isSame } from "./merge.js";

// A tab's own storage: two tabs do not overwrite each other, and nothing outlasts the tab.
const KEY = `cgan-draft ${location.pathname}${location.search}`;

/** A browser may refuse to store anything. The form then works without a draft. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export class Draft {
  discardButton = h("button", { type: "button", class: "quiet", hidden: true, onclick: () => this.#discard() }, "Discard what I typed");

  /** `base` is what `description` shows before anything is typed. */
  constructor(description) {
    this.description = description;
    this.base = description.texts;
  }

  /** The {base, texts} that an earlier page left, if any. */
  get kept() {
    return withStorage((storage) => JSON.parse(storage.getItem(KEY)));
  }

  keep() {
    const { base, description: { texts } } = this;
    this.discardButton.hidden = isSame(texts, base);
    if (this.discardButton.hidden) this.drop();
    else withStorage((storage) => storage.setItem(KEY, JSON.stringify({ base, texts })));
  }

  drop() {
    withStorage((storage) => storage.removeItem(KEY));
  }

  #discard() {
    if (!confirm("Discard all that you have typed in this form?")) return;
    this.drop();
    location.reload();
  }
}
