"""Turns a function of one case into a donor with outputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cgan import Space
from cgan.base.arrays import Floats
from cgan.schema.named_outputs import NamedOutput
from cgan.schema.outputs import JointOutput
from cgan.space import Value


@dataclass(frozen=True)
class OutputsDonor:
    space: Space
    outputs: Sequence[NamedOutput]
    rule: Callable[..., Mapping[str, Value]]
    """Takes one case's values as keyword arguments, and gives each output's value."""

    @property
    def output(self) -> JointOutput:
        return JointOutput(tuple(self.outputs))

    def answers(self, numbers: Floats) -> list[Mapping[str, Value]]:
        return [self.rule(**case) for case in self.space.cases(numbers)]

    def decide(self, numbers: Floats) -> Floats:
        """[cases, outputs]. An answer outside its declared range raises `InputError`."""
        return self.output.numbers(self.answers(numbers))

    def error(self, truth: Floats, given: Floats) -> float:
        """The share of cases on which any output disagrees."""
        return float(1 - self.output.agreeing(truth, given).all(axis=1).mean())
