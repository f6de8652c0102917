"""What a clone does, in words, and where two clones differ."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from cgan.base.arrays import Floats, Indices
from cgan.base.errors import InputError
from cgan.evidence import agreement
from cgan.evidence.agreement import Fidelity
from cgan.evidence.regions import Condition, Part, in_words, partition, tightest
from cgan.space import Space
from cgan.space.signals import SYMBOLS, plain_signals

if TYPE_CHECKING:  # The client reads these models, and should not have to load ONNX Runtime.
    from cgan.export.runtime import CloneFile
    from cgan.export.weights import CloneWeights

SAMPLE, CHECK, SWAPS = 12_000, 4000, 20_000
LEAST_FREE = 0.02  # Of a feature's changes, the share that must leave the case possible.
MAX_REGIONS = 20
LEAST_GAIN = 0.002  # Of the sample, for one more rule to be worth reading.


class Rule(BaseModel):
    text: str
    label: str
    share: float
    """Of all possible cases."""
    probabilities: list[float]
    """How the clone's decisions within the rule fall on the classes."""
    conditions: list[Condition]


class Explanation(BaseModel):
    importance: dict[str, float]
    """For each feature, how often the decision changes when it alone is drawn anew.

    One that cannot change alone is drawn with those that constraints tie to it.
    """
    rules: list[Rule]
    """The first that holds decides; the last has no conditions."""
    agreement: Fidelity
    """Of the rules with the clone, on fresh random cases."""
    class_shares: dict[str, float]
    """How often the clone gives each class."""

    def classify(self, numbers: Floats, classes: Sequence[str]) -> Indices:
        return _classify(self.rules, numbers, classes)


class Difference(BaseModel):
    text: str
    share: float
    """Of all possible cases."""
    first: str
    second: str
    differing: float
    """The share of the region in which the two decide just so."""


class Comparison(BaseModel):
    differing: float
    """The share of possible cases on which the two clones differ."""
    regions: list[Difference]


def explain(blueprint: "CloneWeights", clone: "CloneFile") -> Explanation:
    space, classes, rng = blueprint.space, blueprint.classes, np.random.default_rng(0)
    numbers = space.sample(SAMPLE + CHECK, rng, independent=False)
    decided = clone.classify(numbers)
    ruled = blueprint.forest if blueprint.shares[-1] > 0.5 else None
    paired = [s for s in ruled.signals if s.operation in SYMBOLS] if ruled else []
    signals = plain_signals(space) + paired
    parts = partition(numbers[:SAMPLE], decided[:SAMPLE], signals, MAX_REGIONS, LEAST_GAIN * SAMPLE)

    def rule(conditions: list[Condition], members: list[Part]) -> Rule:
        counts = np.sum([part.counts for part in members], axis=0)
        shares = np.pad(counts / counts.sum(), (0, len(classes) - len(counts)))
        return Rule(
            text=in_words(conditions, space) if conditions or len(parts) == 1 else "otherwise",
            label=classes[counts.argmax()],
            share=counts.sum() / SAMPLE,
            probabilities=shares.round(4).tolist(),
            conditions=conditions,
        )

    usual = np.bincount([part.counts.argmax() for part in parts]).argmax()
    named = sorted((p for p in parts if p.counts.argmax() != usual), key=lambda p: -len(p.rows))
    rules = [rule(tightest(part.conditions), [part]) for part in named]
    rules.append(rule([], [part for part in parts if part.counts.argmax() == usual]))
    hits = int((_classify(rules, numbers[SAMPLE:], classes) == decided[SAMPLE:]).sum())
    shares = np.bincount(decided, minlength=len(classes)) / len(decided)
    return Explanation(
        importance=_importance(blueprint, clone, numbers, decided),
        rules=rules,
        agreement=agreement.sampled(hits, CHECK),
        class_shares=dict(zip(classes, shares.tolist(), strict=True)),
    )


def compare(first: "CloneFile", second: "CloneFile") -> Comparison:
    """The paper's individual bias: where two donors' clones decide differently."""
    space = first.space
    if [f.model_dump() for f in space.features] != [f.model_dump() for f in second.space.features]:
        raise InputError("must have the same features as this job", "other")
    numbers = space.sample(SAMPLE, np.random.default_rng(0), independent=False)
    if not len(numbers := numbers[second.space.contains(numbers)]):
        raise InputError("has no possible case in common with this job", "other")
    a, b = (np.array(clone.classes)[clone.classify(numbers)] for clone in (first, second))
    pairs = {("", ""): 0}
    kinds = np.array(
        [pairs.setdefault(p, len(pairs)) if p[0] != p[1] else 0 for p in zip(a, b, strict=True)]
    )
    parts = partition(numbers, kinds, plain_signals(space), MAX_REGIONS, LEAST_GAIN * len(numbers))
    regions = [
        Difference(
            text=in_words(tightest(part.conditions), space),
            share=len(part.rows) / len(numbers),
            first=list(pairs)[kind][0],
            second=list(pairs)[kind][1],
            differing=part.counts[kind] / len(part.rows),
        )
        for part in sorted(parts, key=lambda part: -len(part.rows))
        if (kind := int(part.counts.argmax()))
    ]
    return Comparison(differing=float(np.mean(a != b)), regions=regions)


def _classify(rules: Sequence[Rule], numbers: Floats, classes: Sequence[str]) -> Indices:
    decided = np.zeros(len(numbers), np.intp)
    for rule in reversed(rules):
        holds = np.ones(len(numbers), bool)
        for condition in rule.conditions:
            holds &= condition.holds(numbers)
        decided[holds] = classes.index(rule.label)
    return decided


def _importance(
    blueprint: "CloneWeights", clone: "CloneFile", numbers: Floats, decided: Indices
) -> dict[str, float]:
    space, found = blueprint.space, {}
    count = max(200, min(CHECK, SWAPS // len(space.names)))
    for column, name in enumerate(space.names):
        swapped = numbers[:count].copy()
        swapped[:, column] = numbers[-count:, column]
        moved = swapped[:, column] != numbers[:count, column]
        if space.contains(swapped[moved]).sum() < LEAST_FREE * moved.sum():
            tied = _tied_to(column, space)  # It cannot change alone, as in a mixture.
            swapped[:, tied] = numbers[-count:, tied]
        possible = space.contains(swapped)
        changed = clone.classify(swapped[possible]) != decided[:count][possible]
        found[name] = float(changed.sum() / max(1, possible.sum()))
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _tied_to(column: int, space: Space) -> list[int]:
    """The features that share a constraint with this one, directly or through others."""
    tied = {column}
    while (
        more := {c for one in space.constraints if one.columns & tied for c in one.columns} - tied
    ):
        tied |= more
    return sorted(tied)
