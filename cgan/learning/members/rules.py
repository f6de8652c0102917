"""The member `rules`: decision trees, for donors that are threshold logic."""

from random import Random

import numpy as np
import torch
from pydantic import JsonValue, TypeAdapter
from torch import Tensor

from cgan.base.arrays import Floats
from cgan.export.blocks import Chain, Trees
from cgan.learning.examples import Examples
from cgan.learning.members import losses
from cgan.learning.members.member import FitContext, Member, Setup
from cgan.learning.members.tree_layout import lay_out
from cgan.learning.members.tree_search import Tree, TreeSearch
from cgan.space.signals import paired_signals, plain_signals

_TREES = TypeAdapter(list[Tree])


class RulesMember(Member):
    """A few Markov chains in search of the shortest tree, which go on from round to round."""

    name = "rules"
    _block: Trees
    """The trees as arrays, which `condition` works out."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self._tuning = setup.tuning.rules
        self.first_share = self._tuning.first_share
        self._plain = plain_signals(setup.encoding.space)
        self._paired = paired_signals(setup.encoding.space)
        self._trees: list[Tree] = [0] * self._tuning.chains  # Each starts as one leaf.

    def fit(self, examples: Examples, context: FitContext) -> None:
        tuning = self._tuning
        seed = int(context.rng.integers(2**32))
        search = self._search(examples.thinned(tuning.max_rows), seed)
        work = int(tuning.work * context.effort)
        found = [search.improve(tree, self._trees, work) for tree in self._trees]
        found.sort(key=lambda one: one.cost)
        if found[-1].cost > found[0].cost + tuning.restart_gap:
            found[-1] = found[0]
        self._trees = [one.tree for one in found]

    def condition(self, examples: Examples) -> None:
        examples = examples.thinned(self._tuning.max_rows)
        search = self._search(examples, seed=0)
        trees = [search.prune(tree, search.all_rows)[0] for tree in self._trees]
        answers = examples.answers.cpu().numpy().astype(float)
        self._block = lay_out(trees, search, answers, self._tuning.threshold_places)

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        probabilities: Floats = self._block.votes(numbers).mean(axis=0)
        return probabilities

    def votes(self, numbers: Floats, inputs: Tensor) -> Tensor:
        return torch.from_numpy(self._block.votes(numbers)).to(inputs)

    def blocks(self) -> Chain:
        return (self._block,)

    def notes(self) -> JsonValue:
        trees: JsonValue = _TREES.dump_python(self._trees, mode="json")
        return trees

    def restore(self, notes: JsonValue) -> None:
        self._trees = _TREES.validate_python(notes)

    def _search(self, examples: Examples, seed: int) -> TreeSearch:
        return TreeSearch(
            numbers=examples.numbers,
            classes=examples.classes,
            mistake_cost=losses.mistake_cost(examples),
            plain=self._plain,
            paired=self._paired,
            random=Random(seed),
            tuning=self._tuning.search,
        )
