"""Commands that release, test and explain a clone."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DryRun, JobId, Release, connect, parse_pairs
from cgan import InputError
from cgan.evidence.headline import in_words, percent
from cgan.messages.releases import Report, TestPlan

EXIT_CODES = {"pass": 0, "fail": 1}
OTHER_EXIT_CODE = 3
Limits = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS=SHARE", help="The most allowed, as in alarm=0.05 or alarm=5%."),
]


def release(job_id: JobId, name: str) -> None:
    """Freeze the present clone under a name."""
    info = connect(job_id).release(name)
    print(f"Released version {info.version} as {info.name}; SHA-256 {info.clone_sha256}")


def test(
    job_id: JobId,
    release: str,
    agreement: Annotated[
        str, typer.Option(metavar="SHARE", help="The least allowed, as in 0.95 or 95%.")
    ],
    misses: Limits = None,
    false_alarms: Limits = None,
    cases: Annotated[int | None, typer.Option(help="Uniform cases; default: as advised.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Fix a release's criteria, and have the donor asked fresh cases."""
    class_limits: dict[str, dict[str, float]] = defaultdict(dict)
    for name, limit in parse_pairs(misses).items():
        class_limits[name]["most_misses"] = _parse_share(limit)
    for name, limit in parse_pairs(false_alarms).items():
        class_limits[name]["most_false_alarms"] = _parse_share(limit)
    plan = connect(job_id).test(
        release, dry_run, least_agreement=_parse_share(agreement), classes=class_limits, cases=cases
    )
    _print_plan(plan, dry_run)
    if not dry_run:
        print(f"Once the donor has answered them, run `cgan report {job_id}`.")


def report(
    job_id: JobId,
    number: Annotated[int | None, typer.Argument(help="The test; default: the latest.")] = None,
    html: Annotated[Path | None, typer.Option(help="Save the printable report here.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")] = False,
) -> None:
    """Print a test's verdict. Exits with 0 for pass, 1 for fail and 3 for anything else."""
    job = connect(job_id)
    number = number or len(job.tests())
    if not number:
        raise InputError("this job has no test yet; start one with `cgan test`")
    test_report = job.report(number)
    if html:
        page = job.client.request("GET", f"{job.path}/tests/{number}/report.html")
        html.write_bytes(page.content)
    if json:
        print(test_report.model_dump_json(indent=2))
    else:
        _print_report(test_report)
    raise typer.Exit(EXIT_CODES.get(test_report.test.result, OTHER_EXIT_CODE))


def explain(job_id: JobId, release: Release = None) -> None:
    """Say what the clone does: which features matter, and a short rule list."""
    explanation = connect(job_id).explain(release)
    print("How often the decision changes with one feature alone:")
    for name, change in explanation.importance.items():
        print(f"  {change:4.0%}  {name}")
    print("Rules, with their share of all cases:")
    for rule in explanation.rules:
        print(f"  {rule.share:4.0%}  {rule.text}: {rule.label}")
    print(f"The rules agree with the clone: {in_words(explanation.agreement)}")


def compare(
    job_id: JobId, other: str, release: Release = None, other_release: Release = None
) -> None:
    """Say where the clones of two jobs with the same features differ."""
    comparison = connect(job_id).compare(connect(other), release, other_release)
    print(f"They differ on {comparison.differing:.1%} of possible cases.")
    for region in comparison.regions:
        print(
            f"  {region.share:5.1%}  {region.text}:",
            f"{region.first} against {region.second}, in {region.differing:.0%} of it",
        )


def _parse_share(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise InputError(f"{text!r} is not a share; write it as 0.05 or 5%") from None
    share = number / 100 if text.endswith("%") else number
    return round(share, 12)  # So that 99.9% is exactly 0.999.


def _print_plan(plan: TestPlan, dry_run: bool) -> None:
    needs = plan.needs
    print(f"The criteria need at least {needs.least} uniform cases; {needs.advised} are advised.")
    asks = "would ask" if dry_run else "asks"
    groups = ", ".join(f"{count} {group}" for group, count in plan.cases.items() if count)
    print(f"Test {plan.number} {asks} {sum(plan.cases.values())} cases: {groups}.")
    if plan.left_out:
        print(f"The release was not made for, and is not tested on: {'; '.join(plan.left_out)}.")


def _print_report(report: Report) -> None:
    test = report.test
    print(f"{test.result.upper()}: {report.job}, release {report.release.name}, test {test.number}")
    if test.withdrawn:
        print(f"  The verdict was {report.verdict}, and no longer stands: {test.withdrawn}.")
    if test.superseded:
        print(f"  It passed, but {'; '.join(test.superseded)}.")
    for outcome in report.findings.outcomes:
        rate = outcome.measured
        measured = "not tested"
        if rate.of:
            bounds = f"{percent(rate.low)} and {percent(rate.high)}"
            measured = f"{rate.count} of {rate.of}, between {bounds}"
        print(f"  {outcome.criterion}: {measured}; limit {percent(outcome.limit)}")
    for line in (*report.findings.reasons, *report.findings.caveats):
        print(f"  {line}")
    if report.scope.left_out:
        print(f"  not tested: {'; '.join(report.scope.left_out)}")
    for other in report.attempts:
        if other.number != test.number:
            print(f"Test {other.number}, of release {other.release}: {other.result}")
