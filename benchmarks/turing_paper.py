"""The Turing Learning paper's set-ups: interactive against passive, on both case studies."""

import argparse
from typing import get_args

import numpy as np

from cgan.turing.coevolution import Setup, coevolve
from cgan.turing.families.state_machine import StateMachine
from cgan.turing.robot import E_PUCK, SENSORS, Robot

AGENT = np.array([0.1, 1.0, 0.2, 0.4, 0.6])


def machine_errors(found: np.ndarray) -> str:
    """`found` is [seeds, parameters]."""
    chances = found[:, :2].clip(0, 1)  # As the paper reads them.
    errors = np.abs(np.column_stack([chances, found[:, 2:]]) - AGENT)
    close = np.sum(errors.max(axis=1) <= 0.1)
    medians = np.median(errors, axis=0).round(2)
    return f"all five within 0.1 in {close} of {len(found)}; median errors {medians}"


def robot_errors(found: np.ndarray) -> str:
    """`found` is [seeds, parameters]."""
    turns, displacements = np.hsplit(found - E_PUCK, [SENSORS])
    angles = np.abs(np.angle(np.exp(1j * turns)))  # The shorter way round.
    return (
        f"mean bearing error by seed {angles.mean(axis=1).round(2)} rad; "
        f"mean displacement error {np.abs(displacements).mean():.2f} cm"
    )


STUDIES = {
    "machine": (StateMachine(4), AGENT, machine_errors),
    "robot": (Robot(), E_PUCK, robot_errors),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=list(STUDIES))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--generations", type=int, default=1000)
    parser.add_argument("--parents", type=int, default=50)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--setups", nargs="+", choices=get_args(Setup), default=get_args(Setup))
    args = parser.parse_args()
    system, truth, errors = STUDIES[args.study]
    sizes = {"generations": args.generations, "parents": args.parents, "steps": args.steps}
    for setup in args.setups:
        found = []
        for seed in range(args.seeds):
            *_, best = coevolve(system, truth, setup, seed=seed, **sizes)
            found.append(best)
        print(f"{setup}: {errors(np.array(found))}", flush=True)


if __name__ == "__main__":
    main()
