"""Numbers and users' text as they stand in source code, where text must never turn into code."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

# Characters that would open or close a comment in C or Structured Text, or begin a trigraph,
# a pragma or an escape.
_COMMENT_SYNTAX = re.compile(r"(?<=[/(])\*|\*(?=[/)])|(?<=\?)\?|[\\{}]")
_SPELLINGS = str.maketrans({"ß": "ss", "μ": "u"})


def real(number: float) -> str:
    """A literal in all three languages: it always has a point."""
    mantissa, _, exponent = repr(float(number)).partition("e")
    return mantissa + ".0" * ("." not in mantissa) + (exponent and f"E{exponent}")


def listed(values: Iterable[Any]) -> str:
    """The shortest text that reads back as the same number, in the array's own precision.

    NAN and INFINITY are spelt as in C.
    """
    flat = np.asarray(values).ravel()
    text = ", ".join(map(str, flat.astype(int) if flat.dtype == bool else flat))
    text = text.replace("nan", "NAN").replace("inf", "INFINITY")
    return textwrap.indent(textwrap.fill(text, 96, break_on_hyphens=False), "    ")


def c_string(text: str) -> str:
    """As UTF-8 bytes, whatever character set the compiler reads."""
    safe = (
        chr(byte) if re.fullmatch(rb"[\w .+-]", bytes([byte])) else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(safe)}"'


def identifier(text: str) -> str:
    """The ASCII letters and digits of a name, with accents dropped. It may be empty."""
    letters = unicodedata.normalize("NFKD", text).translate(_SPELLINGS)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "_".join(re.findall(r"[A-Za-z0-9]+", plain))[:24]


def comment(text: str) -> str:
    """The text itself. What is syntax or invisible goes as its code point, so names stay distinct."""
    inert = _COMMENT_SYNTAX.sub(lambda match: _code_point(match[0]), text)
    return "".join(letter if letter.isprintable() else _code_point(letter) for letter in inert)


def _code_point(letter: str) -> str:
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"
