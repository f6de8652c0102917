"""Donors that follow a procedure: a controller, a rating with regimes, and a staffing plan."""

import math

import numpy as np
from scipy.constants import g

from benchmarks.held_out.outputs.donors.wrapping import OutputsDonor
from cgan import Boolean, BooleanOutput, Category, Integer, IntegerOutput, Real, RealOutput, Space

CELLS = 24
CELL_VOLTAGES = {"float": 2.25, "boost": 2.35, "equalise": 2.40}  # At 25 degC.


def rectifier() -> OutputsDonor:
    """The voltage set point and the alarm of a 48 V plant that charges a lead-acid battery.

    It is made up, from the functions that such controllers commonly have.
    """
    features = [
        Category(name="mode", values=tuple(CELL_VOLTAGES)),
        Real(name="battery_temperature", low=-5, high=55, missing=0.1, unit="degC"),
        Integer(name="capacity", values=(100, 150, 200, 300, 400), unit="Ah"),
        Real(name="charge_current", low=0, high=50, unit="A"),
        Real(name="imbalance", low=0, high=1.5, unit="V"),
        Boolean(name="on_generator"),
        Real(name="fuel", low=0, high=100, when="on_generator", unit="%"),
    ]
    outputs = [RealOutput(name="set_point", low=50, high=58, unit="V"), BooleanOutput(name="alarm")]

    def rule(mode, battery_temperature, capacity, charge_current, imbalance, on_generator, fuel):
        probe_failed = battery_temperature is None
        temperature = 25 if probe_failed else battery_temperature
        low_fuel = on_generator and fuel < 20
        if probe_failed or low_fuel or temperature > 45:
            mode = "float"
        elif on_generator and mode == "equalise":
            mode = "boost"
        compensation = -0.003 * (np.clip(temperature, 5, 45) - 25)
        voltage = CELLS * (CELL_VOLTAGES[mode] + compensation)
        # Above its limit, the charging current is held back by a lower voltage.
        limit = 0.1 if on_generator else 0.2
        voltage -= 12 * max(0, charge_current / capacity - limit)
        alarm = probe_failed or low_fuel or temperature > 50 or imbalance > 1.2
        return {"set_point": np.clip(voltage, 50.5, 57.6), "alarm": alarm}

    return OutputsDonor(Space(features), outputs, rule)


def canal_gate() -> OutputsDonor:
    """The flow under a sluice gate, as a weir or an orifice, each free or drowned.

    The four regimes are those of Collins (1977), with typical coefficients; the drowned weir is
    Villemonte's (1947). As in most ratings, the equations do not meet where the regime changes.
    """
    features = [
        Real(name="headwater", low=0.5, high=3, unit="m"),
        Real(name="tailwater", low=0, high=2.8, unit="m"),
        Real(name="opening", low=0.1, high=2, unit="m"),
        Real(name="width", values=(2, 2.5, 3, 4), unit="m"),
    ]
    outputs = [RealOutput(name="flow", low=0, high=40, unit="m3/s")]

    def rule(headwater, tailwater, opening, width):
        submergence = tailwater / headwater
        if opening >= 0.73 * headwater:  # The gate is clear of the water.
            flow = 1.65 * headwater**1.5
            if submergence > 0.6:
                flow *= (1 - submergence**1.5) ** 0.385
        elif tailwater > opening and submergence > 0.5:
            flow = 0.72 * opening * math.sqrt(2 * g * (headwater - tailwater))
        else:
            coefficient = 0.611 / math.sqrt(1 + 0.611 * opening / headwater)
            flow = coefficient * opening * math.sqrt(2 * g * headwater)
        return {"flow": width * flow}

    return OutputsDonor(Space(features, ["tailwater <= headwater - 0.05"]), outputs, rule)


def help_desk() -> OutputsDonor:
    """The fewest agents who meet a service level, by Erlang's C formula (1917), and how busy they are."""
    features = [
        Real(name="calls", low=20, high=200, unit="1/h"),
        Real(name="handling", low=120, high=480, unit="s"),
        Real(name="traffic", formula="calls * handling / 3600", unit="erlang"),
        Integer(name="target", values=(70, 80, 90, 95), unit="%"),
        Integer(name="within", values=(10, 20, 30, 60), unit="s"),
    ]
    outputs = [
        IntegerOutput(name="agents", low=1, high=40),
        RealOutput(name="occupancy", low=0, high=100, unit="%"),
    ]

    def rule(calls, handling, traffic, target, within):
        agents, blocked, in_time = 0, 1.0, 0.0
        while in_time < target / 100:
            agents += 1
            blocked = traffic * blocked / (agents + traffic * blocked)  # Erlang's B formula.
            if agents > traffic:
                queued = agents * blocked / (agents - traffic * (1 - blocked))
                in_time = 1 - queued * math.exp((traffic - agents) * within / handling)
        return {"agents": agents, "occupancy": 100 * traffic / agents}

    return OutputsDonor(Space(features), outputs, rule)


DONORS = [rectifier, canal_gate, help_desk]
