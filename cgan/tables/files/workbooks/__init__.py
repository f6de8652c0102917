"""Reads a workbook's cells as its sheets show them.

calamine reads the values. It holds a sheet whole, as a rectangle, and knows nothing of formats. So
each format has a `survey` that goes first: it refuses what is too large, and finds the merged cells
and the percentages.
"""

from cgan.tables.files.workbooks.reading import Workbook

__all__ = ["Workbook"]
