"""A job's tests taken together: which one leads, and which passes newer evidence has overtaken."""

from dataclasses import dataclass

from pydantic import BaseModel

from cgan.evidence.agreement import ALPHA, upper_bound
from cgan.evidence.verdict import Verdict


class TestRecord(BaseModel):
    """In brief, a test in which the donor decided some case."""

    number: int
    release: str
    verdict: Verdict
    least_agreement: float
    agreeing: int
    cases: int
    remarks: list[str] = []
    """Its first reasons and caveats."""
    left_out: list[str] = []
    """What the job allowed, and the test did not cover."""
    version: int
    """Of the clone that was tested, whatever its release is called."""
    revision: int
    """Of the job when the test began."""


@dataclass(frozen=True)
class History:
    tests: list[TestRecord]
    """Oldest first, and without those that were withdrawn."""
    revision: int
    """Of the job now."""
    donor_changed_after: int | None
    """If the donor has been seen to change: how many tests there had been by then."""

    def overtaken(self, test: TestRecord) -> list[str]:
        """Why a pass no longer speaks for the job; nothing if it still does."""
        if test.verdict != "pass":
            return []
        reasons = [
            f"in test {later.number} the same clone agreed on {later.agreeing} of {later.cases}"
            + (", and failed" if later.verdict == "fail" else "")
            for later in self.of_clone(test.version)
            if later.number > test.number and _refutes(later, test)
        ]
        if test.number <= (self.donor_changed_after or 0):
            reasons.append("the donor has since been seen to decide differently")
        if test.revision != self.revision:
            reasons.append("the job's features, classes, constraints or cloned person have changed")
        return reasons

    def of_clone(self, version: int) -> list[TestRecord]:
        return [test for test in self.tests if test.version == version]

    def leading(self) -> TestRecord | None:
        """A fail, until that clone or a newer one passes; else the newest clone's last test."""
        open_fails = [t for t in self.tests if t.verdict == "fail" and not self._is_answered(t)]
        present = [test for test in self.tests if test.revision == self.revision]
        return max(open_fails or present, key=lambda t: (t.version, t.number), default=None)

    def _is_answered(self, failed: TestRecord) -> bool:
        return any(
            test.verdict == "pass"
            and test.number > failed.number
            and test.version >= failed.version
            for test in self.tests
        )


def _refutes(later: TestRecord, passed: TestRecord) -> bool:
    """A fail against a higher limit alone says nothing against the pass."""
    if later.verdict == "fail" and later.least_agreement <= passed.least_agreement:
        return True
    return upper_bound(later.agreeing, later.cases, ALPHA / 2) < passed.least_agreement
