"""Learns where the donor gives no answer, so that questions go where it does."""

import numpy as np
import torch
from torch import nn

from cgan.base.arrays import Floats, Mask
from cgan.learning.ensemble import Ensemble
from cgan.learning.examples import Examples
from cgan.learning.members.networks import Networks
from cgan.learning.skip_causes import SIGNS, SkipCauses
from cgan.learning.training_set import UNSURE, Entries, TrainingSet

WIDTH = 32
REPLIES = 1500  # The latest answers and skips that are learnt.
RECORD = 400
MAX_LOG_ODDS = 6.0
MAX_RISK = 0.13  # The most risk of a skip that a question may add to that of the safest ones.
SAFEST = 0.1
TOLERATED, RECENT = 0.2, 40  # With more skips than this share of late, less risk is taken.
SURELY_RANDOM = 0.8
ALARMING = 0.33
NO_BOUNDARY = 0.1  # The chance that an unsure case lies at no boundary.


class Hesitation(nn.Module):
    """Networks that have "no answer" as one more class, calibrated on replies not yet learnt.

    They can draw a band between two classes as well as a region of its own. A *reply* is an answer
    of the donor's, or its skip of a possible case.
    """

    def __init__(self, memory: TrainingSet, rng: np.random.Generator) -> None:
        super().__init__()
        self._memory, self._classes = memory, len(memory.class_counts)
        self.networks = Networks(memory.encoding.width, self._classes + 1, WIDTH, rng)
        self.restore(np.empty((0, SIGNS + 1)))

    def restore(self, record: Floats) -> None:
        self.record = record
        """For each of the latest replies, the signs of a skip beforehand, and 1 if it was one."""
        self._causes = SkipCauses(record[:, :-1], record[:, -1])

    def score(self, replies: Entries, clone: Ensemble) -> None:
        """Add replies that neither these networks nor the clone have learnt to the record."""
        replies = replies[-RECORD:]
        skipped = (~replies.answers.any(axis=1)).astype(float)
        new = np.column_stack([self._signs(replies.numbers, clone), skipped])
        self.restore(np.concatenate([self.record, new])[-RECORD:])

    def fit(self, fresh: int, effort: float, rng: np.random.Generator) -> None:
        replies = self._memory.replies(REPLIES)
        answered = replies.answers.any(axis=1)
        outcomes = np.where(answered, replies.answers.argmax(axis=1), self._classes)
        # With any allowance for slips, the networks would write off the skips in a thin band.
        examples = self._examples(replies.numbers, np.eye(self._classes + 1)[outcomes], slip_rate=0)
        self.networks.revive(rng)
        self.networks.fit(examples, min(fresh, len(examples)), "cross_entropy", effort, rng)

    @property
    def has_cause(self) -> bool:
        """Whether skips may depend on the case. If not, there is nothing to keep away from."""
        return self._causes.all_random < SURELY_RANDOM

    @property
    def needs_controls(self) -> bool:
        """Whether to ask some easy cases. Among hard ones alone, a band's skips look random."""
        return not self.has_cause and self._recent_share > ALARMING

    @property
    def _recent_share(self) -> float:
        return float(self.record[-RECENT:, -1].sum() / RECENT)

    def risks(self, numbers: Floats, clone: Ensemble) -> Floats:
        """The chance that each case is skipped for what it is, and not at random."""
        return self._causes.risks(self._signs(numbers, clone))

    def answerable(self, numbers: Floats, clone: Ensemble) -> Mask:
        """Which of some candidates are worth asking; never none of them."""
        risks = self.risks(numbers, clone)
        # The most telling candidates are also those whose risk is most underrated.
        excess = max(1, self._recent_share / TOLERATED)
        answerable: Mask = risks <= np.quantile(risks, SAFEST) + MAX_RISK / excess**2
        return answerable

    def ties(self, clone: Ensemble, most: int) -> Examples:
        """The latest unsure cases, each as a tie between the clone's two likeliest classes."""
        replies = self._memory.replies(REPLIES)
        numbers = replies.numbers[np.flatnonzero(replies.flags & UNSURE)[::-1][:most]]
        answers = np.zeros((len(numbers), self._classes))
        if len(numbers):
            chances = clone.predict(numbers, self._memory.encode(numbers))
            np.put_along_axis(answers, np.argsort(chances, axis=1)[:, -2:], 0.5, axis=1)
        return self._examples(numbers, answers, NO_BOUNDARY)

    @torch.no_grad()
    def _signs(self, numbers: Floats, clone: Ensemble) -> Floats:
        """The log-odds of a skip, and those of the clone's second class against its first.

        The latter are its networks' alone. Going by the whole blend would keep questions from
        where its leading family errs, and that family would keep its lead.
        """
        inputs = self._memory.encode(numbers)
        skip = self.networks(inputs).softmax(-1).mean(0)[:, -1].logit()
        doubt = torch.zeros_like(skip)
        if clone.size:
            best, second = clone.smooth_probabilities(inputs).topk(2).values.T
            doubt = (second / best).log()
        signs = torch.stack([skip, doubt], 1).clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS)
        return signs.cpu().numpy().astype(float)

    def _examples(self, numbers: Floats, answers: Floats, slip_rate: float) -> Examples:
        inputs = self._memory.encode(numbers)
        rates = torch.full_like(inputs[:, 0], slip_rate)
        return Examples(numbers, inputs, torch.from_numpy(answers).to(inputs), rates)
