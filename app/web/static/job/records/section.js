import { imports } from "./imports.js";
import { logAgainstDonor } from "./log.js";

const ROWS = [[imports], [logAgainstDonor]];

export default { address: "records", title: "Records", rows: ({ kind, owner }) => (owner && kind === "cases" ? ROWS : []) };
