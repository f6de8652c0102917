"""Commands that release, test and explain a clone."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli import display
from app.cli.options import DryRun, JobId, Release, connect, pairs
from cgan import InputError

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}
Limits = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS=SHARE", help="The most allowed, as in alarm=0.05."),
]


def release(job_id: JobId, name: str) -> None:
    """Freeze the present clone under a name."""
    made = connect(job_id).release(name)
    print(f"Released version {made.version} as {made.name}; SHA-256 {made.clone_sha256}")


def test(
    job_id: JobId,
    release: str,
    agreement: Annotated[float, typer.Option(help="The least allowed, as in 0.95.")],
    misses: Limits = None,
    false_alarms: Limits = None,
    cases: Annotated[int | None, typer.Option(help="Uniform cases; default: as advised.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Fix a release's criteria, and have the donor asked fresh cases."""
    classes: dict[str, dict[str, str]] = defaultdict(dict)
    for field, given in (("most_misses", misses), ("most_false_alarms", false_alarms)):
        for name, limit in pairs(given).items():
            classes[name][field] = limit
    plan = connect(job_id).test(
        release, dry_run, least_agreement=agreement, classes=classes, cases=cases
    )
    print(
        f"The criteria need at least {plan.needs.least} uniform cases; {plan.needs.advised} are advised."
    )
    asked = ", ".join(f"{count} {group}" for group, count in plan.cases.items() if count)
    print(
        f"Test {plan.number} {'would ask' if dry_run else 'asks'} {sum(plan.cases.values())} cases: {asked}."
    )
    if not dry_run:
        print(f"Once the donor has answered them, run `cgan report {job_id}`.")


def report(
    job_id: JobId,
    number: Annotated[int | None, typer.Argument(help="The test; default: the latest.")] = None,
    html: Annotated[Path | None, typer.Option(help="Save the printable report here.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")] = False,
) -> None:
    """Print a test's verdict. Exits with 0 for pass, 1 for fail and 3 for inconclusive."""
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
        print(f"{found.verdict.upper()}: {found.job}, release {found.release.name}, test {number}")
        for one in found.findings.outcomes:
            rate = one.measured
            print(
                f"  {one.criterion}: {rate.count} of {rate.of},",
                f"between {rate.low:.1%} and {rate.high:.1%}; limit {one.limit:.1%}",
            )
        print(*(f"  {reason}\n" for reason in found.findings.reasons), sep="", end="")
    raise typer.Exit(EXIT_CODES[found.verdict])


def explain(job_id: JobId, release: Release = None) -> None:
    """Say what the clone does: which features matter, and a short rule list."""
    found = connect(job_id).explain(release)
    print("How often the decision changes with one feature alone:")
    print(*(f"  {change:4.0%}  {name}" for name, change in found.importance.items()), sep="\n")
    print("Rules, with their share of all cases:")
    print(*(f"  {rule.share:4.0%}  {rule.text}: {rule.label}" for rule in found.rules), sep="\n")
    print(f"The rules agree with the clone: {display.agreement(found.agreement)}")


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
