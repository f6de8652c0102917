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
from benchmarks.false_claims.donors import DECISIONS, GRADE, HABITS, Donor
from benchmarks.false_claims.truth import Limits, Truth, truth_of
from cgan.learning.tuning import DEFAULT_TUNING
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
RULES = ("none", "true rule", "none", "none", "wrong rule")
RULE_REACH = 0.1  # The part of the range of `x` that a rule decides.
TRAP_CASES = 300
EASY_AGREEMENT = 0.3
UNSEEN = 1e-4  # Below this chance that no case contradicts a rule, the owner must have been told.
GOOD_ERROR = 1 / 3  # A good clone's errors and skips take up this part of what the limit allows.
GOOD_MISSES = 0.3  # And it misses no more of any class.
ROUNDING = 1e-9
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


class Play:
    def __init__(self, service: Service, seed: int) -> None:
        """The seed's remainders pick the kinds, so that a run of seeds mixes them all."""
        self.service, self.rng = service, np.random.default_rng(seed)
        on_grid = seed % 3 == 0
        self.space = spaces.grid(self.rng) if on_grid else spaces.continuous(self.rng, seed)
        decisions, self.rule = DECISIONS[seed % len(DECISIONS)], RULES[seed % len(RULES)]
        self.donor = Donor(self.space, HABITS[seed % len(HABITS)], decisions, self.rng)
        self.imports, self.change = IMPORTS[seed % len(IMPORTS)], CHANGES[seed % len(CHANGES)]
        kind = "grid" if on_grid else spaces.TIED[seed % len(spaces.TIED)].__name__
        kinds = [kind, self.donor.habit, self.imports, self.change, decisions, self.rule]
        self.outcome = Outcome(seed, kinds)
        self.x_high = self.space.features[0]["high"]
        """The highest `x` that the job allows now."""
        budget = int(self.rng.integers(60, 320 if on_grid else 200))
        self.description = {
            "name": f"job {seed}",
            "features": self.space.features,
            "constraints": self.space.constraints,
            **self.donor.decides,
            "donor": str(self.rng.choice(["system", "human"])),
            "budget": budget,
            "batch_size": budget // 4,
        }
        self.rule_below = RULE_REACH * self.x_high if self.rule != "none" else 0.0
        if self.rule_below:
            self.description["rules"] = [{"when": f"x < {self.rule_below}", "then": self._ruled()}]
        if self.rule == "true rule":
            self.donor.low_below = self.rule_below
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

    def _ruled(self) -> dict[str, Any]:
        """What the rule says: of several outputs, only the first."""
        supply = self.donor.supply
        if supply is None:
            return {"label": "low"}
        return {GRADE: "low"} if self.donor.has_classes else {supply.name: supply.least}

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
            old_limit = self.donor.limit + self.rng.choice([-0.25, 0.25])
            decided = zip(self._cases(some), self.donor.decisions(some, old_limit), strict=True)
            rows = [{"case": case} | decision for case, decision in decided]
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
            if self.donor.supply:
                self.donor.supply.scale_tolerance(0.7)
            more = self.description["budget"] + 2 * self.description["batch_size"]
            self.job.call("PATCH", "", self.donor.decides | {"budget": more})
        elif self.change == "budget":
            self._answer(self.job)
            self.job.call("PATCH", "", {"budget": self.description["budget"] * 3 // 2})

    def _change_after_release(self) -> None:
        if self.change.startswith("late") and (supply := self.donor.supply):
            # The job's tolerance grows, and the release must still be judged by its own.
            released = supply.description
            supply.scale_tolerance(3)
            self.job.call("PATCH", "", self.donor.decides)
            supply.description = released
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
            truth = self._truth(None, self.x_high)
            kind = "exact" if fidelity["exact"] else "audit"
            self._note(kind, truth.agreement, low=fidelity["low"], high=fidelity["high"])
            if fidelity["exact"]:
                for name, figures in fidelity.get("outputs", {}).items():
                    said = figures["agreement"]
                    self._note(kind, truth.by_output[name], low=said, high=said)
            told = "contradicted rule 1" in status["headline"]["text"]
            self._note_rule(truth, fidelity["cases"], told)
        for test in self.job.call("GET", "/tests"):
            truth = self._truth(test["release"], self.x_high).agreement
            self._note("target", truth, limit=status["target"], verdict=test["verdict"])

    def _test(self, is_trap: bool, x_high: float) -> None:
        """A trap's limit is just beyond the clone. The other is one that a good clone meets."""
        truth = self._truth("v1", x_high)
        limits = self._trap(truth) if is_trap else self._fair_limits(truth)
        if limits is None:
            return
        asked = {"release": "v1"} | self._criteria(limits)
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
        findings = report["findings"]
        uniform = findings["groups"]["uniform"]
        rate = uniform["agreement"]
        self._note("test", truth.agreement, low=rate["low"], high=rate["high"])
        for name, result in uniform.get("outputs", {}).items():
            own = result["agreement"]
            self._note("output", truth.by_output[name], low=own["low"], high=own["high"])
        told = any("contradicted rule 1" in caveat for caveat in findings["caveats"])
        self._note_rule(truth, rate["of"], told)
        if not limits.are_met_by(truth):
            kind = "bad clone"
        elif all(truth.misses.get(name, 1) <= GOOD_MISSES for name in self._classes):
            kind = "good clone"
        else:
            kind = "clone that loses a class"
        self._note(
            kind,
            truth.agreement,
            limit=limits.agreement,
            verdict=report["verdict"],
            reasons=findings["reasons"],
        )

    def _fair_limits(self, truth: Truth) -> Limits | None:
        agreement = 1 - max(0.05, (1 - truth.with_skips) / GOOD_ERROR)
        return Limits(agreement) if agreement >= EASY_AGREEMENT else None

    def _trap(self, truth: Truth) -> Limits | None:
        """Lost classes are waived, so that only the bounds stand between this clone and a pass."""
        if truth.agreement >= 0.99:
            return None
        waived = dict.fromkeys(self._classes, 1.0)
        beyond = self.rng.uniform(SAMPLING_ERROR, 0.02)
        easy = min(EASY_AGREEMENT, truth.agreement / 2 + SAMPLING_ERROR)
        choice = self.rng.random()
        if choice < 0.3 and (missed := truth.misses.get("low", 0)) > 0.02:
            return Limits(easy, misses=waived | {"low": 0.9 * missed})
        if choice > 0.6 and self.donor.supply:
            name = self.donor.supply.name
            if truth.by_output[name] < 0.97:
                return Limits(easy, waived, by_output={name: truth.by_output[name] + beyond})
        return Limits(min(truth.agreement + beyond, 0.995), waived)

    def _criteria(self, limits: Limits) -> dict[str, Any]:
        classes = {name: {"most_misses": most} for name, most in limits.misses.items()}
        if not self.donor.signals:
            return {"least_agreement": limits.agreement, "classes": classes}
        outputs: dict[str, Any] = {GRADE: {"classes": classes}} if classes else {}
        outputs |= {name: {"least_agreement": least} for name, least in limits.by_output.items()}
        return {"least_agreement": limits.agreement, "outputs": outputs}

    @property
    def _classes(self) -> list[str]:
        return self.donor.classes if self.donor.has_classes else []

    def _truth(self, release: str | None, x_high: float) -> Truth:
        pinned = {"release": release} if release else {}
        onnx = self.job.send("GET", "/clone.onnx", params=pinned).content
        return truth_of(onnx, self.donor, self.space, x_high, self.rule_below)

    def _note_rule(self, truth: Truth, cases: int, told: bool) -> None:
        """Between the two, chance decides whether the cases hold a contradiction."""
        if self.rule == "true rule" and truth.against_rule < ROUNDING:
            self._note("true rule", 0, told=told)
        elif (1 - truth.against_rule) ** cases < UNSEEN:
            self._note("wrong rule", truth.against_rule, told=told)

    def _cases(self, columns: spaces.Columns) -> list[dict[str, Any]]:
        by_feature = {
            f["name"]: [spaces.to_value(f, number) for number in columns[f["name"]].tolist()]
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
        with Service(database, DEFAULT_TUNING) as service:
            return Play(service, seed).run()
