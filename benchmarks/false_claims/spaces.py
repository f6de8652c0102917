"""Random feature spaces, each with its own way to draw the population that the manual states.

Nothing here uses the product's sampler, so a fault in that shows as a false claim.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from cgan.base.arrays import Floats

SAMPLE = 40_000
Columns = dict[str, Floats]
"""Cases by feature; a named value is its index, no and yes are 0 and 1, and null is NaN."""


@dataclass
class Part:
    """Some features that constraints tie together, and a sample of their population."""

    features: list[dict[str, Any]]
    columns: Columns
    constraints: list[str] = field(default_factory=list)
    weights: Floats | None = None
    """If every possible case is there once, its share of the population."""


def real(name: str, low: float, high: float, **more: Any) -> dict[str, Any]:
    return {"name": name, "type": "real", "low": low, "high": high} | more


def integer(name: str, high: int) -> dict[str, Any]:
    return {"name": name, "type": "integer", "low": 0, "high": high}


def named(name: str, count: int, kind: str = "category") -> dict[str, Any]:
    return {"name": name, "type": kind, "values": [f"{name}{index}" for index in range(count)]}


def is_named(feature: dict[str, Any]) -> bool:
    return feature["type"] in ("category", "ordinal")


def to_number(feature: dict[str, Any], value: Any) -> float:
    if value is None:
        return np.nan
    return float(feature["values"].index(value) if is_named(feature) else value)


def to_value(feature: dict[str, Any], number: float) -> Any:
    if np.isnan(number):
        return None
    if is_named(feature):
        return feature["values"][int(number)]
    return {"real": float, "integer": int, "boolean": bool}[feature["type"]](number)


def with_gaps(column: Floats, share: float, rng: Generator) -> Floats:
    return np.where(rng.random(len(column)) < share, np.nan, column)


def free(rng: Generator) -> Part:
    kinds = int(rng.integers(2, 7))
    features = [real("size", 1, 1000, scale="log"), named("kind", kinds)]
    return Part(
        features, {"size": 1000 ** rng.random(SAMPLE), "kind": rng.integers(kinds, size=SAMPLE)}
    )


def inequality(rng: Generator) -> Part:
    limit = round(rng.uniform(0.3, 1.2), 2)
    a, b = rng.random((2, 60 * SAMPLE))
    kept = np.flatnonzero(a * a + b < limit)[:SAMPLE]
    return Part(
        [real("a", 0, 1), real("b", 0, 1)], {"a": a[kept], "b": b[kept]}, [f"a ** 2 + b < {limit}"]
    )


def thin_band(rng: Generator) -> Part:
    width = round(10 ** rng.uniform(-5, -2), 6)
    inlet = rng.random(2 * SAMPLE)
    outlet = inlet + rng.uniform(-width, width, len(inlet))
    kept = np.flatnonzero((outlet >= 0) & (outlet <= 1))[:SAMPLE]
    columns = {"inlet": inlet[kept], "outlet": outlet[kept]}
    return Part([real(name, 0, 1) for name in columns], columns, [f"abs(inlet - outlet) < {width}"])


def switched_off(rng: Generator) -> Part:
    """A number that is pinned in one mode; unstepped, finely stepped or whole."""
    modes, step = int(rng.integers(2, 5)), [None, 0.01, 1][rng.integers(3)]
    mode = rng.integers(modes, size=SAMPLE)
    duty = (
        rng.integers(round(8 / step) + 1, size=SAMPLE) * step if step else rng.uniform(0, 8, SAMPLE)
    )
    return Part(
        [named("fan", modes), real("duty", 0, 8, step=step)],
        {"fan": mode, "duty": np.where(mode == 0, 0, duty)},
        ["fan != 'fan0' or duty == 0"],
    )


def narrow_mode(rng: Generator) -> Part:
    limit = round(10 ** rng.uniform(-3, -0.5), 4)
    grade = rng.integers(3, size=SAMPLE)
    return Part(
        [named("grade", 3, "ordinal"), real("wear", 0, 1)],
        {"grade": grade, "wear": rng.random(SAMPLE) * np.where(grade == 2, limit, 1)},
        [f"grade < 'grade2' or wear <= {limit}"],
    )


def forbidden_pairs(rng: Generator) -> Part:
    pairs = np.array([(t, s) for t, s in product(range(3), range(4)) if t != 0 or s == 1])
    tool, stock = pairs[rng.integers(len(pairs), size=SAMPLE)].T
    return Part(
        [named("tool", 3), named("stock", 4)],
        {"tool": tool, "stock": stock},
        ["not (tool == 'tool0' and stock in ['stock0', 'stock2', 'stock3'])"],
    )


def worked_out(rng: Generator) -> Part:
    volts, amps = rng.uniform(10, 50, SAMPLE), rng.uniform(1, 9, SAMPLE)
    formula, result = [("volts * amps / 10", volts * amps / 10), ("volts / amps", volts / amps)][
        rng.integers(2)
    ]
    return Part(
        [real("volts", 10, 50), real("amps", 1, 9), real("result", 0, 60)],
        {"volts": volts, "amps": amps, "result": result},
        [f"result == {formula}"],
    )


def mixture(rng: Generator) -> Part:
    names = [f"share{index}" for index in range(rng.integers(3, 6))]
    shares = rng.dirichlet(np.ones(len(names)), SAMPLE).T
    columns = dict(zip(names, shares, strict=True))
    return Part([real(name, 0, 1) for name in names], columns, [" + ".join(names) + " == 1"])


def stepped_mixture(rng: Generator) -> Part:
    recipes = np.array([(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]) * 5
    columns = dict(
        zip(
            ("sand", "lime", "ash"), recipes[rng.integers(len(recipes), size=SAMPLE)].T, strict=True
        )
    )
    return Part(
        [real(name, 0, 100, step=5) for name in columns], columns, ["sand + lime + ash == 100"]
    )


def one_left_out(rng: Generator) -> Part:
    doses = rng.random((3, SAMPLE))
    doses[rng.integers(3, size=SAMPLE), np.arange(SAMPLE)] = 0
    columns = dict(zip("pqr", doses, strict=True))
    return Part([real(name, 0, 1) for name in columns], columns, ["p == 0 or q == 0 or r == 0"])


def applies_when(rng: Generator) -> Part:
    """A number that is null in one mode, and perhaps missing or limited in the other."""
    missing, most = float(rng.choice([0, 0.15])), float(rng.choice([5, 0.5]))
    heater = rng.integers(2, size=SAMPLE)
    power = with_gaps(rng.uniform(0, most, SAMPLE), missing, rng)
    return Part(
        [
            {"name": "heater", "type": "boolean"},
            real("power", 0, 5, when="heater", missing=missing),
        ],
        {"heater": heater, "power": np.where(heater, power, np.nan)},
        [f"power <= {most}"],
    )


def nested_modes(rng: Generator) -> Part:
    """A category that applies in one mode, and a number that applies for one of its values."""
    fired, fuel = np.array([(0, np.nan), (1, 0), (1, 1)])[rng.integers(3, size=SAMPLE)].T
    return Part(
        [
            {"name": "fired", "type": "boolean"},
            named("fuel", 2) | {"when": "fired"},
            real("soot", 0, 9, when="fuel == 'fuel1'"),
        ],
        {"fired": fired, "fuel": fuel, "soot": np.where(fuel == 1, 9 * rng.random(SAMPLE), np.nan)},
    )


def gaps(rng: Generator) -> Part:
    """A number and a category that may be missing, the number perhaps very seldom."""
    share = float(rng.choice([0.003, 0.1, 0.4]))
    return Part(
        [real("moisture", 0, 30, missing=share), named("lot", 3) | {"missing": 0.2}],
        {
            "moisture": with_gaps(rng.uniform(0, 30, SAMPLE), share, rng),
            "lot": with_gaps(rng.integers(3, size=SAMPLE), 0.2, rng),
        },
    )


def listed_sizes(rng: Generator) -> Part:
    """Uneven sizes, each of which allows another range of flows; and a constant."""
    sizes = [15, 20, 25, 32, 100]
    bore = rng.choice(sizes, SAMPLE)
    return Part(
        [
            {"name": "bore", "type": "integer", "values": sizes},
            real("flow", 0, 100),
            {"name": "mains", "type": "real", "values": [230]},
        ],
        {"bore": bore, "flow": bore * rng.random(SAMPLE), "mains": np.full(SAMPLE, 230.0)},
        ["flow <= bore"],
    )


def angle(rng: Generator) -> Part:
    return Part([real("bearing", 0, 360, circular=True)], {"bearing": rng.uniform(0, 360, SAMPLE)})


def formula(rng: Generator) -> Part:
    """It is null wherever its input is."""
    missing = float(rng.choice([0, 0.2]))
    mass, speed = with_gaps(rng.uniform(1, 9, SAMPLE), missing, rng), rng.uniform(0, 4, SAMPLE)
    energy = {"name": "energy", "type": "real", "formula": "mass * speed ** 2 / 2"}
    return Part(
        [real("mass", 1, 9, missing=missing), real("speed", 0, 4), energy],
        {"mass": mass, "speed": speed, "energy": mass * speed**2 / 2},
    )


def percentages(rng: Generator) -> Part:
    """Shares of a mixture, each with a least amount."""
    least = {"flour": 40, "water": 20, "salt": 1}
    spare = (100 - sum(least.values())) * rng.dirichlet(np.ones(len(least)), SAMPLE).T
    return Part(
        [real(name, low, 100) for name, low in least.items()],
        {name: low + more for (name, low), more in zip(least.items(), spare, strict=True)},
        ["flour + water + salt == 100"],
    )


TIED: list[Callable[[Generator], Part]] = [
    switched_off,
    inequality,
    worked_out,
    narrow_mode,
    mixture,
    forbidden_pairs,
    one_left_out,
    thin_band,
    stepped_mixture,
    free,
    applies_when,
    gaps,
    listed_sizes,
    formula,
    nested_modes,
    angle,
    percentages,
]


def continuous(rng: Generator, first: int) -> Part:
    """The `first` kind of tie, perhaps another, and a free `x` that is sampled to twice its bound."""
    makers = dict.fromkeys([TIED[first % len(TIED)], *rng.choice(TIED, rng.integers(2))])
    whole = Part([real("x", 0, 10)], {"x": rng.uniform(0, 20, SAMPLE)})
    for part in (make(rng) for make in makers):
        whole.features += part.features
        whole.columns |= part.columns
        whole.constraints += part.constraints
    return whole


def grid(rng: Generator) -> Part:
    """From 9 to 2,500 cases, all listed; `x` again to twice its bound."""
    most = int(rng.choice([6, 12, 50], p=[0.4, 0.4, 0.2]))
    x_high, y_high = rng.integers(max(2, most // 2), most, 2).tolist()
    features = [integer("x", x_high), integer("y", y_high)]
    modes = rng.choice(["none", "pinned", "null"], p=[0.5, 0.25, 0.25])
    x, y, belt = np.indices([2 * x_high + 1, y_high + 1, 1 + (modes != "none")]).reshape(3, -1)
    if modes == "none":
        return Part(features, {"x": x, "y": y}, weights=np.ones(len(x)))
    kept = (belt == 1) | (y == 0)
    weights = np.where(belt == 1, 1 / (y_high + 1), 1)[kept]
    columns = {"x": x[kept], "y": y[kept], "belt": belt[kept]}
    if modes == "pinned":
        return Part([*features, named("belt", 2)], columns, ["belt == 'belt1' or y == 0"], weights)
    columns["y"] = np.where(columns["belt"], columns["y"], np.nan)
    features[1]["when"] = "belt"
    return Part([*features, {"name": "belt", "type": "boolean"}], columns, weights=weights)
