"""Trained generators against a random pool of equal cost, with the same clone and selection."""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from pydantic import TypeAdapter

from benchmarks import harness, synthetic
from cgan.learning import Learner
from cgan.learning.acquisition import adversary, generators
from cgan.schema.strategies import DEFAULT_STRATEGY, Strategy

POOL = 9000  # As many untouched cases as take the time of 4,000 generated ones.


def measure(donor: harness.Donor, strategy: Strategy, seeds: range) -> tuple[float, float]:
    errors, began = [], time.process_time()
    for seed in seeds:
        learner = Learner(donor.space, donor.classes, strategy, seed=seed)
        list(harness.rounds(donor, learner, 300))
        errors.append(harness.error(donor, learner, donor.test_cases()))
    return float(np.mean(errors)), (time.process_time() - began) / len(seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", type=Path, help="measure this suite's donors instead")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--strategy", default=DEFAULT_STRATEGY.name)
    args = parser.parse_args()
    strategy = TypeAdapter(Strategy).validate_python({"name": args.strategy})
    own = [
        synthetic.many_features(),
        synthetic.many_features(30, 30),
        synthetic.mixture(),
        synthetic.thin_band(),
    ]
    results = []
    for donor in harness.suite(args.suite) if args.suite else own:
        trained = measure(donor, strategy, range(args.seeds))
        # A generator that takes no step stays the identity.
        with patch.object(generators, "STEPS", 0), patch.object(adversary, "CANDIDATES", POOL):
            pool = measure(donor, strategy, range(args.seeds))
        results.append((trained[0], pool[0]))
        print(
            f"{donor.name:22} generator {trained[0]:6.2%} in {trained[1]:.0f} s, "
            f"pool {pool[0]:6.2%} in {pool[1]:.0f} s",
            flush=True,
        )
    ours, theirs = (harness.mean_error(list(column)) for column in zip(*results, strict=True))
    print(f"mean error: generator {ours:.2%}, pool {theirs:.2%}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
