"""A typed client of the REST API."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
from pydantic_core import to_json

from cgan import home
from cgan.donors.loop import Donor, OnProgress, answer_queries, play_episodes
from cgan.errors import InputError, ServiceError
from cgan.evidence.explanation import Comparison, Explanation
from cgan.labels import Answer, Skip
from cgan.messages.cases import Import, PredictedTable, Predictions, Proposal
from cgan.messages.episodes import EpisodeLease, NextStimulus
from cgan.messages.jobs import JobDetail, JobPage, JobStatus, Round
from cgan.messages.labels import Lease, Receipt, Worksheet
from cgan.messages.people import NewToken, Role, TokenInfo
from cgan.messages.releases import ReleaseInfo, Report, TestInfo, TestPlan
from cgan.model import Model
from cgan.prediction import Prediction
from cgan.space import Case
from cgan.turing.system import DonorWithMemory

DEFAULT_URL = "http://127.0.0.1:8000"
PASSING_TROUBLE = (502, 503, 504)
PREDICT_PAGE = 10_000


class Client:
    """Requests that are safe to repeat are retried for `patience` seconds.

    The address and the token come from the arguments, else from CGAN_URL and CGAN_TOKEN, else from
    a service on this machine.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, patience: float = 60
    ) -> None:
        local = home.read(home.ADDRESS_FILE) or DEFAULT_URL
        self.url = (url or os.environ.get("CGAN_URL") or local).rstrip("/")
        address, self.patience = httpx.URL(self.url), patience
        on_loopback = address.host in ("127.0.0.1", "localhost", "::1")
        # This machine's token goes to this machine's service, and nowhere else.
        is_local = self.url == local or (on_loopback and address.port == httpx.URL(local).port)
        token = (
            token
            or os.environ.get("CGAN_TOKEN")
            or (is_local and home.read(home.TOKEN_FILE))
            or None
        )
        if not token:
            raise ServiceError(
                f"no token for {self.url}; start `cgan serve` here, or set CGAN_TOKEN"
            )
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(120, connect=5),
            trust_env=not on_loopback,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def create_job(
        self, description: Model | Mapping[str, Any] | None = None, **fields: Any
    ) -> "Job":
        """From a description, its fields as keywords, or both."""
        body = dict(description or {}) | fields
        return self.job(self.request("POST", "/v1/jobs", body, repeatable=False).json()["id"])

    def job(self, job_id: str) -> "Job":
        return Job(self, job_id)

    def jobs(self) -> Iterator[JobStatus]:
        """Newest first."""
        after: dict[str, str] = {}
        while True:
            page = JobPage(**self.request("GET", "/v1/jobs", params=after).json())
            yield from page.jobs
            if not page.next:
                return
            after = {"after": page.next}

    def propose(self, path: str | Path, **options: Any) -> Proposal:
        """Features and classes that fit a CSV or XLSX of past cases."""
        return Proposal(**self.request("POST", "/v1/proposals", **_upload(path, options)).json())

    def request(
        self, method: str, path: str, body: object = None, repeatable: bool = True, **options: Any
    ) -> httpx.Response:
        """Any call of the API. One that is not `repeatable` is retried only if it never left."""
        if body is not None:
            options["content"] = to_json(body, fallback=_plain)
            options["headers"] = {"Content-Type": "application/json"}
        deadline, pause = time.monotonic() + self.patience, 0.1
        while True:
            try:
                reply = self._http.request(method, path, **options)
                if reply.is_success:
                    return reply
                error, again = _refusal(reply), repeatable and reply.status_code in PASSING_TROUBLE
            except httpx.TransportError as cause:
                error = ServiceError(f"cannot reach {self.url} ({cause}); is `cgan serve` running?")
                again = repeatable or isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
            if not again or time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)
            pause = min(2 * pause, 2)


class Job:
    def __init__(self, client: Client, job_id: str) -> None:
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
        self, path: str | Path, dry_run: bool = False, hold_back: float = 0, **options: Any
    ) -> Import:
        """Real cases from a CSV or XLSX. The `options` are those of `FileOptions`."""
        params = {"dry_run": dry_run, "hold_back": hold_back}
        return Import(**self._json("POST", "/rows", params=params, **_upload(path, options)))

    def predict(
        self, cases: Iterable[Mapping[str, Any]], release: str | None = None
    ) -> list[Prediction]:
        found, rest = [], iter(cases)
        while page := list(islice(rest, PREDICT_PAGE)):
            reply = self._json("POST", "/predict", {"cases": page}, params=_given(release=release))
            found += Predictions(**reply).predictions
        return found

    def predict_file(self, path: str | Path, release: str | None = None, **options: Any) -> str:
        """The file's rows with the clone's decisions, as CSV text."""
        reply = self._json(
            "POST", "/predict/file", params=_given(release=release), **_upload(path, options)
        )
        return PredictedTable(**reply).csv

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


def _upload(path: str | Path, options: dict[str, Any]) -> dict[str, Any]:
    fields = _given(**options | {"columns": json.dumps(options.get("columns") or {})})
    return {"files": {"file": ("table", Path(path).read_bytes())}, "data": fields}


def _response(answer: Answer) -> dict[str, object]:
    if isinstance(answer, Skip):
        return {"skip": answer.reason, "note": answer.note and answer.note.replace("\0", "")[:2000]}
    return {"probabilities": dict(answer)} if isinstance(answer, Mapping) else {"label": answer}


def _plain(value: Any) -> object:
    """NumPy's numbers, as Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


def _refusal(reply: httpx.Response) -> ServiceError:
    if reply.headers.get("content-type") != "application/problem+json":
        return ServiceError(f"{reply.status_code} {reply.reason_phrase}", reply.status_code)
    problem = reply.json()
    return ServiceError(
        problem["detail"], reply.status_code, [e["field"] for e in problem["errors"]]
    )
