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

/** Where no range can tell: a lone point is decimal, as on every page, but 1,234 and 2.500 are refused. */
export function typedNumber(text) {
  const found = meanings(text);
  if (!found.length) throw notANumber(text);
  if (found.length > 1 && /,|0$/.test(text.trim())) throw ambiguous(found);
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

function limitsInWords({ min, max, above, below }, unit) {
  const written = (limit) => `${limit.toLocaleString("en")}${unit}`;
  if (min !== undefined && max !== undefined) return `from ${written(min)} to ${written(max)}`;
  const limits = [["at least", min], ["above", above], ["at most", max], ["below", below]];
  return limits.filter(([, limit]) => limit !== undefined).map(([words, limit]) => `${words} ${written(limit)}`).join(" and ");
}

/** A setting's number. Its limits are any of `min`, `max`, `above` and `below`, and `whole`. */
export function typedWithin(text, limits, unit = "") {
  const { min = -Infinity, max = Infinity, above = -Infinity, below = Infinity, whole } = limits;
  const found = meanings(text);
  if (!found.length) throw notANumber(text);
  // Nobody writes a whole number with three decimals, so 1.000 is a thousand.
  const meant = whole ? found.slice(-1) : found;
  if (whole && !Number.isInteger(meant[0])) throw new Error("must be a whole number");
  const fitting = meant.filter((number) => min <= number && number <= max && above < number && number < below);
  if (!fitting.length) throw new Error(`must be ${limitsInWords(limits, unit)}`);
  return fitting.length > 1 ? typedNumber(text) : fitting[0];
}

const withoutNoise = (number) => Number(number.toPrecision(12)); // 99.9 / 100 is above 0.999.

/** A share from 0 to 1 that is typed in percent, as its `limits` are. It is refused in percent too. */
export const typedShare = (text, limits) => withoutNoise(typedWithin(text.replace(/%\s*$/, ""), limits, "%") / 100);
export const shareAsTyped = (share) => String(withoutNoise(100 * share));

/** A phone's number pad may have no minus sign. */
export const inputMode = ({ low }) => (low >= 0 ? "decimal" : "text");
