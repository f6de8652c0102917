"""Users' text, made safe to show on a terminal or in a log."""

import re

# Control characters but for tab and new line, marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on. The escapes are valid in JSON."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    """Also escape line breaks: in a log, the next line could pass for an entry of its own."""
    return printable(text).replace("\n", "\\n")
