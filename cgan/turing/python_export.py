"""Writes the clone of a donor with memory as one Python file. Each family has a template."""

from jinja2 import PackageLoader

from cgan.base.arrays import Floats
from cgan.export import source
from cgan.turing.description import BehaviourDescription
from cgan.turing.families.recurrent import INPUT_GAIN, Recurrent

_templates = source.templates.overlay(loader=PackageLoader("cgan.turing"))


def to_python(description: BehaviourDescription, parameters: Floats) -> str:
    """A module that needs only Python, and has a class `Clone` with `reset` and `step`.

    Args:
        description: The job.
        parameters: [parameters], as in `Fit.best`.
    """
    family = description.family
    template = _templates.get_template(f"{description.model.family}.py.jinja")
    if isinstance(family, Recurrent):
        matrices = [matrix.tolist() for matrix in family.matrices(parameters)]
        return template.render(family=family, matrices=matrices, gain=INPUT_GAIN)
    pairs = zip(family.parameters, parameters.tolist(), strict=True)
    named = {channel.name: channel.value(number) for channel, number in pairs}
    return template.render(family=family, parameters=named)
