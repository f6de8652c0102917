"""What must hold of a report on paper."""

import subprocess

from tests.programs import find

PAPERS = ("A4", "Letter")
SIGNATURE_BLOCK = ("Signature For test", "SHA-256 of clone.onnx", "Name Date Signature")


def printed_pages(page, paper):
    """The lines of each page."""
    command = [find("pdftotext"), "-layout", "-", "-"]
    text = subprocess.check_output(command, input=page.pdf(format=paper)).decode()
    return [
        [" ".join(line.split()) for line in sheet.splitlines() if line.strip()]
        for sheet in text.split("\f")[:-1]
    ]


def check_print(page, job_id, running_title):
    """Gives the text of each page, on the last of the papers."""
    headings = page.get_by_role("heading").all_inner_texts()
    for paper in PAPERS:
        pages = printed_pages(page, paper)
        for number, lines in enumerate(pages, 1):
            *_, last_line, footer = lines
            assert lines[1].startswith(running_title)
            assert footer.startswith(f"Job {job_id}, as of ")
            assert footer.endswith(f"Page {number} of {len(pages)}")
            assert last_line not in headings
        texts = [" ".join(lines) for lines in pages]
        assert any(all(part in text for part in SIGNATURE_BLOCK) for text in texts)
        assert "Back to the job" not in texts[0]
    return texts
