"""Reads a job's cases and labels.

`columns` finds their columns, the three `*_columns` modules read those into the `Records` of
`readings`, and `values` reads their cells. `json_rows` fills `Records` from JSON.
"""
