"""Workers claim a job, run one learner step, and commit it."""
