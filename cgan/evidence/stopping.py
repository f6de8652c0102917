"""When a job with a target should freeze its clone and test it.

The audit only picks the moment. The claim rests on the test's own fresh cases.
"""

from collections.abc import Sequence

from cgan.evidence.agreement import Fidelity
from cgan.evidence.criteria import MAX_CASES, alpha_of, cases_to_show

EXPECTED_ERROR = 0.55  # An attempt is sized for a clone with this part of the allowed error.
MIN_AUDIT = 15
MIN_TRAINING = 50  # Answers between two attempts.
NEARLY_ALL = 0.9  # Of the cases needed, which will still do for a test.
FIRST_TRAINING = 0.7  # Answers before the first attempt, as a share of that test's size.
PROMISING_ERROR = 0.7  # Of the allowed error, in the audit.
LAST_CHANCE_ERROR = 1.3


def attempt_size(
    target: float, hits: int, cases: int, attempt: int, since: int, left: int, batch: int
) -> int:
    """The fresh cases to test now, or 0 to train on.

    Args:
        target: The agreement to show.
        hits: The audit's answers with which the clone agrees.
        cases: All the audit's answers.
        attempt: The number that the test would have, from 1.
        since: The answers that have come since the last attempt.
        left: The answers that are left in the budget.
        batch: The answers that one more round of training would take.
    """
    if cases < MIN_AUDIT or since < MIN_TRAINING:
        return 0
    allowed = 1 - target
    alpha = alpha_of(attempt)
    needed = min(cases_to_show(allowed, EXPECTED_ERROR * allowed, alpha), MAX_CASES)
    if left < NEARLY_ALL * needed:
        # No full test fits any more, but a clone that looks far better may pass a smaller one.
        likely_error = (cases - hits + 1) / (cases + 2)  # Laplace's rule of succession.
        if likely_error >= EXPECTED_ERROR * allowed:
            return 0
        smaller = cases_to_show(allowed, likely_error, alpha)
        return left if left - batch < smaller <= left + batch else 0

    error = 1 - hits / cases
    # A test is costly, so the clone first gets a comparable number of answers to improve on.
    has_trained_enough = attempt > 1 or since >= FIRST_TRAINING * needed
    is_promising = has_trained_enough and error + 0.5 / cases <= PROMISING_ERROR * allowed
    is_last_chance = left - batch < needed and error < LAST_CHANCE_ERROR * allowed
    return min(needed, left) if is_promising or is_last_chance else 0


def final_attempt_size(target: float, fidelity: Fidelity, attempt: int, left: int) -> int:
    """The fresh cases to test when nothing else is left to ask, or 0 if a pass is out of reach."""
    allowed = 1 - target
    alpha = alpha_of(attempt)
    if fidelity.agreement <= target or left < cases_to_show(allowed, 0, alpha):
        return 0
    error = min(1 - fidelity.low, EXPECTED_ERROR * allowed)
    return min(cases_to_show(allowed, error, alpha), MAX_CASES, left)


def advice(target: float, unseen_classes: Sequence[str], attempt: int) -> str:
    """A sentence on what a test would take, for a job that has ended without its target."""
    if unseen_classes:
        names = ", ".join(unseen_classes)
        return f"It was not tested, as the donor never answered {names}; test a release, and waive that."
    allowed = 1 - target
    alpha = alpha_of(attempt)
    least = cases_to_show(allowed, 0, alpha)
    usual = cases_to_show(allowed, EXPECTED_ERROR * allowed, alpha)
    return (
        f"Its test takes {least:,} more answers for a flawless clone, and {usual:,} for a good one."
    )
