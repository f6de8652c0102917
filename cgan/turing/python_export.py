"""Writes the clone of a donor with memory as one Python file. Each family has a template."""

from typing import NamedTuple

import numpy as np
from jinja2 import ChoiceLoader, PackageLoader

from cgan.base.arrays import Floats
from cgan.export import source
from cgan.export.provenance import Provenance
from cgan.export.vectors import TOLERANCE
from cgan.turing.description import BehaviourDescription
from cgan.turing.families.family import Family
from cgan.turing.families.recurrent import INPUT_GAIN, Recurrent
from cgan.turing.families.state_machine import NOISE, StateMachine
from cgan.turing.system import bounds, from_unit

HOLDS = (1,) * 30 + (2, 3, 5, 8, 13, 21) * 2  # In steps. An alarm's delay needs a value that stays.

_loader = ChoiceLoader([PackageLoader("cgan.turing"), PackageLoader("cgan.export")])
_templates = source.templates.overlay(loader=_loader)


class _TestEpisode(NamedTuple):
    stimuli: Floats
    """[steps, stimuli]"""
    least: Floats
    """[steps, observations]"""
    most: Floats
    luck: Floats
    """[steps]: what a state machine drew."""


def to_python(
    description: BehaviourDescription, parameters: Floats, provenance: Provenance | None = None
) -> str:
    """A module that needs only Python, and has a class `Clone` with `reset` and `step`.

    Args:
        description: The job.
        parameters: [parameters], as in `Fit.best`.
        provenance: What the file says of where it came from.
    """
    family = description.family
    template = _templates.get_template(f"{description.model.family}.py.jinja")
    facts = {"family": family, "provenance": provenance, "test": _test_episode(family, parameters)}
    if isinstance(family, Recurrent):
        matrices = [matrix.tolist() for matrix in family.matrices(parameters)]
        return template.render(facts, matrices=matrices, gain=INPUT_GAIN)
    pairs = zip(family.parameters, parameters.tolist(), strict=True)
    named = {channel.name: channel.value(number) for channel, number in pairs}
    return template.render(facts, parameters=named)


def _test_episode(family: Family, parameters: Floats) -> _TestEpisode:
    """As the service simulates it."""
    unit = np.random.default_rng(0).random((len(family.stimuli), len(HOLDS)))
    stimuli = from_unit(family.stimuli, unit).T.repeat(HOLDS, axis=0)
    expected = family.replay(parameters[:, None], stimuli[..., None], np.random.default_rng(1))
    observed = expected[..., 0].astype(float)
    low, high = bounds(family.observations)
    slack = TOLERANCE * (high - low) + np.spacing(np.abs(expected[..., 0]))
    if isinstance(family, StateMachine):  # The file leaves out the noise.
        slack += np.abs(observed) * NOISE / (1 - NOISE)
    luck, _ = np.random.default_rng(1).random((len(stimuli), 2), np.float32).T
    return _TestEpisode(stimuli, observed - slack, observed + slack, luck.astype(float))
