// The buttons that turn the pages of a list.

import { h, say } from "../dom.js";

/**
 * `start()` says where the present page begins, and is undefined for the first. Once that page is
 * shown, call `leadOnTo` with where the next begins, or with undefined if there is none.
 */
export function pager({ back, on }, onTurn) {
  let starts = [];
  let next;
  const backButton = h("button", { onclick: () => turnTo(starts.slice(0, -1)) }, back);
  const onButton = h("button", { onclick: () => turnTo([...starts, next]) }, on);
  const place = h("span", { class: "hint", role: "status" });
  const node = h("div", { class: "row", hidden: true }, backButton, place, onButton);

  function turnTo(others) {
    starts = others;
    onButton.disabled = true; // Until the page has come, nobody knows where the next begins.
    onTurn();
  }

  function leadOnTo(start) {
    next = start;
    backButton.disabled = !starts.length;
    onButton.disabled = next === undefined;
    node.hidden = backButton.disabled && onButton.disabled;
    say(place, `Page ${starts.length + 1}`);
  }
  return { node, leadOnTo, start: () => starts.at(-1), rewind: () => (starts = []) };
}
