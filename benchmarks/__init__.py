"""Measurements for the docs. Run one from the repository's root: python -m benchmarks.NAME."""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
