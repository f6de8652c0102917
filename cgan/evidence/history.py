"""A job's acceptance tests together: which one leads, and which passes are superseded."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from cgan.evidence.agreement import ALPHA, upper_bound
from cgan.evidence.findings import Verdict


class TestRecord(BaseModel):
    """The summary of an acceptance test. One is kept only if the donor decided some case."""

    number: int
    release: str
    verdict: Verdict
    least_agreement: float
    agreeing: int
    cases: int
    remarks: list[str] = []
    """Its first reasons and caveats."""
    tolerances: dict[str, str] = {}
    """Within which each number agreed, in words."""
    left_out: list[str] = []
    """What the job allowed, and the test did not cover."""
    version: int
    """Of the clone that was tested, whatever its release is called."""
    revision: int
    """Of the job when the test began."""


@dataclass(frozen=True)
class History:
    """A job's tests, and what has changed since they were made."""

    tests: list[TestRecord]
    """Oldest first, and without those that were withdrawn."""
    revision: int
    """Of the job now."""
    donor_changed_after: int | None
    """If the donor has been seen to change: how many tests there had been by then."""
    decided_by: str = "classes"
    """The fields in which the job describes its decisions."""

    def overtaken(self, test: TestRecord) -> list[str]:
        """Why a pass no longer speaks for the job; nothing if it still does."""
        if test.verdict != "pass":
            return []
        reasons = []
        for later in self.of_clone(test.version):
            if later.number > test.number and _refutes(later, test):
                agreed = f"the same clone agreed on {later.agreeing} of {later.cases}"
                failed = ", and failed" if later.verdict == "fail" else ""
                reasons.append(f"in test {later.number} {agreed}{failed}")
        if self.donor_changed_after is not None and test.number <= self.donor_changed_after:
            reasons.append("the donor has since been seen to decide differently")
        if test.revision != self.revision:
            revisable = f"features, {self.decided_by}, constraints or cloned person"
            reasons.append(f"the job's {revisable} have changed")
        return reasons

    def of_clone(self, version: int) -> list[TestRecord]:
        return [test for test in self.tests if test.version == version]

    def leading(self) -> TestRecord | None:
        """The test that speaks for the job.

        That is a fail, until that clone or a newer one passes; else the newest clone's last test.
        """
        fails = [test for test in self.tests if test.verdict == "fail"]
        candidates = [test for test in fails if not self._has_passed_since(test)]
        if not candidates:
            candidates = [test for test in self.tests if test.revision == self.revision]
        return max(candidates, key=lambda test: (test.version, test.number), default=None)

    def leading_of_clone(self, version: int) -> TestRecord | None:
        """The test that speaks for one clone, even if the job has changed since."""
        own = self.of_clone(version)
        if not own:
            return None
        return replace(self, tests=own).leading() or own[-1]

    def _has_passed_since(self, failed: TestRecord) -> bool:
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
