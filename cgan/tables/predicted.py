"""A user's table with the clone's decisions added."""

from collections.abc import Sequence

from cgan.prediction import Prediction
from cgan.space import Space
from cgan.tables.cells import csv_text, free_names, text_of
from cgan.tables.header import Table
from cgan.tables.records import Records, cells_of


def as_csv(table: Table, records: Records, space: Space, predictions: Sequence[Prediction]) -> str:
    """The features as they were read, then the file's other columns, then the clone's."""
    others = [place for place, title in enumerate(table.titles) if title in records.ignored_columns]
    titles = [*space.names, *(table.titles[place] for place in others)]
    added = ["prediction", *(f"p({name})" for name in predictions[0].probabilities), "in_range"]
    columns = zip(
        space.cases(records.numbers),
        predictions,
        *(cells_of(table, place) for place in others),
        strict=True,
    )
    rows = (
        [
            *case.values(),
            *map(text_of, kept),
            one.label,
            *(round(p, 6) for p in one.probabilities.values()),
            one.in_range,
        ]
        for case, one, *kept in columns
    )
    return csv_text([[*titles, *free_names(added, titles)], *rows])
