"""What users write down: a job's description, its output, its strategy, and answers."""
