"""Cells that a spreadsheet shows as they are."""

from collections.abc import Collection, Iterable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_text(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str) and value.lstrip("' ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def free_names(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """Column names that clash with no feature's."""

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    return [free(name) for name in names]
