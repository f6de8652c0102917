"""The names under which a job's files are saved."""

import re
from urllib.parse import quote

MAX_STEM = 60


def disposition(job_name: str, ending: str, joined_by: str = "_") -> str:
    """A `Content-Disposition` for a file that is named after its job.

    The plain file name is for clients that cannot read the other, which keeps any letters.

    Args:
        ending: What follows the job's name, as in "_v1.onnx". It must be plain ASCII.
        joined_by: Goes between the words of the job's name. Python imports no file with a dash.
    """
    plain, whole = (
        joined_by.join(re.findall(r"\w+", job_name, flags))[:MAX_STEM] or "job"
        for flags in (re.ASCII, re.UNICODE)
    )
    header = f'attachment; filename="{plain}{ending}"'
    return header if whole == plain else f"{header}; filename*=UTF-8''{quote(whole)}{ending}"
