// The page that makes a job by hand, or changes one.

import { jobId } from "../api.js";
import { offerChange } from "./edit_job.js";
import { offerNewJob } from "./new_job.js";

await (jobId ? offerChange() : offerNewJob());
