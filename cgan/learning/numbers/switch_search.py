"""Finds a number's jumps: the switches that raise the evidence of its Gaussian process."""

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.learning.number_tuning import SwitchTuning
from cgan.learning.numbers.kriging import Kriging, Posterior
from cgan.learning.numbers.switches import Slots, Switch, with_switches
from cgan.learning.numbers.targets import Targets
from cgan.space.signals import Signal

JUMP_VARIANCE = 0.5  # The prior on the height of a jump, in latent values.
MAX_LOG_RATIO = 12  # No single example, which may be a slip, decides where a threshold lies.


class SwitchSearch:
    """One round's search. It changes the `slots` in place.

    Args:
        targets: Without the switches among their inputs.
        own_noise: As `Kriging.own_noise` gives it.
    """

    def __init__(
        self,
        slots: Slots,
        kriging: Kriging,
        targets: Targets,
        own_noise: Tensor,
        tuning: SwitchTuning,
    ) -> None:
        self._slots = slots
        self._kriging = kriging
        self._targets = targets
        self._tuning = tuning
        self._values = kriging.link(targets).latent
        self._input_count = targets.inputs.shape[1]
        inputs = self._inputs(slots)
        self._fixed = kriging.fixed_part(inputs, inputs)
        covariance = kriging.switched_part(inputs, inputs) + self._fixed
        self._noise = kriging.noise(covariance.diagonal(), own_noise).diag()
        self._posterior = Posterior(covariance + self._noise, self._values)

    def move_thresholds(self) -> None:
        """Put each where the examples fit best, each judged by all the others."""
        before = self._inputs(self._slots)
        for slot, switch in enumerate(self._slots):
            if switch:
                self._slots[slot] = self._placed(switch.signal, self._side_odds(slot, before))
        if not torch.equal(self._inputs(self._slots), before):
            self._posterior = self._posterior_with(self._slots)

    def drop_idle(self, rng: np.random.Generator) -> None:
        """Try doing without one switch."""
        used = [slot for slot, switch in enumerate(self._slots) if switch]
        if not used:
            return
        slot = used[rng.integers(len(used))]
        without = self._posterior_with([*self._slots[:slot], None, *self._slots[slot + 1 :]])
        worth = self._posterior.log_evidence - without.log_evidence
        if worth < self._tuning.keep_share * self._tuning.cost:
            self._slots[slot] = None
            self._posterior = without

    def add(self, signals: list[Signal]) -> bool:
        """Add the best new switch, if there is room and it is worth its cost."""
        if None not in self._slots or not signals:
            return False
        gain, switch = max(map(self._best_jump, self._screened(signals)), key=lambda one: one[0])
        if switch is None or gain < -self._tuning.cost / 2:
            return False
        slot = self._slots.index(None)
        self._kriging.reset(self._input_count + slot)
        added = self._posterior_with([*self._slots[:slot], switch, *self._slots[slot + 1 :]])
        # The members also let the slopes change at a switch, which a plain jump leaves out.
        full_gain = added.log_evidence - self._posterior.log_evidence - self._cost(switch.signal)
        if max(gain, full_gain) < 0:
            return False
        self._slots[slot] = switch
        self._posterior = added
        return True

    def _screened(self, signals: list[Signal]) -> list[Signal]:
        """Those on which a jump looks likeliest, by the residuals' cumulative sums."""
        count = self._tuning.screened_signals
        if len(signals) <= count:
            return signals
        coefficients = self._posterior.coefficients.cpu().numpy()
        numbers = self._targets.numbers
        orders = np.argsort([signal.of(numbers) for signal in signals], axis=1)
        peaks = np.abs(coefficients[orders].cumsum(axis=1)).max(axis=1)
        is_plain = np.array([signal.operation == "value" for signal in signals])
        ranked = np.argsort(-peaks)
        plain, paired = ranked[is_plain[ranked]], ranked[~is_plain[ranked]]
        return [signals[index] for index in (*plain[:count], *paired[: count // 2])]

    def _best_jump(self, signal: Signal) -> tuple[float, Switch | None]:
        """The threshold at which a jump of unknown height gains most evidence, less its cost."""
        order, values = self._sorted(signal)
        index = torch.as_tensor(order, device=self._values.device)
        # For a step over the first rows in order, both terms of the evidence are cumulative sums.
        precision = self._posterior.precision[index][:, index]
        fits = self._posterior.coefficients[index].cumsum(0)
        sizes = (2 * precision.tril().sum(1) - precision.diagonal()).cumsum(0).clamp_min(0)
        shrunk = 1 + JUMP_VARIANCE * sizes
        gains = ((JUMP_VARIANCE * fits.square() / shrunk - shrunk.log()) / 2).cpu().numpy()[:-1]
        gains[np.diff(values) == 0] = -np.inf
        edge = self._tuning.least_side - 1
        gains[:edge] = gains[len(gains) - edge :] = -np.inf
        best = int(gains.argmax())
        if gains[best] == -np.inf:
            return -np.inf, None
        under, over = float(values[best]), float(values[best + 1])
        return gains[best] - self._cost(signal), Switch(signal, (under + over) / 2, (under, over))

    def _side_odds(self, slot: int, inputs: Tensor) -> Floats:
        """For each example, the log odds that its answer comes from above the threshold."""
        column = self._input_count + slot
        flipped = inputs.clone()
        flipped[:, column] *= -1
        posterior = self._posterior
        misses, variances = posterior.left_out()
        crossed = self._kriging.switched_part(flipped, inputs) + self._fixed
        # Leaving a row out moves the coefficients along its column of the precision.
        own_pull = (crossed * posterior.precision).sum(1) * misses
        flipped_misses = self._values - (crossed @ posterior.coefficients - own_pull)
        # The other side is known less well here, but by how much would be costly to work out.
        variances = variances + (flipped_misses - misses).square() / (2 * MAX_LOG_RATIO)
        stays = (flipped_misses.square() - misses.square()) / (2 * variances)
        odds: Floats = (stays * inputs[:, column].sign()).cpu().numpy()
        return odds.clip(-MAX_LOG_RATIO, MAX_LOG_RATIO)

    def _placed(self, signal: Signal, odds: Floats) -> Switch | None:
        """At the median of its threshold's posterior; None if the examples are all alike in it."""
        order, values = self._sorted(signal)
        gaps = np.diff(values)
        if not gaps.any():
            return None
        # A gap's prior is its width; but that to a missing value must not outweigh all others.
        widths = np.minimum(gaps, np.quantile(gaps[gaps > 0], 0.9))
        with np.errstate(divide="ignore"):
            chances = softmax(np.log(widths) - odds[order].cumsum()[:-1])
        doubt = self._tuning.doubt_quantile
        quantiles = np.interp([doubt, 0.5, 1 - doubt], np.append(0, chances.cumsum()), values)
        low, middle, high = quantiles.tolist()
        return Switch(signal, middle, (low, high))

    def _sorted(self, signal: Signal) -> tuple[Indices, Floats]:
        values = np.nan_to_num(signal.of(self._targets.numbers), posinf=1e300, neginf=-1e300)
        order = np.argsort(values, kind="stable")
        return order, values[order]

    def _cost(self, signal: Signal) -> float:
        tuning = self._tuning
        return tuning.cost if signal.operation == "value" else tuning.cost + tuning.paired_cost

    def _inputs(self, slots: Slots) -> Tensor:
        return with_switches(slots, self._targets.numbers, self._targets.inputs).double()

    def _posterior_with(self, slots: Slots) -> Posterior:
        inputs = self._inputs(slots)
        covariance = self._kriging.switched_part(inputs, inputs) + self._fixed + self._noise
        return Posterior(covariance, self._values)
