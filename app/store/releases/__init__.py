"""Frozen clones, their acceptance tests, and the reports of those."""
