"""Finds the table in a sheet.

`header` chooses the sheet or the delimiter, `layout` finds the row of titles, `headings` makes the
columns' titles of it, and `cases` takes the rows under it.
"""
