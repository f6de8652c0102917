"""The parts of a proposal.

`roles` says what each column is for, and the `proposed_*` modules what it becomes in the job.
`table_view` then shows what an import into that job makes of the table.
"""
