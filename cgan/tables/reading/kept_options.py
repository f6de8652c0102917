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
    missing = () if options.missing else kept.missing
    if missing and exports.is_export(table):  # It has an empty cell for a gap.
        note = f"The file has the form of a job's export, so {', '.join(missing):.200} is a value"
        table = replace(table, notes=[*table.notes, note])
        missing = ()
    told = [f"{title!r:.60} holds {name:.60}" for name, title in columns.items()]
    if missing:
        table = table.without_values(missing)
        told.append(f"no value is meant by {', '.join(missing):.200}")
    if told:
        note = f"As in the job's earlier imports, {'; '.join(told)}"
        table = replace(table, notes=[*table.notes, note])
    update = {"columns": columns | options.columns, "missing": options.missing or missing}
    return table, options.model_copy(update=update)
