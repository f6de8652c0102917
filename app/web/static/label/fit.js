// Fits case and answers on one screen. Where nothing does, it tells whether the case has been seen to its end.

import { byId } from "../dom.js";

const SLACK = 2; // Pixels, for rounding.
const SHAPES = [
  { density: "roomy", values: "large" },
  { density: "compact", values: "rows" },
  { density: "dense", values: "rows" },
  { density: "dense", values: "tiles" },
];
/** Best first: the spacing shrinks before the instructions, and then the descriptions, are left to the help. */
const LAYOUTS = [
  ...["all", "descriptions", "none"].flatMap((texts) => SHAPES.map((shape) => ({ texts, ...shape }))),
  ...["rows", "list", "tiles", "small"].map((values) => ({ texts: "none", density: "tight", values })),
];
const SCROLLING = { texts: "none", density: "dense", values: "tiles" };

let fittedFor;
let chosen = 0; // An index into LAYOUTS, or one past its end.
let sawEnd = false;

function apply(index) {
  Object.assign(document.body.dataset, LAYOUTS[index] ?? SCROLLING);
  document.body.classList.toggle("scrolls", index === LAYOUTS.length);
}

// Unlike the window's, the root's size stays when a phone zooms in or hides its address bar.
const root = document.documentElement;
const overflows = () => document.body.offsetHeight > root.clientHeight + SLACK;

/**
 * Call when all is drawn. While the window and the `surroundings` of the case stay the same, the
 * layout only ever gets denser, so that it does not go to and fro with the length of the values.
 */
export function fit(surroundings) {
  const circumstances = JSON.stringify([root.clientWidth, root.clientHeight, surroundings]);
  if (circumstances !== fittedFor) chosen = 0;
  fittedFor = circumstances;
  apply(chosen);
  while (chosen < LAYOUTS.length && overflows()) {
    chosen += 1;
    apply(chosen);
  }
  isSeenToEnd(); // Before a keyboard comes up and covers it.
}

export function startAtTop() {
  scrollTo(0, 0);
  sawEnd = false;
}

/** Whether the last value is in view, or has been since `startAtTop`. An on-screen keyboard may cover it. */
export function isSeenToEnd() {
  const end = byId("case").querySelector(".field:last-child .value")?.getBoundingClientRect().bottom;
  sawEnd ||= end <= visualViewport.offsetTop + visualViewport.height + SLACK;
  return sawEnd;
}

/** By less than a screen, so that no value is passed over. */
export const scrollOn = () => scrollBy(0, 0.8 * visualViewport.height);

addEventListener("scroll", isSeenToEnd);
visualViewport.addEventListener("scroll", isSeenToEnd);
