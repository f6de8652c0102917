"""Draws the README's learning curves: mean error over the suite's donors, beside its peers."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import harness
from cgan.learning import Learner
from cgan.schema.strategies import DEFAULT_STRATEGY, Sobol

MARKS = range(50, 301, 50)


def curve(donor: harness.Donor, learner: Learner, batch: int) -> list[float]:
    cases = donor.test_cases()
    return [
        harness.error(donor, learner, cases)
        for n in harness.rounds(donor, learner, 300, batch)
        if n in MARKS
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    folder = parser.parse_args().suite
    donors, (figure, axes) = (
        harness.suite(folder),
        plt.subplots(figsize=(7, 3.8), layout="constrained"),
    )
    for name, strategy, batch in (
        ("Cloning-GAN", DEFAULT_STRATEGY, 10),
        ("the same clone, Sobol cases", Sobol(), 50),
    ):
        errors = np.array([curve(d, Learner(d.space, d.classes, strategy), batch) for d in donors])
        axes.plot(
            MARKS, [100 * harness.mean_error(column) for column in errors.T], "o-", label=name
        )
    peers = json.loads((folder / "peers.json").read_text()).values()
    best = [
        100 * harness.mean_error([min(p[n]["error"] for p in by.values()) for by in peers])
        for n in ("100", "300")
    ]
    axes.plot([100, 300], best, "ks", label="best of eight peers for each donor, with hindsight")
    axes.set(xlabel="labels", ylabel="mean error over 12 donors, %", ylim=0)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig("docs/images/curves.png", dpi=110)


if __name__ == "__main__":
    main()
