// The menus that say what the picture shows.

import { choice, h } from "../../dom.js";
import { isFree } from "../../features.js";
import { offer } from "../../forms.js";
import { partsOf } from "../../outputs.js";

export function sliceMenus(onChange) {
  const labels = ["Across", "Up", "Output"].map((title) => choice(title, { onchange }, []));
  const [across, up, output] = labels.map(({ control }) => control);
  const chosen = () => ({ across: across.value, up: up.value, output: output.value });
  let before;

  // Choosing one side's feature for the other turns the picture over.
  function onchange({ target }) {
    if (across.value === up.value) {
      if (target === across) up.value = before.across;
      else across.value = before.up || [...across.options].find(({ value }) => value !== up.value).value;
    }
    before = chosen();
    onChange();
  }

  function describe(clone) {
    const names = clone.features.filter((feature) => isFree(feature) || clone.axes.includes(feature.name)).map(({ name }) => name);
    const isStillGood = before && [before.across, before.up].every((name) => name === "" || names.includes(name));
    if (!isStillGood) across.selectedIndex = up.selectedIndex = -1;
    offer(across, names);
    offer(up, [["", "nothing"], ...names]);
    offer(output, partsOf(clone).map(({ name }) => name));
    if (!isStillGood) [across.value, up.value] = [clone.axes[0], clone.axes[1] ?? ""];
    before = chosen();
    labels[0].hidden = labels[1].hidden = names.length < 2;
    labels[2].hidden = output.length < 2;
    node.hidden = labels.every(({ hidden }) => hidden);
  }

  const node = h("div", { class: "columns" }, labels);
  return { node, describe, chosen };
}
