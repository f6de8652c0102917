"""When a job with a target should freeze its clone and test it.

The audit only picks the moment. The claim rests on the test's own fresh cases.
"""

from collections.abc import Sequence

from cgan.evidence.agreement import Fidelity
from cgan.evidence.criteria import MAX_CASES, alpha_of, cases_to_show

EXPECTED_ERROR = 0.55  # An attempt is sized for a clone with this part of the allowed error.
MIN_AUDIT = 15
MIN_TRAINING = 50  # Answers between two attempts.


def attempt_size(
    target: float, hits: int, cases: int, attempt: int, since: int, left: int, batch: int
) -> int:
    """The fresh cases to test now, or 0 to train on.

    `hits` of `cases` audit answers agree; `since` answers have come since the last attempt, and
    `left` are left in the budget.
    """
    if cases < MIN_AUDIT or since < MIN_TRAINING:
        return 0
    allowed, error = 1 - target, 1 - hits / cases
    needed = min(cases_to_show(allowed, EXPECTED_ERROR * allowed, alpha_of(attempt)), MAX_CASES)
    if left < 0.9 * needed:
        # No full test fits any more, but a clone that looks far better may pass a smaller one.
        likely_error = (cases - hits + 1) / (cases + 2)
        if likely_error >= EXPECTED_ERROR * allowed:
            return 0
        smaller = cases_to_show(allowed, likely_error, alpha_of(attempt))
        return left if left - batch < smaller <= left + batch else 0
    last_chance = left - batch < needed
    # A test is dear, so the clone first gets a comparable number of answers to improve on.
    ripe = attempt > 1 or since >= 0.7 * needed
    promising = ripe and error + 0.5 / cases <= 0.7 * allowed
    worth_it = promising or (last_chance and error < 1.3 * allowed)
    return min(needed, left) if worth_it else 0


def final_attempt_size(target: float, fidelity: Fidelity, attempt: int, left: int) -> int:
    """The fresh cases to test when nothing else is left to ask, or 0 if a pass is out of reach."""
    allowed, alpha = 1 - target, alpha_of(attempt)
    if fidelity.agreement <= target or left < cases_to_show(allowed, 0, alpha):
        return 0
    error = min(1 - fidelity.low, EXPECTED_ERROR * allowed)
    return min(cases_to_show(allowed, error, alpha), MAX_CASES, left)


def advice(target: float, unseen_classes: Sequence[str], attempt: int) -> str:
    """For a job that has ended without its target."""
    if unseen_classes:
        names = ", ".join(unseen_classes)
        return f"It was not tested, as the donor never answered {names}; test a release, and waive that."
    allowed, alpha = 1 - target, alpha_of(attempt)
    least, usual = (cases_to_show(allowed, part * allowed, alpha) for part in (0, EXPECTED_ERROR))
    return (
        f"Its test takes {least:,} more answers for a flawless clone, and {usual:,} for a good one."
    )
