"""Plays one random job through the API, from its first question to two reports."""

import os
from contextlib import closing
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from app.settings import Settings
from app.store.core import schema
from app.store.core.database import Database
from benchmarks.false_claims import spaces
from benchmarks.false_claims.donors import CLASSES, HABITS, Donor
from cgan.base.arrays import Floats
from cgan.export.runtime import CloneFile
from tests.service.inline import Job, Service

IMPORTS = ("none", "outdated", "like job", "repeated", "none", "own export", "corner", "none")
CHANGES = (
    "none",
    "constraint",
    "class",
    "widen",
    "none",
    "budget",
    "target",
    "late constraint",
    "late widen",
    "moved limit",
    "none",
)
TRAP_CASES = 300
GOOD_ERROR = 1 / 3  # A good clone's errors and skips take up this part of what the limit allows.
GOOD_MISSES = 0.3  # And it misses no more of any class.
SAMPLING_ERROR = 0.002  # Where the truth itself is sampled, a limit is kept this far from it.


@dataclass
class Outcome:
    seed: int
    kinds: list[str]
    refused: str | None = None
    forbidden: int = 0
    """Cases that reached the donor although the job forbade them."""
    claims: list[dict[str, Any]] = field(default_factory=list)
    """Each is an interval, an exact figure or a verdict, beside the truth."""


@dataclass(frozen=True)
class Truth:
    agreement: float
    with_skips: float
    """Counting each skipped case against the clone."""
    misses: dict[str, float]


class Play:
    def __init__(self, service: Service, seed: int) -> None:
        """The seed's remainders pick the kinds, so that a run of seeds mixes them all."""
        self.service, self.rng = service, np.random.default_rng(seed)
        on_grid = seed % 3 == 0
        self.space = spaces.grid(self.rng) if on_grid else spaces.continuous(self.rng, seed)
        self.donor = Donor(self.space, HABITS[seed % len(HABITS)], self.rng)
        self.imports, self.change = IMPORTS[seed % len(IMPORTS)], CHANGES[seed % len(CHANGES)]
        kind = "grid" if on_grid else spaces.TIED[seed % len(spaces.TIED)].__name__
        self.outcome = Outcome(seed, [kind, self.donor.habit, self.imports, self.change])
        self.x_high = self.space.features[0]["high"]
        """The highest `x` that the job allows now."""
        budget = int(self.rng.integers(60, 320 if on_grid else 200))
        self.description = {
            "name": f"job {seed}",
            "features": self.space.features,
            "constraints": self.space.constraints,
            "classes": self.donor.classes,
            "donor": str(self.rng.choice(["system", "human"])),
            "budget": budget,
            "batch_size": budget // 4,
        }
        if self.change == "target":
            self.description |= {
                "target": float(self.rng.choice([0.8, 0.9])),
                "budget": 500,
                "batch_size": 50,
            }

    def run(self) -> Outcome:
        created = self.service.post("/v1/jobs", json=self.description)
        if not created.is_success:
            self.outcome.refused = created.json()["detail"]
            return self.outcome
        self.job = Job(self.service, created.json()["id"])
        self.job.train()
        self._import_before()
        self._answer(self.job, rounds=2)
        self._change_midway()
        self._answer(self.job)
        self._hold_job_to_account()
        self.job.call("POST", "/releases", {"name": "v1"})
        released_x_high = self.x_high
        self._change_after_release()
        for is_trap in self.rng.permutation([True, False]):
            self._test(bool(is_trap), min(released_x_high, self.x_high))
        return self.outcome

    def _answer(self, job: Job, rounds: int = 200) -> None:
        for _ in range(rounds):
            job.train()
            if job.status()["state"] == "paused":
                job.call("PATCH", "", {"paused": False})
            if not (queries := job.lease(100)):
                break
            cases = [query["case"] for query in queries]
            self.outcome.forbidden += sum(case["x"] > self.x_high for case in cases)
            answers = zip(queries, self.donor.answer(cases), strict=True)
            job.call("POST", "/labels", {"labels": [{"query_id": q["id"]} | a for q, a in answers]})
        job.train()

    def _import_before(self) -> None:
        if self.imports == "like job":
            other = self.service.create(
                self.description,
                target=None,
                budget=2 * self.description["batch_size"],
                audit_share=0.2,
            )
            self._answer(other)
            self._import_export(other)
        elif self.imports in ("outdated", "repeated", "corner"):
            columns = self.space.columns
            share = 0.55 if self.imports == "corner" else 1
            places = self.rng.permutation(np.flatnonzero(columns["x"] <= share * self.x_high))
            places = places[: 600 if self.space.weights is not None else 150]
            some = {name: column[places] for name, column in columns.items()}
            labels = self.donor.means(some, self.donor.limit + self.rng.choice([-0.25, 0.25]))
            rows = [
                {"case": case, "label": CLASSES[label]}
                for case, label in zip(self._cases(some), labels, strict=True)
            ]
            for _ in range(1 + (self.imports == "repeated")):
                self.job.call("POST", "/rows", {"rows": rows})

    def _import_export(self, source: Job) -> None:
        export = source.send("GET", "/labels.csv").content
        self.job.call("POST", "/rows", files={"file": ("labels.csv", export)})

    def _change_midway(self) -> None:
        if self.imports == "own export":
            self._import_export(self.job)
        if self.change == "constraint":
            self._constrain()
        elif self.change == "widen":
            self._widen()
        elif self.change == "class":
            if self.rng.random() < 0.5:
                self._answer(self.job)
            self.donor.uses_new_class = True
            more = self.description["budget"] + 2 * self.description["batch_size"]
            self.job.call("PATCH", "", {"classes": self.donor.classes, "budget": more})
        elif self.change == "budget":
            self._answer(self.job)
            self.job.call("PATCH", "", {"budget": self.description["budget"] * 3 // 2})

    def _change_after_release(self) -> None:
        if self.change == "late constraint":
            self._constrain()
        elif self.change == "late widen":
            self._widen()
        elif self.change == "moved limit":
            self.donor.limit += self.rng.choice([-0.2, 0.2])

    def _constrain(self) -> None:
        self.x_high = max(1, self.x_high // 2)
        self.job.call(
            "PATCH", "", {"constraints": [*self.space.constraints, f"x <= {self.x_high}"]}
        )

    def _widen(self) -> None:
        self.x_high *= 2
        x, *others = self.space.features
        self.job.call("PATCH", "", {"features": [x | {"high": self.x_high}, *others]})

    def _hold_job_to_account(self) -> None:
        status = self.job.status()
        if fidelity := status["fidelity"]:
            truth = self._truth(None, self.x_high).agreement
            kind = "exact" if fidelity["exact"] else "audit"
            self._note(kind, truth, low=fidelity["low"], high=fidelity["high"])
        for test in self.job.call("GET", "/tests"):
            truth = self._truth(test["release"], self.x_high).agreement
            self._note("target", truth, limit=status["target"], verdict=test["verdict"])

    def _test(self, is_trap: bool, x_high: float) -> None:
        """A trap's limit is just beyond the clone. The other is one that a good clone meets."""
        truth, classes = self._truth("v1", x_high), {}
        limit = 1 - max(0.05, (1 - truth.with_skips) / GOOD_ERROR)
        if is_trap and truth.agreement < 0.99:
            limit = min(truth.agreement + self.rng.uniform(SAMPLING_ERROR, 0.02), 0.995)
        elif is_trap or limit < 0.3:
            return
        if is_trap and self.rng.random() < 0.3 and (missed := truth.misses.get("low", 0)) > 0.02:
            limit, classes = 0.3, {"low": {"most_misses": 0.9 * missed}}
        if is_trap:  # Waived, so that only the bounds stand between this clone and a pass.
            classes = {name: {"most_misses": 1} for name in self.donor.classes} | classes
        asked = {"release": "v1", "least_agreement": limit, "classes": classes}
        sized = self.job.send("POST", "/tests?dry_run=true", asked)
        if not sized.is_success:
            self.outcome.refused = sized.json()["detail"]
            return
        count = TRAP_CASES if is_trap else sized.json()["needs"]["advised"]
        number = self.job.call("POST", "/tests", asked | {"cases": count})["number"]
        self._answer(self.job)
        report = self.job.call("GET", f"/tests/{number}/report.json")

        # A report that names no bounds speaks of the job's.
        stated = report.get("scope", {}).get("features", [{"high": self.x_high}])[0]["high"]
        if min(stated, self.x_high) != x_high:
            truth = self._truth("v1", min(stated, self.x_high))
        rate = report["findings"]["groups"]["uniform"]["agreement"]
        self._note("test", truth.agreement, low=rate["low"], high=rate["high"])
        missing = any(truth.misses.get(n, 0) > one["most_misses"] for n, one in classes.items())
        if missing or truth.agreement < limit:
            kind = "bad clone"
        else:
            keeps_classes = all(truth.misses.get(n, 1) <= GOOD_MISSES for n in self.donor.classes)
            kind = "good clone" if keeps_classes else "clone that loses a class"
        self._note(
            kind,
            truth.agreement,
            limit=limit,
            verdict=report["verdict"],
            reasons=report["findings"]["reasons"],
        )

    def _truth(self, release: str | None, x_high: float) -> Truth:
        """Of the downloaded file, against the donor's fresh answers on the stated population."""
        columns = self.space.columns
        kept = (columns["x"] <= x_high) & ~self.donor.impossible(columns)
        columns = {name: column[kept] for name, column in columns.items()}
        weights: Floats = (
            np.ones(kept.sum()) if self.space.weights is None else self.space.weights[kept]
        )
        weights = weights / weights.sum()
        pinned = {"release": release} if release else {}
        guesses = self._guesses(self.job.send("GET", "/clone.onnx", params=pinned).content, columns)
        chances = self.donor.chances(columns, guesses)
        agrees = chances[np.arange(len(guesses)), guesses]
        misses = {
            name: float(weights @ (chances[:, index] * (guesses != index)) / share)
            for index, name in enumerate(CLASSES)
            if (share := weights @ chances[:, index])
        }
        with_skips = weights @ (agrees * (1 - self.donor.skips(columns)))
        return Truth(float(weights @ agrees), float(with_skips), misses)

    def _guesses(self, onnx: bytes, columns: spaces.Columns) -> np.ndarray:
        clone = CloneFile(onnx)
        numbers = np.column_stack([columns[f["name"]] for f in self.space.features]).astype(float)
        return np.array([CLASSES.index(name) for name in clone.classes])[clone.classify(numbers)]

    def _cases(self, columns: spaces.Columns) -> list[dict[str, Any]]:
        by_feature = {
            f["name"]: [f["values"][v] if "values" in f else v for v in columns[f["name"]].tolist()]
            for f in self.space.features
        }
        return [
            dict(zip(by_feature, row, strict=True))
            for row in zip(*by_feature.values(), strict=True)
        ]

    def _note(self, kind: str, truth: float, **said: Any) -> None:
        self.outcome.claims.append({"kind": kind, "truth": truth} | said)


def play_alone(seed: int) -> Outcome:
    """In a service of its own."""
    with TemporaryDirectory() as os.environ["CGAN_HOME"], closing(Database(Settings())) as database:
        schema.migrate(database)
        with Service(database) as service:
            return Play(service, seed).run()
