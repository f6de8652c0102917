"""Threshold logic and decision tables. All are simplified, and none is for real use."""

from bisect import bisect_left, bisect_right

from benchmarks.harness import Donor
from benchmarks.held_out.donors.wrapping import hard_donor, yes_or_no
from cgan import Category, Integer, Real


def subgrade_group() -> Donor:
    """A soil's group for road building, after AASHTO M 145.

    The subgroups of A-1 and A-2 are merged, which leaves the No. 10 sieve idle, as moisture is. The
    table is applied as it stands, even where the sieves' readings contradict each other.
    """
    features = [
        Real(name="passing_no_10", low=60, high=100, unit="%"),
        Real(name="passing_no_40", low=30, high=100, unit="%"),
        Integer(name="passing_no_200", low=0, high=60, unit="%"),
        Integer(name="liquid_limit", low=15, high=60),
        Integer(name="plastic_limit", low=12, high=40),
        Real(name="moisture", low=2, high=35, unit="%"),
    ]

    def group(
        passing_no_40: float,
        passing_no_200: int,
        liquid_limit: int,
        plastic_limit: int,
        **idle: object,
    ) -> str:
        plasticity_index = max(liquid_limit - plastic_limit, 0)
        if passing_no_40 <= 50 and passing_no_200 <= 25 and plasticity_index <= 6:
            return "A-1"
        if passing_no_40 > 50 and passing_no_200 <= 10 and plasticity_index == 0:
            return "A-3"
        if passing_no_200 <= 35:
            return "A-2"
        if plasticity_index <= 10:
            return "A-4" if liquid_limit <= 40 else "A-5"
        if liquid_limit <= 40:
            return "A-6"
        return "A-7-5" if plasticity_index <= liquid_limit - 30 else "A-7-6"

    classes = ["A-1", "A-2", "A-3", "A-4", "A-5", "A-6", "A-7-5", "A-7-6"]
    return hard_donor("subgrade_group", features, classes, group)


# By the highest wind speed of the row, in knots. The letters are for a net radiation index of
# 4, 3, 2, 1, 0, -1 and -2.
STABILITY_TABLE = {
    1: "AABCDFG",
    3: "ABBCDFG",
    5: "ABCDDEF",
    6: "BBCDDEF",
    7: "BBCDDDE",
    9: "BCCDDDE",
    10: "CCDDDDE",
    11: "CCDDDDD",
    16: "CDDDDDD",
}


def _net_radiation_index(sun_elevation: float, cloud_tenths: int, ceiling: float) -> int:
    overcast = cloud_tenths == 10
    if overcast and ceiling < 7000:
        return 0
    if sun_elevation <= 0:
        return -2 if cloud_tenths <= 4 else -1
    insolation = 1 + bisect_left([15, 35, 60], sun_elevation)
    if cloud_tenths <= 5:
        return insolation
    shade = 2 - bisect_right([7000, 16000], ceiling)
    if overcast:
        shade += 1
    return max(insolation - shade, 1)


def air_stability() -> Donor:
    """Pasquill's stability class from an airport's weather report, after Turner (1964).

    Night is simply when the sun is down.
    """
    features = [
        Integer(name="wind", low=0, high=16, unit="kn"),
        Real(name="sun_elevation", low=-40, high=80, unit="deg"),
        Integer(name="cloud_tenths", low=0, high=10),
        Real(name="ceiling", low=1000, high=30_000, scale="log", unit="ft"),
    ]

    def stability(wind: int, sun_elevation: float, cloud_tenths: int, ceiling: float) -> str:
        row = next(letters for top, letters in STABILITY_TABLE.items() if wind <= top)
        return row[4 - _net_radiation_index(sun_elevation, cloud_tenths, ceiling)]

    return hard_donor("air_stability", features, list("ABCDEFG"), stability)


SOUND_PRACTICE = "sound practice"
VESSEL_CATEGORIES = [SOUND_PRACTICE, "I", "II", "III", "IV"]


def _gas_vessel(pressure: float, volume: float, hazardous: bool) -> str:
    limits = [25, 50, 200, 1000] if hazardous else [50, 200, 1000, 3000]
    if volume <= 1:
        return [SOUND_PRACTICE, "III", "IV"][bisect_left(limits[2:], pressure)]
    category = VESSEL_CATEGORIES[bisect_left(limits, pressure * volume)]
    if category == "IV" and not hazardous and pressure <= 4:
        return "III"
    return category


def _liquid_vessel(pressure: float, volume: float, hazardous: bool) -> str:
    if hazardous:
        if volume <= 1:
            return SOUND_PRACTICE if pressure <= 500 else "II"
        if pressure * volume <= 200:
            return SOUND_PRACTICE
        return ["I", "II", "III"][bisect_left([10, 500], pressure)]
    if volume <= 10:
        return SOUND_PRACTICE if pressure <= 1000 else "I"
    if pressure <= 10 or pressure * volume <= 10_000:
        return SOUND_PRACTICE
    return "I" if pressure <= 500 else "II"


def vessel_category() -> Donor:
    """A pressure vessel's category, after tables 1 to 4 in Annex II of Directive 2014/68/EU.

    The exceptions for unstable gases, extinguishers and breathing apparatus are left out.
    """
    features = [
        Real(name="pressure", low=0.5, high=2000, scale="log", unit="bar"),
        Real(name="volume", low=0.1, high=10_000, scale="log", unit="L"),
        Category(name="state", values=("gas", "liquid")),
        yes_or_no("hazardous"),
    ]

    def category(pressure: float, volume: float, state: str, hazardous: str) -> str:
        table = _gas_vessel if state == "gas" else _liquid_vessel
        return table(pressure, volume, hazardous == "yes")

    return hard_donor("vessel_category", features, VESSEL_CATEGORIES, category)


def statin_advice() -> Donor:
    """Advice on statins for primary prevention, after the 2018 AHA/ACC cholesterol guideline.

    The ten-year risk is an input, only four risk enhancers count, and a diabetic's "several risk
    factors" are cut down to age, smoking and blood pressure. Sex, HDL and body mass are idle.
    """
    features = [
        Integer(name="age", low=30, high=82, unit="year"),
        Category(name="sex", values=("female", "male")),
        Integer(name="ldl", low=55, high=210, unit="mg/dL"),
        Integer(name="hdl", low=25, high=95, unit="mg/dL"),
        Integer(name="triglycerides", low=50, high=300, scale="log", unit="mg/dL"),
        Real(name="crp", low=0.2, high=6, scale="log", unit="mg/L"),
        Real(name="body_mass_index", low=18, high=42, step=0.1),
        Integer(name="systolic", low=95, high=180, unit="mmHg"),
        Real(name="ten_year_risk", low=1, high=35, scale="log", unit="%"),
        Category(name="calcium_score", values=("not measured", "0", "1 to 99", "100 or more")),
        yes_or_no("diabetes"),
        yes_or_no("smoker"),
        yes_or_no("family_history"),
    ]

    def advice(
        age: int,
        ldl: int,
        triglycerides: int,
        crp: float,
        systolic: int,
        ten_year_risk: float,
        calcium_score: str,
        diabetes: str,
        smoker: str,
        family_history: str,
        **idle: object,
    ) -> str:
        if ldl >= 190:
            return "high dose"
        if age > 75:
            return "discuss"
        if age < 40:
            return "discuss" if ldl >= 160 and family_history == "yes" else "lifestyle"
        if ldl < 70:
            return "lifestyle"
        if ten_year_risk >= 20:
            return "high dose"
        if diabetes == "yes":
            several_factors = age >= 50 and (smoker == "yes" or systolic >= 140)
            return "high dose" if several_factors else "moderate dose"
        if ten_year_risk >= 7.5:
            if calcium_score == "0" and smoker == "no" and family_history == "no":
                return "lifestyle"
            return "discuss" if calcium_score == "1 to 99" and age < 55 else "moderate dose"
        enhanced = family_history == "yes" or ldl >= 160 or triglycerides >= 175 or crp >= 2
        return "discuss" if ten_year_risk >= 5 and enhanced else "lifestyle"

    classes = ["lifestyle", "discuss", "moderate dose", "high dose"]
    return hard_donor("statin_advice", features, classes, advice)


DONORS = [subgrade_group, air_stability, vessel_category, statin_advice]
