"""Numbers and users' text as they stand in source code, where text must never turn into code."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cgan.base.errors import InputError
from cgan.export.small import rounded
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.space.features import Boolean, Choice, Feature, Numeric

LINE_WIDTH = 96
MAX_IDENTIFIER = 24
PREFIX = r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$"  # Lower case, so that two differ in every language.

# Characters that would open or close a comment in C or Structured Text, or begin a trigraph,
# a pragma or an escape.
_COMMENT_SYNTAX = re.compile(r"(?<=[/(])\*|\*(?=[/)])|(?<=\?)\?|[\\{}]")
_SPELLINGS = str.maketrans({"ß": "ss", "μ": "u"})


def real(number: float) -> str:
    """A literal in all three languages: it always has a point."""
    mantissa, _, exponent = repr(float(number)).partition("e")
    if "." not in mantissa:
        mantissa += ".0"
    return f"{mantissa}E{exponent}" if exponent else mantissa


def single(number: float) -> str:
    """A C literal of type float."""
    return singles(number).strip()


def singles(values: ArrayLike) -> str:
    """As `listed`, in C literals of type float."""
    return listed(rounded(np.asarray(values, float)).astype(np.float32), suffix="f")


def listed(values: ArrayLike, suffix: str = "") -> str:
    """An array's numbers, flat and with commas, on indented lines.

    Each is the shortest text that reads back the same in the array's own precision. NAN and
    INFINITY are spelt as in C, and all other numbers end in the suffix.
    """
    flat = np.asarray(values).ravel()
    if flat.dtype == bool:
        flat = flat.astype(int)
    text = ", ".join(str(number) + suffix for number in flat)
    text = text.replace(f"nan{suffix}", "NAN").replace(f"inf{suffix}", "INFINITY")
    return textwrap.indent(textwrap.fill(text, LINE_WIDTH, break_on_hyphens=False), "    ")


def c_string(text: str) -> str:
    """As UTF-8 bytes, whatever character set the compiler reads."""
    escaped = re.sub(rb"[^\w .+-]", lambda byte: b"\\%03o" % ord(byte[0]), text.encode())
    return f'"{escaped.decode()}"'


def check_prefix(prefix: str) -> None:
    """Raises `InputError` unless the names in a source file can begin with it."""
    if len(prefix) > MAX_IDENTIFIER or not re.fullmatch(PREFIX, prefix):
        message = (
            f"must be up to {MAX_IDENTIFIER} small letters and digits, which begin with a letter"
            " and may be joined by single underscores, as in pump_2"
        )
        raise InputError(message, "prefix")


def identifier(text: str) -> str:
    """The ASCII letters and digits of a name, with accents dropped. It may be empty."""
    letters = unicodedata.normalize("NFKD", text).translate(_SPELLINGS)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "_".join(re.findall(r"[A-Za-z0-9]+", plain))[:MAX_IDENTIFIER]


def comment(text: str) -> str:
    """The text for a comment in C or Structured Text.

    What is syntax or invisible goes as its code point, so that names stay distinct.
    """
    inert = _COMMENT_SYNTAX.sub(lambda match: _code_point(match[0]), text)
    return "".join(letter if letter.isprintable() else _code_point(letter) for letter in inert)


def feature_comment(feature: Feature) -> str:
    """A feature's name with its range and unit, or with the number of each of its values."""
    notes = [f"{comment(feature.name)}: {_values_comment(feature)}"]
    if isinstance(feature, Numeric) and feature.circular:
        notes.append("circular, so any angle will do")
    if isinstance(feature, Numeric) and feature.formula:
        notes.append(f"not read, but worked out as {comment(feature.formula)}")
    if feature.when:
        notes.append(f"read only when {comment(feature.when)}")
    if feature.missing:
        notes.append("may be missing")
    return "; ".join(notes)


def output_comment(part: NamedOutput) -> str:
    """As `feature_comment`, for an output."""
    if isinstance(part, NumberOutput):
        return feature_comment(part.as_feature)
    return f"{comment(part.name)}: {_numbered(part.classes)}"


def _values_comment(feature: Feature) -> str:
    if isinstance(feature, Boolean):
        return _numbered(("false", "true"))
    if isinstance(feature, Choice):
        return _numbered(feature.values)
    values = ", ".join(map(str, feature.values)) or f"{feature.low} to {feature.high}"
    return f"{values} {comment(feature.unit)}".rstrip()


def _numbered(values: Sequence[str]) -> str:
    return ", ".join(f"{index} = {comment(value)}" for index, value in enumerate(values))


def _code_point(letter: str) -> str:
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"
