// Replaces a part of a page without disturbing the person who is using it.

const CONTROLS = "a, button, summary";
const ROWS = "tr, li, .item";

/** What a pointer or the space bar is holding down. */
let pressed = null;
const postponed = new Map();

function release() {
  pressed = null;
  if (!postponed.size) return;
  // The click is yet to come, in this same task.
  setTimeout(() => [...postponed].forEach(([node, redraw]) => betweenClicks(node, redraw)));
}

for (const type of ["pointerup", "pointercancel", "contextmenu", "keydown", "keyup"]) addEventListener(type, release, true);
addEventListener("blur", release);
addEventListener("pointerdown", ({ target }) => (pressed = target), true);
addEventListener("keydown", (event) => {
  if (event.key === " " && !event.defaultPrevented) pressed = event.target.closest(CONTROLS);
});

/**
 * Runs `redraw` now, unless a click is under way anywhere, as a redraw might move its target, or
 * text is being selected in `node`. Then the latest one runs afterwards.
 */
export function betweenClicks(node, redraw) {
  if (pressed?.closest(CONTROLS) || node.contains(pressed)) {
    postponed.set(node, redraw);
  } else {
    postponed.delete(node);
    redraw();
  }
}

/** What tells an element from the others, and is the same when it is drawn again. */
function identity(element) {
  const row = element.closest(ROWS)?.firstElementChild?.textContent;
  const summary = element.querySelector(":scope > summary") ?? (element.matches("summary") ? element : null);
  const text = summary?.textContent.replace(/\d+/g, "") ?? (element.matches("button") ? element.textContent : "");
  return JSON.stringify([element.localName, row, element.getAttribute("href") ?? element.ariaLabel ?? text]);
}

/** Gives a function that finds the counterpart of `element` once `node` has been drawn again. */
function counterpart(node, element) {
  const wanted = identity(element);
  const alike = () => [...node.querySelectorAll(element.localName)].filter((other) => identity(other) === wanted);
  const place = alike().indexOf(element);
  return () => alike()[place];
}

function noteDetails(node) {
  const noted = [...node.querySelectorAll("details")].map((details) => [counterpart(node, details), details.open]);
  return () => noted.forEach(([find, isOpen]) => find()?.toggleAttribute("open", isOpen));
}

function noteScrolling(node) {
  const scrolled = [...node.querySelectorAll("*")].filter((part) => part.scrollTop || part.scrollLeft);
  const noted = scrolled.map((part) => [counterpart(node, part), part.scrollLeft, part.scrollTop]);
  return () => noted.forEach(([find, left, top]) => find()?.scrollTo(left, top));
}

function noteFocus(node) {
  const focused = document.activeElement;
  if (focused === node || !node.contains(focused)) return () => {};
  const find = counterpart(node, focused);
  return () => {
    const found = find();
    // If it has gone, Tab goes on from here, and not from the top of the page.
    if (!found && !node.hasAttribute("tabindex")) node.tabIndex = -1;
    (found ?? node).focus({ preventScroll: true });
  };
}

/** The text node that holds the letter at `offset` in the text of `node`, and its place there. */
function letterAt(node, offset) {
  const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
  while (offset >= texts.nextNode().length) offset -= texts.currentNode.length;
  return [texts.currentNode, offset];
}

function noteSelection(node) {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  const words = range && node.contains(range.commonAncestorContainer) && range.toString();
  if (!words) return () => {};
  const before = new Range();
  before.setStart(node, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const oldStart = before.toString().length;
  return () => {
    const starts = [node.textContent.indexOf(words, oldStart), node.textContent.lastIndexOf(words, oldStart)];
    const [start] = starts.filter((place) => place >= 0).sort((a, b) => Math.abs(a - oldStart) - Math.abs(b - oldStart));
    if (start === undefined) return;
    const [lastText, lastLetter] = letterAt(node, start + words.length - 1);
    selection.setBaseAndExtent(...letterAt(node, start), lastText, lastLetter + 1);
  };
}

/** Runs `replace`, and puts back what was open, scrolled, focused and selected in `node`. */
export function keepingPlace(node, replace) {
  const restorers = [noteDetails, noteScrolling, noteFocus, noteSelection].map((note) => note(node));
  replace();
  for (const restore of restorers) restore();
}
