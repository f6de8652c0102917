import { traces } from "../clone/behaviour.js";
import { flags, labellers } from "./labellers.js";
import { review } from "./review.js";

const ROWS = { cases: [[labellers], [review, flags]], behaviour: [[traces]] };

export default { address: "answers", title: "Answers", rows: ({ kind, owner }) => (owner ? ROWS[kind] : []) };
