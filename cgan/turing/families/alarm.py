"""An alarm block: a limit with a deadband, delays, and a latch."""

from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Array, Mask
from cgan.space import Integer, Real
from cgan.turing.families.family import Family
from cgan.turing.system import binary

# The values of the parameter `latch`, which says what a reset does.
NO_LATCH = 0
WHEN_INACTIVE = 1  # It unlatches once the alarm is inactive.
WHEN_CLEAR = 2  # It unlatches once the value is out of the deadband.
RESTARTS = 3  # It clears the alarm and its timer at once.
MASKS = 4  # It clears the alarm only while it is held.


class _Settings(NamedTuple):
    """The parameters, prepared once for all steps. A low alarm is a high one on minus the value."""

    sign: Array
    trips_above: Array
    clears_at: Array
    on_delay: Array
    off_delay: Array
    deadband_in_delay: Mask
    latch_is: list[Mask]
    """For each kind of latch, the episodes that have it."""


class _State(NamedTuple):
    settings: _Settings
    condition: Mask
    """Whether the value calls for the alarm, before any delay."""
    active: Mask
    """The condition after the delays."""
    latched: Mask
    timer: Array
    """For how many steps `condition` has differed from `active`."""


class Alarm(Family):
    """An alarm on a `value`, with delays of up to `longest_delay` steps.

    It is active once the value has been past the limit for more than `on_delay` steps, and until
    it has been back beyond the deadband for more than `off_delay`.
    """

    def __init__(self, value: Real, longest_delay: int) -> None:
        self.stimuli = [value, binary("reset")]
        self.observations = [binary("alarm")]
        self.parameters = [
            Real(name="limit", low=value.low, high=value.high, unit=value.unit),
            Real(name="deadband", low=0, high=value.high - value.low, unit=value.unit),
            Integer(name="on_delay", low=0, high=longest_delay, unit="steps"),
            Integer(name="off_delay", low=0, high=longest_delay, unit="steps"),
            Integer(name="latch", low=NO_LATCH, high=MASKS),
            binary("low_alarm"),
            binary("deadband_in_delay"),
        ]

    def start(self, parameters: Array, rng: np.random.Generator) -> _State:
        limit, deadband, on_delay, off_delay, latch, low_alarm, deadband_in_delay = parameters
        sign = 1 - 2 * low_alarm
        settings = _Settings(
            sign=sign,
            trips_above=sign * limit,
            clears_at=sign * limit - deadband,
            on_delay=on_delay.astype(np.int16),
            off_delay=off_delay.astype(np.int16),
            deadband_in_delay=deadband_in_delay > 0,
            latch_is=[latch == kind for kind in range(MASKS + 1)],
        )
        off = np.zeros(limit.shape, bool)
        return _State(settings, condition=off, active=off, latched=off, timer=off.astype(np.int16))

    def step(
        self, state: _State, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[_State, Array]:
        # Masks are multiplied and joined in place of branches, as all episodes step at once.
        settings, condition, active, latched, timer = state
        value = settings.sign * stimulus[0]
        reset = stimulus[1] > 0

        not_clear = value > settings.clears_at
        has_deadband = active | (condition & settings.deadband_in_delay)
        condition = (value > settings.trips_above) | (not_clear & has_deadband)

        timer = (timer + 1) * (condition != active)
        flips = (active & (timer > settings.off_delay)) | (~active & (timer > settings.on_delay))
        not_restarted = ~(reset & settings.latch_is[RESTARTS])
        active = (active ^ flips) & not_restarted
        condition = condition & not_restarted
        timer = timer * (not_restarted & ~flips)

        reset_works = reset & ~(settings.latch_is[WHEN_CLEAR] & not_clear)
        released = settings.latch_is[NO_LATCH] | reset_works
        masked = reset & settings.latch_is[MASKS]
        latched = (active & ~masked) | (latched & ~released)
        return _State(settings, condition, active, latched, timer), latched[None]
