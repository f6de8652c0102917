"""Writes the clone of a donor with memory as one Python file."""

from cgan.base.arrays import Floats
from cgan.export.source import templates
from cgan.turing.description import BehaviourDescription
from cgan.turing.families.recurrent import INPUT_GAIN, Recurrent


def to_python(description: BehaviourDescription, parameters: Floats) -> str:
    family = description.family
    named = zip(family.parameters, parameters.tolist(), strict=False)
    return templates.get_template("clone_with_memory.py.jinja").render(
        kind=description.model.family,
        family=family,
        parameters={channel.name: channel.value(number) for channel, number in named},
        matrices=[m.tolist() for m in family.matrices(parameters)]
        if isinstance(family, Recurrent)
        else [],
        gain=INPUT_GAIN,
    )
