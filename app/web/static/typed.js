// Reads a number as a person types it, with a decimal point or comma.

const PLAIN = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
// Groups of three behind one mark, and perhaps decimals behind another: 1 234, 1,234.5 or 1.234,5.
const GROUPED = /^(?<whole>[+-]?[1-9]\d{0,2}(?<mark>[\s'’.,])\d{3}(\k<mark>\d{3})*)((?!\k<mark>)[.,](?<part>\d*))?$/;

/** Every number that the text can mean. For 1,234 and 1.234 there are two, the smaller in size first. */
export function meanings(text) {
  const written = text.trim().replace("−", "-");
  const found = PLAIN.test(written) ? [Number(written.replace(",", "."))] : [];
  const { whole, mark, part = "" } = GROUPED.exec(written)?.groups ?? {};
  if (whole) found.push(Number(`${whole.replaceAll(mark, "")}.${part}`));
  return found.filter(Number.isFinite);
}

/** Text that has this number as its only meaning. */
export const asTyped = (number) => (meanings(String(number)).length > 1 ? `${number}0` : String(number));

const notANumber = (text) => new Error(text.trim() ? `“${text.trim()}” is not a number` : "type a number");
const ambiguous = ([decimal, thousands]) => new Error(`write ${thousands} or ${asTyped(decimal)}, whichever you mean`);

/** Where no range can tell: a lone point is decimal, as on every page, and 1,234 is refused. */
export function typedNumber(text) {
  const found = meanings(text);
  if (!found.length) throw notANumber(text);
  if (found.length > 1 && text.includes(",")) throw ambiguous(found);
  return found[0];
}

/** The one meaning that the output can take. Throws if there is none, or more than one. */
export function typedOutput({ type, low, high, unit }, text) {
  const found = meanings(text);
  if (!found.length) throw notANumber(text);
  const inRange = found.filter((number) => low <= number && number <= high);
  if (!inRange.length) throw new Error(`must be from ${low} to ${high} ${unit ?? ""}`.trim());
  const fitting = inRange.filter((number) => type !== "integer" || Number.isInteger(number));
  if (!fitting.length) throw new Error("must be a whole number");
  if (fitting.length > 1) throw ambiguous(fitting);
  return fitting[0];
}

/** A phone's number pad may have no minus sign. */
export const inputMode = ({ low }) => (low >= 0 ? "decimal" : "text");
