// A list of the form's rows: of features, outputs or rules. A row has a `node`, and may remove it.

import { h } from "../dom.js";

export class RowList {
  #rows = [];

  /** `make(given)` gives a new row. */
  constructor(node, make) {
    Object.assign(this, { node, make });
  }

  get rows() {
    return this.#rows.filter((row) => row.node.isConnected);
  }

  add(given) {
    const row = this.make(given);
    this.#rows = [...this.rows, row];
    this.node.append(row.node);
    return row;
  }

  replace(list) {
    this.node.replaceChildren();
    for (const given of list) this.add(given);
  }
}

export function removeButton() {
  function onclick({ target }) {
    const row = target.closest("fieldset");
    const list = row.parentElement;
    row.remove();
    list.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return h("button", { type: "button", class: "quiet", onclick }, "Remove");
}
