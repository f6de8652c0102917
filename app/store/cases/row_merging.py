"""What several imports say about one case, and which of their rows are therefore in force.

A case has as many rows as any one request gave it. Where labels differ, the newer request's hold.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from app.store.core.tables import RowRole
from cgan.schema.labels import Decision, OutputValues, value_in_words

RowLabel = Decision | None


class StoredRow(NamedTuple):
    id: int
    batch_id: int
    import_id: str
    label: RowLabel
    role: RowRole | None
    held_back: bool
    """The side on which its own import left the case."""


@dataclass(slots=True)
class CaseRows:
    """One case in a change. Its rows all fall on one side: learnt, or held back."""

    text: str
    """Its values, as they are stored."""
    stored: Sequence[StoredRow] = ()
    """Oldest request first."""
    given: Sequence[int] = ()
    """The places of its rows in the request."""
    labels: Sequence[RowLabel] = ()
    """Those that are in force after the change."""
    was_held: bool = False
    held: bool = False

    @property
    def labels_before(self) -> list[RowLabel]:
        return [row.label for row in self.stored if row.role]

    @property
    def role(self) -> RowRole:
        return "held_back" if self.held else "learnt"


def standing_labels(rows: Sequence[StoredRow]) -> list[RowLabel]:
    """What these rows come to, as if their requests were sent again in order."""
    labels: list[RowLabel] = []
    for _, of_batch in groupby(rows, key=lambda row: row.batch_id):
        labels = merged(labels, [row.label for row in of_batch])
    return labels


def merged(earlier: list[RowLabel], given: list[RowLabel]) -> list[RowLabel]:
    """The earlier labels, each mended by a given one that differs, and then the further ones."""
    if not earlier or earlier == given:
        return given
    unmatched: dict[Hashable, list[int]] = defaultdict(list)
    for place, label in enumerate(earlier):
        unmatched[key(label)].append(place)
    differing = []
    for label in given:
        if equals := unmatched[key(label)]:
            equals.pop()
        else:
            differing.append(label)
    # A label goes to a row that has none, before it replaces another.
    spare = [place for places in unmatched.values() for place in places]
    spare.sort(key=lambda place: earlier[place] is None)
    labels = list(earlier)
    for label in sorted(differing, key=lambda label: label is None):
        if not spare:
            labels.append(label)
        elif label is None:
            spare.pop()
        else:
            labels[spare.pop()] = label
    return labels


def count_in_common(some: Collection[RowLabel], others: Collection[RowLabel]) -> int:
    if some == others:
        return len(some)
    return (Counter(map(key, some)) & Counter(map(key, others))).total()


def in_force(labels: Sequence[RowLabel], candidates: Sequence[RowLabel]) -> list[bool]:
    """For each candidate row, whether it stands for one of the labels. Earlier ones go first."""
    if labels == candidates[: len(labels)]:
        return [place < len(labels) for place in range(len(candidates))]
    wanted = Counter(map(key, labels))
    chosen = []
    for label in map(key, candidates):
        chosen.append(wanted[label] > 0)
        wanted[label] -= 1
    return chosen


def key(label: RowLabel) -> Hashable:
    """Equal for labels that differ only by rounding."""
    if label is None or isinstance(label, str):
        return label
    if isinstance(label, OutputValues):
        return frozenset((name, value_in_words(value)) for name, value in label.by_name.items())
    return frozenset((name, round(share, 9)) for name, share in label.items())
