"""What a table's columns are, where no job says so.

`profiles` says what each holds, `bookkeeping` which say nothing of a case, and `decisions` which may
hold the decisions.
"""
