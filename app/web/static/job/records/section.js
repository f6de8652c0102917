import { imports } from "./imports.js";
import { logAgreement } from "./log.js";
import { logAgainstDonor } from "./log_against_donor.js";

const ROWS = [[imports], [logAgreement], [logAgainstDonor]];

export default { address: "records", title: "Records", rows: ({ kind, owner }) => (owner && kind === "cases" ? ROWS : []) };
