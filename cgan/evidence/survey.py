"""What a clone says about random cases: how often it gives each class, and where it is unsure."""

from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.evidence.criteria import OutputValue
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.schema.prediction import Estimate, margins


def class_shares(output: Output, estimates: Sequence[Estimate]) -> dict[OutputValue, float]:
    shares = {}
    for part, estimate in zip(output.parts, estimates, strict=True):
        if not isinstance(part, NumberOutput):
            name = None if isinstance(output, ClassOutput) else part.name
            for index, value in enumerate(part.classes):
                shares[OutputValue(name, value)] = float(np.mean(estimate.numbers == index))
    return shares


def least_sure(output: Output, estimates: Sequence[Estimate], count: int) -> Indices:
    """The places of so many cases. The outputs take turns to name the next that they doubt most."""
    orders = [
        np.argsort(-_doubt(part, estimate))
        for part, estimate in zip(output.parts, estimates, strict=True)
    ]
    in_turn = np.column_stack(orders).ravel().tolist()
    return np.array(list(dict.fromkeys(in_turn))[:count], np.intp)


def _doubt(part: NamedOutput, estimate: Estimate) -> Floats:
    """A choice's narrow margin, or a number's wide interval, on the scale of its tolerance."""
    if not isinstance(part, NumberOutput):
        return -margins(estimate.doubt)
    ends = part.to_unit(estimate.doubt) if part.tolerance is None else estimate.doubt
    return ends[:, 1] - ends[:, 0]
