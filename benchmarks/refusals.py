"""How quickly, and in how much memory, a file past each limit is refused; and one within them read.

Each file is read in a fresh process, whose peak memory includes Python and the file's own bytes.
"""

import gzip
import io
import random
import re
import sys
import threading
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, repeat
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from cgan import InputError
from cgan.messages.files import FileOptions
from cgan.tables.summaries import without_summaries
from cgan.tables.table import find_table

MEGABYTE = 2**20
XLSX_PARTS = {
    "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="log" r:id="s"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="s" Target="worksheets/log.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>'
    "</Relationships>",
    "_rels/.rels": '<Relationships><Relationship Id="w" Target="xl/workbook.xml" Type="http://'
    'schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
}
ODS_CELL = (
    '<table:table-cell office:value-type="float" office:value="{0}">'
    "<text:p>{0}</text:p></table:table-cell>"
)


def log(rows: int, columns: int, digits: int = 2) -> Iterator[list[str]]:
    """Titles, and then measurements. A long log repeats itself, to be made quickly."""
    rng = random.Random(0)
    yield [f"sensor {column}" for column in range(columns)]
    distinct = [
        [f"{rng.uniform(0, 100):.{digits}f}" for _ in range(columns)]
        for _ in range(min(rows, 500_000 // columns))
    ]
    yield from (distinct[row % len(distinct)] for row in range(rows))


def text(rows: Iterable[list[str]], between: str = ",", around: str = "") -> bytes:
    return "".join(around + between.join(row) + around + "\n" for row in rows).encode()


def zipped(parts: dict[str, Iterable[str]]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in parts.items():
            with archive.open(name, "w") as part:
                for piece in [pieces] if isinstance(pieces, str) else pieces:
                    part.write(piece.encode())
    return file.getvalue()


def xlsx(rows: Iterable[list[str]], last: str = "", strings: Iterable[str] = ()) -> bytes:
    def row_xml(number: int, row: list[str]) -> str:
        cell = '<c r="{}{}"><v>{}</v></c>' if number > 1 else '<c r="{}{}" t="str"><v>{}</v></c>'
        cells = "".join(map(cell.format, letters, repeat(number), row))
        return f'<row r="{number}">{cells}</row>'

    alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    letters = [first + second for first in ["", *alphabet] for second in alphabet]
    body = (row_xml(number, row) for number, row in enumerate(rows, 1))
    sheet = chain(["<worksheet><sheetData>"], body, [last, "</sheetData></worksheet>"])
    shared = chain(["<sst>"], strings, ["</sst>"])
    return zipped({**XLSX_PARTS, "xl/worksheets/log.xml": sheet, "xl/sharedStrings.xml": shared})


def ods(rows: Iterable[list[str]], last: str = "") -> bytes:
    body = (
        f"<table:table-row>{''.join(map(ODS_CELL.format, row))}</table:table-row>" for row in rows
    )
    return zipped({"content.xml": chain(['<table:table table:name="log">'], body, [last])})


def xls_with_a_stray_cell() -> bytes:
    import xlwt

    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("log")
    sheet.write(0, 0, "depth")
    sheet.write(65_535, 255, 1)
    book.save(file)
    return file.getvalue()


def shared_text_in_every_row() -> bytes:
    rows = (f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 200_000))
    return xlsx([], "".join(rows), [f"<si><t>{'x' * 30_000}</t></si>"])


FAR_XLSX_CELL = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
FAR_ODS_CELL = (
    '<table:table-row table:number-rows-repeated="999999"/>'
    f"<table:table-row>{ODS_CELL.format(1)}</table:table-row>"
)
FILES: dict[str, Callable[[], bytes]] = {
    "csv, 200,000 x 10": lambda: text(log(200_000, 10)),
    "csv, 200,000 x 25": lambda: text(log(200_000, 25)),
    "csv, 200,000 x 25, of 12 digits": lambda: text(log(200_000, 25, digits=10)),
    "xlsx, 200,000 x 10": lambda: xlsx(log(200_000, 10)),
    "xlsx, 200,000 x 25": lambda: xlsx(log(200_000, 25)),
    "csv, 201,000 x 25": lambda: text(log(201_000, 25)),
    "csv, 125 MB of rows": lambda: text(log(2_200_000, 10)),
    "csv, 125 MB of cells": lambda: text(log(101_000, 100, digits=9)),
    "csv, too many cells, in quotes": lambda: text(log(101_000, 100), '","', '"'),
    "csv, too many cells, in UTF-16": lambda: text(log(101_000, 100)).decode().encode("utf-16"),
    "spaces, too many cells": lambda: text(log(101_000, 100), "  "),
    "csv, 20,000 columns": lambda: text(log(1000, 20_000)),
    "csv, a long cell at the end": lambda: text(log(200_000, 25)) + b"x" * 200_000,
    "csv, one line of 125 MB": lambda: b"1," * (62 * MEGABYTE),
    "csv, 125 MB of empty lines": lambda: b"a,b\n1,2" + b"\n" * (125 * MEGABYTE),
    "gzip of 1 GB": lambda: gzip.compress(b"1,2\n" * MEGABYTE) * 256,
    "xlsx, 201,000 x 25": lambda: xlsx(log(201_000, 25)),
    "xlsx, 101,000 x 100": lambda: xlsx(log(101_000, 100)),
    "xlsx, a stray cell after 200,000 x 25": lambda: xlsx(log(200_000, 25), FAR_XLSX_CELL),
    "xlsx, 600 MB unpacked": lambda: xlsx([], strings=repeat(" " * MEGABYTE, 600)),
    "xlsx, a cell of 100 MB": lambda: xlsx([["x" * (100 * MEGABYTE)]]),
    "xlsx, 200 MB of shared strings": lambda: xlsx([], strings=repeat("<si/>" * MEGABYTE, 40)),
    "xlsx, 20 million shared strings": lambda: xlsx([], strings=repeat("<si/>" * MEGABYTE, 20)),
    "xlsx, one long text in every row": shared_text_in_every_row,
    "ods, 200,000 x 10": lambda: ods(log(200_000, 10)),
    "ods, a stray cell after 50,000 x 10": lambda: ods(log(50_000, 10), FAR_ODS_CELL),
    "xls, a stray cell": xls_with_a_stray_cell,
}


def measured(path: Path) -> str:
    data = path.read_bytes()
    done = threading.Event()
    waits = [0.0]

    def keep_time() -> None:
        """Notes the CPU time that passes while this thread cannot run."""
        last = time.process_time()
        while not done.wait(0.01):
            waits.append(time.process_time() - last)
            last += waits[-1]

    threading.Thread(target=keep_time, daemon=True).start()
    began = time.process_time()
    try:
        table = without_summaries(find_table(data, FileOptions()))
        outcome = f"{len(table.rows) - len(table.misshapen_rows):,} rows"
    except InputError as error:
        outcome = f"{error.message:.48}"
    seconds = time.process_time() - began
    done.set()
    # Unlike getrusage, this does not count the parent's memory.
    [peak_kb] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return f"{seconds:5.2f} {int(peak_kb) / 1024:5.0f} {max(waits):6.2f}  {outcome}"


def main() -> None:
    """Arguments choose the files whose names have any of them."""
    print(f"{'':40}CPU s    MB  pause")
    for name, make in FILES.items():
        if not any(word in name for word in sys.argv[1:] or [""]):
            continue
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            path = Path(folder, "file")
            path.write_bytes(make())
            print(f"{name:40}{fresh.submit(measured, path).result()}", flush=True)


if __name__ == "__main__":
    main()
