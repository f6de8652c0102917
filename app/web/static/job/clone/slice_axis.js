// One side of the picture: a feature's values, cut into cells.

import { axis } from "../../charts.js";
import { MISSING, choicesOf, exactly, position, reading, titled, valueAt } from "../../features.js";

const MOST_TICKS = 6;
const ROUND_COUNTS = [1, 2, 5, 10, 20]; // Of steps from one tick to the next.
// A feature that can be missing has a band for that, set off from its values.
const MISSING_BAND = 0.12;
const AFTER_MISSING = 0.2;

/** Up to `most` of the items, evenly spread, with the first and the last. */
export function spread(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, index) => items[Math.round((index * (items.length - 1)) / (most - 1))]);
}

/** Named values, or the steps of a number that has few enough; else undefined. */
function separateValues(feature, most) {
  if (choicesOf(feature)) return spread(choicesOf(feature), most);
  const { low, high, step } = feature;
  const steps = step ? Math.floor((high - low) / step + 1e-9) : Infinity;
  return steps < most ? Array.from({ length: steps + 1 }, (_, index) => Number(reading(feature, low + index * step))) : undefined;
}

/** Round values of a range, each with its place. */
export function rangeTicks(feature) {
  if (feature.scale !== "log") return axis("", feature.low, feature.high).ticks;
  const decades = axis("", Math.log10(feature.low), Math.log10(feature.high), Number).ticks.map(([, power]) => power);
  const powers = decades.filter(Number.isInteger).map((power) => Number(`1e${power}`));
  const values = powers.length > 1 ? powers : [0, 0.5, 1].map((place) => Number(valueAt(feature, place).toPrecision(3)));
  return values.map((value) => [position(feature, value), String(value)]);
}

/** It is a chart's axis too. A cell has a `value`, and lies `from` one place `to` another. */
export function sliceAxis(feature, most) {
  const start = feature.missing ? AFTER_MISSING : 0;
  const placed = (share) => start + share * (1 - start);
  const separate = separateValues(feature, most);
  const values = separate ?? Array.from({ length: most }, (_, index) => Number(reading(feature, valueAt(feature, (index + 0.5) / most))));
  const cells = values.map((value, index) => ({ value, from: placed(index / values.length), to: placed((index + 1) / values.length) }));

  const fewest = Math.ceil(values.length / MOST_TICKS);
  const every = feature.step ? ROUND_COUNTS.find((count) => count >= fewest) : fewest;
  const ticks = separate
    ? cells.filter((_, index) => index % every === 0).map((cell) => [middle(cell), exactly(cell.value)])
    : rangeTicks(feature).map(([share, text]) => [placed(share), text]);
  if (feature.missing) {
    cells.unshift({ value: null, from: 0, to: MISSING_BAND });
    ticks.unshift([MISSING_BAND / 2, MISSING]);
  }

  /** Undefined for a value that is not on the picture. */
  function place(value) {
    if (separate || value === null) {
      const cell = cells.find((one) => one.value === value);
      return cell && middle(cell);
    }
    const share = position(feature, value);
    return share >= 0 && share <= 1 ? placed(share) : undefined;
  }

  function indexAt(wanted) {
    const distances = cells.map((cell) => Math.max(cell.from - wanted, wanted - cell.to));
    return distances.indexOf(Math.min(...distances));
  }
  const isThinned = choicesOf(feature)?.length > most;
  return { feature, title: titled(feature), ticks, cells, place, indexAt, isRange: !separate, isThinned };
}

export const middle = ({ from, to }) => (from + to) / 2;
