// A field is the smallest part of the form. Every part, up to the whole description, has:
//
//   texts                 what is typed in it, right or wrong, to be kept and put back
//   fill(value)           shows a value of the API's
//   read(mistakes)        gives such a value, and adds a FieldError for each text that is none
//   blame(path, message)  the FieldError for what the service says of a path within it

import { choice, field, h, textArea } from "../../dom.js";
import { FieldError } from "../../forms.js";
import { shareAsTyped, typedNumber, typedShare, typedWithin } from "../../typed.js";

export class Field {
  /** `parse` turns text into a value, or throws; `format` is its inverse. An empty field is read as `ifEmpty`. */
  constructor(label, { parse = (text) => text, format = String, usual = "", required = false, ifEmpty } = {}) {
    Object.assign(this, { node: label, input: label.control, parse, format, usual, required, ifEmpty });
    this.fill();
  }

  get required() {
    return this.input.ariaRequired === "true";
  }

  set required(isRequired) {
    this.input.ariaRequired = isRequired ? "true" : null;
  }

  get texts() {
    return this.input.value;
  }

  set texts(text) {
    this.input.value = text;
  }

  fill(value) {
    const shown = value ?? this.usual;
    this.texts = shown === "" ? "" : this.format(shown);
  }

  /** A field that is hidden does not apply, and has no value. */
  read(mistakes) {
    if (this.node.hidden) return undefined;
    const text = this.texts.trim();
    try {
      if (!text && this.required) throw new Error(this.input.matches("select") ? "choose one" : "fill this in");
      return text ? this.parse(text) : this.ifEmpty;
    } catch (error) {
      mistakes.push(new FieldError(this.input, error.message));
      return undefined;
    }
  }

  blame(path, message) {
    return this.node.hidden ? undefined : new FieldError(this.input, message);
  }
}

export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const onOneLine = (value) => String(value).replace(/\s*\n\s*/g, " ");

/** A list, with an item on each line. */
class LinesField extends Field {
  blame([index], message) {
    const numbers = this.texts.split("\n").flatMap((line, place) => (line.trim() ? [place + 1] : []));
    return super.blame([], index in numbers ? `line ${numbers[index]} ${message}` : message);
  }
}

export const explained = (title, text) => [title, " ", h("span", { class: "hint" }, text)];

// Beside the options of a Field, each of these takes the `placeholder` of its input.

export const textField = (title, { placeholder, code, ...options } = {}) =>
  new Field(field(title, { placeholder, class: code && "code" }), { format: onOneLine, ...options });

export const proseField = (title, { rows = 2 } = {}) => new Field(textArea(title, { rows }), { ifEmpty: "" });

export const linesField = (title, { placeholder, code, parseLine = (line) => line, ...options } = {}) =>
  new LinesField(textArea(title, { placeholder, rows: 3, class: code && "code" }), {
    parse: (text) => lines(text).map((line) => parseLine(line)),
    format: (items) => items.map(onOneLine).join("\n"),
    ...options,
  });

/** The first of the `choices` is the usual one. */
export const menuField = (title, choices, options) =>
  new Field(choice(title, {}, choices), { usual: [choices[0]].flat()[0], ...options });

/** `limits` are as for `typedWithin`. */
export function numberField(title, { limits, placeholder, ...options } = {}) {
  const isPositive = (limits?.min ?? limits?.above) >= 0; // A phone's number pad may have no minus.
  const parse = (text) => (limits ? typedWithin(text, limits) : typedNumber(text));
  return new Field(field(title, { placeholder, inputmode: isPositive && "decimal" }), { parse, ...options });
}

export const countField = (title, min, max, options) => numberField(title, { limits: { min, max, whole: true }, ...options });

/** It is typed in percent, as its `limits` are. Its value, like its `usual` one, is a share. */
export const shareField = (title, limits, { placeholder, ...options } = {}) =>
  new Field(field(title, { placeholder, inputmode: "decimal" }), { parse: (text) => typedShare(text, limits), format: shareAsTyped, ...options });
