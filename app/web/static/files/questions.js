// What is unclear in a file, as questions with a button for each answer.

import { h, put } from "../dom.js";
import { isList } from "./corrections.js";

const keyOf = ({ option, question }) => (isList(option) ? `${option}: ${question}` : option);

function question(choice, corrections) {
  const key = keyOf(choice);
  const buttons = choice.answers.map(({ value, words }) => {
    const onclick = () => corrections.set(key, { option: choice.option, value, words: `${choice.question} ${words}`, choice });
    return h("button", { type: "button", onclick }, words);
  });
  const assumed = h("span", { class: "hint" });
  const node = h("fieldset", { class: "question" }, h("legend", {}, choice.question), h("div", { class: "row" }, buttons, assumed));

  function mark(taken, isBlocking) {
    const given = corrections.get(key);
    const value = given ? given.value : taken;
    choice.answers.forEach((answer, index) => (buttons[index].ariaPressed = value != null && String(answer.value) === String(value)));
    const untaken = isBlocking ? "This needs your answer." : "You can go on without an answer.";
    put(assumed, !given && (taken == null ? untaken : "Assumed; change it if that is wrong."));
  }
  return { node, mark, choice };
}

/** `show(choices)` lists them. One that has been answered stays, so that the answer can be changed. */
export function questions(corrections) {
  const node = h("div", { class: "questions" });
  const shown = new Map();
  let open = new Map();
  let isBlocking;

  function draw() {
    for (const [key, one] of shown) {
      const isAnswered = corrections.get(key)?.choice === one.choice;
      const isAsked = open.get(key)?.question === one.choice.question;
      if (isAnswered || isAsked) continue;
      one.node.remove();
      shown.delete(key);
    }
    for (const [key, choice] of open) {
      if (shown.has(key)) continue;
      shown.set(key, question(choice, corrections));
      node.append(shown.get(key).node);
    }
    for (const [key, one] of shown) one.mark(open.get(key)?.taken, isBlocking);
  }

  function show(choices = [], { refused = false } = {}) {
    isBlocking = refused;
    open = new Map(choices.map((choice) => [keyOf(choice), choice]));
    draw();
  }
  corrections.onChange(draw);
  return { node, show };
}
