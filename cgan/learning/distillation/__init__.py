"""Distils a clone into a small one, with no new answers."""

from cgan.learning.distillation.distiller import Distilled, distil

__all__ = ["Distilled", "distil"]
