"""Scores a clone against recorded decisions, such as the rows of a plant's log."""

from collections.abc import Sequence
from itertools import compress
from typing import Protocol

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.evidence import baselines, score_words
from cgan.evidence.agreement import ALPHA, lower_bound, upper_bound
from cgan.evidence.findings import Errors, Rate
from cgan.evidence.groups import error_summary
from cgan.evidence.known_rules import check_rules
from cgan.evidence.sample import Predictor, Sample
from cgan.evidence.scores import ChoiceScore, Confusion, LogScore, NumberScore, Score, Twins
from cgan.schema.labels import Decision, as_evidence
from cgan.schema.named_outputs import ChoiceOutput, NumberOutput
from cgan.schema.outputs import Output
from cgan.schema.rules import RuleBook
from cgan.space import Space

MAX_CONFUSIONS = 20


class Clone(Predictor, Protocol):
    """Such as a `CloneFile`."""

    @property
    def space(self) -> Space: ...

    @property
    def rule_book(self) -> RuleBook: ...


def score(
    clone: Clone,
    numbers: Floats,
    decisions: Sequence[Decision],
    job_output: Output | None = None,
    called: str = "recorded decision",
) -> Score | None:
    """How often the clone gives the recorded decision; None if no row can be scored.

    A soft label counts as its likeliest class, and one "between" two agrees with either. A tie of
    more, and a row that the clone cannot decide, are left out.

    Args:
        clone: Its own tolerances and rules are the ones that count.
        numbers: [rows, features], as the clone numbers them.
        decisions: One for each row. A number may lie beyond the clone's bounds.
        job_output: If the decisions may have values that the clone does not know.
        called: What the sentences call one of the decisions.
    """
    answers = [as_evidence(decision) for decision in decisions]
    sample = Sample.of(clone, numbers, answers, job_output or clone.output)
    scored = sample.decided & ~np.isnan(sample.clone).any(axis=1)
    if not scored.any():
        return None
    sample = sample.only(scored)
    cases = case_numbers(sample.numbers)
    constants = baselines.Constants(sample, list(compress(decisions, scored)))
    baseline = constants.best()
    agreement = clustered_rate(sample.agrees, cases)
    rules = check_rules(clone.rule_book.rules, clone.space, sample)
    found = Score(
        rows=agreement.of,
        cases=int(cases.max()) + 1,
        agreeing=agreement.count,
        agreement=agreement.count / agreement.of,
        low=agreement.low,
        high=agreement.high,
        baseline=float(baseline.agrees.mean()),
        baseline_decision=baseline.words,
        beats_baseline=_beats(sample.agrees, baseline.agrees, cases),
        outputs={
            part.name: _number_score(sample, cases, constants, place, part)
            if isinstance(part, NumberOutput)
            else _choice_score(sample, cases, constants, place, part)
            for place, part in enumerate(sample.output.parts)
        },
        contradicted_rules=[check for check in rules if check.contradicted],
    )
    found.cautions = score_words.cautions(found)
    found.details = score_words.details(found)
    found.words = " ".join([score_words.figure(found, called), *found.cautions])
    return found


def log_score(
    found: Score, held_back: int, learnt: int, is_part: bool, twins: Twins | None
) -> LogScore:
    """A score on a job's held-back rows, or on a random part of them, with what that entails."""
    log = LogScore(**dict(found), held_back=held_back, learnt=learnt, twins=twins)
    log.cautions += score_words.log_cautions(log)
    sentences = [score_words.figure(log, "held-back recorded decision"), *log.cautions]
    if is_part:
        sentences.append(f"The rows are a random part of the {held_back:,} that are held back.")
    log.words = " ".join(sentences)
    return log


def case_numbers(numbers: Floats) -> Indices:
    """A number from 0 for each row, [rows], which the rows of one case share."""
    comparable = np.nan_to_num(numbers, nan=np.inf)  # No NaN equals another.
    return np.unique(comparable, axis=0, return_inverse=True)[1].ravel()


def clustered_rate(holds: Mask, cases: Indices) -> Rate:
    """The share of rows for which something `holds`, where a case's rows stand or fall together.

    The 95% interval is Clopper-Pearson's at Kish's effective sample size: the number of rows if no
    case repeats, and that of the cases if all repeat equally often.
    """
    count = int(holds.sum())
    if not len(holds):
        return Rate(count=0, of=0, low=0, high=1)
    weight = len(holds) / float(np.square(np.bincount(cases)).sum())
    hits, size = weight * count, weight * len(holds)
    low, high = lower_bound(hits, size, ALPHA / 2), upper_bound(hits, size, ALPHA / 2)
    return Rate(count=count, of=len(holds), low=low, high=high)


def _beats(clone: Mask, baseline: Mask, cases: Indices) -> bool:
    """McNemar's test: of the rows that only one of them gets right, most are the clone's."""
    telling = clone != baseline
    return clustered_rate(clone[telling], cases[telling]).low > 0.5


def _choice_score(
    sample: Sample, cases: Indices, constants: baselines.Constants, place: int, part: ChoiceOutput
) -> ChoiceScore:
    agrees = sample.parts_agree[:, place]
    recorded = sample.donor[:, place]
    by_class = {
        name: sample.classified & (recorded == index) for index, name in enumerate(part.classes)
    }
    mistakes = np.column_stack([recorded, sample.clone[:, place]])[~agrees].astype(int)
    pairs, counts = np.unique(mistakes, axis=0, return_counts=True)
    commonest = constants.of_part(place)
    return ChoiceScore(
        agreement=clustered_rate(agrees, cases),
        baseline=float(constants.part_agrees(place, commonest).mean()),
        commonest=part.classes[int(commonest)],
        classes={
            name: clustered_rate(agrees[rows], cases[rows]) for name, rows in by_class.items()
        },
        confusions=[
            Confusion(
                recorded=part.classes[pairs[pair, 0]],
                clone=part.classes[pairs[pair, 1]],
                rows=counts[pair],
            )
            for pair in np.argsort(-counts, kind="stable")[:MAX_CONFUSIONS]
        ],
    )


def _number_score(
    sample: Sample, cases: Indices, constants: baselines.Constants, place: int, part: NumberOutput
) -> NumberScore:
    recorded = sample.donor[:, place]
    constant = constants.of_part(place)
    return NumberScore(
        agreement=clustered_rate(sample.parts_agree[:, place], cases),
        baseline=float(constants.part_agrees(place, constant).mean()),
        constant=constant,
        tolerance=part.tolerance_in_words,
        unit=part.unit,
        errors=Errors(**error_summary(sample.clone[:, place] - recorded)),
        baseline_error=float(np.abs(recorded - np.median(recorded)).mean()),
    )
