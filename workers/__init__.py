"""Workers lock a job, run one step of its kind, and commit it."""
