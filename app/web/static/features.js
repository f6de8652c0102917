// How features and their values are shown and typed.

/** Never rounded up to 100%. */
export function percent(share, digits = 1) {
  const most = share < 1 - 1e-9 ? 100 - 10 ** -digits : Infinity;
  return `${Math.min(100 * share, most).toFixed(digits)}%`;
}

export const count = (number) => number.toLocaleString("en");
export const titled = (feature) => (feature.unit ? `${feature.name} (${feature.unit})` : feature.name);

const warp = (feature, value) => (feature.scale === "log" ? Math.log(value) : value);

function decimals(number) {
  const [digits, exponent] = number.toExponential().split("e");
  return Math.max(0, (digits.split(".")[1] ?? "").length - Number(exponent));
}

/** As a gauge would show it: to the step, or else to about a thousandth of the range. */
export function reading(feature, value) {
  if (feature.values) return value;
  const { low, high, step } = feature;
  const span = feature.scale === "log" ? value * Math.min(1, Math.log(high / low)) : high - low;
  const digits = step ? Math.max(decimals(step), decimals(low)) : 3 - Math.floor(Math.log10(span));
  return value.toFixed(Math.min(Math.max(digits, 0), 30));
}

/** Where a value lies in its range, from 0 to 1. Named values sit in the middle of their parts. */
export function position(feature, value) {
  if (feature.values) return (feature.values.indexOf(value) + 0.5) / feature.values.length;
  const low = warp(feature, feature.low);
  const high = warp(feature, feature.high);
  return (warp(feature, value) - low) / (high - low);
}

export function valueAt(feature, place) {
  if (feature.values) return feature.values[Math.floor(Math.min(place, 0.999999) * feature.values.length)];
  const { low, high, step } = feature;
  const value = feature.scale === "log" ? low * (high / low) ** place : low + place * (high - low);
  return step ? Number(reading(feature, low + Math.round((value - low) / step) * step)) : value;
}

export const inWords = (features, values) =>
  features.map((f) => `${f.name} ${reading(f, values[f.name])} ${f.unit ?? ""}`.trim()).join(" · ");

/** Takes a decimal point or comma, and refuses what could be read both ways. */
export function typedNumber(text, name) {
  const plain = text.replace(/\s/g, "").replace("−", "-");
  if (/^-?[1-9]\d{0,2},\d{3}$/.test(plain)) {
    throw new Error(`${name}: write ${plain.replace(",", "")} or ${plain.replace(",", ".")}, whichever you mean.`);
  }
  const number = Number(plain.replace(",", "."));
  if (!plain || !Number.isFinite(number)) throw new Error(`${name}: "${text}" is not a number.`);
  return number;
}
