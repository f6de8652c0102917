"""Feature spaces: which cases exist, and how to draw them."""

from cgan.space.features import Boolean, Category, Feature, Integer, Ordinal, Real, Value
from cgan.space.space import Case, Space

__all__ = ["Boolean", "Case", "Category", "Feature", "Integer", "Ordinal", "Real", "Space", "Value"]
