"""Jobs on a terminal. Users' text goes through `Text`, so it is never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn

from cgan.evidence.agreement import Fidelity
from cgan.messages.jobs import JobStatus
from cgan.messages.labels import Progress

console = Console(markup=False, highlight=False, emoji=False)


@contextmanager
def progress_bar() -> Iterator[Callable[[JobStatus | Progress], None]]:
    """Gives the function that shows a new status."""
    name, note = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}")
    )
    with progress.Progress(
        name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), note, console=console
    ) as bar:
        task = bar.add_task("", total=None, note="")

        def show(job: JobStatus | Progress) -> None:
            fidelity = job.fidelity if isinstance(job, JobStatus) else None
            note = f"agreement {fidelity.agreement:.1%}" if fidelity else ""
            note = note if job.state in ("running", "finished") else f"{job.state}: {job.reason}"
            bar.update(
                task, description=job.name, total=job.budget, completed=job.answered, note=note
            )

        yield show


def agreement(fidelity: Fidelity | None) -> str:
    if fidelity is None:
        return "not measured"
    if fidelity.exact and not fidelity.skipped:
        return f"{fidelity.agreement:.1%} on all {fidelity.cases} possible cases"
    interval = f"{fidelity.low:.1%} to {fidelity.high:.1%}"
    confidence = "with the skipped cases" if fidelity.exact else "95% interval"
    return f"{fidelity.agreement:.1%} on {fidelity.cases} cases ({confidence}: {interval})"


def summarise(job: JobStatus) -> None:
    console.print(
        f"{job.state.capitalize()} ({job.reason}) after {job.answered} answers.", soft_wrap=True
    )
    console.print(f"Audited agreement: {agreement(job.fidelity)}", soft_wrap=True)
    for name, found in job.clone.parameters.items() if job.clone else ():
        console.print(
            f"  {name}: {found.value:.4g} {found.unit} ({found.low:.4g} to {found.high:.4g})"
        )
    if job.unseen_classes:
        console.print(f"Never seen: {', '.join(job.unseen_classes)}")
