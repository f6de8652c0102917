"""Reads a job's next file as its earlier ones were read, where the user does not say otherwise."""

from collections.abc import Collection
from dataclasses import replace

from cgan.messages.files import FileOptions, KeptOptions
from cgan.tables import exports
from cgan.tables.table import Table
from cgan.tables.titles import columns_called


def applied(
    kept: KeptOptions, table: Table, options: FileOptions, names: Collection[str]
) -> tuple[Table, FileOptions]:
    """The table and the options, with those `kept` that fit it. A note names them.

    Args:
        names: Of the job's features and outputs.
    """
    columns = {
        name: title
        for name, title in kept.columns.items()
        if name in names
        and name not in options.columns
        and title not in options.columns.values()
        and not columns_called(name, table.titles)
        and columns_called(title, table.titles)
    }
    # The job's own exports write a gap as an empty cell, so there a code is a real value.
    is_export = bool(exports.metadata_columns(table, range(len(table.titles))))
    missing = () if options.missing or is_export else kept.missing
    told = [f"{title!r:.60} holds {name:.60}" for name, title in columns.items()]
    if missing:
        table = table.without_values(missing)
        told.append(f"no value is meant by {', '.join(missing):.200}")
    if told:
        note = f"As in the job's earlier imports, {'; '.join(told)}"
        table = replace(table, notes=[*table.notes, note])
    update = {"columns": columns | options.columns, "missing": options.missing or missing}
    return table, options.model_copy(update=update)
