"""The rows of one request, in the form in which they are stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Self

import numpy as np

from app.store.cases.row_merging import CaseRows, RowLabel
from app.store.core import stored_cases
from app.store.core.json_columns import answer_text
from cgan.base.arrays import Floats
from cgan.schema.description import Description
from cgan.tables.reading.readings import Records


@dataclass(frozen=True)
class GivenRows:
    numbers: Floats
    """[rows, features]"""
    texts: Sequence[str]
    """Each row's case, as it is stored."""
    labels: Sequence[RowLabel]
    row_numbers: Sequence[int]

    @classmethod
    def of(cls, records: Records, description: Description) -> Self:
        parse = description.output.parse
        labels = [parse(one) if isinstance(one, Mapping) else one for one in records.labels]
        texts = stored_cases.texts(description.space, records.numbers)
        return cls(records.numbers, texts, labels, records.row_numbers)

    @cached_property
    def answers(self) -> list[str | None]:
        """Each row's label, as it is stored."""
        return [answer_text(label) for label in self.labels]

    def digest(self, salt: str) -> bytes:
        """The same for the same rows in the same places."""
        hashed = blake2b(salt.encode(), digest_size=16)
        for number, text, answer in zip(self.row_numbers, self.texts, self.answers, strict=True):
            hashed.update(f"{number}{text}{answer}".encode())
        return hashed.digest()

    def by_case(self) -> dict[bytes, CaseRows]:
        """By the cases' digests."""
        places: dict[str, list[int]] = defaultdict(list)
        for place, text in enumerate(self.texts):
            places[text].append(place)
        return {
            stored_cases.digest_of_text(text): CaseRows(text, given=tuple(own))
            for text, own in places.items()
        }


NO_ROWS = GivenRows(np.empty((0, 0)), (), (), ())
