// The small releases that are still being made, or have failed.

import { call, jobPath } from "../../api.js";
import { asSentence, cached, h, hint, keep, say } from "../../dom.js";
import { count } from "../../features.js";
import { form } from "../../forms.js";

function orderCard(name, refresh) {
  const retry = h("button", {}, "Try again");
  async function act(_, button) {
    if (button === retry) await call("POST", `${jobPath}/orders/${name}/retry`);
    else if (confirm(`Cancel the order for ${name}? No release will come of it.`)) await call("DELETE", `${jobPath}/orders/${name}`);
    refresh();
  }
  const [badge, about, why] = [h("span"), hint(), h("p", { role: "status" })];
  const node = h("section", { class: "card stack", "aria-label": `Order ${name}` },
    h("div", { class: "row" }, h("h2", {}, name), badge),
    about, why,
    form("row", act, retry, h("button", { class: "danger" }, "Cancel the order")));
  function update({ state, reason, most_bytes, from_version, from_release }) {
    const hasFailed = state === "failed";
    badge.className = `badge ${hasFailed ? "fail" : "running"}`;
    say(badge, hasFailed ? "not made" : "being made");
    say(about, `A small release of at most ${count(most_bytes)} bytes, from ${from_release ? `release ${from_release}` : `version ${from_version} of the clone`}.`);
    why.className = reason ? "caution" : "";
    say(why, reason ? asSentence(reason) : "A worker distils it, which may take some minutes. Meanwhile the job learns nothing.");
    retry.hidden = !hasFailed;
  }
  return { node, update };
}

export function orderList({ refresh }) {
  const cardOf = cached((name) => orderCard(name, refresh));
  const node = h("div", { class: "stack", hidden: true });
  function update({ orders }) {
    for (const order of orders) cardOf(order.name).update(order);
    keep(node, orders.map(({ name }) => cardOf(name).node));
    node.hidden = !orders.length;
  }
  return { node, update };
}
