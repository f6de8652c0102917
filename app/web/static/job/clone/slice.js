// The clone over one or two features, with the others held as in the case that is being tried.

import { call } from "../../api.js";
import { card, h, hint, put, sentence } from "../../dom.js";
import { newestOnly } from "../../files/newest.js";
import { partsOf } from "../../outputs.js";
import { clonePath } from "./chooser.js";
import { sliceAxis } from "./slice_axis.js";
import { sliceMenus } from "./slice_menus.js";
import { answersOn, picture } from "./slice_picture.js";
import { notes, sliceInWords } from "./slice_words.js";

const MOST_CELLS = 56; // Along each side.
const MOST_NUMBERS = 100_000; // On one slice, so that a job of many features gets a coarser picture.
const NOTHING_POSSIBLE = "No case on this picture can occur. Go back to a typical case, or choose other features to show.";

function inRows(decisions, length) {
  return Array.from({ length: decisions.length / length }, (_, row) => decisions.slice(row * length, (row + 1) * length));
}

/** The values that the cell at `index` gives to a case. */
function valuesAt({ across, up, decisions, adjusted }, index) {
  const cells = [[across, index % across.cells.length], [up, Math.floor(index / across.cells.length)]];
  return Object.fromEntries([
    ...cells.filter(([side]) => side).map(([side, place]) => [side.feature.name, side.cells[place].value]),
    ...(decisions[index] === null ? [] : Object.entries(adjusted).map(([name, values]) => [name, values[index]])),
  ]);
}

/** `onPick(values)` is told of a click on the picture. */
export function slice({ onPick }) {
  const shown = sliceMenus(() => {
    fade();
    drawing.again();
  });
  const plot = h("div", { class: "stack" });
  const words = h("div", { class: "slice-words" });
  const inWords = h("details", { class: "minor", hidden: true }, h("summary", {}, "The picture in words"), words);
  const body = h("div", { class: "stack fading" }, plot, inWords);
  const drawing = newestOnly(load, draw, refuse);
  let clone, answers, held, last, isTyping, mustRetry;

  async function load() {
    if (!held) return null;
    const chosen = shown.chosen();
    const output = partsOf(clone).find(({ name }) => name === chosen.output);
    const most = Math.min(MOST_CELLS, Math.floor(Math.sqrt(MOST_NUMBERS / clone.features.length)));
    const [across, up] = [chosen.across, chosen.up].map((wanted) => {
      const feature = clone.features.find(({ name }) => name === wanted);
      return feature && sliceAxis(feature, most);
    });
    const asAsked = (side) => side && { feature: side.feature.name, values: side.cells.map(({ value }) => value) };
    const others = Object.entries(held).filter(([name]) => name !== chosen.across && name !== chosen.up);
    const asked = { case: Object.fromEntries(others), across: asAsked(across), up: asAsked(up), output: output.name };
    const key = JSON.stringify([clone.release, clone.version, asked]);
    if (key !== last?.key) {
      const sliced = clone; // Another may be chosen while the reply is awaited.
      const reply = await call("POST", clonePath(sliced, "slice"), asked);
      last = { key, clone: sliced, output, across, up, rows: inRows(reply.decisions, across.cells.length), ...reply };
    }
    return last;
  }

  function say(message) {
    put(plot, message);
    inWords.hidden = true;
    body.ariaBusy = null;
  }

  function draw(found) {
    if (isTyping) return;
    if (!found) return say(hint("The picture comes back when the case being tried has no mistake."));
    if (found.decisions.every((decision) => decision === null)) return say(h("p", { class: "caution" }, NOTHING_POSSIBLE));
    const marked = answersOn(found, answers);
    put(plot, picture(found, held, marked, (index) => onPick(valuesAt(found, index))), notes(found, held, marked.length > 0));
    put(words, sliceInWords(found));
    inWords.hidden = false;
    body.ariaBusy = null;
  }

  function refuse(error) {
    mustRetry = error.passing;
    // A value that the service refuses is also marked in the case itself.
    if (error.status === 422) draw(null);
    else say(h("p", { class: "problem" }, sentence(error.message)));
  }

  const fade = () => (body.ariaBusy = "true");

  function awaitCase() {
    isTyping = true;
    fade();
  }

  /** Draws it through this case. `update` leaves that to the case's card, which calls this for each new clone. */
  function hold(values) {
    held = values;
    isTyping = mustRetry = false;
    drawing.again();
  }

  function update(view) {
    if (view.clone === clone) return mustRetry && hold(held);
    if (view.clone.release !== clone?.release) fade();
    ({ clone, answers } = view);
    shown.describe(clone);
  }
  return { node: card("What the clone does", shown.node, body), update, hold, awaitCase };
}
