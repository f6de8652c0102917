// Reads the keyboard, under any layout, and numbers the classes for it.

const TEXT_GAP_MS = 700;
const LETTERS = ["B", "T", "X", "U"];

let textAt = -Infinity;

/** What is printed on the key, or, where that is no Latin letter or digit, what its place means. */
function nameOf({ key, code, shiftKey }) {
  if (/^[a-z\d]$/i.test(key)) return key.toUpperCase();
  // French and Czech keyboards have other signs on the digits' row.
  if (/^Digit\d$/.test(code) && !shiftKey) return code.at(-1);
  const latin = key === "Dead" || /^[\p{Script=Latin} -~]$/u.test(key);
  return /^Key[A-Z]$/.test(code) && !latin ? code.at(-1) : key;
}

/** A digit, one of LETTERS or a name such as "Escape"; null if the press is no shortcut. */
export function shortcut(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.getModifierState("AltGraph")) return null;
  const name = nameOf(event);
  if (name.length > 1) return name;
  // A note typed beside its box must not answer with every T, X and digit in it.
  const inText = event.timeStamp - textAt < TEXT_GAP_MS;
  if (/\d/.test(name)) return inText ? null : name;
  if (!inText && (LETTERS.includes(name) || name === " ")) return name;
  textAt = event.timeStamp;
  return null;
}

/** Whether no further digit could follow, with `count` classes. */
export const isComplete = (digits, count) => digits.length === String(count).length || Number(digits) * 10 > count;

/** A class's number. If other numbers begin like it, zeros go in front: 01, 2, 3 … 12. */
export function classKey(index, count) {
  const number = String(index + 1);
  return isComplete(number, count) ? number : number.padStart(String(count).length, "0");
}
