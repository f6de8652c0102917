// The head of one column: its title, and the menus for its role and its type.

import { h, put } from "../dom.js";
import { TYPES, counted } from "../features.js";
import { ROLES, giveRole, givenRoles } from "./roles.js";

const menu = (label, options, onchange) =>
  h("select", { "aria-label": label, onchange }, options.map(([value, text]) => h("option", { value }, text)));

export function columnHead(title, corrections) {
  function giveType({ target }) {
    const words = `${title}: ${target.selectedOptions[0].text.toLowerCase()}`;
    corrections.set(`types.${title}`, { option: `types.${title}`, value: target.value, words });
  }
  const role = menu(`Role of ${title}`, ROLES, ({ target }) => giveRole(corrections, title, target.value));
  const type = menu(`Type of ${title}`, TYPES, giveType);
  const about = h("p", { class: "hint" });
  const node = h("th", { scope: "col" }, h("div", { class: "column-head" }, h("strong", {}, title), role, type, about));

  function update(column) {
    // What the person chose stands in its menu, even while the table is still an earlier one.
    role.value = givenRoles(corrections).get(title) ?? column.role;
    type.value = corrections.get(`types.${title}`)?.value ?? column.type ?? "";
    type.hidden = column.role === "ignored";
    node.className = column.role;
    const unit = column.unit && !title.includes(column.unit) && `in ${column.unit}`;
    put(about, [unit, column.role !== "ignored" && column.gaps > 0 && counted(column.gaps, "gap"), column.role !== "decision" && column.reason].filter(Boolean).join("; "));
  }
  return { node, update };
}
