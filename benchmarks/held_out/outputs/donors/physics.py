"""Donors that follow smooth physics."""

import math

from scipy.constants import Stefan_Boltzmann, zero_Celsius
from scipy.optimize import brentq

from benchmarks.held_out.outputs.donors.wrapping import OutputsDonor
from cgan import Real, RealOutput, Space

# A "Drake" conductor, of aluminium on a steel core.
DIAMETER = 0.0281  # m
WEIGHT = 15.97  # N/m
STIFFNESS = 3.46e7  # N: Young's modulus times the cross-section.
EXPANSION = 18.9e-6  # 1/K
STRINGING_TEMPERATURE = 15  # degC
LINE_BEARING = 70  # deg


def overhead_line() -> OutputsDonor:
    """A power line's steady temperature, after IEEE 738, and the sag of a parabolic span at it."""
    features = [
        Real(name="current", low=0, high=1200, unit="A"),
        Real(name="air", low=-15, high=40, unit="degC"),
        Real(name="wind_speed", low=0.2, high=15, scale="log", unit="m/s"),
        Real(name="wind_bearing", low=0, high=360, circular=True, unit="deg"),
        Real(name="sunshine", low=0, high=1050, unit="W/m2"),
        Real(name="span", low=150, high=400, unit="m"),
        Real(
            name="emissivity",
            low=0.25,
            high=0.9,
            description="And absorptivity; it grows with age.",
        ),
        Real(name="stringing_tension", low=21_000, high=35_000, unit="N"),
    ]
    outputs = [
        RealOutput(name="temperature", low=-15, high=205, unit="degC"),
        RealOutput(name="sag", low=0.5, high=21, unit="m"),
    ]

    def rule(current, air, wind_speed, wind_bearing, sunshine, span, emissivity, stringing_tension):
        attack = math.asin(abs(math.sin(math.radians(wind_bearing - LINE_BEARING))))
        direction = (
            1.194 - math.cos(attack) + 0.194 * math.cos(2 * attack) + 0.368 * math.sin(2 * attack)
        )

        def net_heating(surface: float) -> float:
            film = (surface + air) / 2
            density = 1.293 / (1 + 0.00367 * film)
            viscosity = 1.458e-6 * (film + 273) ** 1.5 / (film + 383.4)
            reynolds = DIAMETER * density * wind_speed / viscosity
            nusselt = direction * max(1.01 + 1.35 * reynolds**0.52, 0.754 * reynolds**0.6)
            forced = nusselt * (0.02424 + 7.477e-5 * film) * (surface - air)
            natural = 3.645 * density**0.5 * DIAMETER**0.75 * (surface - air) ** 1.25
            glow = Stefan_Boltzmann * ((surface + zero_Celsius) ** 4 - (air + zero_Celsius) ** 4)
            radiation = emissivity * DIAMETER * (sunshine - math.pi * glow)
            resistance = 7.283e-5 + 2.81e-7 * (surface - 25)
            return current**2 * resistance + radiation - max(forced, natural)

        temperature = brentq(net_heating, air, 400)

        def excess_length(tension: float) -> float:
            slack = (WEIGHT * span) ** 2 / 24 * (tension**-2 - stringing_tension**-2)
            stretch = (tension - stringing_tension) / STIFFNESS
            return slack - stretch - EXPANSION * (temperature - STRINGING_TEMPERATURE)

        tension = brentq(excess_length, 1e3, 1e5)
        return {"temperature": temperature, "sag": WEIGHT * span**2 / (8 * tension)}

    return OutputsDonor(Space(features), outputs, rule)


def machine_mounts() -> OutputsDonor:
    """The share of a machine's shaking force that reaches the floor through a raft on two stages.

    It is the linear system of two masses in Den Hartog's Mechanical Vibrations (1934), with the
    loss factor of rubber in place of viscous damping.
    """
    features = [
        Real(name="speed", low=300, high=3000, scale="log", unit="rpm"),
        Real(name="machine", low=300, high=1500, scale="log", unit="kg"),
        Real(name="raft", low=200, high=1000, scale="log", unit="kg"),
        Real(name="upper_stiffness", low=1, high=5, scale="log", unit="kN/mm"),
        Real(name="lower_stiffness", low=2, high=10, scale="log", unit="kN/mm"),
        Real(name="loss_factor", low=0.1, high=0.3),
    ]
    outputs = [RealOutput(name="transmissibility", low=-80, high=25, unit="dB")]

    def rule(speed, machine, raft, upper_stiffness, lower_stiffness, loss_factor):
        squared = (speed * math.tau / 60) ** 2
        upper, lower = (
            1e6 * k * (1 + 1j * loss_factor) for k in (upper_stiffness, lower_stiffness)
        )
        determinant = (upper - machine * squared) * (upper + lower - raft * squared) - upper**2
        return {"transmissibility": 20 * math.log10(abs(upper * lower / determinant))}

    return OutputsDonor(Space(features), outputs, rule)


DONORS = [overhead_line, machine_mounts]
