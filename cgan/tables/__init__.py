"""Reads tables of cases as people keep them, in text files and workbooks.

`formats` opens a file, `header` chooses its sheet or delimiter, `layout` finds the titles, `cases`
the rows under them, and `table` puts that together. `summaries` drops rows that are not cases.
Then `records` reads a job's cases from it, or `proposal` proposes a job that fits.

For `records`, `columns` finds the columns, the three `*_columns` modules read them into the
`Records` of `readings`, and `values` reads their cells. For `proposal`, `profiles` says what each
column holds, `roles` what it is for, and the `proposed_*` modules what it becomes in the job;
`table_view` then shows what `records` makes of the table for that job.

A `column` or an `index` counts from 0. A row's `number` is the one that its user sees, from 1.
"""
