"""Charts and maps of unordered classes. All are simplified, and none is for real use."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np
import psychrolib
from scipy.constants import R, atm, physical_constants, zero_Celsius
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Donor
from benchmarks.held_out.donors.wrapping import hard_donor, observed_ranges
from cgan import Category, Real, Space
from cgan.base.arrays import Floats

Point = tuple[float, float]


def _is_above(point: Point, start: Point, end: Point) -> bool:
    """Whether a point lies above the line through two others."""
    slope = (end[1] - start[1]) / (end[0] - start[0])
    return point[1] > start[1] + slope * (point[0] - start[0])


def volcanic_rock() -> Donor:
    """A lava's name on the total alkali-silica diagram, after Le Bas and others (1986).

    The box spans the basic and intermediate rocks; its corner of trachyte counts as trachyandesite.
    Magnesia and titania are idle.
    """
    features = [
        Real(name="silica", low=45, high=61, unit="%"),
        Real(name="soda", low=1.5, high=5.5, unit="%"),
        Real(name="potash", low=0.1, high=4, unit="%"),
        Real(name="volatiles", low=0, high=3, unit="%"),
        Real(name="magnesia", low=1, high=10, unit="%"),
        Real(name="titania", low=0.4, high=3.5, unit="%"),
    ]
    subalkaline = ["basalt", "basaltic andesite", "andesite"]

    def rock(silica: float, soda: float, potash: float, volatiles: float, **idle: object) -> str:
        dry_share = 1 - volatiles / 100  # The diagram is for analyses free of volatiles.
        dry_silica = silica / dry_share
        alkali = (soda + potash) / dry_share
        point = (dry_silica, alkali)
        if alkali < np.interp(dry_silica, [52, 57, 63], [5, 5.9, 7]):
            return subalkaline[bisect_right([52, 57], dry_silica)]
        if alkali > np.interp(dry_silica, [45, 49.4, 53, 57.6], [5, 7.3, 9.3, 11.7]):
            return "phonotephrite" if _is_above(point, (45, 9.4), (49.4, 7.3)) else "tephrite"
        if _is_above(point, (53, 9.3), (57, 5.9)):
            return "trachyandesite"
        if _is_above(point, (49.4, 7.3), (52, 5)):
            return "basaltic trachyandesite"
        return "trachybasalt"

    classes = [
        *subalkaline,
        "trachybasalt",
        "basaltic trachyandesite",
        "trachyandesite",
        "tephrite",
        "phonotephrite",
    ]
    return hard_donor("volcanic_rock", features, classes, rock)


def climate_strategy() -> Donor:
    """How to keep a building comfortable, after the bioclimatic chart of Milne and Givoni (1979).

    PsychroLib gives the air's state at sea level. The zones' limits are round figures, and where
    zones overlap the first one listed wins.
    """
    psychrolib.SetUnitSystem(psychrolib.SI)
    features = [
        Real(name="temperature", low=2, high=46, unit="degC"),
        Real(name="humidity", low=5, high=100, unit="%"),
    ]

    def strategy(temperature: float, humidity: float) -> str:
        if temperature < 20:
            return "heating" if temperature < 10 else "passive solar"
        humidity_ratio = psychrolib.GetHumRatioFromRelHum(temperature, humidity / 100, atm)
        wet_bulb = psychrolib.GetTWetBulbFromHumRatio(temperature, humidity_ratio, atm)
        if temperature <= 27 and humidity_ratio < 0.004:
            return "humidifying"
        if temperature <= 27 and humidity <= 80 and humidity_ratio <= 0.015:
            return "comfortable"
        if temperature <= 32 and humidity <= 95 and 0.012 <= humidity_ratio <= 0.022:
            return "ventilation"
        if 27 < temperature <= 42 and wet_bulb <= 22:
            return "evaporative cooling"
        if 27 < temperature <= 42 and humidity_ratio <= 0.015:
            return "night cooling"
        return "air conditioning"

    classes = [
        "comfortable",
        "heating",
        "passive solar",
        "humidifying",
        "ventilation",
        "evaporative cooling",
        "night cooling",
        "air conditioning",
    ]
    return hard_donor("climate_strategy", features, classes, strategy)


class Species(NamedTuple):
    """A form of iron, and the reaction that makes it from one atom of the metal."""

    formation_energy: float  # J/mol
    waters_taken: float
    protons_freed: float
    electrons_freed: float
    dissolved: bool


IRON_SPECIES = {
    "iron": Species(0, 0, 0, 0, dissolved=False),
    "ferrous ion": Species(-84_900, 0, 0, 2, dissolved=True),
    "ferric ion": Species(-10_600, 0, 0, 3, dissolved=True),
    "hematite": Species(-741_000 / 2, 3 / 2, 3, 3, dissolved=False),
    "magnetite": Species(-1_014_200 / 3, 4 / 3, 8 / 3, 8 / 3, dissolved=False),
    "hypoferrite ion": Species(-379_200, 2, 3, 2, dissolved=True),
}
WATER_FORMATION_ENERGY = -237_200  # J/mol
FARADAY = physical_constants["Faraday constant"][0]
REFERENCE_VOLTS = {"hydrogen": 0.0, "calomel": 0.241, "copper sulfate": 0.316}


def iron_corrosion() -> Donor:
    """The stable form of iron in water, after Pourbaix's Atlas of Electrochemical Equilibria (1966).

    It has six species. Their energies of formation are those at 25 degC, whatever the temperature.
    """
    features = [
        Real(name="ph", low=0, high=14),
        Real(name="potential", low=-1.4, high=1, unit="V"),
        Category(name="reference", values=tuple(REFERENCE_VOLTS)),
        Real(name="concentration", low=1e-8, high=1e-2, scale="log", unit="mol/L"),
        Real(name="temperature", low=10, high=60, unit="degC"),
    ]

    def stable_form(
        ph: float, potential: float, reference: str, concentration: float, temperature: float
    ) -> str:
        volts = potential + REFERENCE_VOLTS[reference]
        thermal_energy = R * (temperature + zero_Celsius)

        def gibbs_energy(name: str) -> float:
            species = IRON_SPECIES[name]
            activity = concentration if species.dissolved else 1
            return (
                species.formation_energy
                + thermal_energy * math.log(activity)
                - species.waters_taken * WATER_FORMATION_ENERGY
                - species.protons_freed * thermal_energy * math.log(10) * ph
                - species.electrons_freed * FARADAY * volts
            )

        return min(IRON_SPECIES, key=gibbs_energy)

    return hard_donor("iron_corrosion", features, list(IRON_SPECIES), stable_form)


def grape_cultivar() -> Donor:
    """Quadratic discriminant analysis that names a wine's cultivar from 13 measurements.

    The data are the Wine set of Forina and others (UCI, CC BY 4.0), as scikit-learn bundles it.
    """
    wines = load_wine()
    model = make_pipeline(StandardScaler(), QuadraticDiscriminantAnalysis(reg_param=0.1))
    model.fit(wines.data, wines.target)
    classes = ["Barolo", "Grignolino", "Barbera"]

    def decide(numbers: Floats) -> Floats:
        return np.eye(len(classes))[model.predict(numbers)]

    space = Space(observed_ranges(wines.feature_names, wines.data))
    return Donor("grape_cultivar", space, classes, decide)


DONORS = [volcanic_rock, climate_strategy, iron_corrosion, grape_cultivar]
