"""Banded indices and score cards. All are simplified, and none is for real use.

Two list their classes alphabetically, as a user might, so that the list does not tell their order.
"""

import math
from bisect import bisect_left

from cvss import CVSS3
from scipy.optimize import brentq

from benchmarks.harness import Donor
from benchmarks.held_out.donors.wrapping import hard_donor, yes_or_no
from cgan import Category, Integer, Ordinal, Real

# A nutrient earns a point for each of its limits that it exceeds.
NUTRIENT_LIMITS = {
    "energy": [335 * step for step in range(1, 11)],
    "sugars": [4.5, 9, 13.5, 18, 22.5, 27, 31, 36, 40, 45],
    "saturated_fat": list(range(1, 11)),
    "sodium": [90 * step for step in range(1, 11)],
    "fruit": [40, 60, 80, 80, 80],
    "fibre": [0.9, 1.9, 2.8, 3.7, 4.7],
    "protein": [1.6, 3.2, 4.8, 6.4, 8],
}


def food_label() -> Donor:
    """The letter for 100 g of a solid food, after Santé publique France's Nutri-Score of 2017.

    The rules for drinks and added fats are left out.
    """
    features = [
        Integer(name="energy", low=100, high=2500, unit="kJ"),
        Real(name="sugars", low=0.5, high=50, scale="log", unit="g"),
        Real(name="saturated_fat", low=0.2, high=20, scale="log", unit="g"),
        Integer(name="sodium", low=10, high=1200, scale="log", unit="mg"),
        Integer(name="fruit", low=0, high=90, unit="%"),
        Real(name="fibre", low=0, high=6, step=0.1, unit="g"),
        Real(name="protein", low=0.5, high=25, scale="log", unit="g"),
        yes_or_no("cheese"),
    ]

    def letter(cheese: str, **amounts: float) -> str:
        points = {name: bisect_left(NUTRIENT_LIMITS[name], amounts[name]) for name in amounts}
        harm = points["energy"] + points["sugars"] + points["saturated_fat"] + points["sodium"]
        benefit = points["fruit"] + points["fibre"]
        if harm < 11 or points["fruit"] == 5 or cheese == "yes":
            benefit += points["protein"]
        return "ABCDE"[bisect_left([-1, 2, 10, 18], harm - benefit)]

    return hard_donor("food_label", features, list("ABCDE"), letter)


def _predicted_mean_vote(
    air: float, radiant: float, air_speed: float, humidity: float, activity: float, clothing: float
) -> float:
    """Fanger's index, from -3 (cold) to 3 (hot). Flows of heat are in W/m2."""
    metabolism = 58.15 * activity
    insulation = 0.155 * clothing
    area_factor = 1 + 1.29 * insulation if insulation <= 0.078 else 1.05 + 0.645 * insulation
    vapour_pressure = 10 * humidity * math.exp(16.6536 - 4030.183 / (air + 235))
    skin = 35.7 - 0.028 * metabolism

    def dry_loss(surface: float) -> float:
        radiation = 3.96e-8 * ((surface + 273) ** 4 - (radiant + 273) ** 4)
        convection = max(2.38 * abs(surface - air) ** 0.25, 12.1 * math.sqrt(air_speed))
        return area_factor * (radiation + convection * (surface - air))

    def imbalance(surface: float) -> float:
        return skin - surface - insulation * dry_loss(surface)

    clothing_surface = brentq(imbalance, 0, 50)
    diffusion = 3.05e-3 * (5733 - 6.99 * metabolism - vapour_pressure)
    sweating = 0.42 * max(metabolism - 58.15, 0)
    breathing = metabolism * (1.7e-5 * (5867 - vapour_pressure) + 0.0014 * (34 - air))
    load = metabolism - diffusion - sweating - breathing - dry_loss(clothing_surface)
    return (0.303 * math.exp(-0.036 * metabolism) + 0.028) * load


def thermal_sensation() -> Donor:
    """How a room feels on the seven-point scale, by Fanger's predicted mean vote (ISO 7730).

    No external work is done, and the index is also used beyond the range for which it is valid.
    """
    features = [
        Real(name="air", low=12, high=36, unit="degC"),
        Real(name="radiant", low=12, high=40, unit="degC"),
        Real(name="air_speed", low=0.05, high=1, scale="log", unit="m/s"),
        Integer(name="humidity", low=15, high=90, unit="%"),
        Real(name="activity", low=0.8, high=2.4, unit="met"),
        Real(name="clothing", low=0.3, high=1.5, unit="clo"),
    ]
    scale = ["cold", "cool", "slightly cool", "neutral", "slightly warm", "warm", "hot"]

    def sensation(**room: float) -> str:
        vote = _predicted_mean_vote(**room)
        return scale[bisect_left([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5], vote)]

    return hard_donor("thermal_sensation", features, sorted(scale), sensation)


def flaw_severity() -> Donor:
    """A software flaw's rating by its temporal score in FIRST's CVSS 3.1, from the `cvss` package.

    Features and values have the standard's own abbreviations.
    """
    features = [
        Category(name="AV", values=("N", "A", "L", "P")),  # Attack vector
        Category(name="AC", values=("L", "H")),  # Attack complexity
        Ordinal(name="PR", values=("N", "L", "H")),  # Privileges required
        Category(name="UI", values=("N", "R")),  # User interaction
        Category(name="S", values=("U", "C")),  # Scope
        Ordinal(name="C", values=("N", "L", "H")),  # Confidentiality
        Ordinal(name="I", values=("N", "L", "H")),  # Integrity
        Ordinal(name="A", values=("N", "L", "H")),  # Availability
        Ordinal(name="E", values=("U", "P", "F", "H")),  # Exploit code maturity
        Category(name="RL", values=("O", "T", "W", "U")),  # Remediation level
        Ordinal(name="RC", values=("U", "R", "C")),  # Report confidence
    ]

    def rating(**metrics: str) -> str:
        vector = "/".join(f"{metric}:{value}" for metric, value in metrics.items())
        _base, temporal, _environmental = CVSS3(f"CVSS:3.1/{vector}").severities()
        return temporal

    scale = ["None", "Low", "Medium", "High", "Critical"]
    return hard_donor("flaw_severity", features, sorted(scale), rating)


PLATOON_RATIOS = {"poor": 0.667, "random": 1.0, "good": 1.333}
PEAK_HOURS = 0.25


def signal_service() -> Donor:
    """The level of service at a fixed-time traffic signal, after the Highway Capacity Manual 2000.

    It is for one group of through lanes, with no queue at the start, no parking and no buses.
    """
    features = [
        Integer(name="flow_per_lane", low=100, high=900, unit="1/h"),
        Integer(name="lanes", low=1, high=4),
        Integer(name="cycle", low=50, high=150, step=5, unit="s"),
        Real(name="green_share", low=0.2, high=0.65),
        Real(name="heavy_vehicles", low=0, high=25, unit="%"),
        Real(name="gradient", low=-6, high=8, unit="%"),
        Ordinal(name="progression", values=tuple(PLATOON_RATIOS)),
        yes_or_no("town_centre"),
    ]

    def level(
        flow_per_lane: int,
        lanes: int,
        cycle: int,
        green_share: float,
        heavy_vehicles: float,
        gradient: float,
        progression: str,
        town_centre: str,
    ) -> str:
        saturation_flow = 1900 * (1 - gradient / 200) / (1 + heavy_vehicles / 100)
        if town_centre == "yes":
            saturation_flow *= 0.9
        capacity = lanes * saturation_flow * green_share
        saturation = lanes * flow_per_lane / capacity

        red_share = 1 - green_share
        uniform_delay = 0.5 * cycle * red_share**2 / (1 - min(saturation, 1) * green_share)
        progression_factor = (1 - PLATOON_RATIOS[progression] * green_share) / red_share
        excess = saturation - 1
        randomness = 4 * saturation / (capacity * PEAK_HOURS)
        incremental_delay = 900 * PEAK_HOURS * (excess + math.sqrt(excess**2 + randomness))
        delay = uniform_delay * progression_factor + incremental_delay
        return "ABCDEF"[bisect_left([10, 20, 35, 55, 80], delay)]

    return hard_donor("signal_service", features, list("ABCDEF"), level)


DONORS = [food_label, thermal_sensation, flaw_severity, signal_service]
