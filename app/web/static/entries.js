// Fields that turn what is typed into a value for the service, and check it in the words and the
// unit of their label. An entry has a `node`, its `input`, and:
//
//   read()         the value; a form has checked it before its action runs
//   follow(value)  shows a stored value, unless a person has entered another
//   reset(value)   shows a stored value in any case
//   shows(value)   whether this is the value in it

import { h, hint } from "./dom.js";
import { following, offer } from "./forms.js";
import { asTyped, shareAsTyped, typedShare, typedWithin } from "./typed.js";

/** `parse` throws for text that will not do. */
function entry(label, input, { help, parse = (text) => text, format = String }) {
  const textOf = (value) => (value == null ? "" : format(value));
  const followText = following(input);
  const read = () => parse(input.value.trim());
  function check() {
    try {
      read();
      input.setCustomValidity("");
    } catch (error) {
      input.setCustomValidity(error.message);
    }
  }
  function follow(value) {
    followText(textOf(value));
    check();
  }
  function reset(value) {
    input.value = textOf(value);
    follow(value);
  }
  input.addEventListener("input", check);
  check();
  const node = h("div", {}, h("label", {}, label, input), help && hint(help));
  return { node, input, read, follow, reset, shows: (value) => input.value === textOf(value) };
}

const textInput = (path, attributes) => h("input", { "data-path": path, autocomplete: "off", ...attributes });

export const textEntry = (label, path, { placeholder, help } = {}) => entry(label, textInput(path, { placeholder, required: true }), { help });

export function choiceEntry(label, path, { options = [], help } = {}) {
  const select = h("select", { "data-path": path });
  offer(select, options);
  return entry(label, select, { help });
}

/** The `limits` are those of `typedWithin`. One with `ifEmpty`, its placeholder, may be left empty for null. */
export function numberEntry(label, path, { ifEmpty, help, ...limits }) {
  const input = textInput(path, { inputmode: limits.whole ? "numeric" : "decimal", placeholder: ifEmpty });
  return entry(label, input, { help, format: asTyped, parse: (text) => (!text && ifEmpty ? null : typedWithin(text, limits)) });
}

/** Likewise for a share from 0 to 1. It is shown in percent, and its `limits` are given so. */
export function percentEntry(label, path, { ifEmpty, help, ...limits }) {
  const input = textInput(path, { inputmode: "decimal", placeholder: ifEmpty });
  return entry(`${label}, %`, input, { help, format: shareAsTyped, parse: (text) => (!text && ifEmpty ? null : typedShare(text, limits)) });
}
