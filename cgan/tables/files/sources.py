"""A text file as it came, so that it can be given back that way."""

import codecs
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

CODECS_BY_MARK = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # It begins as the next does.
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class Source:
    data: bytes
    """Unpacked, if it came in a gzip or a zip."""
    encoding: str
    line_counts: Mapping[int, int]
    """How many lines each row has that has several, by its number."""

    def row_texts(self) -> Iterator[str]:
        """Each row's own text, with its line end."""
        text = self.data.decode(self.encoding).removeprefix("\ufeff")
        lines = io.StringIO(text, newline="")
        for number, line in enumerate(lines, 1):
            yield line + "".join(islice(lines, self.line_counts.get(number, 1) - 1))

    def encode(self, text: str) -> bytes:
        """In the file's encoding, and with its byte-order mark if it has one."""
        for mark, codec in CODECS_BY_MARK.items():
            if self.data.startswith(mark):
                return mark + text.encode(codec)
        return text.encode(self.encoding)
