"""Do the claims hold? The audit's interval over real jobs; the stopping rule over simulated ones."""

import os
from tempfile import TemporaryDirectory

import numpy as np

from app.settings import Settings
from app.store import schema
from app.store.database import Database
from benchmarks import harness  # noqa: F401 - one thread.
from cgan import Space
from cgan.export.runtime import CloneFile
from tests.library.simulated import rising_to, stop_at_target
from tests.service.inline import Service

JOBS = 200
GRID = [{"name": name, "type": "integer", "low": 0, "high": 11} for name in "xy"]


def covers(service: Service, seed: int) -> bool:
    """On a space so small that audit and training cases often coincide, where a bias would show."""
    rng, cases = np.random.default_rng(seed), Space(GRID).listing
    table = np.sin(cases @ rng.normal(0, 0.4, 2)) + rng.normal(0, 0.3, len(cases)) > 0
    donor = "system" if seed % 2 else "human"
    job = service.create(
        features=GRID,
        classes=["no", "yes"],
        donor=donor,
        budget=80,
        batch_size=40,
        audit_share=0.5,
        seed=seed,
        clone_options={"model": "networks"},
    )
    job.play(lambda case: "yes" if table[12 * case["x"] + case["y"]] else "no")
    truth = np.mean(CloneFile(job.send("GET", "/clone.onnx").content).classify(cases) == table)
    fidelity = job.status()["fidelity"]
    return fidelity["low"] <= truth <= fidelity["high"]


def main() -> None:
    rng = np.random.default_rng(0)
    for name, curve in {
        "rising to 89.9%": rising_to(0.899),
        "at 89.9% throughout": lambda _: 0.899,
        "rising to 95%": rising_to(0.95),
        "at 95% throughout": lambda _: 0.95,
    }.items():
        stops = [stop_at_target(curve, 0.9, 1000, rng) for _ in range(JOBS)]
        wrong = sum(truth is not None and truth < 0.9 for truth in stops)
        print(f"{name}: {JOBS - stops.count(None)} of {JOBS} stop, {wrong} wrongly", flush=True)
    with TemporaryDirectory() as os.environ["CGAN_HOME"]:
        schema.migrate(database := Database(Settings()))
        with Service(database) as service:
            print(
                f"the interval covers {sum(covers(service, seed) for seed in range(JOBS))} of {JOBS}"
            )


if __name__ == "__main__":
    main()
