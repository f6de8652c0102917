"""Reads tables of cases as people keep them, in CSV or XLSX.

`sheets` opens a file, `header` and `table` find the table in it, and `summaries` drops rows that
are not cases. Then `records` reads a job's cases from it, or `proposal` proposes a job that fits.
For `records`, `columns` finds the columns, the three `*_columns` modules read them into the
`Records` of `readings`, and `values` reads their cells.

A `column` or an `index` counts from 0. A row's `number` is the one that its user sees, from 1.
"""
