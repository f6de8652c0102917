import { description, general, workers } from "./general.js";
import { copies, deletion, pause } from "./lifecycle.js";
import { strategy } from "./strategy.js";

function rows({ kind, owner }) {
  if (!owner) return [];
  if (kind !== "cases") return [[general], [pause, workers], [copies, deletion]];
  return [[general], [description], [pause, workers], [strategy], [copies, deletion]];
}

export default { address: "settings", title: "Settings", rows };
