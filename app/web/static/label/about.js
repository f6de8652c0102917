// The owner's instructions and descriptions. Long ones are cut short, so that the answers stay in view.

import { byId, h, redrawing } from "../dom.js";
import { GLANCE_MS, pause } from "./pause.js";

export const about = ({ description }) => (description ? h("small", { class: "about" }, description) : null);

const drawText = redrawing(byId("instructions"), (text) => text);
const isInFull = () => document.body.classList.contains("in-full");

/** Call when all else is drawn. */
export function drawInstructions(text = "") {
  drawText(text);
  offerTheRest();
}

function offerTheRest() {
  const isCut = (node) => node.scrollHeight > node.clientHeight + 1;
  byId("in-full").hidden = !isInFull() && ![...document.querySelectorAll(".about")].some(isCut);
}

byId("in-full").addEventListener("click", ({ target }) => {
  document.body.classList.toggle("in-full");
  target.textContent = isInFull() ? "Show less" : "Show all the text";
  pause(GLANCE_MS); // The buttons have moved.
});
addEventListener("resize", offerTheRest);
