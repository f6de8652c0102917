"""At a terminal: asks what a file leaves open, and lets the user correct how it was read."""

import sys
from pathlib import Path
from typing import NamedTuple

import typer
from pydantic import ValidationError

from app.cli.display import console
from app.cli.records import corrections, table_view
from cgan import Client, InputError, ServiceError
from cgan.base.errors import explain
from cgan.base.printable import one_line
from cgan.messages.files import Choice, FileOptions
from cgan.messages.proposals import Proposal

ACCEPT = ("", "y", "yes")
QUIT = ("quit", "q", "exit")


class Reading(NamedTuple):
    options: FileOptions
    proposal: Proposal


def is_possible() -> bool:
    """Whether someone is there to see a question, and to answer it."""
    return sys.stdin.isatty() and sys.stdout.isatty()


class Review:
    """A file's proposal, which is made again after each answer and each correction.

    Args:
        next_step: What accepting it does, as in "create the job".
    """

    def __init__(self, client: Client, file: Path, next_step: str) -> None:
        self._client = client
        self._file = file
        self._next_step = next_step
        self._asked: set[str] = set()
        self._history: list[Reading] = []

    def run(self, options: FileOptions) -> Reading:
        """Go on until the user accepts a proposal that has a decision.

        Raises:
            typer.Abort: If the user quits.
        """
        self._read(options)
        while True:
            try:
                if not self._take_turn():
                    return self._history[-1]
            except ValidationError as error:
                console.print(one_line(f"Not changed: {explain(error.errors()[0])}"))
            except (InputError, ServiceError) as error:
                console.print(one_line(f"Not changed: {error}"))

    def _take_turn(self) -> bool:
        """Ask one question, or take one correction. False once the user accepts."""
        options, proposal = self._history[-1]
        unasked = (
            one for one in table_view.open_choices(proposal) if one.question not in self._asked
        )
        if choice := next(unasked, None):
            answer = self._ask(choice, "Type its number, or Enter to change nothing: ")
            if answer is not None and answer != choice.taken:
                self._read(corrections.applied(options, choice.option, answer))
            return True
        if proposal.has_decision:
            console.print(
                f"\nEnter to {self._next_step}, or correct it, as in `ignore 3`; ? for help."
            )
        else:
            console.print("\nName the column of decisions, as in `decision 3`; ? for help.")
        word, _, value = _input("> ").removeprefix("--").partition(" ")
        word = word.lower()
        if word in ACCEPT and not value:
            return not proposal.has_decision
        if flag := corrections.BY_WORD.get(word):
            columns = table_view.table_of(proposal).columns
            self._read(corrections.typed(options, flag, value.strip(), columns))
        elif word == "undo":
            self._undo()
        else:
            _list_corrections()
        return True

    def _read(self, options: FileOptions) -> None:
        """Propose and show, with the answers to whatever keeps the file from being read at all."""
        try:
            with console.status("Reading the file"):
                proposal = self._client.propose(self._file, **options.model_dump())
        except ServiceError as error:
            choice = next((one for one in error.choices if one.answers), None)
            if choice is None:
                raise
        else:
            self._history.append(Reading(options, proposal))
            self._show()
            return
        answer = None
        while answer is None:
            answer = self._ask(choice, "Type its number: ")
        self._read(corrections.applied(options, choice.option, answer))

    def _undo(self) -> None:
        if len(self._history) == 1:
            raise InputError("there is nothing to undo")
        self._history.pop()
        self._show()

    def _show(self) -> None:
        console.rule(style="dim")
        table_view.show(self._file.name, self._history[-1].proposal)

    def _ask(self, choice: Choice, hint: str) -> str | None:
        """The value of the answer whose number is typed; None for a bare Enter."""
        self._asked.add(choice.question)
        console.print(f"\n{one_line(choice.question)}", style="bold")
        values: dict[str, str | None] = {"": None}
        for number, answer in enumerate(choice.answers, 1):
            values[str(number)] = answer.value
            taken = " (as read now)" if answer.value == choice.taken else ""
            console.print(one_line(f"  {number}  {answer.words}{taken}"))
        while (reply := _input(hint)) not in values:
            console.print(f"{one_line(reply)!r} is not one of these numbers.")
        return values[reply]


def _input(prompt: str) -> str:
    try:
        reply = input(prompt).strip()
    except EOFError:
        raise typer.Abort from None
    if reply.lower() in QUIT:
        raise typer.Abort
    return reply


def _list_corrections() -> None:
    lines = {f"{word} {flag.metavar}": flag.help for word, flag in corrections.BY_WORD.items()}
    lines |= {"undo": "Take the last correction back.", "quit": "Leave, and create nothing."}
    for typed, meaning in lines.items():
        console.print(f"  {typed:<18}{meaning}")
    console.print("A COLUMN is its number under #, its title, or the start of that.")
