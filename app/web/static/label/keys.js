// Reads the keyboard, under any layout, and tells shortcuts from text.

export const TEXT_GAP_MS = 700;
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

export const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.getModifierState("AltGraph"));

/** The key's name, such as "7", "B" or "Escape", and whether it `isText`; null if it is to be ignored. */
export function readKey(event) {
  if (event.repeat || !isPlain(event)) return null;
  const key = nameOf(event);
  if (key.length > 1) return { key, isText: false };
  // A note typed beside its box must not answer with every T, X and digit in it.
  const inText = event.timeStamp - textAt < TEXT_GAP_MS;
  const isText = inText || !(/[\d ]/.test(key) || LETTERS.includes(key));
  if (isText) textAt = event.timeStamp;
  return { key, isText };
}
