import { releases } from "./releases.js";

export default { address: "releases", title: "Releases", rows: ({ kind, owner }) => (owner && kind === "cases" ? [[releases]] : []) };
