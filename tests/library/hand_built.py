"""Clones with several outputs, put together from random blocks, and what they should give."""

from types import SimpleNamespace

import numpy as np
from scipy.special import expit, softmax

from cgan.export.blocks import (
    Dense,
    KernelExpansion,
    Ramps,
    Softmax,
    Stairs,
    Sum,
    Switches,
    Trees,
    Warp,
)
from cgan.export.heads import LIKELY, ChoiceHead, MemberWeights, NumberHead
from cgan.export.weights import CloneWeights
from cgan.schema.outputs import output_of
from cgan.schema.rules import Rule, RuleBook
from cgan.space import Space
from cgan.space.encoding import Encoding
from cgan.space.signals import paired_signals, plain_signals

EVERY_KIND = Space(
    [
        {"name": "heater", "type": "boolean"},
        {"name": "power", "type": "real", "low": 0.1, "high": 5, "scale": "log", "when": "heater"},
        {"name": "moisture", "type": "real", "low": 0, "high": 30, "missing": 0.3, "unit": "%"},
        {"name": "size", "type": "integer", "values": [15, 20, 25, 32]},
        {"name": "bearing", "type": "real", "low": 0, "high": 360, "circular": True},
        {"name": "load", "type": "real", "formula": "size * moisture / 7", "step": 0.1},
        {"name": "mains", "type": "real", "values": [230]},
        {"name": "fuel", "type": "category", "values": ["gas", "oil"], "when": "power > 1"},
        {"name": "door", "type": "boolean", "missing": 0.2},
        {"name": "outside", "type": "real", "low": -20, "high": 30},
    ],
    ["load + outside < 130", "heater or outside > -15"],
)
RULES = [
    ("moisture is None and not heater", {"alarm": True, "supply °C": 33.33}),
    ("door and load > 60 or fuel == 'oil' and bearing < 90", {"supply °C": 70, "pump": "off"}),
    ("power / (size - 15) > 0.5", {"outputs": 0.01, "stages": 6, "alarm": False}),
]
OUTPUTS = [
    {"name": "supply °C", "type": "real", "low": -5, "high": 70, "step": 0.1, "unit": "degC"},
    {"name": "pump", "type": "category", "values": ["off", "low */", "high"]},
    {"name": "outputs", "type": "real", "low": 0.01, "high": 100, "scale": "log"},
    {"name": "alarm", "type": "boolean"},
    {"name": "stages", "type": "integer", "low": 0, "high": 6},
]


class Builder:
    def __init__(self, space, seed=0):
        self.space = space
        self.encoding = Encoding(space)
        self.width = self.encoding.width
        self.rng = np.random.default_rng(seed)

    def dense(self, inputs, outputs, replicas=1, activation="none", size=1.0, bias=0.0):
        weights = size * self.rng.normal(size=(replicas, inputs, outputs)) / inputs**0.5
        biases = bias + size * self.rng.normal(size=(replicas, outputs)) / 4
        return Dense(weights=weights, biases=biases, activation=activation)

    def choice(self, classes):
        chain = (self.dense(self.width, 4, 2, "silu"), self.dense(4, classes, 2, size=4), Softmax())
        return ChoiceHead((MemberWeights("networks", 1.0, chain),))

    def cancelling_kernel(self):
        """Pairs of close centres with large opposite coefficients, which float32 would spoil."""
        centres = self.rng.normal(size=(3, self.width))
        return KernelExpansion(
            centres=np.vstack([centres, centres + 1e-6 * self.rng.normal(size=centres.shape)]),
            smooth_scales=self.rng.random(self.width),
            sharp_scales=np.ones(self.width),
            smooth_amplitude=1.0,
            sharp_amplitude=0.0,
            coefficients=np.repeat([[3e5 + 0.01], [-3e5]], 3, axis=0),
        )

    def stumps(self):
        """One for each plain signal and a few pairs, split a third of the way along."""
        signals = plain_signals(self.space) + paired_signals(self.space)[::3]
        sample = self.space.sample(50, self.rng)
        count = len(signals)
        splits, leaves = np.arange(count), np.arange(count, 3 * count)
        ends = [(np.nanmin(one.of(sample)), np.nanmax(one.of(sample))) for one in signals]
        return Trees(
            signals=tuple(signals),
            roots=splits,
            node_signals=np.tile(splits, 3),
            thresholds=np.tile([(2 * low + high) / 3 for low, high in ends], 3),
            children=np.vstack([np.c_[splits + count, splits + 2 * count], np.c_[leaves, leaves]]),
            leaves=self.rng.random((3 * count, 1)),
            depth=1,
        )

    def line(self, name="line", share=1.0):
        return MemberWeights(name, share, (self.dense(self.width, 1, size=0.4, bias=0.5),))

    def number(self, limits, plateaus=()):
        networks = (self.dense(self.width, 4, 5, "tanh"), self.dense(4, 1, 5, bias=0.5))
        ramps = Ramps(count=3, starts=-np.ones(self.width), slopes=np.ones(self.width))
        curves = (ramps, self.dense(3 * self.width, 1, size=0.2))
        bends = np.resize([2.5, 0, -0.7], self.width)
        logs = Warp(starts=-np.ones(self.width), widths=np.full(self.width, 2), bends=bends)
        line = (logs, *self.line().blocks)
        back = Warp(starts=[0.2], widths=[0.5], bends=[1.5], inverse=True)
        process = (Sum(branches=(line, curves, (self.cancelling_kernel(),))), back)
        members = (
            MemberWeights("networks", 0.5, networks),
            MemberWeights("process", 0.4, process),
            MemberWeights("trees", 0.1, (self.stumps(),)),
            self.line("idle", 0.0),
        )
        gate = self.choice(1 + len(plateaus)) if plateaus else None
        return NumberHead(members, 0.01, 0.3, limits, plateaus, gate)

    def clone(self, rules=()):
        heads = (
            self.number((12.3, 45.0), plateaus=(-5.0, 21.7)),
            self.choice(3),
            self.number((0.01, 100.0)),
            self.choice(2),
            self.number((0.0, 6.0)),
        )
        rules = tuple(Rule(when=when, then=then) for when, then in rules)
        return CloneWeights(self.space, self.encoding.scaling(), output_of(OUTPUTS), heads, rules)


class SmallBuilder(Builder):
    """Makes small clones, whose heads are a network or one tree."""

    def switches(self):
        stumps = self.stumps()
        thresholds = stumps.thresholds[: len(stumps.signals)].astype(np.float32)
        return Switches(signals=stumps.signals, thresholds=thresholds)

    def network(self, outputs, units=8, **last_layer):
        switches = self.switches()
        return (
            switches,
            self.dense(self.width + len(switches.signals), units, activation="silu", size=2),
            self.dense(units, units, activation="silu", size=2),
            self.dense(units, outputs, **last_layer),
        )

    def tree(self, outputs, depth=3):
        switches = self.switches()
        splits = 2**depth - 1
        nodes = np.arange(2 * splits + 1)
        picked = self.rng.integers(len(switches.signals), size=len(nodes))
        leaves = self.rng.dirichlet(np.ones(max(outputs, 2)), len(nodes))[:, :outputs]
        return Trees(
            signals=switches.signals,
            roots=[0],
            node_signals=picked,
            thresholds=switches.thresholds[picked],
            children=np.where(nodes[:, None] < splits, 2 * nodes[:, None] + [1, 2], nodes[:, None]),
            leaves=leaves.astype(np.float32),
            depth=depth,
        )

    def choice(self, classes, model="network"):
        if model == "tree":
            return ChoiceHead((MemberWeights("tree", 1.0, (self.tree(classes),)),))
        chain = (*self.network(classes, size=4), Softmax())
        return ChoiceHead((MemberWeights("network", 1.0, chain),))

    def number(self, limits, plateaus=(), model="network"):
        chain = (self.tree(1),) if model == "tree" else self.network(1, size=0.4, bias=0.5)
        gate = self.choice(1 + len(plateaus)) if plateaus else None
        return NumberHead((MemberWeights(model, 1.0, chain),), 0.01, 0.0, limits, plateaus, gate)

    def clone(self, rules=()):
        heads = (
            self.number((12.3, 45.0), plateaus=(-5.0, 21.7)),
            self.choice(3),
            self.number((0.01, 100.0)),
            self.choice(2, "tree"),
            self.number((0.0, 6.0), model="tree"),
        )
        return self._weights(OUTPUTS, heads, rules)

    def clone_of_classes(self, classes, model="network", rules=()):
        return self._weights(classes, (self.choice(len(classes), model),), rules)

    def _weights(self, decisions, heads, rules):
        rules = tuple(Rule(when=when, then=then) for when, then in rules)
        scaling = self.encoding.scaling()
        return CloneWeights(self.space, scaling, output_of(decisions), heads, rules, is_small=True)


def decider(decide, outputs, rules, space):
    """Stands in for a clone and its outline. `decide` takes a column for each feature."""
    output = output_of(outputs)
    book = RuleBook(rules, space, output)

    def obedient(numbers):
        known = book.decide(numbers)
        return np.where(np.isnan(known), decide(*numbers.T), known)

    leading = [[] for _ in output.parts]
    return SimpleNamespace(
        space=space, output=output, rule_book=book, leading_signals=leading, decide=obedient
    )


def by_definition(chain, x, numbers):
    """What the blocks' docstrings say, on values [replicas, cases, width]."""
    for block in chain:
        match block:
            case Stairs():
                rises = np.tanh(block.slope * (x[:, None] - block.places[:, :, None]))
                x = x + (block.heights[:, :, None] * rises).sum(1)
            case Ramps():
                places = (x - block.starts) * block.slopes
                rises = np.clip(places[..., None] - np.arange(block.count), 0, 1)
                x = rises.reshape(*x.shape[:2], -1)
            case Warp():
                x = warped(block, x)
            case Dense():
                x = x @ block.weights + block.biases[:, None]
                if block.activation == "silu":
                    x = x * expit(x)
                elif block.activation == "softplus":
                    x = np.logaddexp(0, x)
                elif block.activation == "tanh":
                    x = np.tanh(x)
            case KernelExpansion():
                gaps = x[:, :, None] - block.centres
                r = np.linalg.norm(gaps * block.smooth_scales, axis=-1)
                smooth = block.smooth_amplitude * (1 + r + r**2 / 3) * np.exp(-r)
                sharp = block.sharp_amplitude * np.exp(-np.abs(gaps * block.sharp_scales).sum(-1))
                x = (smooth + sharp) @ block.coefficients
            case Trees():
                x = block.votes(numbers).mean(0, keepdims=True)
            case Switches():
                x = np.concatenate([x, block.sides(numbers)[None]], axis=-1)
            case Sum():
                x = sum(by_definition(branch, x, numbers) for branch in block.branches)
            case Softmax():
                x = softmax(x, axis=-1)
    return x


def choice_by_definition(head, inputs, numbers):
    return sum(
        one.share * by_definition(one.blocks, inputs, numbers).mean(0) for one in head.members
    )


def number_by_definition(head, part, inputs, numbers):
    """What the docstring of `NumberHead` says: the values, and their intervals."""
    replicas = [by_definition(one.blocks, inputs, numbers)[..., 0] for one in head.members]
    medians = [np.median(one, axis=0) for one in replicas]
    centre = np.dot([one.share for one in head.members], medians)
    variance = np.mean([((one - centre) ** 2).mean(0) for one in replicas], axis=0)
    half = np.sqrt(head.least_width**2 + head.width_factor**2 * variance)
    low, value, high = part.from_unit(np.array([centre - half, centre, centre + half])).clip(
        *head.limits
    )
    value = part.on_steps(value)
    intervals = np.c_[np.minimum(low, value), np.maximum(high, value)]
    if head.gate:
        for case, gate in enumerate(choice_by_definition(head.gate, inputs, numbers)):
            branches = np.array([intervals[case], *zip(head.plateaus, head.plateaus, strict=True)])
            counted = branches[(gate >= LIKELY) | (gate == gate.max())]
            intervals[case] = counted.min(), counted.max()
            value[case] = [value[case], *head.plateaus][gate.argmax()]
    return value, intervals


def clone_by_definition(clone, numbers):
    """The outputs of cases that have a decision, and their doubts side by side."""
    numbers = clone.space.completed(numbers)
    inputs = Encoding(clone.space).encode(numbers).astype(float)[None]
    by_rules = clone.rule_book.decide(numbers).T
    outputs, doubts = [], []
    for part, head, known in zip(clone.output.parts, clone.heads, by_rules, strict=True):
        if head.kind == "number":
            value, doubt = number_by_definition(head, part, inputs, numbers)
            certain = known[:, None]
        else:
            doubt = choice_by_definition(head, inputs, numbers)
            value, certain = doubt.argmax(1), known[:, None] == np.arange(doubt.shape[1])
        outputs.append(np.where(np.isnan(known), value, known))
        doubts.append(np.where(np.isnan(known)[:, None], doubt, certain))
    return np.column_stack(outputs), np.hstack(doubts)


def warped(block, x):
    """The curve between the ends, and beyond them its tangent, from a complex step."""
    bends = np.where(block.bends == 0, 1e-9, block.bends.astype(float))
    places = (x - block.starts) / block.widths
    inside = places.clip(0, 1) + 1e-20j
    if block.inverse:
        curve = np.expm1(bends * inside) / np.expm1(bends)
    else:
        curve = np.log1p(np.expm1(bends) * inside) / bends
    moved = curve.real + 1e20 * curve.imag * (places - inside.real)
    return np.where(block.bends == 0, x, block.starts + block.widths * moved)
