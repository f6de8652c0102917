"""What a clone does, in words, and where two clones differ."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from pydantic import BaseModel

from cgan.base.arrays import Floats, Indices
from cgan.base.errors import InputError
from cgan.evidence import agreement
from cgan.evidence.agreement import Fidelity
from cgan.evidence.regions import Condition, Part, in_words, partition, tightest
from cgan.space import Space
from cgan.space.signals import PAIRS, Signal, plain_signals

SAMPLE = 12_000  # Cases to which the rules are fitted.
CHECK = 4000  # Further cases, on which they are measured.
SWAPS = 20_000  # Predictions to spend on the importance of all features together.
LEAST_SWAPS = 200  # But each feature gets this many.
LEAST_FREE = 0.02  # Of a feature's changes, the share that must leave the case possible.
MAX_REGIONS = 20
LEAST_GAIN = 0.002  # Of the sample, for one more rule to be worth reading.


class Classifier(Protocol):
    """Something that classifies cases, such as a `CloneFile`."""

    @property
    def space(self) -> Space: ...

    @property
    def classes(self) -> Sequence[str]: ...

    def classify(self, numbers: Floats) -> Indices:
        """The index of each case's class, [cases], from [cases, features] in natural units."""


class CloneOutline(Protocol):
    """What an explanation needs to know of a clone's make-up, as `CloneWeights` tells it."""

    @property
    def space(self) -> Space: ...

    @property
    def classes(self) -> Sequence[str]: ...

    @property
    def leading_signals(self) -> Sequence[Signal]:
        """What the clone itself mostly decides by, if it is mostly trees."""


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
        """The index in `classes` that the rules give each case, [cases]."""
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


def explain(outline: CloneOutline, clone: Classifier) -> Explanation:
    """Sum a clone up as a rule list (a global surrogate), and rank its features by importance.

    The rules compare single features with thresholds, and also the products, ratios, sums and
    differences that the clone's leading trees use.
    """
    space = outline.space
    classes = outline.classes
    numbers = space.sample(SAMPLE + CHECK, np.random.default_rng(0), independent=False)
    decided = clone.classify(numbers)
    paired = [signal for signal in outline.leading_signals if signal.operation in PAIRS]
    signals = plain_signals(space) + paired
    parts = partition(numbers[:SAMPLE], decided[:SAMPLE], signals, MAX_REGIONS, LEAST_GAIN * SAMPLE)
    rules = _rule_list(parts, space, classes)
    hits = int((_classify(rules, numbers[SAMPLE:], classes) == decided[SAMPLE:]).sum())
    shares = np.bincount(decided, minlength=len(classes)) / len(decided)
    return Explanation(
        importance=_importance(space, clone, numbers, decided),
        rules=rules,
        agreement=agreement.sampled(hits, CHECK),
        class_shares=dict(zip(classes, shares.tolist(), strict=True)),
    )


def compare(first: Classifier, second: Classifier) -> Comparison:
    """The paper's individual bias: where two donors' clones decide differently.

    Raises:
        InputError: If their features differ, or no case is possible for both.
    """
    space = first.space
    numbers = _cases_in_common(space, second.space)
    first_labels = np.array(first.classes)[first.classify(numbers)]
    second_labels = np.array(second.classes)[second.classify(numbers)]
    differs = first_labels != second_labels
    # Kind 0 is agreement. Each pair of different classes is a kind, numbered as it first occurs.
    pairs = list(zip(first_labels[differs], second_labels[differs], strict=True))
    kind_of_pair = {pair: kind for kind, pair in enumerate(dict.fromkeys(pairs), start=1)}
    pair_of_kind = {kind: pair for pair, kind in kind_of_pair.items()}
    kinds = np.zeros(len(numbers), np.intp)
    kinds[differs] = [kind_of_pair[pair] for pair in pairs]

    parts = partition(numbers, kinds, plain_signals(space), MAX_REGIONS, LEAST_GAIN * len(numbers))
    regions = []
    for part in _largest_first(parts):
        kind = part.commonest_class
        if kind in pair_of_kind:
            first_label, second_label = pair_of_kind[kind]
            difference = Difference(
                text=in_words(tightest(part.conditions), space),
                share=len(part.rows) / len(numbers),
                first=first_label,
                second=second_label,
                differing=part.counts[kind] / len(part.rows),
            )
            regions.append(difference)
    return Comparison(differing=float(differs.mean()), regions=regions)


def _cases_in_common(space: Space, other: Space) -> Floats:
    if [f.model_dump() for f in space.features] != [f.model_dump() for f in other.features]:
        raise InputError("must have the same features as this job", "other")
    numbers = space.sample(SAMPLE, np.random.default_rng(0), independent=False)
    shared = numbers[other.contains(numbers)]
    if not len(shared):
        raise InputError("has no possible case in common with this job", "other")
    return shared


def _largest_first(parts: Sequence[Part]) -> list[Part]:
    return sorted(parts, key=lambda part: -len(part.rows))


def _rule_list(parts: list[Part], space: Space, classes: Sequence[str]) -> list[Rule]:
    """A rule for each part, except that the class with the most parts gets one last rule."""
    default_class = np.bincount([part.commonest_class for part in parts]).argmax()
    rules = []
    for part in _largest_first(parts):
        if part.commonest_class != default_class:
            conditions = tightest(part.conditions)
            rules.append(_rule(in_words(conditions, space), conditions, part.counts, classes))
    rest = np.sum([part.counts for part in parts if part.commonest_class == default_class], axis=0)
    text = "otherwise" if len(parts) > 1 else in_words([], space)
    return [*rules, _rule(text, [], rest, classes)]


def _rule(text: str, conditions: list[Condition], counts: Indices, classes: Sequence[str]) -> Rule:
    # The counts stop at the last class that the clone gave.
    shares = np.pad(counts / counts.sum(), (0, len(classes) - len(counts)))
    return Rule(
        text=text,
        label=classes[int(counts.argmax())],
        share=counts.sum() / SAMPLE,
        probabilities=shares.round(4).tolist(),
        conditions=conditions,
    )


def _classify(rules: Sequence[Rule], numbers: Floats, classes: Sequence[str]) -> Indices:
    decided = np.zeros(len(numbers), np.intp)
    for rule in reversed(rules):
        holds = np.ones(len(numbers), bool)
        for condition in rule.conditions:
            holds &= condition.holds(numbers)
        decided[holds] = classes.index(rule.label)
    return decided


def _importance(
    space: Space, clone: Classifier, numbers: Floats, decided: Indices
) -> dict[str, float]:
    """Permutation importance, most important first: the first cases get values from the last."""
    found = {}
    count = max(LEAST_SWAPS, min(CHECK, SWAPS // len(space.names)))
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
    while True:
        touched = [one.columns for one in space.constraints if one.columns & tied]
        wider = tied.union(*touched)
        if wider == tied:
            return sorted(tied)
        tied = wider
