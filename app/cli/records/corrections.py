"""What a correction that is typed at the prompt, such as `ignore 3`, does to a file's options."""

from collections.abc import Sequence

from app.cli.records.reading import DECISION, FLAGS, Flag, with_answer
from cgan import InputError
from cgan.messages.files import FileOptions
from cgan.messages.proposals import TableColumn

BY_WORD = {flag.name: flag for flag in FLAGS if flag.option != "columns"}
ROLE_LISTS = ("outputs", "ignore", "inputs")
ROW_LISTS = ("skip_rows", "keep_rows")


def typed(
    options: FileOptions, flag: Flag, value: str, columns: Sequence[TableColumn]
) -> FileOptions:
    """The options after a correction, in which a column may be given by its number."""
    if not value or (flag.kind is dict and "=" not in value):
        raise InputError(f"write `{flag.name} {flag.metavar}`")
    if flag.kind is dict:
        column, _, setting = value.rpartition("=")
        return applied(options, f"{flag.option}.{_title(column.strip(), columns)}", setting.strip())
    if flag.option in (DECISION.option, *ROLE_LISTS):
        return applied(options, flag.option, _title(value, columns))
    return applied(options, flag.option, _unquoted(value))


def applied(options: FileOptions, option: str, value: str) -> FileOptions:
    """As `with_answer`, but what the answer contradicts is taken back."""
    fields = options.model_dump()
    if option in (DECISION.option, *ROLE_LISTS):  # A column has one role.
        for field in ROLE_LISTS:
            fields[field] = [title for title in fields[field] if title != value]
        if option == DECISION.option:
            fields["outputs"] = []
        elif option == "outputs" or options.columns.get("label") == value:
            fields["columns"].pop("label", None)
    elif option in ROW_LISTS:
        for field in ROW_LISTS:
            fields[field] = [number for number in fields[field] if str(number) != value]
    elif option == "sheet":  # Another sheet has other columns and rows.
        fields = options.model_dump(include={"decimal", "missing"})
    return with_answer(FileOptions(**fields), option, value)


def _title(text: str, columns: Sequence[TableColumn]) -> str:
    """A bare number is the one shown under #. A title that is itself a number goes in quotes."""
    by_number = {str(number): column.title for number, column in enumerate(columns, 1)}
    if text in by_number:
        return by_number[text]
    text = _unquoted(text)
    if not text or text in by_number.values():
        return text
    found = [title for title in by_number.values() if title.casefold().startswith(text.casefold())]
    found = [title for title in found if title.casefold() == text.casefold()] or found
    if len(found) != 1:
        cause = "starts several titles" if found else "is no column"
        raise InputError(f"{text!r} {cause}; give a number, as shown under #")
    return found[0]


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text
