"""Jobs on a terminal. Users' text goes through `Text`, so it is never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn

from app.cli.terminal import Console
from cgan.base.printable import one_line
from cgan.evidence.headline import percent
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
            note = ""
            if isinstance(job, JobStatus) and job.headline.standing != "unmeasured":
                note = f"agreement {standing(job)}"
            note = note if job.state in ("running", "finished") else f"{job.state}: {job.reason}"
            bar.update(
                task,
                description=job.name,
                total=job.budget,
                completed=job.answered,
                note=one_line(note),
            )

        yield show


def standing(job: JobStatus) -> str:
    """The headline, short enough for a column."""
    lead = job.headline
    figure = "-" if lead.agreement is None else percent(lead.agreement)
    return f"{figure} ({lead.label})" if lead.label else figure


def summarise(job: JobStatus) -> None:
    console.print(
        f"{job.state.capitalize()} ({job.reason}) after {job.answered} answers.", soft_wrap=True
    )
    console.print(job.headline.text, soft_wrap=True)
    for name, found in job.clone.parameters.items() if job.clone else ():
        console.print(
            f"  {name}: {found.value:.4g} {found.unit} ({found.low:.4g} to {found.high:.4g})"
        )
    if job.unseen_classes:
        console.print(f"Never seen: {', '.join(job.unseen_classes)}")
