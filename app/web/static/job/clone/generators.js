// The inside of the Cloning-GAN, for those who want it. It is read only while it is open.

import { call, jobPath } from "../../api.js";
import { axis, legend, lines } from "../../charts.js";
import { h, hint, put, table } from "../../dom.js";
import { count, percent } from "../../features.js";
import { renewing } from "./renewing.js";

const LATEST = 1000;

function chart(title, rounds, valuesOf) {
  const names = [...new Set(rounds.flatMap((round) => Object.keys(valuesOf(round))))];
  const series = names.map((name) => rounds.filter((r) => name in valuesOf(r)).map((r) => [r.trained_on, valuesOf(r)[name]]));
  const x = axis("examples learnt", 0, Math.max(...rounds.map((round) => round.trained_on)), count);
  return names.length > 0 && h("div", { class: "stack" },
    h("h3", {}, title), lines(title, x, axis("loss", 0, 1), series), legend(names.map((name) => name.replaceAll("_", " "))));
}

const withShares = (parts) =>
  Object.entries(parts).filter(([, share]) => share > 0).map(([name, share]) => `${name} ${percent(share, 0)}`).join(", ");

function inside(clone, rounds) {
  const weights = Object.entries(rounds.at(-1)?.generator_weights ?? {}).map(([name, terms]) => [name, withShares(terms)]);
  return [
    hint(`How the job has come by its questions up to version ${clone.version}, in the terms of the Cloning-GAN paper.`),
    h("div", { class: "halves" },
      chart("Terms measured on the donor's answers", rounds, (round) => round.terms),
      chart("Generator losses", rounds, (round) => round.generator_losses)),
    weights.length > 0
      ? table(["Generator", "Weights in its loss"], weights)
      : hint("No generator was at work in the latest round. Some strategies have none."),
    hint(`The clone's blend: ${withShares(clone.shares)}.`),
  ];
}

export function generators(refresh) {
  const body = h("div", { class: "stack" });
  const node = h("details", { class: "card", ontoggle: () => node.open && refresh() }, h("summary", {}, "Generators"), body);
  const loaded = renewing(async ({ clone }) => ({ clone, rounds: await call("GET", `${jobPath}/rounds?after=${Math.max(0, clone.version - LATEST)}`) }));
  let drawn;

  async function update({ job, chosen }) {
    node.hidden = !job.clone || Boolean(chosen.distilled_from); // A small release has no blend.
    if (!node.open || node.hidden) return;
    const found = await loaded(job);
    if (found !== drawn) put(body, inside(found.clone, found.rounds));
    drawn = found;
  }
  return { node, update };
}
