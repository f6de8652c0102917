"""Holds the owner's rules against the donor's answers. The clone obeys them even where they err."""

from collections.abc import Sequence

import numpy as np

from cgan.evidence.agreement import RuleCheck
from cgan.evidence.sample import Sample
from cgan.schema.labels import value_in_words
from cgan.schema.outputs import Output
from cgan.schema.rules import Rule, RuleBook
from cgan.space import Space


def check_rules(rules: Sequence[Rule], space: Space, sample: Sample) -> list[RuleCheck]:
    """Each rule is judged only on the outputs that it decides, and that no earlier rule does."""
    sample = sample.only(sample.decided)
    is_open = np.ones(sample.donor.shape, bool)
    checks = []
    for number, rule in enumerate(rules, start=1):
        ruled = RuleBook([rule], space, sample.output).decide(sample.numbers)
        decides = is_open & ~np.isnan(ruled)
        is_open &= ~decides
        contradicted = decides & ~sample.output.agreeing(sample.donor, ruled)
        check = RuleCheck(
            number=number,
            when=rule.when,
            then=_in_words(rule, sample.output),
            cases=int(decides.any(axis=1).sum()),
            contradicted=int(contradicted.any(axis=1).sum()),
        )
        checks.append(check)
    return checks


def _in_words(rule: Rule, output: Output) -> str:
    if isinstance(rule.then, str):
        return rule.then
    given = ((output.parts[place], x) for place, x in output.some_numbers(rule.then).items())
    return ", ".join(f"{part.name} = {value_in_words(part.value(x))}" for part, x in given)
