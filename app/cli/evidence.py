"""Commands that release, test and explain a clone."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DryRun, JobId, Release, connect, pairs
from cgan import InputError
from cgan.evidence.headline import in_words, percent
from cgan.messages.releases import Report

EXIT_CODES = {"pass": 0, "fail": 1}
INCONCLUSIVE = 3
Limits = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS=SHARE", help="The most allowed, as in alarm=0.05 or alarm=5%."),
]


def release(job_id: JobId, name: str) -> None:
    """Freeze the present clone under a name."""
    made = connect(job_id).release(name)
    print(f"Released version {made.version} as {made.name}; SHA-256 {made.clone_sha256}")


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
    classes: dict[str, dict[str, float]] = defaultdict(dict)
    for field, given in (("most_misses", misses), ("most_false_alarms", false_alarms)):
        for name, limit in pairs(given).items():
            classes[name][field] = _share(limit)
    plan = connect(job_id).test(
        release, dry_run, least_agreement=_share(agreement), classes=classes, cases=cases
    )
    print(
        f"The criteria need at least {plan.needs.least} uniform cases; {plan.needs.advised} are advised."
    )
    asked = ", ".join(f"{count} {group}" for group, count in plan.cases.items() if count)
    print(
        f"Test {plan.number} {'would ask' if dry_run else 'asks'} {sum(plan.cases.values())} cases: {asked}."
    )
    if plan.left_out:
        print(f"The release was not made for, and is not tested on: {'; '.join(plan.left_out)}.")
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
    if not (number := number or len(job.tests())):
        raise InputError("this job has no test yet; start one with `cgan test`")
    found = job.report(number)
    if html:
        html.write_bytes(
            job.client.request("GET", f"{job.path}/tests/{number}/report.html").content
        )
    if json:
        print(found.model_dump_json(indent=2))
    else:
        _print_report(found)
    raise typer.Exit(EXIT_CODES.get(found.test.result, INCONCLUSIVE))


def explain(job_id: JobId, release: Release = None) -> None:
    """Say what the clone does: which features matter, and a short rule list."""
    found = connect(job_id).explain(release)
    print("How often the decision changes with one feature alone:")
    print(*(f"  {change:4.0%}  {name}" for name, change in found.importance.items()), sep="\n")
    print("Rules, with their share of all cases:")
    print(*(f"  {rule.share:4.0%}  {rule.text}: {rule.label}" for rule in found.rules), sep="\n")
    print(f"The rules agree with the clone: {in_words(found.agreement)}")


def compare(
    job_id: JobId, other: str, release: Release = None, other_release: Release = None
) -> None:
    """Say where the clones of two jobs with the same features differ."""
    found = connect(job_id).compare(connect(other), release, other_release)
    print(f"They differ on {found.differing:.1%} of possible cases.")
    for region in found.regions:
        print(
            f"  {region.share:5.1%}  {region.text}:",
            f"{region.first} against {region.second}, in {region.differing:.0%} of it",
        )


def _share(text: str) -> float:
    try:
        return round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 12)
    except ValueError:
        raise InputError(f"{text!r} is not a share; write it as 0.05 or 5%") from None


def _print_report(found: Report) -> None:
    test = found.test
    print(f"{test.result.upper()}: {found.job}, release {found.release.name}, test {test.number}")
    if test.withdrawn:
        print(f"  The verdict was {found.verdict}, and no longer stands: {test.withdrawn}.")
    if test.superseded:
        print(f"  It passed, but {'; '.join(test.superseded)}.")
    for one in found.findings.outcomes:
        rate, measured = one.measured, "not tested"
        if rate.of:
            bounds = f"{percent(rate.low)} and {percent(rate.high)}"
            measured = f"{rate.count} of {rate.of}, between {bounds}"
        print(f"  {one.criterion}: {measured}; limit {percent(one.limit)}")
    for line in (*found.findings.reasons, *found.findings.caveats):
        print(f"  {line}")
    if found.scope.left_out:
        print(f"  not tested: {'; '.join(found.scope.left_out)}")
    for other in found.attempts:
        if other.number != test.number:
            print(f"Test {other.number}, of release {other.release}: {other.result}")
