"""Leaves out the rows of a table that are not cases: totals, limits and footers."""

from cgan.tables.summaries.summary_rows import without_summaries

__all__ = ["without_summaries"]
