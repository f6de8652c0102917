// Where a job stands, and what to do about it.

import { call, jobPath } from "../../api.js";
import { axis, lines } from "../../charts.js";
import { card, h, hint, redrawing, tile } from "../../dom.js";
import { form } from "../../forms.js";
import { count, percent } from "../../features.js";
import { headline, speaksOfLog } from "../../headline.js";

const answered = (job) => job.labels.training + job.labels.audit + (job.labels.test ?? 0);
const download = (file, text, kind = "") => h("a", { class: `button ${kind}`, href: `${jobPath}/${file}` }, text);

function changer(refresh, change, text, kind) {
  const apply = () => call("PATCH", jobPath, change).then(refresh);
  return form("row", apply, h("button", { class: kind }, text));
}

function adviceWithoutDonor(job) {
  const connect = job.donor === "human" ? "make a link for a labeller, below." : `connect the donor, as in: cgan donor ${job.id} mapping.yaml`;
  if (!job.clone_is_current) return "Wait while the clone learns the imported rows.";
  if (!job.clone) return `No imported row has a decision to learn. Import some that do, or ${connect}`;
  if (!job.log) return `Nothing measures the clone yet. Import the file again with some rows held back, or ${connect}`;
  if (!job.log.beats_baseline) return `The clone is not shown to beat a constant answer. Import more rows, check that the file has all that the decision rests on, or ${connect}`;
  return `Try the clone on a newer file, under “Decide a file”, or download it. To improve it and sign it off, ${connect}`;
}

/** Gives [what to do, a change that does it, that button's text]. */
function advice(job, links, people) {
  const more = Math.ceil(job.budget / 20) * 10;
  const raise = [{ budget: job.budget + more }, `Ask ${count(more)} more`];
  const split = people?.with_each_other.find((pair) => pair.cases >= 5 && pair.agreement < 0.8);
  const { standing } = job.headline;
  const canGoOn = job.state === "finished" && job.reason === "budget";
  if (job.state === "failed") return [`Mend the cause, then try again. ${job.reason}`, { paused: false }, "Try again"];
  if (job.state === "paused") return [`Resume when you are ready (${job.reason}).`, { paused: false }, "Resume"];
  if (job.test) return [`Have the donor answer: test ${job.test} is waiting for its cases.`];
  const raiseIfUseful = canGoOn ? raise : [];
  if (job.state === "finished" && standing === "fail") {
    return ["Do not use this clone: a test failed. Open its report, under Releases; then ask more, release and test again.", ...raiseIfUseful];
  }
  if (standing === "short") {
    return [`The target of ${percent(job.target)} is not reached; the agreement below says what it takes.`, ...(job.unseen_classes.length ? raiseIfUseful : raise)];
  }
  // A rare slip of the donor is no reason to doubt a rule.
  const rule = job.fidelity?.contradicted_rules?.find(({ contradicted, cases }) => contradicted / cases >= 0.2);
  if (rule && standing !== "pass") {
    return [`Check rule ${rule.number}: the donor decided otherwise in ${rule.contradicted} of its ${rule.cases} audit cases. Rules are changed under Settings.`];
  }
  if (split && !job.clone_of) {
    return [`${split.names.join(" and ")} agree on only ${percent(split.agreement, 0)} of shared cases. Settle their disputes, or choose whom to clone.`];
  }
  if (canGoOn && job.unseen_classes?.length) {
    return [`The donor never answered ${job.unseen_classes.join(", ")}, so the clone never will. Ask more, or add records of it.`, ...raise];
  }
  if (canGoOn && job.kind === "behaviour") return ["Download the clone. If a spread is too wide for you, ask more.", ...raise];
  if (job.state === "finished" && job.audit_share && standing === "unmeasured") return ["Ask more, so that the clone can be measured.", ...raise];
  if (canGoOn && standing === "audited" && job.fidelity.agreement < 0.9) return ["Ask more: the clone still differs from the donor on over one case in ten.", ...raise];
  if (job.state === "finished" && standing === "inconclusive") return ["No release is signed off for this job yet. The last test's report, under Releases, says why."];
  if (job.state === "finished" && standing === "pass") {
    return [`${job.reason === "target" ? "The target is reached. " : ""}Print the report, and download the release that passed, under Releases.`];
  }
  if (job.state === "finished") return ["Download the clone. To sign it off, release it and test it, below."];
  if (job.rows && !answered(job) && !links.length) return [adviceWithoutDonor(job)];
  if (job.donor === "human" && !links.length && !answered(job)) return ["Make a link for each labeller, below, and send it to them."];
  if (job.donor !== "human" && !answered(job)) return [`Connect the donor, as in: cgan donor ${job.id} mapping.yaml`];
  return [`Wait for the remaining ${count(job.budget - answered(job))} answers. The clone learns as they come.`];
}

export function nextStep({ refresh }) {
  const node = h("section", { class: "card next", "aria-label": "Next step" });
  const draw = redrawing(node, (text, change, action) => [
    h("p", {}, h("strong", {}, "Next: "), text),
    change && changer(refresh, change, action, "primary"),
  ]);
  async function update(job) {
    const links = await call("GET", `${jobPath}/tokens`);
    const people = links.length > 1 && job.kind === "cases" ? await call("GET", `${jobPath}/labellers`) : null;
    draw(...advice(job, links.filter((link) => !link.revoked), people));
  }
  return { node, update };
}
