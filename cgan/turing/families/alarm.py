"""An alarm block: a limit with a deadband, delays, and a latch."""

from typing import Any

import numpy as np

from cgan.base.arrays import Array
from cgan.space import Integer, Real
from cgan.turing.families.family import Family
from cgan.turing.system import binary

NO_LATCH, WHEN_INACTIVE, WHEN_CLEAR, RESTARTS, MASKS = range(5)
"""What a reset does: it unlatches once the alarm is inactive, or once the value is out of the
deadband; or it clears the alarm and its timer at once; or it clears it only while it is held."""


class Alarm(Family):
    """The alarm is active once the value has been past the limit for more than `on_delay` steps,
    and until it has been back beyond the deadband for more than `off_delay`."""

    def __init__(self, value: Real, longest_delay: int) -> None:
        self.stimuli, self.observations = [value, binary("reset")], [binary("alarm")]
        self.parameters = [
            Real(name="limit", low=value.low, high=value.high, unit=value.unit),
            Real(name="deadband", low=0, high=value.high - value.low, unit=value.unit),
            Integer(name="on_delay", low=0, high=longest_delay, unit="steps"),
            Integer(name="off_delay", low=0, high=longest_delay, unit="steps"),
            Integer(name="latch", low=NO_LATCH, high=MASKS),
            binary("low_alarm"),
            binary("deadband_in_delay"),
        ]

    def start(self, parameters: Array, rng: np.random.Generator) -> Any:
        limit, deadband, on_delay, off_delay, latch, low_alarm, in_delay = parameters
        sign, off = 1 - 2 * low_alarm, np.zeros(limit.shape, bool)
        modes = [latch == mode for mode in range(MASKS + 1)]
        fixed = (
            sign,
            sign * limit,
            sign * limit - deadband,
            on_delay.astype(np.int16),
            off_delay.astype(np.int16),
            in_delay > 0,
            modes,
        )
        return fixed, (off, off, off, off.astype(np.int16))

    def step(
        self, state: Any, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[Any, Array]:
        fixed, (condition, active, latched, timer) = state
        sign, limit, clearing, on_delay, off_delay, in_delay, modes = fixed
        value, reset = sign * stimulus[0], stimulus[1] > 0
        lingers = value > clearing
        condition = (value > limit) | (lingers & (active | (condition & in_delay)))
        timer = (timer + 1) * (condition != active)
        flips = (active & (timer > off_delay)) | (~active & (timer > on_delay))
        going = ~(reset & modes[RESTARTS])
        active, condition, timer = (
            (active ^ flips) & going,
            condition & going,
            timer * (going & ~flips),
        )
        released = modes[NO_LATCH] | (reset & ~(modes[WHEN_CLEAR] & lingers))
        latched = (active & ~(reset & modes[MASKS])) | (latched & ~released)
        return (fixed, (condition, active, latched, timer)), latched[None]
