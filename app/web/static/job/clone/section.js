import { explanation } from "./explanation.js";
import { generators } from "./generators.js";
import { predict } from "./predict.js";
import { predictFile } from "./predict_file.js";
import { slice } from "./slice.js";

function rows({ kind, owner }) {
  if (kind !== "cases") return [];
  return [[slice, predict], [predictFile], ...(owner ? [[explanation], [generators]] : [])];
}

export default { address: "clone", title: "Clone", rows };
