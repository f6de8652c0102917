"""Asks which code page a file is in, by showing one of its words in each."""

import re

from cgan.messages.files import Answer, Choice
from cgan.tables.limits import MEGABYTE

WESTERN = "cp1252"
CODE_PAGES = {
    WESTERN: "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gbk": "Chinese",
    "cp949": "Korean",
    "cp850": "DOS",
    "mac_roman": "Mac",
    "utf-8": "UTF-8",
}
NOT_ASCII = re.compile(rb"[\x80-\xff][\w\x80-\xff]{0,20}")
WORD_END = re.compile(rb"\w*\Z")


def encoding_choice(data: bytes, taken: str | None) -> Choice:
    """Of the code pages that read the file alike, it offers only the first."""
    word = b""
    names = CODE_PAGES
    if found := NOT_ASCII.search(data):
        before = WORD_END.search(data[max(0, found.start() - 10) : found.start()])
        word = (before[0] if before else b"") + found[0]
        sample = data[found.start() : found.start() + MEGABYTE]
        by_text = {sample.decode(codec, "replace"): codec for codec in reversed(CODE_PAGES)}
        names = {codec: name for codec, name in CODE_PAGES.items() if codec in by_text.values()}
    answers = [
        Answer(value=codec, words=f"{word.decode(codec, 'replace')} ({name})".strip())
        for codec, name in names.items()
    ]
    return Choice(option="encoding", question="Which is spelt right?", answers=answers, taken=taken)
