// Where a release and the present clone, or two releases, decide differently.

import { call, jobId, jobPath } from "../../api.js";
import { choice, h, hint, put, table } from "../../dom.js";
import { form } from "../../forms.js";
import { percent } from "../../features.js";
import { namedValue } from "../../outputs.js";

function findings({ differing, regions, outputs: byOutput = {} }, outputs, names) {
  const each = Object.entries(byOutput).map(([name, share]) => `${name} ${percent(share)}`);
  function row(region) {
    const output = outputs?.find(({ name }) => name === region.output);
    const decided = [region.first, region.second].map((text) => [output && `${output.name} `, namedValue(output, text)]);
    return [region.text, ...decided, percent(region.share), percent(region.differing, 0)];
  }
  return [
    h("p", {}, `They differ on ${percent(differing)} of possible cases.`),
    each.length > 1 && hint(`By output: ${each.join(", ")}.`),
    regions.length > 0 && table(["Where", ...names, "Of all cases", "Differing so"], regions.map(row)),
  ];
}

export function comparison(releases, outputs) {
  const result = h("div", { class: "stack", role: "status" });
  const present = "the present clone";
  async function compare(typed) {
    const [release, other_release] = [typed.get("first"), typed.get("second")];
    const asked = new URLSearchParams({ release, other: jobId, ...(other_release && { other_release }) });
    put(result);
    put(result, findings(await call("GET", `${jobPath}/comparison?${asked}`), outputs, [release, other_release || present]));
  }
  return h("details", { class: "minor" }, h("summary", {}, "See what has changed since a release"),
    h("div", { class: "stack" },
      form("row", compare,
        choice("From", { name: "first" }, releases, releases.at(-1)),
        choice("To", { name: "second" }, [["", present], ...releases]),
        h("button", {}, "Compare")),
      result));
}
