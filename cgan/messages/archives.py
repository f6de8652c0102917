"""Jobs that came from another installation."""

from datetime import datetime

from cgan.messages.base import Reply


class Arrival(Reply):
    """One opening of the job from an archive."""

    exported_at: datetime
    opened_at: datetime
    sha256: str
    """Of the archive, to compare with the file as it was exported."""
    held_test: bool
    """Whether the report's test had begun by then, so that its record rests on the archive."""
