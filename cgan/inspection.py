"""An example donor: a made-up inspector of flanges."""

from typing import Any

from cgan.schema.description import Description
from cgan.space import Category, Integer, Ordinal, Real

DESCRIPTION = Description(
    name="Flange inspection",
    features=(
        Real(name="depth", low=0, high=80, step=0.5, unit="um"),
        Real(name="length", low=0.1, high=50, scale="log", unit="mm"),
        Integer(name="pores", low=0, high=12),
        Ordinal(name="finish", values=("rough", "ground", "polished")),
        Category(name="material", values=("cast", "forged")),
    ),
    constraints=("depth <= 30 * length", "material == 'cast' or pores == 0"),
    classes=("accept", "rework", "scrap"),
    donor="system",
)
STRICTNESS = {"rough": 1.0, "ground": 1.3, "polished": 1.8}


def inspect(case: dict[str, Any]) -> str:
    """Decide a case of `DESCRIPTION`: "accept", "rework" or "scrap".

    A scratch counts by its depth and length, and for more on a finer finish.
    """
    scratch = STRICTNESS[case["finish"]] * case["depth"] * case["length"] ** 0.3
    severity = scratch + 3 * case["pores"]
    if case["depth"] > 65 or case["pores"] > 10 or severity > 170:
        return "scrap"
    return "rework" if severity > 45 else "accept"
