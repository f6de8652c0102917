import { cloneWithMemory } from "./behaviour.js";
import { cloneOfCases } from "./cases.js";

export default { address: "clone", title: "Clone", rows: ({ kind }) => [[kind === "cases" ? cloneOfCases : cloneWithMemory]] };
