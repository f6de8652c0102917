"""The ledger: stores answers, and settles queries and the budget by them."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select, update

from app.store import budget, jobs, lessons
from app.store.database import Session, now
from app.store.errors import ConflictError, NotFoundError
from app.store.tables import OPEN, OWNER, Answer, Job, Offer, Query, Said
from cgan.base.errors import InputError
from cgan.messages.labels import LabelEntry, Receipt, Response
from cgan.schema import labels
from cgan.schema.outputs import CategoryOutput

POSTPONING = ("later", "fault")
MAX_POSTPONEMENTS = 3
POSTPONED_SECONDS = 60
MAX_SKIPS_IN_A_ROW = 50
QUIET_SECONDS = 2  # A system's half-answered batch is learnt only if the donor falls silent.


def post(session: Session, job: Job, author: str, entries: Sequence[LabelEntry]) -> Receipt:
    """Store all the entries, or raise and store none."""
    ledger = _Ledger(session, job, author, [entry.query_id for entry in entries])
    stored = 0
    for index, entry in enumerate(entries):
        try:
            stored += ledger.post(entry)
        except InputError as error:
            raise error.within("labels", index) from None
    if stored:
        ledger.close()
    return Receipt(stored=stored, duplicates=len(entries) - stored)


def correct(session: Session, job: Job, author: str, query_id: str, response: Response) -> Receipt:
    ledger = _Ledger(session, job, author, [query_id])
    if stored := ledger.correct(query_id, response):
        jobs.want(session, job)
    return Receipt(stored=stored, duplicates=not stored)


def rule(session: Session, job: Job, query: Query, label: str) -> bool:
    """Make a class the owner's word on an answered query. Gives whether that overruled it."""
    if correct(session, job, OWNER, query.id, Response(label=label)).stored:
        return True
    _Ledger(session, job, OWNER, [query.id]).confirm(query)
    return False


def reinstate(session: Session, job: Job, query: Query) -> bool:
    """Put its author's answer back, if the owner ruled on it. Gives whether it differs."""
    if query.state != "answered" or query.author is None:
        return False
    if reinstated := _Ledger(session, job, query.author, [query.id]).reinstate(query):
        jobs.want(session, job)
    return reinstated


def as_said(answer: labels.Answer, classes: Sequence[str]) -> Said:
    if isinstance(answer, labels.Skip):
        return {"skip": answer.reason}
    shares = CategoryOutput(tuple(classes)).encode(answer)
    best = classes[shares.index(max(shares))]
    given = {name: share for name, share in zip(classes, shares, strict=True) if share}
    return {"label": best} if len(given) == 1 else {"label": best, "probabilities": given}


class _Ledger:
    """One author's dealings with some queries, under the job's lock."""

    def __init__(self, session: Session, job: Job, author: str, query_ids: list[str]) -> None:
        self.session, self.job, self.author, self.moment = session, job, author, now(session)
        found = session.scalars(select(Query).where(Query.id.in_(query_ids)))
        self.queries = {query.id: query for query in found if query.job_id == job.id}
        offers = select(Offer).where(Offer.query_id.in_(query_ids), Offer.author == author)
        self.offers = {offer.query_id: offer for offer in session.scalars(offers)}
        self._last_skip = ""
        self.history: dict[str, list[Answer]] = defaultdict(list)
        answers = select(Answer).where(Answer.query_id.in_(query_ids)).order_by(Answer.id)
        for answer in session.scalars(answers):
            self.history[answer.query_id].append(answer)

    def post(self, entry: LabelEntry) -> bool:
        """Whether the entry was new."""
        said = as_said(entry.answer, self.job.description["classes"])
        if entry.query_id not in self.queries or entry.query_id not in self.offers:
            raise InputError("was not leased to you in this job", "query_id")
        query, own = self.queries[entry.query_id], self._own(entry.query_id)
        if entry.skip in POSTPONING:
            return not own and self._postpone(query, said, entry.note)
        if any(answer.said == said for answer in own):
            return False
        if own:
            raise ConflictError("has another answer from you; correct it with PUT", "query_id")
        answer = self._append(query, said, entry.note)
        unclaimed = query.state == "cancelled" or (query.said or {}).get("skip") in POSTPONING
        if query.state in OPEN or (unclaimed and budget.make_room(self.session, self.job)):
            answer.counts, query.author = True, self.author
            self._settle(query, said, blind=True)
        return True

    def correct(self, query_id: str, response: Response) -> bool:
        """The owner may overrule anyone; others correct only themselves."""
        said = as_said(response.answer, self.job.description["classes"])
        if response.skip in POSTPONING:
            raise InputError("can correct an answer only to 'unsure' or 'impossible'", "skip")
        query, own = self.queries.get(query_id), self._own(query_id)
        settling = self._settling(query_id)
        decides = settling is not None and self.author in (OWNER, settling.author)
        earlier = settling if decides else own[-1] if own else None
        if query is None or earlier is None:
            raise NotFoundError("has no answer of yours to correct", "query_id")
        if earlier.said == said and response.note in (None, earlier.note or ""):
            return False
        needs_room = decides and "label" in said and query.state != "answered"
        if needs_room and not budget.make_room(self.session, self.job, self.author):
            raise ConflictError("is spent, and a skip holds no place in it; raise it", "budget")
        self._append(query, said, response.note or None, earlier).counts = decides
        if decides and said != query.said:
            query.corrected = True
            self._settle(query, said, blind=self.author != OWNER)
            self._reopen_review(query)
        return True

    def confirm(self, query: Query) -> None:
        """Adopt the answer that counts, so that a correction by its author no longer moves it."""
        settling = self._settling(query.id)
        if settling and settling.author != self.author:
            self._append(query, settling.said, settling.note, settling).counts = True

    def reinstate(self, query: Query) -> bool:
        ruling, own = self._settling(query.id), self._own(query.id)
        if ruling is None or ruling.author == self.author:
            return False
        last = own[-1]
        again = self._append(query, last.said, last.note, ruling)
        again.counts, again.created_at = True, last.created_at
        query.corrected = any(answer.said != last.said for answer in own)
        if last.said == ruling.said:
            return False
        self._settle(query, last.said, blind=False)
        return True

    def close(self) -> None:
        job = self.job
        if job.skips_in_a_row >= MAX_SKIPS_IN_A_ROW and job.state == "running":
            run = f"the donor skipped {job.skips_in_a_row} queries in a row"
            jobs.pause(job, f"{run}, the last as {self._last_skip}")
        system = job.description["donor"] == "system"
        mid_batch = system and job.summary.get("clone") and jobs.open_queries(self.session, job)
        jobs.want(self.session, job, delay=QUIET_SECONDS if mid_batch else 0)

    def _reopen_review(self, query: Query) -> None:
        """What the owner let stand was another answer."""
        if query.reviewed:
            same_case = update(Query).where(Query.case_id == query.case_id)
            self.session.execute(same_case.values(reviewed=False))

    def _settling(self, query_id: str) -> Answer | None:
        return next((answer for answer in reversed(self.history[query_id]) if answer.counts), None)

    def _own(self, query_id: str) -> list[Answer]:
        answers = [answer for answer in self.history[query_id] if answer.author == self.author]
        return [answer for answer in answers if answer.said.get("skip") not in POSTPONING]

    def _append(
        self, query: Query, said: Said, note: str | None, supersedes: Answer | None = None
    ) -> Answer:
        answer = Answer(
            job_id=self.job.id,
            query_id=query.id,
            author=self.author,
            said=said,
            note=note,
            created_at=self.moment,
            supersedes=supersedes.id if supersedes else None,
        )
        self.session.add(answer)
        self.history[query.id].append(answer)
        if supersedes and supersedes.said == said:
            return answer  # Only the note is new.
        if "skip" in said:
            self.job.skips += 1
            self.job.skips_in_a_row += 1
            self._last_skip = repr(said["skip"]) + (f": {note}" if note else "")
        else:
            self.job.skips_in_a_row = 0
        return answer

    def _postpone(self, query: Query, said: Said, note: str | None) -> bool:
        if self.offers[query.id].postponed:
            return False
        self.offers[query.id].postponed = True
        answer = self._append(query, said, note)
        if query.state == "leased" and query.holder == self.author:
            query.holder, query.leased_until = None, self.moment + POSTPONED_SECONDS
            query.postponements += 1
            if query.postponements >= MAX_POSTPONEMENTS:
                answer.counts, query.author = True, self.author
                self._settle(query, said, blind=True)
        return True

    def _settle(self, query: Query, said: Said, blind: bool) -> None:
        lessons.withdraw(self.session, self.job, query)
        change = ("label" in said) - (query.state == "answered")
        if query.purpose == "test":
            self.job.test_labels += change
        elif query.purpose == "audit":
            self.job.audit_labels += change
        else:
            self.job.training_labels += change
        query.state = "answered" if "label" in said else "skipped"
        query.said, query.holder = said, None
        if blind:
            query.blind = said
        lessons.teach(self.session, self.job, query)
