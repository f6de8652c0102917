"""Small clones of every shape, each drawn from a seed. Some have almost nothing, and some all."""

from dataclasses import replace

import numpy as np

from cgan.export import small
from cgan.export.blocks import Softmax, Switches, Trees
from cgan.export.heads import ChoiceHead, MemberWeights, NumberHead
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import output_of
from cgan.schema.rules import Rule
from cgan.space import Space
from cgan.space.encoding import Encoding
from cgan.space.signals import paired_signals, plain_signals
from tests.library.hand_built import Builder

FEATURES = [
    {"type": "real", "low": 0.1, "high": 50, "scale": "log"},
    {"type": "real", "low": 1, "high": 8, "step": 0.1},
    {"type": "real", "low": 0, "high": 30, "missing": 0.3},
    {"type": "real", "low": -180, "high": 180, "circular": True},
    {"type": "real", "low": 0, "high": 1, "when": "a > 3"},
    {"type": "real", "formula": "a * b / 7", "step": 0.1},
    {"type": "real", "formula": "a - b"},
    {"type": "real", "values": [230]},
    {"type": "integer", "values": [15, 20, 25, 32]},
    {"type": "boolean"},
    {"type": "ordinal", "values": ["low", "middle", "high"]},
    {"type": "category", "values": ["gas", "oil", "coal", "wood"]},
]
NUMBERS = [
    {"type": "real", "low": -5, "high": 70},
    {"type": "real", "low": -5, "high": 70, "step": 0.1},
    {"type": "real", "low": 0.01, "high": 100, "scale": "log"},
    {"type": "integer", "low": 0, "high": 6},
]
TERMS = [
    *(f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "/", "%")),
    *(f"{function}({{}})" for function in ("abs", "sqrt", "exp", "log", "log10")),
    *("min({}, {})", "max({}, {})", "({}) ** 2", "({}) ** 1.5"),
]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def varied_clone(seed):
    return _Draw(np.random.default_rng(seed)).clone()


class _Draw:
    def __init__(self, rng):
        self.rng = rng
        self.variety = self.one_of([0.05, 0.2, 0.5, 0.9])
        self.terms = self.some(TERMS)
        self.comparisons = self.some(COMPARISONS) or ["<"]
        self.tree_share = self.one_of([0, 0, 0.5, 1])
        self.is_shortened = rng.random() < 0.7

        plain = [{"type": "real", "low": 1, "high": 9}] * self.one_of([0, 0, 2, 8, 25])
        further = enumerate(self.some(FEATURES) * self.one_of([1, 1, 2]) + plain)
        features = [{"name": name, "type": "real", "low": 1, "high": 9} for name in "ab"]
        self.space = Space(features + [one | {"name": f"x{place}"} for place, one in further])
        signals = plain_signals(self.space) + paired_signals(self.space)
        operations = self.some(sorted({one.operation for one in signals})) or ["value"]
        self.signals = [one for one in signals if one.operation in operations]
        self.cases = self.space.from_unit(rng.random((20, len(self.space.features))))
        self.builder = Builder(self.space, rng)

    def one_of(self, options):
        return options[self.rng.integers(len(options))]

    def some(self, options):
        return [one for one in options if self.rng.random() < self.variety]

    def clone(self):
        output = output_of(self.classes() if self.rng.random() < 0.4 else self.outputs())
        heads = tuple(map(self.head, output.parts))
        rules = tuple(self.rule(output) for _ in range(self.count()))
        constraints = [f"{self.condition()} or a < 8.9" for _ in range(self.count())]
        scaling = Encoding(self.space).scaling()
        if self.rng.random() < 0.7:
            scaling = replace(scaling, shift=scaling.shift * scaling.log)
        space = Space(self.space.features, constraints)
        return CloneWeights(space, scaling, output, heads, rules, is_small=True)

    def count(self):
        """Of rules or of constraints."""
        return self.one_of([1, 2, 5, 60]) if self.rng.random() < self.variety else 0

    def classes(self):
        stem = self.one_of(["c", "class ", "класс " * 20])
        return [f"{stem}{place}" for place in range(self.one_of([2, 2, 3, 5, 12]))]

    def outputs(self):
        kinds = self.some([*NUMBERS, {"type": "boolean"}]) or [self.one_of(NUMBERS)]
        kinds += self.some([{"type": "category", "values": self.classes()}])
        count = self.one_of([1, 1, 2, 3, 6])
        return [self.one_of(kinds) | {"name": f"output {place}"} for place in range(count)]

    def rule(self, output):
        part = self.one_of(output.parts)
        value = part.high if isinstance(part, NumberOutput) else self.one_of(part.choices)
        then = {part.name: value} if part.name.startswith("output ") else value
        return Rule(when=self.condition(), then=then)

    def condition(self):
        return " and ".join(self.comparison() for _ in range(self.one_of([1, 1, 1, 2])))

    def comparison(self):
        return f"{self.term(2)} {self.one_of(self.comparisons)} {self.term(1)}"

    def term(self, depth):
        if depth and self.terms:
            return self.one_of(self.terms).format(self.term(depth - 1), self.term(depth - 1))
        return self.one_of(["a", "b", f"{self.rng.uniform(1, 9):.2f}"])

    def head(self, part):
        if not isinstance(part, NumberOutput):
            return self.choice(len(part.classes))
        plateaus = tuple(map(float, self.some([part.low, part.high])))
        gate = self.choice(1 + len(plateaus)) if plateaus else None
        return NumberHead(self.model(1), 0.01, 0.0, (part.low, part.high), plateaus, gate)

    def choice(self, classes):
        return ChoiceHead(self.model(classes, Softmax()))

    def model(self, outputs, *link):
        is_tree = self.rng.random() < self.tree_share
        chain = (self.tree(outputs),) if is_tree else (*self.network(outputs), *link)
        return (MemberWeights("model", 1.0, chain),)

    def switches(self, count):
        signals = [self.one_of(self.signals) for _ in range(count)]
        thresholds = np.nan_to_num([self.one_of(one.of(self.cases)) for one in signals])
        return Switches(signals=signals, thresholds=small.rounded(thresholds))

    def network(self, outputs):
        count = self.one_of([0, 0, 1, 5, 20])
        hidden = [self.one_of([3, 16, 40]) for _ in range(self.one_of([0, 1, 2, 2, 3]))]
        widths = [self.builder.width + count, *hidden]
        layers = [
            self.builder.dense(taken, given, activation="silu", size=2)
            for taken, given in zip(widths, hidden, strict=False)
        ]
        layers.append(self.builder.dense(widths[-1], outputs, size=0.5, bias=0.5))
        layers = list(map(small.shortened, layers)) if self.is_shortened else layers
        return [self.switches(count), *layers] if count else layers

    def tree(self, outputs):
        depth = self.one_of([0, 1, 2, 4, 6, 8])
        splits = 2**depth - 1
        nodes = np.arange(2 * splits + 1)
        switches = self.switches(len(nodes))
        leaves = self.rng.dirichlet(np.ones(max(outputs, 2)), len(nodes))[:, :outputs]
        return Trees(
            signals=switches.signals,
            roots=[0],
            node_signals=nodes,
            thresholds=switches.thresholds,
            children=np.where(nodes[:, None] < splits, 2 * nodes[:, None] + [1, 2], nodes[:, None]),
            leaves=small.rounded(leaves),
            depth=depth,
        )
