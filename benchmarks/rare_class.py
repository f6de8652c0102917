"""How often a class that holds 0.5% of the space is found, and mapped, in 300 labels."""

import argparse

import numpy as np

from benchmarks import harness, synthetic
from cgan.learning import Learner
from cgan.schema.strategies import DEFAULT_STRATEGY, Sobol


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    seeds = range(parser.parse_args().seeds)
    for at_limits in (True, False):
        for strategy in (DEFAULT_STRATEGY, Sobol()):
            overlaps = []
            for seed in seeds:
                donor = synthetic.rare_alarm(seed, at_limits)
                learner = Learner(donor.space, donor.classes, strategy, seed=seed)
                if isinstance(strategy, Sobol):  # Its questions do not depend on the answers.
                    list(harness.rounds(donor, learner, 300, batch=300))
                else:
                    list(harness.rounds(donor, learner, 300))
                if not learner.unseen_classes:
                    cases = donor.space.sample(30_000, np.random.default_rng(999))
                    truth, guess = (
                        f(cases).argmax(1) == 2 for f in (donor.decide, learner.probabilities)
                    )
                    overlaps.append((truth & guess).sum() / (truth | guess).sum())
            place = "at the limits" if at_limits else "anywhere"
            print(
                f"{place}, {strategy.name}: found {len(overlaps)} of {len(seeds)};",
                f"median overlap with the true region then {np.median(overlaps):.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
