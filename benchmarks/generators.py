"""Trained generators against a random pool of equal cost, with the same clone and selection."""

import argparse
import time
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from benchmarks import harness, synthetic
from cgan.learning import Learner, Tuning
from cgan.learning.tuning import CloningGanTuning, GeneratorTuning
from cgan.schema.strategies import DEFAULT_STRATEGY, Strategy

# A generator that takes no step stays the identity, and this many untouched cases take the time of
# the generated ones.
POOL = Tuning(
    generators=GeneratorTuning(steps=0),
    cloning_gan=CloningGanTuning(candidates=(4000, 9000), doubtful_candidates=200),
)


def measure(
    donor: harness.Donor, strategy: Strategy, tuning: Tuning, seeds: range
) -> tuple[float, float]:
    """The mean error at 300 labels, and the seconds that a run takes."""
    errors = []
    began = time.process_time()
    for seed in seeds:
        learner = Learner(donor.space, donor.classes, strategy, seed=seed, tuning=tuning)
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
        synthetic.many_features(20, 12),
        synthetic.mixture(),
        synthetic.thin_band(),
    ]
    results = []
    for donor in harness.suite(args.suite) if args.suite else own:
        trained_error, trained_seconds = measure(donor, strategy, Tuning(), range(args.seeds))
        pool_error, pool_seconds = measure(donor, strategy, POOL, range(args.seeds))
        results.append((trained_error, pool_error))
        print(
            f"{donor.name:22} generator {trained_error:6.2%} in {trained_seconds:.0f} s, "
            f"pool {pool_error:6.2%} in {pool_seconds:.0f} s",
            flush=True,
        )
    ours, theirs = (harness.mean_error(list(column)) for column in zip(*results, strict=True))
    print(f"mean error: generator {ours:.2%}, pool {theirs:.2%}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
