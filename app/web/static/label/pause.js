// After the screen changes, no answer is taken for a moment: it was meant for what was there before.

import { byId } from "../dom.js";

/** For a change that the labeller expects. It outlasts a double tap. */
export const GLANCE_MS = 400;
/** For a change that came by itself, perhaps while a finger was on its way. */
export const SURPRISE_MS = 1500;

let until = 0;
let timer = null;

export const isPaused = () => timer !== null;

export function pause(ms) {
  until = Math.max(until, performance.now() + ms);
  clearTimeout(timer);
  timer = setTimeout(endPause, until - performance.now());
  markButtons();
}

export function endPause() {
  clearTimeout(timer);
  timer = null;
  until = 0;
  markButtons();
}

/** Call again when there are new buttons. */
export function markButtons() {
  for (const button of byId("answer").querySelectorAll("button")) {
    if (button.ariaDisabled !== String(isPaused())) button.ariaDisabled = String(isPaused());
  }
}
