"""One job of a service, as the client sees it."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from cgan.base.errors import InputError
from cgan.client.answering import OnProgress, answer_queries, play_episodes
from cgan.client.answers import as_answer
from cgan.client.base import BaseClient
from cgan.client.encoding import (
    answer_fields,
    path_segment,
    row_fields,
    upload,
    with_nulls,
    without_none,
)
from cgan.evidence.explanation import Comparison, Explanation
from cgan.messages.cases import PredictedTable, Predictions
from cgan.messages.episodes import EpisodeLease, NextStimulus
from cgan.messages.imports import Import, RemovedRows
from cgan.messages.jobs import JobDetail, Round
from cgan.messages.labels import Lease, Receipt, Worksheet
from cgan.messages.people import NewToken, Role, TokenInfo
from cgan.messages.releases import ReleaseInfo, Report, TestInfo, TestPlan
from cgan.schema.labels import Answer, Skip
from cgan.schema.outputs import Output, output_of
from cgan.schema.prediction import AnyPrediction
from cgan.space import Case
from cgan.turing.system import DonorWithMemory

CASES_PER_REQUEST = 10_000
DOWNLOAD_SUFFIXES = (".onnx", ".c", ".py", ".st", ".csv")


class Job:
    """A job on the service. Get one from `Client.create_job` or `Client.job`.

    Every method asks the service, and raises `ServiceError` if that refuses or stays away. Besides
    the statuses that a method names, 401 means a wrong token, 403 a token whose role does not allow
    the call, and 404 an unknown job, release or test.

    An *answer* is a `Skip`, or else:

    - with `classes`: a class, or probabilities by class. 1, 1.0 and True all mean the class "1".
    - with `outputs`: their values by name, or in order, or the bare value of a lone output.

    NumPy's and pandas' types will do for all of these.

    Attributes:
        client: The client that it came from.
        id: The job's id.
        path: Its path in the API, `/v1/jobs/ID`, for use with `client.request`.
    """

    def __init__(self, client: BaseClient, job_id: str) -> None:
        self.client = client
        self.id = job_id
        self.path = f"/v1/jobs/{path_segment(job_id)}"

    # The job itself

    def status(self) -> JobDetail:
        """The job's state, counts, measured agreement and learning curve, and its description."""
        return JobDetail(**self._json("GET"))

    def change(self, **fields: Any) -> JobDetail:
        """Change the job, and return its new status.

        Args:
            **fields: Any of `JobChange`, such as `budget`, `rules` or `paused`.

        Raises:
            ServiceError: 422 if the change is not allowed; 409 if `revision` is given and outdated.
        """
        return JobDetail(**self._json("PATCH", body=fields))

    def delete(self) -> None:
        """Remove the job for good, with its answers, its clone and its releases."""
        self.client.request("DELETE", self.path, repeatable=False)

    def rounds(self) -> list[Round]:
        """The figures of each round of training, oldest first."""
        rounds: list[Round] = []
        last_version = 0
        while page := self._json("GET", "/rounds", params={"after": last_version}):
            rounds += [Round(**entry) for entry in page]
            last_version = rounds[-1].version
        return rounds

    # Answering

    def worksheet(self) -> Worksheet:
        """What a labeller may know of the job: its features, classes or outputs, and progress."""
        return Worksheet(**self._json("GET", "/worksheet"))

    def run(
        self,
        donor: Callable[[dict[str, Any]], object] | DonorWithMemory,
        on_progress: OnProgress = None,
    ) -> None:
        """Have a donor answer until the job is finished.

        An error of the donor's own passes through, after its earlier answers have been posted.

        Args:
            donor: A function that takes a case as a dict, and gives an answer. For a job of kind
                `behaviour`, an object with `reset()` and `step(stimulus)`.
            on_progress: Called with the job's `Progress` after each lease.

        Raises:
            ServiceError: If an answer is refused, or if the job is paused or fails.
            InputError: If the donor gives values without names, and not one for each output.
        """
        if callable(donor):
            answer_queries(self, lambda case: self._as_answer(donor(case)), on_progress)
        else:
            play_episodes(self, donor, on_progress)

    def lease(self, count: int = 10, wait: float = 10, lease_seconds: float | None = None) -> Lease:
        """Take queries to answer. Nobody else is offered them until the lease runs out.

        Args:
            count: The most queries to take.
            wait: Seconds to wait for at least one; 60 at most.
            lease_seconds: How long the lease lasts: by default 30 for a system, 600 for a human.

        Returns:
            The queries, and the job's state. No queries while it is `running` means "ask again".
        """
        body = {"count": count, "wait": wait, "lease_seconds": lease_seconds}
        return Lease(**self._json("POST", "/queries/lease", body))

    def label(self, answers: Mapping[str, object]) -> Receipt:
        """Store answers: all of them, or none.

        Args:
            answers: By query id.

        Returns:
            How many were stored, and how many had been stored before.

        Raises:
            ServiceError: 422 if an answer is wrong; 409 if it differs from your earlier one, for
                which there is `correct`. Its `fields` give the answer's index, as in `labels.3`.
        """
        labels = [
            {"query_id": query_id} | answer_fields(self._as_answer(answer))
            for query_id, answer in answers.items()
        ]
        return Receipt(**self._json("POST", "/labels", {"labels": labels}))

    def correct(self, query_id: str, answer: object) -> Receipt:
        """Replace the answer to a query. The clone is trained afresh without the old one.

        Raises:
            ServiceError: 422 if the answer is wrong.
        """
        path = f"/labels/{path_segment(query_id)}"
        return Receipt(**self._json("PUT", path, answer_fields(self._as_answer(answer))))

    def lease_episode(self, wait: float = 10) -> EpisodeLease:
        """Take an episode to play on a donor with memory.

        Args:
            wait: Seconds to wait for one; 60 at most.

        Returns:
            At most one episode, with its first stimulus, and the job's state.
        """
        return EpisodeLease(**self._json("POST", "/episodes/lease", {"wait": wait}))

    def observe(
        self, episode_id: str, step: int, observation: Mapping[str, float] | Skip
    ) -> Case | None:
        """Post what the donor did in one step of an episode.

        Args:
            step: Counted from 0.
            observation: A number for each observation's name, or `Skip("fault")`, which voids the
                episode.

        Returns:
            The next stimulus, or None after the last step.

        Raises:
            ServiceError: 409 if the step is out of turn, as after the lease has run out.
        """
        body: dict[str, object] = {"step": step}
        if isinstance(observation, Skip):
            body |= answer_fields(observation)
        else:
            body["observation"] = observation
        path = f"/episodes/{path_segment(episode_id)}/steps"
        return NextStimulus(**self._json("POST", path, body)).stimulus

    # Past records

    def add_rows(self, cases: Iterable[Mapping[str, Any]], dry_run: bool = False) -> Import:
        """Give the job real cases. They cost no budget.

        Args:
            cases: A value for each feature. A case that also has a `label` key, or one for each
                output, is learnt from.
            dry_run: Only check them, and list what is wrong in the result's `problems`.

        Returns:
            Counts of the rows, a preview, and `notes` on what was chosen or changed.

        Raises:
            ServiceError: 422 if any row has a problem, unless in a dry run. Nothing is stored.
        """
        body = {"rows": [row_fields(case, self._output) for case in cases]}
        return Import(**self._json("POST", "/rows", body, params={"dry_run": dry_run}))

    def import_file(
        self,
        path: str | Path,
        dry_run: bool = False,
        hold_back: float | None = None,
        **options: Any,
    ) -> Import:
        """Give the job the real cases in a file. The result and errors are those of `add_rows`.

        Args:
            path: A CSV or XLSX file with a column for each feature and, optionally, for `label`
                or each output.
            dry_run: Only check the file.
            hold_back: The share of its cases, from 0 to 1, to keep for tests and not to learn.
            **options: How to read it: `columns`, `sheet`, `header_row`, `encoding`, `decimal`.
        """
        params = without_none(dry_run=dry_run, hold_back=hold_back)
        return Import(**self._json("POST", "/rows", params=params, **upload(path, options)))

    def remove_rows(self) -> int:
        """Remove every imported row, and return how many. The clone is trained afresh."""
        return RemovedRows(**self._json("DELETE", "/rows")).removed

    # Using the clone

    def predict(
        self,
        cases: Iterable[Mapping[str, Any]],
        release: str | None = None,
        carry: Sequence[str] = (),
    ) -> list[AnyPrediction]:
        """Have the clone decide cases.

        Args:
            cases: A value for each feature; None or NaN for a null. Any number of them; they are
                sent in parts.
            release: The name of a release to use, in place of the latest clone.
            carry: Further keys that the cases may have, such as a serial number.

        Returns:
            For each case in order: its `label`, its `probabilities`, and whether it is `in_range`.
            In a job with `outputs`: these, with `intervals` for numbers and `probabilities` for
            the others.

        Raises:
            ServiceError: 422 if a case is wrong; 409 if there is no clone yet.
        """
        params = without_none(release=release)
        remaining = map(with_nulls, cases)
        predictions: list[AnyPrediction] = []
        while part := list(islice(remaining, CASES_PER_REQUEST)):
            body = without_none(cases=part, carry=list(carry) or None)
            reply = self._json("POST", "/predict", body, params=params)
            predictions += Predictions(**reply).predictions
        return predictions

    def predict_table(
        self, path: str | Path, release: str | None = None, **options: Any
    ) -> PredictedTable:
        """Have the clone decide the rows of a file.

        Args:
            path: A CSV or XLSX file with a column for each feature.
            release: The name of a release to use, in place of the latest clone.
            **options: How to read it: `columns`, `sheet`, `header_row`, `encoding`, `decimal`.

        Returns:
            The file as `csv` text with the decisions added, and the rows that are `unanswered`.

        Raises:
            ServiceError: 422 if no row can be read; 409 if there is no clone yet.
        """
        params = without_none(release=release)
        reply = self._json("POST", "/predict/file", params=params, **upload(path, options))
        return PredictedTable(**reply)

    def predict_file(self, path: str | Path, release: str | None = None, **options: Any) -> str:
        """As `predict_table`, but return only the CSV text, and warn of unanswered rows."""
        table = self.predict_table(path, release, **options)
        if table.unanswered:
            summary = f"No prediction for {len(table.unanswered):,} of the rows"
            reasons = [f"{problem.place}: {problem.message}" for problem in table.problems]
            warnings.warn("; ".join([summary, *reasons]), stacklevel=2)
        return table.csv

    def download(self, path: str | Path = "clone.onnx", release: str | None = None) -> Path:
        """Save the clone or the labels in a file, and return its path.

        Args:
            path: Its suffix says what to save: the clone (.onnx, .c or .py), its rules as
                Structured Text (.st), or the labels (.csv). An existing file is overwritten.
            release: The name of a release to use. Its .csv holds all that it learnt from.

        Raises:
            InputError: If the suffix is none of these.
            ServiceError: 409 if there is no clone yet.
        """
        target = Path(path)
        suffix = target.suffix.lower()
        if suffix not in DOWNLOAD_SUFFIXES:
            raise InputError("must end in .onnx, .c, .py, .st or .csv", str(path))
        if suffix != ".csv":
            resource = f"clone{suffix}"
        elif release:
            resource = f"releases/{path_segment(release)}/data.csv"
        else:
            resource = "labels.csv"
        params = without_none(release=release)
        reply = self.client.request("GET", f"{self.path}/{resource}", params=params)
        target.write_bytes(reply.content)
        return target

    # Evidence

    def release(self, name: str) -> ReleaseInfo:
        """Freeze the present clone under a name, so that it can be tested and exported.

        Args:
            name: Up to 64 letters, digits, points, dashes and underscores, as in "v1".

        Returns:
            Its version, and the SHA-256 of its file and of its training data.

        Raises:
            ServiceError: 409 if the name is taken, or if there is no clone yet.
        """
        return ReleaseInfo(**self._json("POST", "/releases", {"name": name}, repeatable=False))

    def test(self, release: str, dry_run: bool = False, **criteria: Any) -> TestPlan:
        """Start an acceptance test of a release. The donor must then answer, as with `run`.

        Args:
            release: Its name.
            dry_run: Only return the plan.
            **criteria: Fields of `TestRequest`: `least_agreement`, and optionally limits for single
                `classes` and the number of `cases`.

        Returns:
            The test's `number`, and how many cases it asks.

        Raises:
            ServiceError: 422 if the criteria are wrong; 409 if another test is running.
        """
        body = {"release": release} | criteria
        reply = self._json("POST", "/tests", body, params={"dry_run": dry_run}, repeatable=dry_run)
        return TestPlan(**reply)

    def tests(self) -> list[TestInfo]:
        """Every acceptance test of the job with its `result`, oldest first."""
        return [TestInfo(**test) for test in self._json("GET", "/tests")]

    def report(self, number: int) -> Report:
        """The verdict and the findings of an acceptance test.

        Args:
            number: The test's, counted from 1.

        Raises:
            ServiceError: 409 if the test is still running.
        """
        return Report(**self._json("GET", f"/tests/{number}/report.json"))

    def explain(self, release: str | None = None) -> Explanation:
        """Say what the clone does.

        Args:
            release: The name of a release to use, in place of the latest clone.

        Returns:
            Each feature's `importance`, a short list of `rules`, and their `agreement` with it.

        Raises:
            ServiceError: 409 if there is no clone yet.
        """
        params = without_none(release=release)
        return Explanation(**self._json("GET", "/explanation", params=params))

    def compare(
        self, other: "Job", release: str | None = None, other_release: str | None = None
    ) -> Comparison:
        """Say where this job's clone and another's decide differently.

        Args:
            other: A job with the same features. It may be this one, to compare two releases.
            release: The name of a release of this job, in place of its latest clone.
            other_release: The same for the other job.

        Returns:
            The share of cases on which they are `differing`, and the `regions` where they are.

        Raises:
            ServiceError: If the features differ, or if either job has no clone yet.
        """
        params = without_none(other=other.id, release=release, other_release=other_release)
        return Comparison(**self._json("GET", "/comparison", params=params))

    # People

    def add_token(self, name: str, role: Role = "labeller") -> NewToken:
        """Give a person or a system access to this job alone.

        Args:
            name: The author of its answers. Tokens with the same name are the same person.
            role: A "labeller" answers queries. A "viewer" sees the status, and predicts.

        Returns:
            The secret `token`, shown only this once, and the `link` to its holder's page.
        """
        body = {"name": name, "role": role}
        return NewToken(**self._json("POST", "/tokens", body, repeatable=False))

    def tokens(self) -> list[TokenInfo]:
        """The job's tokens, revoked ones included, without their secrets."""
        return [TokenInfo(**token) for token in self._json("GET", "/tokens")]

    def revoke_token(self, token_id: str) -> None:
        """End a token's access. Its answers stay.

        Args:
            token_id: Its `id`, as `tokens` lists it; not the secret.
        """
        self.client.request("DELETE", f"{self.path}/tokens/{path_segment(token_id)}")

    @cached_property
    def _output(self) -> Output:
        """Only to tell what an answer means, which no change of the job alters."""
        sheet = self.worksheet()
        return output_of(sheet.outputs or sheet.classes)

    def _as_answer(self, given: object) -> Answer:
        return given if isinstance(given, Skip) else as_answer(given, self._output)

    def _json(self, method: str, path: str = "", body: object = None, **options: Any) -> Any:
        return self.client.request(method, self.path + path, body, **options).json()
