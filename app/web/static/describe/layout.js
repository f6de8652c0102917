// The pieces that the form is laid out with.

import { h } from "../dom.js";
import { explained } from "../fields.js";

export const stack = (...children) => h("div", { class: "stack" }, children);
export const columns = (...children) => h("div", { class: "columns fields" }, children);
export const folded = (title, ...children) => h("details", { class: "minor" }, h("summary", {}, title), stack(children));
export const heading = (title, about) => h("h2", {}, about ? explained(title, about) : title);
export const subheading = (title, about) => h("h3", {}, explained(title, about));
export const panel = (...children) => h("section", { class: "card stack" }, children);
