"""A clone's fidelity, from the audit's random cases or from a census."""

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.evidence import agreement, tolerances
from cgan.evidence.agreement import Fidelity, OutputFidelity, RuleCheck
from cgan.evidence.sample import Sample
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import JointOutput

DECIMALS = 12  # Of an exact agreement, so that rounding in the weights leaves 100% at 100%.


def sampled_fidelity(sample: Sample, skipped: int, rules: list[RuleCheck]) -> Fidelity:
    """On independent random cases, all decided, beside which so many were `skipped`."""
    fidelity = agreement.sampled(int(sample.agrees.sum()), len(sample), skipped)
    return _with_details(fidelity, sample, np.ones(len(sample)), rules)


def exact_fidelity(
    sample: Sample, weights: Floats, repeats: int, rules: list[RuleCheck]
) -> Fidelity:
    """On every possible case, each with its share of the population."""
    fidelity = agreement.counted(_share(sample.agrees, weights), len(sample), repeats)
    return _with_details(fidelity, sample, weights, rules)


def _with_details(
    fidelity: Fidelity, sample: Sample, weights: Floats, rules: list[RuleCheck]
) -> Fidelity:
    fidelity.ties = int(sample.between.sum())
    fidelity.contradicted_rules = [check for check in rules if check.contradicted]
    fidelity.tolerances = tolerances.by_name(sample.output)
    if isinstance(sample.output, JointOutput):
        errors = np.average(np.abs(sample.clone - sample.donor), axis=0, weights=weights)
        fidelity.outputs = {
            part.name: OutputFidelity(
                agreement=_share(sample.parts_agree[:, place], weights),
                mean_error=errors[place] if isinstance(part, NumberOutput) else None,
            )
            for place, part in enumerate(sample.output.parts)
        }
    return fidelity


def _share(cases: Mask, weights: Floats) -> float:
    return round(float(np.average(cases, weights=weights)), DECIMALS)
