"""The default method for donors with memory: `four` states, `six` states, or an `alarm` on Modbus."""

import argparse
import http.client
import json
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.settings import Settings
from benchmarks import harness
from cgan import Job, Label, Space
from cgan.learning import Learner
from cgan.turing.families.state_machine import StateMachine
from cgan.turing.interrogator import gene_count
from cgan.turing.learner import infer, play
from tests.donors.benches import Bench
from tests.library.machines import LatchedAlarm, Machine
from tests.programs import EXAMPLES
from tests.service.live import cgan


def machine(seed: int, states: int) -> list[float]:
    """The paper's for every fifth seed; else random, with velocities in any order."""
    if seed % 5 == 0:
        return [0.1, 1.0, *(0.2 * np.arange(1, states))]
    rng = np.random.default_rng(seed)
    velocities = rng.permutation(np.linspace(0.2, 0.95, states - 1)) + rng.uniform(
        -0.03, 0.03, states - 1
    )
    return [rng.uniform(0.05, 0.4), rng.uniform(0.5, 1), *velocities]


def play_over_http(job: Job, donor: Machine) -> None:
    """With the standard library's client: the protocol is plain HTTP."""
    connection = http.client.HTTPConnection(job.client.url.removeprefix("http://"))
    headers = {
        "Authorization": f"Bearer {Settings().owner_token()}",
        "Content-Type": "application/json",
    }

    def post(path: str, body: dict) -> dict:
        connection.request(
            "POST", f"{job.path}/episodes/{path}", json.dumps(body).encode(), headers
        )
        return json.load(connection.getresponse())

    while (lease := post("lease", {"wait": 10}))["state"] == "running":
        for episode in lease["episodes"]:
            donor.reset()
            step, stimulus = 0, episode["stimulus"]
            while stimulus:
                stimulus = post(
                    f"{episode['id']}/steps", {"step": step, "observation": donor.step(stimulus)}
                )["stimulus"]
                step += 1


def four(seeds: range, episodes: int) -> None:
    errors = []
    with harness.serving() as (client, _):
        for seed in seeds:
            truth = machine(seed, 4)
            job = client.create_job(
                kind="behaviour",
                name="four",
                model={"family": "state_machine"},
                budget=episodes,
                seed=seed,
            )
            play_over_http(job, Machine(*truth, seed=seed))
            errors.append(
                np.abs(
                    np.subtract([p.value for p in job.status().clone.parameters.values()], truth)
                ).max()
            )
            print(f"seed {seed}: largest error {errors[-1]:.3f}", flush=True)
    print(f"all five within 0.03 in {np.sum(np.array(errors) <= 0.03)} of {len(errors)}")


def six(seeds: range, episodes: int) -> None:
    family, errors = StateMachine(6), []
    for seed in seeds:
        truth, rng = machine(seed, 6), np.random.default_rng(seed)
        evolved = infer(family, Machine(*truth, seed=seed), episodes, seed=seed)
        blind = play(
            family, Machine(*truth, seed=seed), np.zeros((episodes, gene_count(family))), 100, rng
        )
        fits = evolved, family.fit(blind, None, rng)
        # A state that was never reached has only a guessed velocity, which must not count.
        errors.append(
            [np.abs(f.best - truth).max() if (f.high - f.low).max() < 1 else np.inf for f in fits]
        )
    for name, column in zip(
        ("evolved interrogators", "random stimuli"), np.transpose(errors), strict=True
    ):
        print(f"{name}: all seven within 0.05 in {np.sum(column <= 0.05)} of {len(column)}")


def alarm() -> None:
    """Judged on episodes of another sort than any it was asked: noisy drifts about the limit."""
    with harness.serving() as (client, _), TemporaryDirectory() as folder:
        bench = Bench("modbus_alarm", Path(folder))
        bench.start()
        job = client.job(cgan("create", EXAMPLES / "alarm.yaml").stdout.strip())
        cgan("donor", job.id, bench.file, "--test-bench", check=True)
        bench.stop()
        print(
            job.status().answered,
            "episodes:",
            {k: round(p.value, 2) for k, p in job.status().clone.parameters.items()},
        )
        clone = runpy.run_path(str(job.download(Path(folder, "clone.py"))))["Clone"]()
        space, traces = (
            Space(job.worksheet().features),
            client.request("GET", f"{job.path}/episodes?limit=200").json(),
        )
    steps = [
        (dict(zip(t["stimuli"], row, strict=True)), str(int(seen)))
        for t in traces
        for *row, seen in zip(*t["stimuli"].values(), t["donor"]["alarm"], strict=True)
    ]
    memoryless, rng = Learner(space, ["0", "1"]), np.random.default_rng(0)
    memoryless.learn(Label(*steps[place]) for place in rng.permutation(len(steps))[:1500])
    values = (
        (rng.uniform(55, 80, (300, 1)) + rng.normal(0, 2.5, (300, 100)).cumsum(axis=1))
        .clip(0, 120)
        .round(1)
    )
    fresh = [
        [{"value": v, "reset": int(rng.random() < 0.1)} for v in episode]
        for episode in values.tolist()
    ]

    def run(system) -> np.ndarray:
        return np.array(
            [[system.reset(), *(system.step(s)["alarm"] for s in episode)][1:] for episode in fresh]
        )

    truth = run(LatchedAlarm())  # The same logic and settings as the example controller's.
    changes = np.diff(truth, axis=1) != 0
    kinds = {
        "alarm": truth == 1,
        "quiet": truth == 0,
        "next to a change": np.pad(changes, ((0, 0), (1, 0))) | np.pad(changes, ((0, 0), (0, 1))),
    }
    guesses = {
        "clone": run(clone),
        "memoryless": np.array([[int(p.label) for p in memoryless.predict(e)] for e in fresh]),
    }
    for name, guess in guesses.items():
        print(
            f"{name}:",
            ", ".join(
                f"{kind} {np.mean((guess == truth)[where]):.2%}" for kind, where in kinds.items()
            ),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["four", "six", "alarm"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--episodes", type=int, default=100)
    args = parser.parse_args()
    if args.study == "alarm":
        alarm()
    else:
        (four if args.study == "four" else six)(range(args.seeds), args.episodes)


if __name__ == "__main__":
    main()
