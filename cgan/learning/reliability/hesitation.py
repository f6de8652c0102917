"""Learns where the donor abstains, so that questions go where it answers."""

import numpy as np
import torch

from cgan.base.arrays import Floats, Mask
from cgan.learning.clone import Clone
from cgan.learning.encoded_labels import EncodedLabels
from cgan.learning.examples import Examples
from cgan.learning.members.networks import Networks
from cgan.learning.reliability.skip_causes import PREDICTORS, SkipCauses
from cgan.learning.streams import Stream
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import Tuning


class Hesitation:
    """Networks that have "no answer" as one more class, calibrated on replies not yet learnt.

    They can draw a band between two classes as well as a region of its own. A *reply* is an answer
    of the donor's, or its skip of a possible case. Nothing is trained before the first skip.
    """

    def __init__(self, training_set: TrainingSet, seed: int, tuning: Tuning) -> None:
        self._training_set = training_set
        self._seed = seed
        self._tuning = tuning.hesitation
        self._first_effort = tuning.training.first_effort
        self._class_count = training_set.output.width
        rng = Stream.HESITATION_WEIGHTS.rng(seed)
        inputs = training_set.encoding.width
        networks = Networks(inputs, self._class_count + 1, self._tuning.width, rng, tuning.clone)
        self.networks = networks.to(training_set.device)
        self.has_skips = False
        self._calibrate(np.empty((0, PREDICTORS)), np.empty(0, bool))

    def learn(self, replies: EncodedLabels, clone: Clone) -> None:
        """Take in replies that the training set has been given, but the clone not yet."""
        if not len(replies):
            return
        if self.has_skips:
            self._score(replies, clone)
            self._fit(len(replies), effort=1)
        elif replies.skipped.any():
            self.has_skips = True
            self._fit(len(replies), self._first_effort)

    def restore(self, predictors: Floats, outcomes: Mask) -> None:
        """Go on from a checkpoint that was made after the first skip."""
        self.has_skips = True
        self._calibrate(predictors, outcomes)

    @property
    def has_cause(self) -> bool:
        """Whether skips may depend on the case. If not, there is nothing to keep away from."""
        return self.has_skips and self._causes.all_random < self._tuning.surely_random

    @property
    def needs_controls(self) -> bool:
        """Whether to ask some easy cases. Among hard ones alone, a band's skips look random."""
        return not self.has_cause and self._recent_skip_share() > self._tuning.alarming_share

    def risks(self, numbers: Floats, clone: Clone) -> Floats:
        """The chance, [cases], that each case is skipped for what it is, and not at random."""
        return self._causes.risks(self._predictors_of(numbers, clone))

    def answerable(self, numbers: Floats, clone: Clone) -> Mask:
        """Which of some cases are safe enough to ask, [cases]; never none of them."""
        tuning = self._tuning
        risks = self.risks(numbers, clone)
        # The most telling candidates are also those whose risk is most underrated.
        excess = max(1, self._recent_skip_share() / tuning.tolerated_share)
        allowance = tuning.max_added_risk / excess**2
        answerable: Mask = risks <= np.quantile(risks, tuning.safest_share) + allowance
        return answerable

    def ties(self, clone: Clone, examples: Examples) -> Examples | None:
        """The latest unsure cases, each as a tie between the clone's two likeliest classes.

        The clone is to learn them beside `examples`. There are none if skips come at random,
        or if the output is a number.
        """
        # Soft answers show the boundary by themselves, and too many ties would pass for such.
        if not self.has_cause or not clone.size or examples.soft or self._class_count == 1:
            return None
        most = int(len(examples) * self._tuning.max_ties_per_example)
        replies = self._training_set.latest_replies(self._tuning.replies)
        latest_first = np.flatnonzero(replies.unsure)[::-1]
        numbers = replies.numbers[latest_first[:most]]
        answers = np.zeros((len(numbers), self._class_count))
        if len(numbers):
            probabilities = clone.predict(numbers, self._training_set.encode(numbers))
            two_likeliest = np.argsort(probabilities, axis=1)[:, -2:]
            np.put_along_axis(answers, two_likeliest, 0.5, axis=1)
        return self._examples(numbers, answers, self._tuning.tie_slip_rate)

    def _score(self, replies: EncodedLabels, clone: Clone) -> None:
        latest = slice(-self._tuning.calibration_replies, None)
        replies = replies[latest]
        predictors = np.concatenate([self.predictors, self._predictors_of(replies.numbers, clone)])
        outcomes = np.concatenate([self.outcomes, replies.skipped])
        self._calibrate(predictors[latest], outcomes[latest])

    def _calibrate(self, predictors: Floats, outcomes: Mask) -> None:
        self.predictors = predictors
        """What foretold a skip before each of the latest replies, [replies, PREDICTORS]."""
        self.outcomes = outcomes
        """Whether each of them was one, [replies]."""
        self._causes = SkipCauses(predictors, outcomes, self._tuning)

    def _fit(self, new_replies: int, effort: float) -> None:
        replies = self._training_set.latest_replies(self._tuning.replies)
        no_answer = self._class_count
        classes = np.where(replies.answered, replies.answers.argmax(axis=1), no_answer)
        one_hot = np.eye(self._class_count + 1)[classes]
        # With any allowance for slips, the networks would write off the skips in a thin band.
        examples = self._examples(replies.numbers, one_hot, slip_rate=0)
        rng = Stream.HESITATION_FIT.rng(self._seed, self._training_set.label_count)
        self.networks.revive(rng)
        self.networks.fit(examples, min(new_replies, len(examples)), "cross_entropy", effort, rng)

    def _recent_skip_share(self) -> float:
        recent = self._tuning.recent_replies
        return float(self.outcomes[-recent:].sum() / recent)

    @torch.no_grad()
    def _predictors_of(self, numbers: Floats, clone: Clone) -> Floats:
        """The log-odds of a skip, and those of the clone's second class against its first.

        The latter are its networks' alone. Going by the whole blend would keep questions from
        where its leading member errs, and that member would keep its lead.
        """
        inputs = self._training_set.encode(numbers)
        probabilities = self.networks(inputs).softmax(-1).mean(0)
        skip = probabilities[:, -1].logit()
        doubt = torch.zeros_like(skip)
        if clone.size:
            best, second = clone.smooth_probabilities(inputs).topk(2).values.T
            doubt = (second / best).log()
        limit = self._tuning.max_log_odds
        predictors = torch.stack([skip, doubt], 1).clamp(-limit, limit)
        return predictors.cpu().numpy().astype(float)

    def _examples(self, numbers: Floats, answers: Floats, slip_rate: float) -> Examples:
        inputs = self._training_set.encode(numbers)
        slip_rates = torch.full_like(inputs[:, 0], slip_rate)
        return Examples(numbers, inputs, torch.from_numpy(answers).to(inputs), slip_rates)
