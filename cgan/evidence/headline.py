"""The one line that every screen leads with. A test outranks the audit."""

from typing import Literal

from pydantic import BaseModel

from cgan.evidence.agreement import Fidelity
from cgan.evidence.verdict import Verdict

Standing = Literal["unmeasured", "audited", "pass", "fail", "inconclusive", "short"]


class LeadingTest(BaseModel):
    """The test that speaks for a job."""

    number: int
    release: str
    verdict: Verdict
    least_agreement: float
    agreeing: int
    cases: int
    reasons: list[str] = []
    left_out: list[str] = []
    """What the job allows, and the test did not cover."""
    version: int
    """Of the clone that was tested."""
    revision: int
    """Of the job when the test began."""

    def outranks(self, earlier: "LeadingTest | None") -> bool:
        """The newer test leads, but a fail is not hidden by a retest that settles nothing."""
        if earlier is None:
            return True
        if self.verdict == "inconclusive" and earlier.verdict == "fail":
            return self.version > earlier.version
        return self.version >= earlier.version or self.verdict == "fail"


class Headline(BaseModel):
    standing: Standing
    """A test's verdict; else `short` of the job's target, `audited` or `unmeasured`."""
    agreement: float | None
    """The figure to show: a test's if it was of the present clone, else the audit's."""
    text: str


def headline(
    fidelity: Fidelity | None, test: LeadingTest | None, version: int, missed_target: float | None
) -> Headline:
    """`version` is the present clone's, and `missed_target` one that the job ended without."""
    standing: Standing = "audited" if fidelity else "unmeasured"
    agreement = fidelity.agreement if fidelity else None
    sentences = [f"Audited agreement: {in_words(fidelity)}."]
    if test:
        standing = "inconclusive" if test.verdict == "pass" and test.left_out else test.verdict
        if test.version == version and not test.left_out:
            agreement, sentences = test.agreeing / test.cases, [_test_in_words(test)]
        else:
            sentences.insert(0, _test_in_words(test))
        if test.version != version:
            sentences.insert(1, "The present clone is another, and has not been tested.")
            if test.verdict == "pass" and fidelity and fidelity.high < test.least_agreement:
                standing = "inconclusive"
    shown_by_test = test and standing == "pass" and test.least_agreement >= (missed_target or 0)
    if missed_target and not shown_by_test:
        sentences.insert(0, f"The job ended short of its target of {percent(missed_target)}.")
        standing = "fail" if standing == "fail" else "short"
    return Headline(standing=standing, agreement=agreement, text=" ".join(sentences))


def in_words(fidelity: Fidelity | None) -> str:
    if fidelity is None:
        return "not measured"
    share = percent(fidelity.agreement)
    if fidelity.exact:
        return (
            f"exactly {share} on all {fidelity.cases} possible cases, "
            f"with {fidelity.repeats} repeats all answered alike"
        )
    skipped = f", with {fidelity.skipped} more undecided" if fidelity.skipped else ""
    interval = f"{percent(fidelity.low)} to {percent(fidelity.high)}"
    return f"{share} on {fidelity.cases} cases{skipped} (95% interval: {interval})"


def percent(share: float) -> str:
    """Never rounded up to 100%."""
    return "100%" if share >= 1 else f"{min(round(100 * share, 2), 99.99):g}%"


def _test_in_words(test: LeadingTest) -> str:
    did = {"pass": "passed", "fail": "failed", "inconclusive": "was inconclusive in"}[test.verdict]
    text = (
        f"Release {test.release} {did} test {test.number}: it agreed on {test.agreeing} of "
        f"{test.cases} cases, against a limit of {percent(test.least_agreement)}."
    )
    if test.reasons:
        text += f" Why: {'; '.join(test.reasons)}."
    if test.left_out:
        text += f" That does not cover {'; '.join(test.left_out)}."
    return text
