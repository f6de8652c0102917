"""Donors that give probabilities. None is for real use.

The fitted ones learn from data sets that scikit-learn bundles.
"""

import numpy as np
from scipy.special import ndtr
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import Donor
from benchmarks.held_out.donors.wrapping import observed_ranges
from cgan import Category, Integer, Real, Space
from cgan.base.arrays import Floats

ATMOSPHERE = 101.3  # kPa
WATER_WEIGHT = 9.81  # kN/m3
HAMMER_EFFICIENCIES = {"donut": 0.45, "safety": 0.6, "automatic": 0.8}


def tumour_screen() -> Donor:
    """A support vector machine, with Platt's calibration, on 30 measurements of cell nuclei.

    The data are the Breast Cancer Wisconsin (Diagnostic) set of Wolberg, Street and Mangasarian
    (UCI, CC BY 4.0).
    """
    biopsies = load_breast_cancer()
    model = make_pipeline(StandardScaler(), CalibratedClassifierCV(SVC(C=10), ensemble=False))
    model.fit(biopsies.data, biopsies.target)
    # The columns have long upper tails: over their whole ranges, nearly every case is malignant.
    usual = np.percentile(biopsies.data, [5, 95], axis=0)
    space = Space(observed_ranges(biopsies.feature_names.tolist(), usual))
    return Donor("tumour_screen", space, biopsies.target_names.tolist(), model.predict_proba)


def diabetes_outlook() -> Donor:
    """Boosted trees that tell in which third a patient's progression will lie after a year.

    The data are those of Efron, Hastie, Johnstone and Tibshirani (2004).
    """
    patients = load_diabetes(scaled=False)
    rows = patients.data.copy()
    rows[:, 1] -= 1  # Sex is coded 1 or 2, and a category's number starts at 0.
    features = [
        Integer(name="age", low=19, high=79, unit="year"),
        Category(name="sex", values=("1", "2")),
        *observed_ranges(patients.feature_names[2:], rows[:, 2:]),
    ]
    thirds = np.digitize(patients.target, np.quantile(patients.target, [1 / 3, 2 / 3]))
    model = GradientBoostingClassifier(learning_rate=0.05, max_depth=2, random_state=0)
    model.fit(rows, thirds)
    classes = ["slow", "middling", "fast"]
    return Donor("diabetes_outlook", Space(features), classes, model.predict_proba)


def digit_reader() -> Donor:
    """A neural network that reads the digits 0 to 5 from the ink in a grid of 4 by 4 zones.

    The data are the Optical Recognition of Handwritten Digits set of Alpaydin and Kaynak (UCI,
    CC BY 4.0), with each 2 by 2 block of pixels summed.
    """
    digits = load_digits(n_class=6)
    ink = digits.images.reshape(-1, 4, 2, 4, 2).sum(axis=(2, 4)).reshape(-1, 16)
    features = [
        Integer(name=f"zone_{zone}", low=0, high=int(most))
        for zone, most in enumerate(ink.max(axis=0))
    ]
    network = MLPClassifier((24,), alpha=0.1, max_iter=1000, random_state=0)
    model = make_pipeline(StandardScaler(), network).fit(ink, digits.target)
    return Donor("digit_reader", Space(features), list("012345"), model.predict_proba)


def _stress_reduction(depth: Floats, magnitude: Floats) -> Floats:
    """The share of a rigid column's shear stress that a column of soil has at this depth."""
    alpha = -1.012 - 1.126 * np.sin(depth / 11.73 + 5.133)
    beta = 0.106 + 0.118 * np.sin(depth / 11.28 + 5.142)
    return np.exp(alpha + beta * magnitude)


def _standard_blows(blows: Floats, hammer: Floats, depth: Floats) -> Floats:
    """The blow count with a hammer of 60% efficiency, and rods long enough to pass its energy on."""
    efficiency = np.take(list(HAMMER_EFFICIENCIES.values()), hammer.astype(int))
    rod_factor = np.take([0.75, 0.8, 0.85, 0.95, 1], np.digitize(depth, [3, 4, 6, 10]))
    return blows * rod_factor * efficiency / 0.6


def _clean_sand_blows(blows: Floats, fines: Floats, effective_stress: Floats) -> Floats:
    """The blow count that clean sand of the same resistance has under one atmosphere."""
    overburden_factor = np.minimum(np.sqrt(ATMOSPHERE / effective_stress), 1.7)
    fines_correction = np.exp(1.63 + 9.7 / fines - (15.7 / fines) ** 2)
    return np.minimum(blows * overburden_factor + fines_correction, 37)


def _liquefaction_probabilities(numbers: Floats) -> Floats:
    depth, water_table, unit_weight, blows, hammer, fines, magnitude, acceleration = numbers.T
    total_stress = unit_weight * depth
    effective_stress = total_stress - WATER_WEIGHT * np.maximum(depth - water_table, 0)
    clean = _clean_sand_blows(_standard_blows(blows, hammer, depth), fines, effective_stress)

    stress_ratio = 0.65 * acceleration * total_stress / effective_stress
    stress_ratio *= _stress_reduction(depth, magnitude)
    magnitude_factor = np.minimum(6.9 * np.exp(-magnitude / 4) - 0.058, 1.8)
    sensitivity = 1 / (18.9 - 2.55 * np.sqrt(clean))
    stress_factor = np.minimum(1 - sensitivity * np.log(effective_stress / ATMOSPHERE), 1.1)
    log_demand = np.log(stress_ratio / (magnitude_factor * stress_factor))

    log_resistance = (
        clean / 14.1 + (clean / 126) ** 2 - (clean / 23.6) ** 3 + (clean / 25.4) ** 4 - 2.67
    )
    liquefies = ndtr((log_demand - log_resistance) / 0.13)
    return np.column_stack([1 - liquefies, liquefies])


def liquefaction() -> Donor:
    """The chance that sand liquefies in an earthquake, after Boulanger and Idriss (2012).

    The overburden factor has a fixed exponent, the rods are as long as the sand is deep, and sand
    above the water table is judged as if wet.
    """
    features = [
        Real(name="depth", low=2, high=20, unit="m"),
        Real(name="water_table", low=0, high=5, unit="m"),
        Real(name="unit_weight", low=16, high=21, unit="kN/m3"),
        Integer(name="blows", low=2, high=35),
        Category(name="hammer", values=tuple(HAMMER_EFFICIENCIES)),
        Real(name="fines", low=1, high=50, scale="log", unit="%"),
        Real(name="magnitude", low=5.5, high=8.5, step=0.1),
        Real(name="acceleration", low=0.05, high=0.7, scale="log", unit="g"),
    ]
    classes = ["holds", "liquefies"]
    return Donor("liquefaction", Space(features), classes, _liquefaction_probabilities)


DONORS = [tumour_screen, diabetes_outlook, digit_reader, liquefaction]
