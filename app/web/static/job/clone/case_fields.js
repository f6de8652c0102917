// A field for each feature that a case has to give.

import { cached, choice, field, h, keep, say } from "../../dom.js";
import { choicesOf, exactly, reading, titled } from "../../features.js";
import { following, offer, showBeside } from "../../forms.js";
import { namesOf, valueNamed } from "../../outputs.js";
import { asTyped, inputMode, typedNumber } from "../../typed.js";

const mayBeEmpty = ({ when, missing }) => Boolean(when || missing);

function asText(feature, value) {
  if (value === null) return "";
  return choicesOf(feature) ? exactly(value) : asTyped(Number(exactly(value)));
}

function valueIn(feature, text) {
  if (!text.trim() && mayBeEmpty(feature)) return null;
  if (!choicesOf(feature)) return typedNumber(text);
  const value = valueNamed(feature, text);
  if (value === undefined) throw new Error("this clone does not know that value; choose another");
  return value;
}

function notes(feature) {
  const range = !choicesOf(feature) && `${exactly(feature.low)}\u00a0to\u00a0${exactly(feature.high)}`;
  return [range, feature.when && `only when ${feature.when}`].filter(Boolean).join(", ");
}

/** Until a person changes it, it holds the feature's value in the typical case. */
function featureField(isMenu) {
  const [title, note] = [h("span"), h("span", { class: "hint" })];
  const node = isMenu ? choice([title, " ", note], {}, []) : field([title, " ", note], { autocomplete: "off" });
  const input = node.control;
  let follow;

  function describe(feature, typical) {
    say(title, titled(feature));
    say(note, notes(feature));
    const empty = mayBeEmpty(feature) ? reading(feature, null) : "";
    if (isMenu) offer(input, [...namesOf(feature), ...(empty ? [["", empty]] : [])]);
    else Object.assign(input, { placeholder: empty, inputMode: inputMode(feature) });
    follow ??= following(input);
    follow(asText(feature, typical));
  }
  return { node, input, describe };
}

export function caseFields() {
  const node = h("div", { class: "columns case-fields" });
  // Listed numbers can give way to a range, so one feature may need both.
  const [menus, boxes] = [true, false].map((isMenu) => cached(() => featureField(isMenu)));
  const fieldOf = (feature) => (choicesOf(feature) ? menus : boxes)(feature.name);
  let features = [];

  function describe(clone) {
    features = clone.features.filter(({ name }) => Object.hasOwn(clone.typical_case, name));
    for (const feature of features) fieldOf(feature).describe(feature, clone.typical_case[feature.name]);
    keep(node, features.map((feature) => fieldOf(feature).node));
  }

  /** The case; or null, with each mistake beside its field. */
  function read() {
    const values = features.flatMap((feature) => {
      const { input } = fieldOf(feature);
      try {
        return [[feature.name, valueIn(feature, input.value)]];
      } catch ({ message }) {
        showBeside(input, message);
        return [];
      }
    });
    return values.length === features.length ? Object.fromEntries(values) : null;
  }

  function write(values) {
    for (const feature of features) {
      if (Object.hasOwn(values, feature.name)) fieldOf(feature).input.value = asText(feature, values[feature.name]);
    }
  }

  function inputFor(name) {
    const feature = features.find((one) => one.name === name);
    return feature && fieldOf(feature).input;
  }
  return { node, describe, read, write, inputFor };
}
