"""The clone: networks, a Gaussian process and decision trees, weighed by their record."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats, Indices
from cgan.export.weights import CloneWeights
from cgan.learning.examples import Examples
from cgan.learning.members.kernel import Kernel
from cgan.learning.members.networks import Networks
from cgan.learning.members.rules import Rules
from cgan.schema.description import CloneOptions
from cgan.space.encoding import Encoding

NETWORKS, KERNEL, RULES = range(3)
FIRST_SHARES = (0.5, 0.3, 0.2)
BLENDS = np.array([(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]) / 20
DISCOUNT = 0.99  # Of the record, for each answer.
DECISIVENESS = 30.0
LEAST_SAY = 0.1  # Even a losing family helps to choose questions, so that it can come back.
SHARPNESS = 10.0
KERNEL_INPUTS, KERNEL_ROWS, KERNEL_UNTIL = 64, 500, 1500
RULES_ROWS = 1500


class Ensemble(nn.Module):
    def __init__(
        self, encoding: Encoding, classes: int, options: CloneOptions, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.encoding, self.options = encoding, options
        self.networks = Networks(encoding.width, classes, options.width or 48, rng)
        self.kernel = Kernel(encoding.width)
        self.rules = Rules(encoding.space)
        self.soft = False
        self.size = 0
        self._errors = np.zeros((3, 3))  # Discounted products of the families' errors.

    @property
    def active(self) -> list[bool]:
        blend = self.options.model == "blend"
        small = self.encoding.width <= KERNEL_INPUTS and self.size <= KERNEL_UNTIL
        return [True, blend and small, blend]

    @property
    def shares(self) -> Floats:
        """Each family's weight: an average of all blends, in favour of those that erred least."""
        if not self._errors.any():
            first: Floats = np.multiply(FIRST_SHARES, self.active)
            return first / float(first.sum())
        blends = BLENDS[~BLENDS[:, np.logical_not(self.active)].any(axis=1)]
        errors = np.einsum("bi,ij,bj->b", blends, self._errors, blends) + 1e-9
        merit = np.exp(-DECISIVENESS * (errors / errors.min() - 1))
        shares: Floats = merit @ blends / merit.sum()
        return shares

    def score(self, numbers: Floats, inputs: Tensor, answers: Floats) -> Floats:
        """Add answers not yet learnt to the record; give what the clone predicted for them."""
        predictions, shares = self._predictions(numbers, inputs), self.shares
        misses = predictions - answers
        discount = max(DISCOUNT, 1 - 0.1 / len(answers) if len(answers) < self.size / 8 else 0)
        ages = discount ** np.arange(len(answers))[::-1]
        self._errors *= discount ** len(answers)
        self._errors += np.einsum("inc,jnc,n->ij", misses, misses, ages)
        return np.tensordot(shares, predictions, 1)

    def fit(
        self,
        examples: Examples,
        fresh: int,
        effort: float,
        rng: np.random.Generator,
        ties: Examples | None = None,
    ) -> None:
        """`ties` are cases that lie at a boundary. Only the networks learn them."""
        self.size, taught = len(examples), examples
        if ties:
            self.networks.revive(rng)
            taught = ties.followed_by(examples)
        self.networks.fit(taught, fresh, self.options.loss, effort * max(1, fresh / 25) ** 0.5, rng)
        if self.active[KERNEL]:
            self.kernel.fit(examples.take(_recent(self.size, KERNEL_ROWS)), effort)
        if self.active[RULES]:
            promising = self.shares[RULES] > 0.1 or self.size < 100
            rows = _recent(self.size, RULES_ROWS)
            self.rules.fit(examples.take(rows), effort * (1 if promising else 0.3), rng)
        self.condition(examples)

    def condition(self, examples: Examples) -> None:
        """Work out all that follows from the fitted state and the examples."""
        self.size, self.soft = len(examples), examples.soft
        if self.active[KERNEL]:
            self.kernel.condition(examples.take(_recent(self.size, KERNEL_ROWS)))
        if self.active[RULES]:
            self.rules.condition(examples.take(_recent(self.size, RULES_ROWS)))

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        return np.tensordot(self.shares, self._predictions(numbers, inputs), 1)

    @torch.no_grad()
    def committee(self, numbers: Floats, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Every member's vote, [members, cases, classes], and the weight of each member."""
        votes = {NETWORKS: self.networks(inputs).softmax(-1)}
        if self.active[KERNEL]:
            votes[KERNEL] = self.kernel.draws(inputs).softmax(-1)
        if self.rules.forest:
            votes[RULES] = torch.from_numpy(self.rules.forest.votes(numbers)).to(inputs)
        say = self.shares + LEAST_SAY
        weights = np.concatenate(
            [np.full(len(v), say[family] / len(v)) for family, v in votes.items()]
        )
        together = self.sharpened(torch.cat(list(votes.values())))
        return together, torch.from_numpy(weights / weights.sum()).to(inputs)

    def relevance(self) -> Tensor:
        """How much each input matters, [inputs], with a mean square of 1."""
        return self.networks.relevance()

    def differentiable_votes(self, inputs: Tensor) -> Tensor:
        """The votes through which a gradient reaches the inputs, [voters, cases, classes]."""
        return self.networks.votes(inputs, self.soft)

    @torch.no_grad()
    def smooth_probabilities(self, inputs: Tensor) -> Tensor:
        """The networks' own probabilities, [cases, classes], whatever their share in the clone."""
        probabilities: Tensor = self.networks(inputs).softmax(-1).mean(0)
        return probabilities

    def named_shares(self) -> dict[str, float]:
        """Each member's weight in the clone, by its name."""
        return dict(zip(("networks", "kernel", "rules"), self.shares.tolist(), strict=True))

    def sharpened(self, votes: Tensor) -> Tensor:
        """Soft answers hold the donor's doubt; questions should go by the clone's own."""
        return ((votes + 1e-20).log() * SHARPNESS).softmax(-1) if self.soft else votes

    @torch.no_grad()
    def _predictions(self, numbers: Floats, inputs: Tensor) -> Floats:
        networks = self.networks(inputs).softmax(-1).mean(0).cpu().numpy()
        predictions = np.stack([networks.astype(float)] * 3)
        if self.active[KERNEL]:
            predictions[KERNEL] = self.kernel(inputs).softmax(-1).cpu().numpy()
        if self.rules.forest:
            predictions[RULES] = self.rules.forest.votes(numbers).mean(axis=0)
        return predictions

    def weights(self, classes: tuple[str, ...]) -> CloneWeights:
        return CloneWeights(
            self.encoding.space,
            self.encoding.scaling(),
            classes,
            tuple(self.shares.tolist()),
            self.networks.weights(),
            self.kernel.weights() if self.active[KERNEL] else None,
            self.rules.forest,
        )

    def notes(self) -> dict[str, Any]:
        """The state that is not in tensors."""
        return {"errors": self._errors.tolist(), "trees": self.rules.state()}

    def restore(self, notes: dict[str, Any]) -> None:
        self._errors = np.array(notes["errors"])
        self.rules.restore(notes["trees"])


def _recent(total: int, most: int) -> Indices:
    """At most `most` rows: the latest, which were the hardest, and an even part of the rest."""
    if total <= most:
        return np.arange(total)
    older = total - most // 2
    return np.concatenate([np.arange(most // 2) * older // (most // 2), np.arange(older, total)])
