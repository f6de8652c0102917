"""All that the learner has been told."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices, Mask
from cgan.base.errors import InputError
from cgan.learning.examples import Examples
from cgan.schema.labels import Label, Skip
from cgan.schema.outputs import CategoryOutput
from cgan.space.encoding import Encoding
from cgan.space.space import fingerprints

REAL, IMPOSSIBLE, SKIPPED, CHECKED, UNSURE = 1, 2, 4, 8, 16  # Bits of an entry's flags.
LATE = 60  # A class is rare if it has at most one of this many first answers.
MAPPED = 30


@dataclass(frozen=True)
class Entries:
    """Labels as arrays. An entry with no class has a row of zeros for its answer."""

    numbers: Floats
    answers: Floats
    flags: Indices

    def __len__(self) -> int:
        return len(self.flags)

    def __getitem__(self, rows: Indices | slice) -> "Entries":
        return Entries(*(getattr(self, field.name)[rows] for field in fields(self)))

    def answered(self) -> Indices:
        return np.flatnonzero(self.answers.any(axis=1))

    def replies(self) -> "Entries":
        """The donor's own answers, and its skips of cases that are possible."""
        return self[np.flatnonzero(self.flags & (REAL | IMPOSSIBLE) == 0)]

    def identities(self) -> list[bytes]:
        answers = self.answers.astype(np.float32)
        return fingerprints(np.column_stack([self.numbers, answers, self.flags]))


def joined(parts: Sequence[Entries]) -> Entries:
    return Entries(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Entries)))


def read(labels: Sequence[Label], encoding: Encoding, classes: Sequence[str]) -> Entries:
    numbers = encoding.space.numbers(label.case for label in labels)
    answers, flags = np.zeros((len(labels), len(classes))), np.zeros(len(labels), np.intp)
    for row, label in enumerate(labels):
        flags[row] = REAL * label.real | CHECKED * label.checked
        if isinstance(label.answer, Skip):
            flags[row] |= IMPOSSIBLE if label.answer.reason == "impossible" else SKIPPED
            flags[row] |= UNSURE * (label.answer.reason == "unsure")
        elif label.answer is not None:
            answers[row] = CategoryOutput(tuple(classes)).encode(label.answer)
        elif not label.real:
            raise InputError("needs an answer, unless it is a real case", "labels", row)
    return Entries(numbers, answers, flags)


class TrainingSet:
    """Grows in place, so that adding a batch costs the same however much is there."""

    def __init__(self, encoding: Encoding, classes: int, device: torch.device) -> None:
        self.encoding, self.device = encoding, device
        self.entries, self.digest = 0, blake2b()
        """The number and the hash of all labels, in order."""
        self.size = 0
        """The number of labels that name a class, imported ones included. They are the *rows*."""
        self.answered = 0
        """The number of rows that are the donor's own answers."""
        self.rows_of: dict[bytes, list[int]] = {}
        """The donor's rows for each case that it was asked; none if it skipped the case."""
        self.imported_rows_of: dict[bytes, list[int]] = {}
        self.replaced: dict[int, int] = {}
        """For an imported row whose case the donor has answered, the row of that answer."""
        self.skipped: set[bytes] = set()
        self.keys: list[bytes] = []
        self.checked: list[int] = []
        self.repeated: dict[bytes, None] = {}
        self.class_counts = np.zeros(classes, np.intp)
        self.real = np.empty((0, len(encoding.space.features)))
        self.impossible = self.real
        self._log = [Entries(self.real, np.empty((0, classes)), np.empty(0, np.intp))]
        self._numbers = self.real
        self._classes = np.empty(0, np.intp)
        self._imported = np.empty(0, bool)
        self._inputs = torch.empty(0, encoding.width, device=device)
        self._answers = torch.empty(0, classes, device=device)

    @property
    def numbers(self) -> Floats:
        return self._numbers[: self.size]

    @property
    def inputs(self) -> Tensor:
        return self._inputs[: self.size]

    @property
    def answers(self) -> Tensor:
        return self._answers[: self.size]

    @property
    def classes(self) -> Indices:
        return self._classes[: self.size]

    @property
    def imported(self) -> Mask:
        return self._imported[: self.size]

    def finds(self) -> Indices:
        """The rows of classes that are so rare that they came late, and are still barely known."""
        found = [np.empty(0, np.intp)]
        for label in np.flatnonzero((self.class_counts > 0) & (self.class_counts < MAPPED)):
            rows = np.flatnonzero(self.classes == label)
            if (rows[1] if len(rows) > 1 else self.size) >= LATE:
                found.append(rows)
        return np.concatenate(found)

    def replies(self, most: int) -> Entries:
        """The donor's latest answers and skips, in order."""
        parts, count = [], 0
        for entries in reversed(self._log):
            parts.append(entries.replies())
            if (count := count + len(parts[-1])) >= most:
                break
        return joined(parts[::-1])[-most:]

    def encode(self, numbers: Floats) -> Tensor:
        return torch.from_numpy(self.encoding.encode(numbers)).to(self.device)

    def examples(self, slip_rates: Floats) -> Examples:
        rates = torch.as_tensor(slip_rates, dtype=torch.float32, device=self.device)
        return Examples(self.numbers, self.inputs, self.answers, rates)

    def add(self, entries: Entries) -> None:
        self._log.append(entries)
        self.entries += len(entries)
        self.digest.update(b"".join(entries.identities()))
        if (real := entries.flags & REAL > 0).any():
            self.real = np.concatenate([self.real, entries.numbers[real]])
        if (impossible := entries.flags & IMPOSSIBLE > 0).any():
            self.impossible = np.concatenate([self.impossible, entries.numbers[impossible]])
        for key in fingerprints(entries.numbers[entries.flags & (IMPOSSIBLE | SKIPPED) > 0]):
            self.rows_of.setdefault(key, [])
            self.skipped.add(key)
        answered = entries[entries.answered()]
        new = slice(self.size, self.size + len(answered))
        self._reserve(new.stop)
        self._numbers[new], self._classes[new] = answered.numbers, answered.answers.argmax(axis=1)
        self._imported[new] = answered.flags & REAL > 0
        self._inputs[new] = self.encode(answered.numbers)
        self._answers[new] = torch.from_numpy(answered.answers)
        self.class_counts += np.bincount(self._classes[new], minlength=len(self.class_counts))
        for row, key in enumerate(fingerprints(answered.numbers), self.size):
            self._index(row, key)
        self.checked += (self.size + np.flatnonzero(answered.flags & CHECKED)).tolist()
        self.size = new.stop

    def replayed(self, added: Entries, removed: Entries) -> Entries:
        """Everything so far and `added`, in order, less one entry for each of `removed`."""
        whole = joined([*self._log, added])
        places: dict[bytes, list[int]] = {}
        for place, identity in enumerate(whole.identities()):
            places.setdefault(identity, []).append(place)
        kept = np.ones(len(whole), bool)
        for index, identity in enumerate(removed.identities()):
            if not places.get(identity):
                raise InputError("was never learnt", "removed", index)
            kept[places[identity].pop()] = False
        return whole[kept.nonzero()[0]]

    def _index(self, row: int, key: bytes) -> None:
        self.keys.append(key)
        if self._imported[row]:
            self.imported_rows_of.setdefault(key, []).append(row)
            imported = [row]
        else:
            self.answered += 1
            self.rows_of.setdefault(key, []).append(row)
            if len(self.rows_of[key]) > 1:
                self.repeated[key] = None
            imported = self.imported_rows_of.get(key, [])
        if answers := self.rows_of.get(key):
            for old in imported:
                if old not in self.replaced:
                    self.class_counts[self._classes[old]] -= 1
                self.replaced[old] = answers[-1]

    def _reserve(self, rows: int) -> None:
        if rows > len(self._numbers):
            extra = rows + rows // 2 - len(self._numbers)
            self._numbers = np.pad(self._numbers, ((0, extra), (0, 0)))
            self._classes = np.pad(self._classes, (0, extra))
            self._imported = np.pad(self._imported, (0, extra))
            self._inputs = torch.nn.functional.pad(self._inputs, (0, 0, 0, extra))
            self._answers = torch.nn.functional.pad(self._answers, (0, 0, 0, extra))
