// A text to be copied, with its button.

import { h, put, textArea } from "../../dom.js";

const RECEIPT_MS = 4000;

/** Gives whether it worked. Over plain http, a page has only the older way. */
async function copy(box) {
  try {
    await navigator.clipboard.writeText(box.value);
    return true;
  } catch {
    box.select();
    return document.execCommand("copy");
  }
}

export function copyBox(title, text) {
  const label = textArea(title, { class: "code", readonly: true, rows: 2, spellcheck: "false", onfocus: () => box.select() });
  const box = label.control;
  box.value = text;
  const receipt = h("span", { class: "hint", role: "status" });

  async function onclick() {
    put(receipt, (await copy(box)) ? "Copied." : "It is selected: copy it with Ctrl+C.");
    setTimeout(() => put(receipt), RECEIPT_MS);
  }
  return h("div", { class: "copy-box" }, label, h("button", { onclick, "aria-description": title }, "Copy"), receipt);
}
