"""One job of a service, as the client sees it."""

import json
import warnings
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from cgan.base.errors import InputError
from cgan.client.answering import Donor, OnProgress, answer_queries, play_episodes
from cgan.evidence.explanation import Comparison, Explanation
from cgan.messages.cases import Import, PredictedTable, Predictions, RemovedRows
from cgan.messages.episodes import EpisodeLease, NextStimulus
from cgan.messages.jobs import JobDetail, Round
from cgan.messages.labels import Lease, Receipt, Worksheet
from cgan.messages.people import NewToken, Role, TokenInfo
from cgan.messages.releases import ReleaseInfo, Report, TestInfo, TestPlan
from cgan.schema.labels import Answer, Skip
from cgan.schema.prediction import Prediction
from cgan.space import Case
from cgan.turing.system import DonorWithMemory

if TYPE_CHECKING:
    from cgan.client.client import Client

PREDICT_PAGE = 10_000


class Job:
    def __init__(self, client: "Client", job_id: str) -> None:
        self.client, self.id = client, job_id
        self.path = f"/v1/jobs/{quote(job_id, safe='')}"

    def status(self) -> JobDetail:
        return JobDetail(**self._json("GET"))

    def change(self, **fields: Any) -> JobDetail:
        """`budget`, `strategy`, `paused`, or any other field of `JobChange`."""
        return JobDetail(**self._json("PATCH", "", fields))

    def delete(self) -> None:
        self.client.request("DELETE", self.path, repeatable=False)

    def worksheet(self) -> Worksheet:
        return Worksheet(**self._json("GET", "/worksheet"))

    def run(self, donor: Donor | DonorWithMemory, on_progress: OnProgress = None) -> None:
        """Answer until the job is finished: with a function of a case, or a donor with memory."""
        if callable(donor):
            answer_queries(self, donor, on_progress)
        else:
            play_episodes(self, donor, on_progress)

    def lease_episode(self, wait: float = 10) -> EpisodeLease:
        return EpisodeLease(**self._json("POST", "/episodes/lease", {"wait": wait}))

    def observe(
        self, episode_id: str, step: int, observation: Mapping[str, float] | Skip
    ) -> Case | None:
        """Gives the next stimulus, or None after the last step."""
        said = (
            _response(observation)
            if isinstance(observation, Skip)
            else {"observation": observation}
        )
        path = f"/episodes/{quote(episode_id, safe='')}/steps"
        return NextStimulus(**self._json("POST", path, {"step": step} | said)).stimulus

    def lease(self, count: int = 10, wait: float = 10, lease_seconds: float | None = None) -> Lease:
        body = {"count": count, "wait": wait, "lease_seconds": lease_seconds}
        return Lease(**self._json("POST", "/queries/lease", body))

    def label(self, answers: Mapping[str, Answer]) -> Receipt:
        """Post answers by query id: all of them, or none."""
        labels = [{"query_id": id_} | _response(answer) for id_, answer in answers.items()]
        return Receipt(**self._json("POST", "/labels", {"labels": labels}))

    def correct(self, query_id: str, answer: Answer) -> Receipt:
        return Receipt(
            **self._json("PUT", f"/labels/{quote(query_id, safe='')}", _response(answer))
        )

    def add_rows(self, cases: Iterable[Mapping[str, Any]], dry_run: bool = False) -> Import:
        """Real cases. One that has a `label` key is learnt from, too."""
        rows = [
            {"case": {k: v for k, v in case.items() if k != "label"}, "label": case.get("label")}
            for case in cases
        ]
        return Import(**self._json("POST", f"/rows?dry_run={dry_run}", {"rows": rows}))

    def import_file(
        self,
        path: str | Path,
        dry_run: bool = False,
        hold_back: float | None = None,
        **options: Any,
    ) -> Import:
        """Real cases from a CSV or XLSX. The `options` are those of `FileOptions`."""
        params = _given(dry_run=dry_run, hold_back=hold_back)
        return Import(**self._json("POST", "/rows", params=params, **upload(path, options)))

    def remove_rows(self) -> int:
        """Remove every imported row, and give how many. The clone is trained afresh."""
        return RemovedRows(**self._json("DELETE", "/rows")).removed

    def predict(
        self, cases: Iterable[Mapping[str, Any]], release: str | None = None
    ) -> list[Prediction]:
        found, rest = [], iter(cases)
        while page := list(islice(rest, PREDICT_PAGE)):
            reply = self._json("POST", "/predict", {"cases": page}, params=_given(release=release))
            found += Predictions(**reply).predictions
        return found

    def predict_table(
        self, path: str | Path, release: str | None = None, **options: Any
    ) -> PredictedTable:
        """The file with the clone's decisions added, and the rows that could not be read."""
        reply = self._json(
            "POST", "/predict/file", params=_given(release=release), **upload(path, options)
        )
        return PredictedTable(**reply)

    def predict_file(self, path: str | Path, release: str | None = None, **options: Any) -> str:
        """The CSV text of `predict_table`. Rows that could not be read give a warning."""
        table = self.predict_table(path, release, **options)
        if table.unanswered:
            reasons = (f"{problem.place}: {problem.message}" for problem in table.problems)
            summary = f"No prediction for {len(table.unanswered):,} of the rows"
            warnings.warn("; ".join([summary, *reasons]), stacklevel=2)
        return table.csv

    def release(self, name: str) -> ReleaseInfo:
        return ReleaseInfo(**self._json("POST", "/releases", {"name": name}, repeatable=False))

    def test(self, release: str, dry_run: bool = False, **criteria: Any) -> TestPlan:
        """Start a test, with the fields of `TestRequest`. The donor must then answer."""
        body, params = {"release": release} | criteria, {"dry_run": dry_run}
        return TestPlan(**self._json("POST", "/tests", body, params=params, repeatable=dry_run))

    def tests(self) -> list[TestInfo]:
        return [TestInfo(**test) for test in self._json("GET", "/tests")]

    def report(self, number: int) -> Report:
        return Report(**self._json("GET", f"/tests/{number}/report.json"))

    def explain(self, release: str | None = None) -> Explanation:
        return Explanation(**self._json("GET", "/explanation", params=_given(release=release)))

    def compare(
        self, other: "Job", release: str | None = None, other_release: str | None = None
    ) -> Comparison:
        params = _given(other=other.id, release=release, other_release=other_release)
        return Comparison(**self._json("GET", "/comparison", params=params))

    def rounds(self) -> list[Round]:
        rounds: list[Round] = []
        while page := self._json("GET", f"/rounds?after={rounds[-1].version if rounds else 0}"):
            rounds += [Round(**entry) for entry in page]
        return rounds

    def add_token(self, name: str, role: Role = "labeller") -> NewToken:
        body = {"name": name, "role": role}
        return NewToken(
            **self.client.request("POST", f"{self.path}/tokens", body, repeatable=False).json()
        )

    def tokens(self) -> list[TokenInfo]:
        return [TokenInfo(**token) for token in self._json("GET", "/tokens")]

    def revoke_token(self, token_id: str) -> None:
        self.client.request("DELETE", f"{self.path}/tokens/{quote(token_id, safe='')}")

    def download(self, path: str | Path = "clone.onnx", release: str | None = None) -> Path:
        """By the name's ending: the clone (.onnx, .c, .py), its rules (.st), or the labels (.csv)."""
        target, form = Path(path), Path(path).suffix.lower()
        if form not in (".onnx", ".c", ".py", ".st", ".csv"):
            raise InputError("must end in .onnx, .c, .py, .st or .csv", str(path))
        labels = f"releases/{quote(release, safe='')}/data.csv" if release else "labels.csv"
        resource = f"{self.path}/{labels if form == '.csv' else f'clone{form}'}"
        target.write_bytes(
            self.client.request("GET", resource, params=_given(release=release)).content
        )
        return target

    def _json(self, method: str, path: str = "", body: object = None, **options: Any) -> Any:
        return self.client.request(method, self.path + path, body, **options).json()


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def upload(path: str | Path, options: dict[str, Any]) -> dict[str, Any]:
    fields = _given(**options | {"columns": json.dumps(options.get("columns") or {})})
    return {"files": {"file": ("table", Path(path).read_bytes())}, "data": fields}


def _response(answer: Answer) -> dict[str, object]:
    if isinstance(answer, Skip):
        return {"skip": answer.reason, "note": answer.note and answer.note.replace("\0", "")[:2000]}
    return {"probabilities": dict(answer)} if isinstance(answer, Mapping) else {"label": answer}
