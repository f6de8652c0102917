"""Reads a text file as rows of cells."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import cast

from cgan.base.errors import InputError, UnclearError
from cgan.messages.files import Delimiter, FileOptions
from cgan.tables.cells import Row
from cgan.tables.files.aligned import Alignment
from cgan.tables.files.code_pages import WESTERN, encoding_choice
from cgan.tables.files.quotes import QuotedRows
from cgan.tables.files.sheets import BLANKS, Sheet
from cgan.tables.files.sources import Source
from cgan.tables.limits import (
    MAX_CELL_LENGTH,
    MAX_ROWS,
    MEGABYTE,
    TOP_ROWS,
    check_cell_length,
    check_size,
)
from cgan.tables.text import encoding_of

DELIMITERS: dict[Delimiter, str] = {",": ",", ";": ";", "tab": "\t", "|": "|", "space": BLANKS}
DECLARED_DELIMITER = re.compile(r'"?sep=([,;\t|])', re.IGNORECASE)  # Excel's first line.
ARFF_ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'(.+?)'|"(.+?)"|([^\s{]+))""", re.IGNORECASE)
ARFF_DATA = re.compile(r"\s*@data\b", re.IGNORECASE)
MARKUP = re.compile(r"\s*(<(!doctype|\?xml|html|table|meta)\b|\[\s*\{|\{\s*\")", re.IGNORECASE)
TOP_BYTES = MEGABYTE
MAX_LINE_LENGTH = MEGABYTE
MAX_LINES = 5 * MAX_ROWS  # A cell may have several.
MAX_SHARED_TEXTS = 30_000  # Among more, looking one up is slow.


class TextFile:
    """A `TableFile` of delimited or aligned text."""

    def __init__(self, data: bytes, options: FileOptions, packed: bool) -> None:
        self.sheet_names: list[str] = []
        self._data = data
        self._options = options
        self._packed = packed
        self._top_encoding = self._encoding(TOP_BYTES)
        self._top = self._top_lines()
        if MARKUP.match("".join(self._top[:10])):
            message = "is a web page, XML or JSON; open it, and save the table as .xlsx or .csv"
            raise InputError(message, "file")
        self._attributes = _arff_attributes(self._top)

    def previews(self) -> list[Sheet]:
        quotes_first_cells = sum(line.startswith('"') for line in self._top) > len(self._top) / 2
        previews = [
            Sheet(
                cast(list[Row], list(self._split(self._top, delimiter))),
                delimiter=delimiter,
                declared_titles=self._attributes,
                quotes_first_cells=quotes_first_cells,
            )
            for delimiter in self._delimiters()
        ]
        for preview in previews:
            if preview.delimiter != BLANKS:
                check_size(0, 0, columns=max(map(len, preview.rows), default=0))
        return previews

    def read(self, preview: Sheet) -> Sheet:
        _check_lines(self._lines(self._top_encoding, errors="replace"), preview.delimiter)
        encoding = self._encoding()
        try:
            split = self._split(list(self._lines(encoding)), preview.delimiter)
        except UnicodeError as error:
            raise self._unclear_encoding(f"does not fit the file: {error}") from None
        is_guessed = encoding == WESTERN and not (self._options.encoding or self._data.isascii())
        rows = _collected(split)
        quoted = split if isinstance(split, QuotedRows) else None
        return replace(
            preview,
            rows=rows,
            source=Source(self._data, encoding, quoted.line_counts if quoted else {}),
            packed=self._packed,
            unclosed_quotes=frozenset(quoted.unclosed if quoted else ()),
            choices=[encoding_choice(self._data, encoding)] if is_guessed else [],
        )

    def _encoding(self, max_bytes: int | None = None) -> str:
        try:
            return self._options.encoding or encoding_of(self._data, max_bytes)
        except InputError as error:
            message = f"is needed, as the file {error.message}, nor a workbook"
            raise self._unclear_encoding(message) from None

    def _unclear_encoding(self, message: str) -> UnclearError:
        return UnclearError(message, encoding_choice(self._data, taken=None))

    def _lines(self, encoding: str, errors: str = "strict") -> Iterator[str]:
        """Decoded one by one, so that a file that is too large is never held as text."""
        text = io.TextIOWrapper(io.BytesIO(self._data), encoding, errors, newline="")
        lines = iter(partial(text.readline, MAX_LINE_LENGTH), "")
        for first in islice(lines, 1):
            yield first.removeprefix("\ufeff")
        yield from lines

    def _top_lines(self) -> list[str]:
        lines = []
        length = 0
        try:
            for line in islice(self._lines(self._top_encoding, errors="replace"), TOP_ROWS):
                _check_line(line)
                lines.append(line)
                length += len(line)
                if length > TOP_BYTES // 2 and len(lines) > 2:
                    break
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise self._unclear_encoding(f"does not fit the file: {error}") from None
        return lines

    def _delimiters(self) -> list[str]:
        """Those that the file may have."""
        if self._options.delimiter:
            return [DELIMITERS[self._options.delimiter]]
        text = "".join(self._top)
        if declared := DECLARED_DELIMITER.match(text):
            return [declared[1]]
        # A file of one column has none, and is read with the first that it lacks.
        present = [one for one in DELIMITERS.values() if one in text or one == BLANKS]
        absent = [one for one in DELIMITERS.values() if one not in present]
        return [*absent[:1], *present]

    def _split(self, lines: list[str], delimiter: str) -> Iterable[list[str]]:
        if delimiter == BLANKS:
            return map(Alignment(self._top).split, lines)
        return QuotedRows(lines, delimiter, quote="'" if self._attributes else '"')


def _arff_attributes(lines: list[str]) -> list[str]:
    if not any(map(ARFF_DATA.match, lines)):
        return []
    found = filter(None, map(ARFF_ATTRIBUTE.match, lines))
    return [single or double or bare for single, double, bare in map(re.Match.groups, found)]


def _check_lines(lines: Iterable[str], delimiter: str) -> None:
    """Refuse a file that is too large by counting delimiters, which is much quicker than parsing."""
    opens_a_cell = (delimiter, f"{delimiter} ")
    rows = cells = widest = 0
    quoted_length = 0  # Of a cell that goes on in the next line.
    for count, line in enumerate(lines, 1):
        if len(line) > MAX_CELL_LENGTH:
            _check_line(line)
            check_cell_length(max(map(len, line.split(delimiter))))
        if quoted_length or '"' in line:
            pieces = (f'"{line}' if quoted_length else line).split('"')
            is_open = len(pieces) % 2 == 0 and (
                not pieces[-2] or pieces[-2].endswith(opens_a_cell) or bool(quoted_length)
            )
            quoted_length = (quoted_length + len(pieces[-1]) + 1) if is_open else 0
            if quoted_length > MAX_CELL_LENGTH:
                quoted_length = 0  # The quote was a stray one.
            line = "".join(pieces[::2])
        width = len(line.split()) if delimiter == BLANKS else line.count(delimiter) + 1
        rows += not quoted_length
        cells += width
        if width > widest or count % 100 == 0:
            widest = max(widest, width)
            check_size(rows if count <= MAX_LINES else count, cells, widest)
    check_size(rows, cells, widest)


def _check_line(line: str) -> None:
    if len(line) >= MAX_LINE_LENGTH:
        raise InputError(f"has a row of more than {MAX_LINE_LENGTH:,} characters", "file")


def _collected(split: Iterable[list[str]]) -> list[Row]:
    """Common texts become one object each, as a log would take ten times its size otherwise."""
    rows: list[Row] = []
    texts: dict[str, str] = {}
    for row in split:
        shared = texts.setdefault if len(texts) < MAX_SHARED_TEXTS else texts.get
        rows.append(list(map(shared, row, row)))
    check_size(len(rows), sum(map(len, rows)))  # Stray quotes may have hidden some until now.
    return rows
