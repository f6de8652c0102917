// Reads the keyboard, under any layout, and tells shortcuts from text.

import { byId } from "../dom.js";
import { keep, read } from "./storage.js";

export const TEXT_GAP_MS = 700;
const LETTERS = ["B", "T", "X", "U"];
const SHORTCUTS_KEY = "single keys";

let textAt = -Infinity;

// Single keys can be turned off, as a screen reader or dictation may send them unasked.
const shortcuts = byId("shortcuts");
shortcuts.checked = read(SHORTCUTS_KEY) ?? true;
shortcuts.addEventListener("change", () => {
  keep(SHORTCUTS_KEY, shortcuts.checked);
  markShortcuts();
});

/** Shows each button's key, and tells a screen reader of it, while they are on. */
export function markShortcuts() {
  document.body.classList.toggle("no-shortcuts", !shortcuts.checked);
  for (const { textContent: key, parentElement: button } of document.querySelectorAll("button > kbd")) {
    const name = shortcuts.checked && !/^\d\d/.test(key) ? key : null; // The attribute cannot name two keys in turn.
    if (button.ariaKeyShortcuts !== name) button.ariaKeyShortcuts = name;
  }
}

/** What is printed on the key, or, where that is no Latin letter or digit, what its place means. */
function nameOf({ key, code, shiftKey }) {
  const narrow = /^[！-～]$/.test(key) ? key.normalize("NFKC") : key; // Japanese input has full-width letters and digits.
  if (/^[a-z\d]$/i.test(narrow)) return narrow.toUpperCase();
  if (key === "Process" && /^Numpad\d$/.test(code)) return code.at(-1);
  // French and Czech keyboards have other signs on the digits' row.
  if (/^Digit\d$/.test(code) && !shiftKey) return code.at(-1);
  const latin = key === "Dead" || /^[\p{Script=Latin} -~]$/u.test(key);
  return /^Key[A-Z]$/.test(code) && !latin ? code.at(-1) : key;
}

const IME_KEY_CODE = 229; // Safari has only this for the Enter that ends a composition.

/** Whether an input method is putting text together in a field, so that the key is its own. */
export const isComposing = (event) => event.isComposing || (event.keyCode === IME_KEY_CODE && event.target.matches("input"));

export const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.getModifierState("AltGraph"));

/** The key's name, such as "7", "B" or "Escape", and whether it `isText`; null if it is to be ignored. */
export function readKey(event) {
  if (event.repeat || !isPlain(event)) return null;
  const key = nameOf(event);
  if (key.length > 1) return { key, isText: false };
  if (!shortcuts.checked) return null;
  // A note typed beside its box must not answer with every T, X and digit in it.
  const inText = event.timeStamp - textAt < TEXT_GAP_MS;
  const isText = inText || !(/[\d ]/.test(key) || LETTERS.includes(key));
  if (isText) textAt = event.timeStamp;
  return { key, isText };
}
