// The inside of the Cloning-GAN, for those who want it. It is read only while it is open.

import { call, jobPath } from "../../api.js";
import { axis, legend, lines } from "../../charts.js";
import { h, hint, put, table } from "../../dom.js";
import { count, percent } from "../../features.js";

const LATEST = 1000;

function chart(title, rounds, valuesOf) {
  const names = [...new Set(rounds.flatMap((round) => Object.keys(valuesOf(round))))];
  const series = names.map((name) => rounds.filter((r) => name in valuesOf(r)).map((r) => [r.trained_on, valuesOf(r)[name]]));
  const x = axis("examples learnt", 0, Math.max(...rounds.map((round) => round.trained_on)), count);
  return names.length > 0 && h("div", { class: "stack" },
    h("h3", {}, title), lines(title, x, axis("loss", 0, 1), series), legend(names.map((name) => name.replace("_", " "))));
}

export function generators() {
  const body = h("div", { class: "stack" });
  const node = h("details", { class: "card", ontoggle: () => update(job) }, h("summary", {}, "Generators"), body);
  let job;
  async function update(latest) {
    job = latest;
    if (!node.open) return;
    if (!job.clone) return put(body, hint("The generators start after the first 20 answers."));
    const rounds = await call("GET", `${jobPath}/rounds?after=${Math.max(0, job.clone.version - LATEST)}`);
    const shares = (parts) => Object.entries(parts).filter(([, share]) => share > 0).map(([name, share]) => `${name} ${percent(share, 0)}`).join(", ");
    const weights = Object.entries(rounds.at(-1)?.generator_weights ?? {}).map(([name, terms]) => [name, shares(terms)]);
    put(body,
      h("div", { class: "halves" },
        chart("Terms measured on the donor's answers", rounds, (round) => round.terms),
        chart("Generator losses", rounds, (round) => round.generator_losses)),
      weights.length > 0 && table(["Generator", "Weights in its loss"], weights),
      hint(`The clone's blend: ${shares(job.clone.shares)}.`),
    );
  }
  return { node, update };
}
