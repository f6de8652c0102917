// Chooses a strategy and its options. These are the paper's terms: keep it under a heading for the generators.

import STRATEGIES from "/strategies.js";
import { cached, h, keep, say } from "./dom.js";
import { choiceEntry, numberEntry } from "./entries.js";

const asTitle = (choice) => choice.split("_").map((word) => word[0].toUpperCase() + word.slice(1)).join("-");

/** From the option's JSON Schema. */
function optionEntry(key, { title, description, type, enum: choices, minimum, maximum, default: usual }) {
  const path = `strategy.${key}`;
  const entry = choices
    ? choiceEntry(title, path, { options: choices.map((choice) => [choice, asTitle(choice)]), help: description })
    : numberEntry(title, path, { min: minimum, max: maximum, whole: type === "integer", help: description });
  entry.reset(usual);
  return entry;
}

export function strategyPicker() {
  const about = h("span");
  const names = Object.entries(STRATEGIES).map(([name, { title }]) => [name, title]);
  const picker = choiceEntry("Strategy", "strategy", { options: names, help: about });
  const chosen = () => STRATEGIES[picker.read()];
  const optionKeys = () => Object.keys(chosen().options);
  // Strategies share an option's field, so its value stays when another strategy is chosen.
  const entryOf = cached((key) => optionEntry(key, chosen().options[key]));
  const options = h("div", { class: "columns" });

  function showOptions() {
    say(about, chosen().description);
    keep(options, optionKeys().map((key) => entryOf(key).node));
    options.hidden = !options.children.length;
  }

  /** The entries that are on screen, each with its value in `strategy`. */
  function entriesWith(strategy) {
    const pairs = optionKeys().map((key) => [entryOf(key), strategy[key] ?? chosen().options[key].default]);
    return [[picker, strategy.name], ...pairs];
  }

  /** What a person has entered stays. */
  function show(strategy) {
    picker.follow(strategy.name); // First, as it decides which options there are.
    showOptions();
    for (const [entry, value] of entriesWith(strategy)) entry.follow(value);
  }

  const read = () => ({ name: picker.read(), ...Object.fromEntries(optionKeys().map((key) => [key, entryOf(key).read()])) });
  picker.input.addEventListener("input", showOptions);
  showOptions();
  return { node: h("div", { class: "stack" }, picker.node, options), read, show, entriesWith };
}
