"""The Turing Learning paper's set-ups: interactive against passive, on both case studies."""

import argparse
from typing import get_args

import numpy as np

from cgan.turing.coevolution import Setup, coevolve
from cgan.turing.families.state_machine import StateMachine
from cgan.turing.robot import E_PUCK, SENSORS, Robot

AGENT = np.array([0.1, 1.0, 0.2, 0.4, 0.6])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["machine", "robot"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--generations", type=int, default=1000)
    parser.add_argument("--parents", type=int, default=50)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--setups", nargs="+", choices=get_args(Setup), default=get_args(Setup))
    args = parser.parse_args()
    system, truth = (StateMachine(4), AGENT) if args.study == "machine" else (Robot(), E_PUCK)
    sizes = {"generations": args.generations, "parents": args.parents, "steps": args.steps}
    for setup in args.setups:
        found = np.array(
            [
                [*coevolve(system, truth, setup, seed=seed, **sizes)][-1]
                for seed in range(args.seeds)
            ]
        )
        if args.study == "machine":
            found[:, :2] = found[:, :2].clip(0, 1)  # As the paper reads them.
            errors = np.abs(found - truth)
            close = np.sum(errors.max(axis=1) <= 0.1)
            print(
                f"{setup}: all five within 0.1 in {close} of {args.seeds};",
                f"median errors {np.median(errors, axis=0).round(2)}",
                flush=True,
            )
        else:
            angles = np.abs(np.angle(np.exp(1j * (found - truth)[:, :SENSORS])))
            offsets = np.abs(found - truth)[:, SENSORS:]
            print(
                f"{setup}: mean bearing error by seed {angles.mean(axis=1).round(2)} rad;",
                f"mean displacement error {offsets.mean():.2f} cm",
                flush=True,
            )


if __name__ == "__main__":
    main()
