"""The clone while it learns: a stack of members, each weighed by its prequential error."""

from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel, JsonValue
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.export.heads import ChoiceHead, MemberWeights
from cgan.learning.clone_tuning import DEFAULT_CLONE_TUNING, CloneTuning
from cgan.learning.examples import Examples
from cgan.learning.lone_answers import LoneAnswers
from cgan.learning.members import registry
from cgan.learning.members.member import (
    Differentiable,
    FitContext,
    Guide,
    LearnsTies,
    Member,
    Progress,
    Setup,
)
from cgan.learning.members.stacking import Stacking
from cgan.learning.patches import patched, patched_blocks
from cgan.schema.description import CloneOptions
from cgan.space.encoding import Encoding


class _Notes(BaseModel):
    error_products: list[list[float]]
    members: dict[str, JsonValue]
    lone_answers: list[str]


class _Active(NamedTuple):
    member: Member
    share: float


class Ensemble(nn.Module):
    """Holds one of each registered member. Its state is its `state_dict()` and its `notes()`.

    Cases come in two forms: `numbers`, [cases, features] in natural units, and `inputs`,
    [cases, inputs] scaled and on the ensemble's device.
    """

    def __init__(
        self,
        encoding: Encoding,
        classes: int,
        options: CloneOptions,
        rng: np.random.Generator,
        tuning: CloneTuning = DEFAULT_CLONE_TUNING,
    ) -> None:
        super().__init__()
        self._setup = Setup(encoding, classes, options, tuning)
        self._members = [family(self._setup, rng) for family in registry.MEMBERS]
        for member in self._members:
            self.add_module(member.name, member)
        self._stacking = Stacking([one.first_share for one in self._members], tuning.stacking)
        self._lone_answers = LoneAnswers(encoding, tuning.lone_answers)
        self._progress = Progress()

    @property
    def size(self) -> int:
        """How many examples it has learnt."""
        return self._progress.size

    @property
    def soft(self) -> bool:
        """Whether most of their answers are probabilities."""
        return self._progress.soft

    @property
    def lone_cases(self) -> Floats:
        """Those whose answers it gives by a patch, [cases, features]."""
        return self._lone_answers.cases

    def score(self, numbers: Floats, inputs: Tensor, answers: Floats) -> Floats:
        """Add answers that are not yet learnt, [cases, classes], to the members' record.

        Returns:
            What the clone predicted for them, [cases, classes].
        """
        predictions = self._predictions(numbers, inputs)
        blended = np.tensordot(self._shares(), predictions, 1)
        self._stacking.record(predictions - answers, learnt=self.size)
        return patched(blended, numbers, self._lone_answers.patches)

    def fit(
        self,
        examples: Examples,
        fresh: int,
        effort: float,
        rng: np.random.Generator,
        ties: Examples | None = None,
    ) -> None:
        """Train each member on, and get ready to predict.

        Args:
            examples: All of them, and not only the new ones.
            fresh: How many of them, the last ones, are new.
            effort: 1 for an ordinary round.
            ties: Cases that lie at a boundary, for the members that can learn such.
        """
        conditioned = [member for member in self._members if self.size and self._takes_part(member)]
        self._lone_answers.find(examples, self._blend if self.size else None)
        learnt = self._lone_answers.others(examples)
        fresh = min(fresh, len(learnt))
        self._progress = Progress.of(learnt)
        for member, share in zip(self._members, self._shares().tolist(), strict=True):
            if not self._takes_part(member):
                continue
            own_effort = effort * self._part_of_effort(share)
            context = FitContext(fresh, own_effort, rng, member in conditioned)
            if ties and isinstance(member, LearnsTies):
                member.fit_with_ties(learnt, ties, context)
            else:
                member.fit(learnt, context)
        self.condition(examples)

    def condition(self, examples: Examples) -> None:
        """Work out all that follows from the fitted state and the examples."""
        self._lone_answers.condition(examples)
        learnt = self._lone_answers.others(examples)
        self._progress = Progress.of(learnt)
        for member in filter(self._takes_part, self._members):
            member.condition(learnt)

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        """Probabilities, [cases, classes]."""
        return patched(self._blend(numbers, inputs), numbers, self._lone_answers.patches)

    @torch.no_grad()
    def predict_roughly(self, numbers: Floats, inputs: Tensor) -> Floats:
        """As `predict`, less the patches and the last digits: for screening many cases."""
        parts = [share * one.predict_roughly(numbers, inputs) for one, share in self._active()]
        probabilities: Floats = np.sum(parts, axis=0)
        return probabilities

    @torch.no_grad()
    def committee(self, numbers: Floats, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The voters of all members that have a share, for query by committee.

        Returns:
            Their sharpened votes, [voters, cases, classes], and their weights, [voters].
        """
        by_member = [(member.votes(numbers, inputs), share) for member, share in self._active()]
        votes, weights = self._seated(by_member)
        return self.sharpened(votes), weights

    def differentiable_committee(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """As `committee`, of the leading members through which a gradient reaches the inputs.

        There are such members if `differentiable_share` is above 0.
        """
        by_member = [
            (member.differentiable_votes(inputs, self.soft), share)
            for member, share in self._leading_differentiable()
        ]
        return self._seated(by_member)

    @property
    def differentiable_share(self) -> float:
        """How much of the clone those members make up."""
        return sum(share for _, share in self._leading_differentiable())

    def as_outcomes(self, answers: Tensor, inputs: Tensor) -> Tensor:
        """Answers are probabilities of classes already."""
        return answers

    def sharpened(self, votes: Tensor) -> Tensor:
        """Raise votes to a power if the answers are soft.

        Soft answers hold the donor's doubt, but questions should go by the clone's own.
        """
        if not self.soft:
            return votes
        return ((votes + 1e-20).log() * self._setup.tuning.soft_sharpness).softmax(-1)

    def relevance(self) -> Tensor:
        """How much each input matters, [inputs], with a mean square of 1."""
        return self._guide().relevance()

    @torch.no_grad()
    def smooth_probabilities(self, inputs: Tensor) -> Tensor:
        """The guide's probabilities, [cases, classes], whatever its share."""
        return self._guide().differentiable_votes(inputs, soft=False).mean(0)

    def named_shares(self) -> dict[str, float]:
        """Each member's weight in the clone, by its name; 0 for one that sits out or has lost."""
        names = [member.name for member in self._members]
        return dict(zip(names, self._shares().tolist(), strict=True))

    def head(self) -> ChoiceHead:
        """The members that have a share, as blocks for export."""
        patches = self._lone_answers.patches
        classes = self._setup.classes
        members = tuple(
            MemberWeights(one.name, share, patched_blocks(one.blocks(), patches, classes))
            for one, share in self._active()
        )
        return ChoiceHead(members)

    def notes(self) -> dict[str, JsonValue]:
        """The state that is not in tensors."""
        # Not through `_Notes`, which would check every node of every tree in every round.
        return {
            "error_products": [list(row) for row in self._stacking.error_products.tolist()],
            "members": {member.name: member.notes() for member in self._members},
            "lone_answers": list(self._lone_answers.keys),
        }

    def restore(self, notes: dict[str, JsonValue]) -> None:
        """Take back what `notes` gave. Call `condition` before the next prediction."""
        stored = _Notes.model_validate(notes)
        self._stacking.error_products = np.array(stored.error_products)
        self._lone_answers.keys = stored.lone_answers
        for member in self._members:
            member.restore(stored.members[member.name])

    @torch.no_grad()
    def _blend(self, numbers: Floats, inputs: Tensor) -> Floats:
        parts = [share * member.predict(numbers, inputs) for member, share in self._active()]
        probabilities: Floats = np.sum(parts, axis=0)
        return probabilities

    def _takes_part(self, member: Member) -> bool:
        chosen = self._setup.options.model in ("blend", member.name)
        return chosen and member.applies(self._progress)

    def _part_of_effort(self, share: float) -> float:
        """The work goes where it counts, but a losing member gets enough to come back."""
        tuning = self._setup.tuning
        if self.size < tuning.equal_effort_size:
            return 1
        return min(1, max(share / tuning.full_effort_share, tuning.least_effort))

    def _shares(self) -> Floats:
        return self._stacking.shares([self._takes_part(member) for member in self._members])

    def _active(self) -> list[_Active]:
        """The members that have a share."""
        shares = zip(self._members, self._shares().tolist(), strict=True)
        return [_Active(member, share) for member, share in shares if share]

    def _leading_differentiable(self) -> list[tuple[Differentiable, float]]:
        return [
            (member, share)
            for member, share in self._active()
            if isinstance(member, Differentiable)
            and share >= self._setup.tuning.least_training_share
        ]

    def _seated(self, by_member: list[tuple[Tensor, float]]) -> tuple[Tensor, Tensor]:
        """From members' votes and shares, all the votes and the weight of each voter."""
        weights = []
        for votes, share in by_member:
            weight = share + self._setup.tuning.least_committee_weight
            weights += [weight / len(votes)] * len(votes)
        all_votes = torch.cat([votes for votes, _ in by_member])
        return all_votes, all_votes.new_tensor(weights) / sum(weights)

    def _guide(self) -> Guide:
        for member in self._members:
            if isinstance(member, Guide) and self._takes_part(member):
                return member
        raise LookupError("the clone needs a guide that applies to every job")

    @torch.no_grad()
    def _predictions(self, numbers: Floats, inputs: Tensor) -> Floats:
        """[members, cases, classes].

        A member that sits out gets the predictions of the first that does not, so that it has a
        fair record if it joins later.
        """
        by_name = {
            member.name: member.predict(numbers, inputs)
            for member in filter(self._takes_part, self._members)
        }
        stand_in = next(iter(by_name.values()))
        return np.stack([by_name.get(member.name, stand_in) for member in self._members])
