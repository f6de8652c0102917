"""Why a donor that asked for work got none.

A labeller is told nothing of the clone, of a colleague, or of what a case is asked for.
"""

from cgan.messages.situation import Waiting
from cgan.situation.facts import PAUSED_BY_OWNER, Work
from cgan.situation.words import cause


def waiting(work: Work, asker: str, is_owner: bool = False) -> Waiting:
    if work.state != "running":
        return _stopped(work, may_know_cause=is_owner or not work.has_human_donor)
    if work.clone_of not in (None, asker):
        text = "This job now copies another person's decisions, so there is nothing for you at the moment."
        return Waiting(code="another_is_cloned", text=text)
    if work.questions.holdings and not (work.has_more_coming or work.questions.free):
        return _held(work, asker)
    if work.step == "unattended":
        text = "The service is not working on this job, as none of its workers is running."
        return Waiting(code="no_worker", text=f"{text} Please tell the job's owner.")
    if work.budget_left <= 0:
        return Waiting(code="learning", text="All answers are in. The job is being finished.")
    return Waiting(code="learning", text=f"The next {work.questions.unit}s are being prepared.")


def _stopped(work: Work, may_know_cause: bool) -> Waiting:
    """The cause may quote a colleague's note, or an error."""
    if work.state == "finished":
        text = "All done. Thank you!" if work.has_human_donor else "The job is finished."
    elif work.reason == PAUSED_BY_OWNER:
        text = "This job is paused. It goes on when its owner resumes it."
    elif work.state == "paused" and may_know_cause:
        text = f"This job is paused, as {cause(work.reason)} It goes on when its owner resumes it."
    elif work.state == "paused":
        text = "This job has paused itself, as many cases in a row were skipped. Please tell its owner."
    elif may_know_cause:
        text = f"This job has failed, as {cause(work.reason)} It goes on when its owner retries it."
    else:
        text = "This job has stopped. Your answers are safe; please tell its owner."
    return Waiting(code=work.state, text=text)


def _held(work: Work, asker: str) -> Waiting:
    questions = f"{work.questions.unit}s"
    if all(holding.name == asker for holding in work.questions.holdings):
        text = f"The open {questions} were all given out under your name, perhaps on another device"
        return Waiting(code="yours", text=f"{text}. They come back if they are left unanswered.")
    other = "a colleague" if work.has_human_donor else "another donor"
    text = f"The open {questions} are with {other}. They come to you if they are left unanswered."
    return Waiting(code="held", text=text)
