"""Donors that say "can't tell": how many questions they skip, and how good their clones get.

Real jobs, with the default audit. The learner was tuned on none of these donors.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np

from app.settings import Settings
from app.store.core import schema
from app.store.core.database import Database
from benchmarks import harness  # noqa: F401 - one thread.
from cgan import Space
from cgan.base.arrays import Floats, Indices
from cgan.export.runtime import CloneFile
from cgan.learning.tuning import DEFAULT_TUNING
from tests.service.inline import Service

BUDGET, BATCH = 200, 10
MAX_QUESTIONS = 400  # Skips cost no budget, so a job might otherwise go on for long.


@dataclass(frozen=True)
class Donor:
    """It grades a score into equally common classes."""

    name: str
    features: int
    score: Callable[[Floats], Floats]
    skip_chance: Callable[[Floats, Floats], Floats]
    """From the cases, and for each the share of all cases that lie nearer to a limit."""
    classes: int = 2

    def judge(self, cases: Floats) -> tuple[Indices, Floats]:
        """The class of each case, and the chance that it is skipped."""
        scores = np.sort(self.score(np.random.default_rng(0).random((20_000, self.features))))
        ranks = np.searchsorted(scores, self.score(cases)) / len(scores)
        limits = np.arange(1, self.classes) / self.classes
        nearer = 2 * len(limits) * np.abs(ranks[:, None] - limits).min(axis=1)
        return np.digitize(ranks, limits), self.skip_chance(cases, nearer)


def band(share: float) -> Callable[[Floats, Floats], Floats]:
    return lambda _, nearer: 1.0 * (nearer < share)


def wave(x: Floats) -> Floats:
    return x[:, 1] - 0.25 * np.sin(7 * x[:, 0])


def smooth(x: Floats) -> Floats:
    return np.exp(x[:, 0] - x[:, 1]) + np.sin(3 * x[:, 2]) * x[:, 3]


def worst_ratio(x: Floats) -> Floats:
    return np.maximum(x[:, 0] / (0.5 + x[:, 1]), x[:, 2])


DONORS = [
    Donor("one limit, band of 10%", 2, lambda x: x[:, 0], band(0.1)),
    Donor("wave, band of 30%", 2, wave, band(0.3)),
    Donor("four grades, band of 10%", 4, smooth, band(0.1), classes=4),
    Donor("threshold logic, band of 10%", 8, worst_ratio, band(0.1)),
    Donor("curved, band of 10%", 20, smooth, band(0.1)),
    Donor("doubt that fades with distance", 4, smooth, lambda _, near: np.exp(-near / 0.1)),
    Donor("doubt in a corner", 4, smooth, lambda x, _: 1.0 * (x[:, 1] + x[:, 3] > 1.4)),
    Donor("a fifth skipped at random", 4, smooth, lambda x, _: np.full(len(x), 0.2)),
]


def run(service: Service, donor: Donor, strategy: str, seed: int) -> tuple[int, int, float, bool]:
    """The questions, the skips, the error on cases that the donor decides, and if it paused."""
    features = [
        {"name": f"x{i}", "type": "real", "low": 0, "high": 1} for i in range(donor.features)
    ]
    space, classes = Space(features), list("abcd"[: donor.classes])
    rng = np.random.default_rng(seed)

    def answer(case: dict[str, float]) -> object:
        [label], [chance] = donor.judge(space.numbers([case]))
        return {"skip": "unsure"} if rng.random() < chance else classes[label]

    job = service.create(
        features=features,
        classes=classes,
        budget=BUDGET,
        batch_size=BATCH,
        audit_share=0.2,
        strategy={"name": strategy},
        seed=seed,
    )
    asked = len(job.play(answer, rounds=MAX_QUESTIONS // BATCH))
    cases = space.sample(20_000, np.random.default_rng(999))
    labels, chances = donor.judge(cases)
    wrong = CloneFile(job.send("GET", "/clone.onnx").content).classify(cases) != labels
    status = job.status()
    error = float(np.average(wrong, weights=1 - chances))
    return asked, status["skips"], error, status["state"] == "paused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strategy", default="basic")
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    print("| Donor | Features | Questions | Skipped | Error where it decides | Jobs paused |")
    with TemporaryDirectory() as os.environ["CGAN_HOME"]:
        schema.migrate(database := Database(Settings()))
        with Service(database, DEFAULT_TUNING) as service:
            for donor in DONORS:
                runs = [run(service, donor, options.strategy, s) for s in range(options.seeds)]
                asked, skips, errors, paused = np.array(runs).T
                print(
                    f"| {donor.name} | {donor.features} | {asked.mean():.0f}"
                    f" | {skips.sum() / asked.sum():.0%} | {errors.mean():.2%} | {paused.sum():.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
