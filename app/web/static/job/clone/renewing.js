// While a job is being answered its clone changes every second. What is costly follows at a distance.

export const REST_SECONDS = 10;

/**
 * Gives a function of the job's status and a subject, which gives what `load(job, subject)` last gave.
 * That is loaded again at once for another subject, and else when the job has learnt more.
 */
export function renewing(load) {
  let last;
  return async (job, subject) => {
    const progress = JSON.stringify([job.clone?.version, job.labels]);
    const mayRenew = () => job.state !== "running" || (!document.hidden && Date.now() - last.at >= 1000 * REST_SECONDS);
    if (!last || subject !== last.subject || (progress !== last.progress && mayRenew())) {
      last = { value: await load(job, subject), subject, progress, at: Date.now() };
    }
    return last.value;
  };
}
