// The cases of a slice: a grid over two features, with the others held still.

import { choicesOf, isFree, position, reading, valueAt } from "../../features.js";

const CELLS = 56;
const MAX_VALUES = 100_000; // In one request, so that a wide job gets a coarser picture.

/** The square of the distance between two values, in parts of the range. A null is far from any value. */
export function gap(feature, one, other) {
  if (one === null || other === null) return one === other ? 0 : 1;
  const distance = Math.abs(position(feature, one) - position(feature, other));
  return (feature.circular ? Math.min(distance, 1 - distance) : distance) ** 2;
}

/** The most central of the cases: a possible one, so the slice is sure to cross the possible region. */
function anchor(features, cases) {
  const offset = (values) => features.reduce((sum, f) => sum + gap(f, values[f.name], valueAt(f, 0.5)), 0);
  const [central] = cases.toSorted((a, b) => offset(a) - offset(b));
  // A feature that does not apply there may apply elsewhere on the slice, so each needs a value.
  return Object.fromEntries(features.map((feature) => [feature.name, central?.[feature.name] ?? valueAt(feature, 0.5)]));
}

/** Of each constraint such as `a + b + c == 100`, the share that is to make up the total. */
function mixtures(constraints, features, held) {
  return constraints.flatMap((constraint) => {
    const [sum, total] = constraint.split("==");
    const shares = sum.split("+").map((term) => features.find(({ name }) => name === term.trim().replaceAll("`", "")));
    if (!Number.isFinite(Number(total)) || shares.length < 2 || shares.includes(undefined)) return [];
    const [filler] = shares.filter((share) => held.includes(share) && !share.values).sort((a, b) => b.high - b.low - (a.high - a.low));
    return filler ? [{ filler, others: shares.filter((share) => share !== filler), total: Number(total) }] : [];
  });
}

function fillUp(values, { filler, others, total }) {
  const rest = Number(others.reduce((left, { name }) => left - values[name], total).toFixed(10));
  values[filler.name] = filler.type === "integer" ? Math.round(rest) : rest;
}

/** The middle of each feature's range, but with the shares of each mixture adding up. */
export function middleCase(features, constraints) {
  const values = Object.fromEntries(features.map((feature) => [feature.name, valueAt(feature, 0.5)]));
  for (const mixture of mixtures(constraints, features, features)) {
    const shares = [mixture.filler, ...mixture.others];
    if (shares.some(choicesOf)) continue;
    const sum = (end) => shares.reduce((total, share) => total + share[end], 0);
    const along = (mixture.total - sum("low")) / (sum("high") - sum("low"));
    for (const share of mixture.others) values[share.name] = Number(reading(share, valueAt(share, along)));
    fillUp(values, mixture);
  }
  return values;
}

/** `answered` are cases that have both features. `cases` run row by row, `across` in each. */
export function sliceCases({ features, constraints }, x, y, answered, valuesPerPrediction) {
  const most = Math.min(CELLS, Math.floor(Math.sqrt(MAX_VALUES / (features.length + valuesPerPrediction))));
  const [across, up] = [x, y].map((feature) => Math.min(choicesOf(feature)?.length ?? most, most));
  const free = features.filter(isFree);
  const rest = free.filter((feature) => feature !== x && feature !== y);
  const held = anchor(rest, answered);
  const mixed = mixtures(constraints, free, rest);
  const cases = Array.from({ length: across * up }, (_, n) => {
    const values = { ...held, [x.name]: valueAt(x, ((n % across) + 0.5) / across), [y.name]: valueAt(y, (Math.floor(n / across) + 0.5) / up) };
    for (const mixture of mixed) fillUp(values, mixture);
    return values;
  });
  const fillers = mixed.map(({ filler }) => filler);
  return { cases, across, up, held, fillers, still: rest.filter((feature) => !fillers.includes(feature)) };
}
