"""Donors that look their answers up in tables."""

from bisect import bisect_left

import numpy as np

from benchmarks.held_out.outputs.donors.wrapping import OutputsDonor
from cgan import Boolean, Ordinal, Real, RealOutput, Space

WEIGHT_BANDS = (2, 5, 10, 20)  # kg: the top of each but the last.
PRICES = {
    "home": (6, 7.5, 10.5, 17, 22),
    "neighbours": (14, 17, 22, 33, 46),
    "continent": (19, 26, 35, 49, 62),
}

SHORT_KNOTS = (0.25, 0.5, 0.75, 1, 1.25)
SHORT_FACTORS = {
    "A": (0.8, 0.8, 0.8, 0.8, 0.8),
    "B": (1, 1, 1, 1, 1),
    "C": (1.2, 1.2, 1.1, 1, 1),
    "D": (1.6, 1.4, 1.2, 1.1, 1),
    "E": (2.5, 1.7, 1.2, 0.9, 0.9),
}
LONG_KNOTS = (0.1, 0.2, 0.3, 0.4, 0.5)
LONG_FACTORS = {
    "A": (0.8, 0.8, 0.8, 0.8, 0.8),
    "B": (1, 1, 1, 1, 1),
    "C": (1.7, 1.6, 1.5, 1.4, 1.3),
    "D": (2.4, 2, 1.8, 1.6, 1.5),
    "E": (3.5, 3.2, 2.8, 2.4, 2.4),
}


def parcel_price() -> OutputsDonor:
    """A carrier's tariff, by zone and by band of actual or volumetric weight, with surcharges.

    The prices are made up; the divisor of 5,000 is the usual one.
    """
    features = [
        Ordinal(name="zone", values=tuple(PRICES)),
        Real(name="weight", low=0.2, high=30, scale="log", unit="kg"),
        Real(name="length", low=15, high=120, scale="log", unit="cm"),
        Real(name="width", low=10, high=60, scale="log", unit="cm"),
        Real(name="height", low=5, high=60, scale="log", unit="cm"),
        Real(name="volumetric", formula="length * width * height / 5000", scale="log", unit="kg"),
        Boolean(name="insured"),
        Real(name="worth", low=50, high=2500, scale="log", when="insured", unit="EUR"),
    ]
    outputs = [RealOutput(name="price", low=5, high=90, unit="EUR")]

    def rule(zone, weight, length, width, height, volumetric, insured, worth):
        price = PRICES[zone][bisect_left(WEIGHT_BANDS, max(weight, volumetric))]
        if length > 100:
            price += 12
        if insured:
            price += 3 if worth <= 500 else 9
        return {"price": price}

    return OutputsDonor(Space(features), outputs, rule)


def base_shear() -> OutputsDonor:
    """A building's seismic response coefficient, after sections 11.4 and 12.8 of ASCE 7-10.

    The site's factors are interpolated in two tables.
    """
    features = [
        Ordinal(name="site", values=tuple(SHORT_FACTORS)),
        Real(name="short_shaking", low=0.1, high=2, unit="g"),
        Real(name="long_shaking", low=0.04, high=0.75, unit="g"),
        Real(name="period", low=0.1, high=3, scale="log", unit="s"),
        Real(name="ductility", values=(3, 3.5, 5, 6, 8)),
        Real(name="importance", values=(1, 1.25, 1.5)),
    ]
    outputs = [RealOutput(name="coefficient", low=0.01, high=0.7, scale="log")]

    def rule(site, short_shaking, long_shaking, period, ductility, importance):
        short = 2 / 3 * short_shaking * np.interp(short_shaking, SHORT_KNOTS, SHORT_FACTORS[site])
        long = 2 / 3 * long_shaking * np.interp(long_shaking, LONG_KNOTS, LONG_FACTORS[site])
        reduction = ductility / importance
        least = max(0.01, 0.044 * short * importance)
        if long_shaking >= 0.6:
            least = max(least, 0.5 * long_shaking / reduction)
        return {"coefficient": max(least, min(short, long / period) / reduction)}

    return OutputsDonor(Space(features), outputs, rule)


DONORS = [parcel_price, base_shear]
