"""The figures of one group of a test's cases: for the cases as wholes, and output by output."""

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.evidence import rates
from cgan.evidence.findings import ChoiceResult, ClassResult, Errors, GroupResult, NumberResult
from cgan.evidence.sample import IMPOSSIBLE, TIED, UNDECIDED, Sample
from cgan.schema.named_outputs import ROUNDING, ChoiceOutput, NumberOutput
from cgan.schema.outputs import ClassOutput

FACTOR_DIGITS = 6  # To print of an error as a factor, which lies near 1.
FIRST_POINTS = 400  # Cases to plot. A test's come in a random order, so these are a fair sample.
WORST_POINTS = 20  # Of the other cases, so that the plot hides no gross error.


def group_result(sample: Sample) -> GroupResult:
    result = GroupResult(
        agreement=rates.agreement(sample),
        undecided=int(np.sum(sample.kinds == UNDECIDED)),
        impossible=int(np.sum(sample.kinds == IMPOSSIBLE)),
        ties=int(np.sum(sample.kinds == TIED)),
    )
    for place, part in enumerate(sample.output.parts):
        if isinstance(part, NumberOutput):
            result.outputs[part.name] = _number_result(sample, place, part)
        elif isinstance(sample.output, ClassOutput):
            label = _choice_result(sample, place, part)
            result.confusion = label.confusion
            result.classes = label.classes
        else:
            result.outputs[part.name] = _choice_result(sample, place, part)
    return result


def _choice_result(sample: Sample, place: int, part: ChoiceOutput) -> ChoiceResult:
    classified = sample.only(sample.classified)
    confusion = np.zeros((len(part.classes), len(part.classes)), int)
    np.add.at(
        confusion,
        (classified.donor[:, place].astype(int), classified.clone[:, place].astype(int)),
        1,
    )
    return ChoiceResult(
        agreement=rates.share(sample, sample.parts_agree[:, place]),
        confusion=confusion.tolist(),
        classes={
            name: ClassResult(
                misses=rates.misses(sample, place, index),
                false_alarms=rates.false_alarms(sample, place, index),
            )
            for index, name in enumerate(part.classes)
        },
    )


def _number_result(sample: Sample, place: int, part: NumberOutput) -> NumberResult:
    slack = ROUNDING * (part.high - part.low)
    low, high = sample.intervals[:, place].T
    inside = (low - slack <= sample.donor[:, place]) & (sample.donor[:, place] <= high + slack)

    donor = sample.donor[sample.decided, place]
    clone = sample.clone[sample.decided, place]
    # A release that was made on a log scale may meet a zero once the job's range is widened.
    has_ratios = part.scale == "log" and len(donor) > 0 and donor.min() > 0
    errors = np.log(clone / donor) if has_ratios else clone - donor
    plotted = _plotted(errors)
    return NumberResult(
        agreement=rates.share(sample, sample.parts_agree[:, place]),
        tolerance=part.tolerance_in_words,
        unit=part.unit,
        errors=Errors(**error_summary(clone - donor)) if len(donor) else None,
        ratios=_as_factors(error_summary(errors)) if has_ratios else None,
        within_interval=rates.share(sample, inside),
        points=list(zip(donor[plotted].tolist(), clone[plotted].tolist(), strict=True)),
    )


def error_summary(errors: Floats) -> dict[str, float]:
    sizes = np.abs(errors)
    return {
        "mean": sizes.mean(),
        "bias": errors.mean(),
        "percentile_95": np.quantile(sizes, 0.95, method="inverted_cdf"),
        "largest": sizes.max(),
    }


def _as_factors(logarithms: dict[str, float]) -> Errors:
    return Errors(**{name: np.exp(logarithm) for name, logarithm in logarithms.items()})


def _plotted(errors: Floats) -> Indices:
    first, rest = np.split(np.arange(len(errors)), [FIRST_POINTS])
    worst = rest[np.argsort(-np.abs(errors[rest]))[:WORST_POINTS]]
    return np.concatenate([first, worst])
