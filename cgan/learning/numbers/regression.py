"""The varying part of a number's clone: its members, their switches, and their shares."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.export.heads import MemberWeights
from cgan.learning.members.stacking import Stacking
from cgan.learning.number_tuning import NumberTuning
from cgan.learning.numbers import switches
from cgan.learning.numbers.calibration import Calibration
from cgan.learning.numbers.kriging import Kriging
from cgan.learning.numbers.networks import Networks
from cgan.learning.numbers.switch_search import SwitchSearch
from cgan.learning.numbers.switches import Slots, with_switches
from cgan.learning.numbers.targets import Targets
from cgan.learning.numbers.trend import Trend
from cgan.schema.description import CloneOptions
from cgan.space.encoding import Encoding
from cgan.space.signals import paired_signals, plain_signals


class RegressionNotes(BaseModel):
    """The state that is not in tensors."""

    slots: Slots
    error_products: list[list[float]]
    errors: list[float]
    variances: list[float]


class Opinions(NamedTuple):
    """What the members say of some cases, in the unit coordinate and before any clamp."""

    centre: Tensor
    """[cases]"""
    by_member: Tensor
    """[members, cases]"""
    voters: Tensor
    """Every member's replicas, [voters, cases]."""
    weights: Tensor
    """[voters]: the members count alike."""

    @property
    def variances(self) -> Floats:
        variances: Floats = (self.weights @ (self.voters - self.centre).square()).cpu().numpy()
        return variances


class Regression(nn.Module):
    """Its members are stacked by their prequential error, as those of a choice are.

    Args:
        tolerance: The usual distance within which two values agree, in the unit coordinate.
    """

    def __init__(
        self,
        encoding: Encoding,
        tolerance: float,
        options: CloneOptions,
        rng: np.random.Generator,
        tuning: NumberTuning,
    ) -> None:
        super().__init__()
        self._encoding = encoding
        self._tolerance = tolerance
        self._tuning = tuning
        has_kriging = options.model == "blend" and encoding.width <= tuning.kriging.max_inputs
        slots = tuning.switches.slots if has_kriging else 0
        self._slots: Slots = [None] * slots
        self.networks = Networks(encoding.width, slots, tuning.networks, rng)
        self.kriging = Kriging(encoding, slots, tuning.kriging) if has_kriging else None
        self._members = [member for member in (self.networks, self.kriging) if member]
        self._stacking = Stacking([1] * len(self._members), tuning.stacking)
        self.calibration = Calibration(tuning)
        signals = [*plain_signals(encoding.space), *paired_signals(encoding.space)]
        self._signals = [signal for signal in signals if signal.operation != "is"]

    @property
    def shares(self) -> dict[str, float]:
        shares = self._stacking.shares([True] * len(self._members)).tolist()
        return {member.name: share for member, share in zip(self._members, shares, strict=True)}

    def score(self, targets: Targets, limits: tuple[float, float], learnt: int) -> None:
        """Add examples that are not yet learnt to the record. `limits` are the clamps."""
        opinions = self.opinions(targets.numbers, targets.inputs)
        errors = (opinions.centre.clamp(*limits) - targets.values).abs()
        # Any value beyond a clamp is right, which says little of the error on those that vary.
        is_telling = ((targets.sides == 0) | (errors > 0)).cpu().numpy()
        variances = opinions.variances[is_telling]
        self.calibration.record(
            errors.cpu().numpy()[is_telling].tolist(), variances.tolist(), learnt
        )
        cap = self._tuning.error_cap * max(self.calibration.recent_error, self._tolerance)
        by_member = (opinions.by_member.clamp(*limits) - targets.values) / cap
        self._stacking.record(by_member.tanh()[..., None].cpu().numpy(), learnt)

    def fit(self, targets: Targets, effort: float, rng: np.random.Generator) -> None:
        scatter = 0.0
        if self.kriging:
            sample = targets.thinned(self._tuning.kriging.max_rows)
            noise = self.kriging.own_noise(self._switched(sample))
            if self._seek_switches(self.kriging, sample, noise, rng):
                noise = self.kriging.own_noise(self._switched(sample))
            self.kriging.fit(self._switched(sample), noise, effort)
            # Where the networks lead, the kriging's "noise" is rather what only they can follow.
            scatter = self.kriging.scatter(sample) * self.shares[self.kriging.name]
        error = self.calibration.recent_error
        self.networks.fit(self._switched(targets), error, scatter, self._tolerance, effort, rng)

    def condition(self, targets: Targets) -> None:
        if self.kriging:
            self.kriging.condition(self._switched(targets.thinned(self._tuning.kriging.max_rows)))

    @torch.no_grad()
    def opinions(self, numbers: Floats, inputs: Tensor) -> Opinions:
        switched = with_switches(self._slots, numbers, inputs)
        replicas = [member.replicas(switched) for member in self._members]
        by_member = torch.stack([own.median(0).values for own in replicas])
        centre = by_member.new_tensor(list(self.shares.values())) @ by_member
        weights = [1 / len(own) / len(replicas) for own in replicas for _ in own]
        return Opinions(centre, by_member, torch.cat(replicas), centre.new_tensor(weights))

    @torch.no_grad()
    def threshold_doubts(self, numbers: Floats, inputs: Tensor) -> Tensor:
        """How the value would change if a threshold in doubt lay on its other side, [cases]."""
        switched = with_switches(self._slots, numbers, inputs)
        changes = inputs.new_zeros(len(inputs), dtype=torch.float64)
        for end in (0, 1):
            moved = with_switches(self._slots, numbers, inputs, end)
            rows = (moved != switched).any(1)
            both = self.networks.replicas(torch.cat([moved[rows], switched[rows]]))
            after, before = both.median(0).values.view(2, -1)
            changes[rows] += after - before
        return changes

    def smooth_replicas(self, inputs: Tensor) -> Tensor:
        """The networks' values, [replicas, cases], through which a gradient reaches the inputs."""
        if any(self._slots):
            numbers = self._encoding.decode(inputs.detach().cpu().numpy())
        else:
            numbers = np.empty((len(inputs), 0))
        return self.networks.replicas(with_switches(self._slots, numbers, inputs))

    def trend(self, targets: Targets) -> Trend | None:
        if not self.kriging:
            return None
        return Trend(self.kriging, self._switched(targets), self._tolerance, self._tuning)

    def member_weights(self) -> tuple[MemberWeights, ...]:
        """All members, as even one with no share has a say in the interval."""
        first = switches.blocks(self._slots, self._encoding.width)
        columns = switches.used_columns(self._slots, self._encoding.width)
        return tuple(
            MemberWeights(member.name, share, (*first, *member.blocks(columns)))
            for member, share in zip(self._members, self.shares.values(), strict=True)
        )

    def notes(self) -> RegressionNotes:
        return RegressionNotes(
            slots=self._slots,
            error_products=self._stacking.error_products.tolist(),
            errors=self.calibration.errors,
            variances=self.calibration.variances,
        )

    def restore(self, notes: RegressionNotes) -> None:
        self._slots = notes.slots
        self._stacking.error_products = np.array(notes.error_products)
        self.calibration.restore(notes.errors, notes.variances)

    @torch.no_grad()
    def _seek_switches(
        self, kriging: Kriging, targets: Targets, noise: Tensor, rng: np.random.Generator
    ) -> bool:
        """Whether any example has changed sides."""
        tuning = self._tuning.switches
        if len(targets) < tuning.min_examples:
            return False
        before = self._switched(targets).inputs
        # A jump far below the tolerance is not worth a slot, however sure it is.
        noise = noise + (tuning.least_jump * self._tolerance * kriging.link(targets).slopes) ** 2
        cost = tuning.cost + tuning.trailing_cost * self.shares[self.networks.name]
        search = SwitchSearch(self._slots, kriging, targets, noise, replace(tuning, cost=cost))
        search.move_thresholds()
        search.drop_idle(rng)
        for _ in range(tuning.tried):
            if not search.add(self._signals):
                break
        return not torch.equal(before, self._switched(targets).inputs)

    def _switched(self, targets: Targets) -> Targets:
        return replace(targets, inputs=with_switches(self._slots, targets.numbers, targets.inputs))
