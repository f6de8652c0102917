"""Random small spaces with nulls and formulas, against a plain reading of the manual."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from cgan import InputError, Space
from cgan.space.space import fingerprints

KINDS = [
    {"type": "boolean"},
    {"type": "boolean"},
    {"type": "integer", "values": [1, 2, 5]},
    {"type": "integer", "values": [2]},
    {"type": "integer", "low": 0, "high": 3},
    {"type": "integer", "low": 0, "high": 3, "circular": True},
]
SIGNS = {"<": "__lt__", ">=": "__ge__", "==": "__eq__", "!=": "__ne__"}


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_condition(rng, names, depth=1):
    """Its text, and a function that gives True, False or None (unknown) for a case."""
    if depth and rng.random() < 0.5:
        (a, first), (b, second) = (random_condition(rng, names, depth - 1) for _ in range(2))
        word, decisive = pick(rng, [("and", False), ("or", True)])
        negated = bool(rng.random() < 0.3)

        def joined(case):
            results = [first(case), second(case)]
            if decisive in results:
                return decisive != negated
            return None if None in results else decisive == negated

        return f"{'not ' * negated}({a} {word} {b})", joined
    name = pick(rng, names)
    if rng.random() < 0.2:
        return f"{name} is None", lambda case: case[name] is None
    sign, limit = pick(rng, list(SIGNS)), int(rng.integers(1, 3))

    def compared(case):
        return None if case[name] is None else getattr(int(case[name]), SIGNS[sign])(limit)

    return f"{name} {sign} {limit}", compared


def random_feature(rng, earlier):
    """Its JSON, and a function that gives its possible values, given those of the earlier ones."""
    feature = {"name": f"f{len(earlier)}"}
    applies = None
    if earlier and rng.random() < 0.5:
        feature["when"], applies = random_condition(rng, earlier)
    inputs = [pick(rng, earlier), pick(rng, earlier)] if len(earlier) > 1 else []
    if is_formula := bool(inputs and rng.random() < 0.3):
        feature |= {"type": "integer", "formula": "({} + {}) / 2".format(*inputs)}
        feature |= {"low": 0, "high": int(rng.integers(1, 6))}
    else:
        feature |= pick(rng, KINDS) | ({"missing": 0.25} if rng.random() < 0.3 else {})

    def values(case):
        if applies and not applies(case):
            return [None]
        if is_formula:
            if any(case[name] is None for name in inputs):
                return [None]
            result = math.floor(sum(case[name] for name in inputs) / 2 + 0.5)
            return [result] if result <= feature["high"] else []
        own = [False, True] if feature["type"] == "boolean" else feature.get("values")
        return [
            *(own or range(3 if "circular" in feature else 4)),
            *[None] * ("missing" in feature),
        ]

    return feature, values


def random_space(seed):
    """Its features, its constraints, and all of its cases."""
    rng = np.random.default_rng(seed)
    features, cases = [], [{}]
    for _ in range(5):
        feature, values = random_feature(rng, [one["name"] for one in features])
        features.append(feature)
        cases = [case | {feature["name"]: value} for case in cases for value in values(case)]
    names = [feature["name"] for feature in features]
    constraints = [random_condition(rng, names) for _ in range(rng.integers(3))]
    cases = [case for case in cases if all(holds(case) is not False for _, holds in constraints)]
    return features, [text for text, _ in constraints], cases


@pytest.mark.parametrize("seed", range(24))
def test_every_possible_case_is_listed_once_and_drawn_by_its_weight(seed):
    features, constraints, cases = random_space(seed)
    if not cases:
        with pytest.raises((InputError, ValueError), match=r"no case|is always"):
            Space(features, constraints).check()
        return
    try:
        space = Space(features, constraints)
    except ValueError as error:
        if "is always" not in str(error):
            raise
        return
    keys = fingerprints(space.listing)
    assert sorted(keys) == sorted(fingerprints(space.numbers(cases)))
    assert space.estimated_size == len(cases)
    assert space.contains(space.listing).all()

    count = 6000
    drawn = Counter(fingerprints(space.sample(count, np.random.default_rng(seed))))
    assert drawn.keys() <= set(keys)
    seen = np.array([drawn[key] for key in keys])
    law = stats.binom(count, space.listing_weights.clip(max=1))
    assert np.minimum(law.cdf(seen), law.sf(seen - 1)).min() > 1e-7

    listed = space.cases(space.listing)
    for name, shares in space.switch_shares.items():
        for value, share in shares.items():
            has_it = [case[name] == value for case in listed]
            assert share == pytest.approx(space.listing_weights[has_it].sum(), abs=0.015)

    axes = [np.linspace(0.02, 0.98, 6)] * len(features)
    box = space.from_unit(np.array(list(itertools.product(*axes))))
    assert set(fingerprints(box[space.contains(box)])) == set(keys)
