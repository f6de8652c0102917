"""Clones donors on which the learner was never tuned, and compares it with eight stock peers."""

import argparse
import sys
from concurrent.futures import Executor

from benchmarks.held_out import cloning, donors, peer_results, peers, plot, report, running
from benchmarks.held_out.scoring import SEEDS, Curves, mean_over_seeds


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.held_out", description=__doc__)
    running.add_arguments(parser, donors.NAMES, SEEDS)
    parser.add_argument(
        "--noise", type=float, default=0, help="the share of wrong answers; the peers had none"
    )
    parser.add_argument("--plot", action="store_true", help="draw docs/images/curves.png")
    arguments = running.checked_arguments(parser, peer_results.FILE)
    if arguments.plot and arguments.peers:
        parser.error("--plot is not allowed with --peers")
    if not 0 <= arguments.noise <= 1:
        parser.error("--noise must be from 0 to 1")
    return arguments


def measure_clones(pool: Executor, arguments: argparse.Namespace) -> dict[str, Curves]:
    runs = [
        cloning.Run(name, arguments.strategy, seed, arguments.noise)
        for name in arguments.donors
        for seed in arguments.seeds
    ]
    by_donor: dict[str, list[Curves]] = {name: [] for name in arguments.donors}
    for run, curves in zip(runs, pool.map(cloning.measure, runs), strict=True):
        by_donor[run.donor_name].append(curves)
        print(f"cloned {run.donor_name} with seed {run.seed}", file=sys.stderr)
    return {name: mean_over_seeds(curves) for name, curves in by_donor.items()}


def main() -> None:
    arguments = parse_arguments()
    with running.single_threaded_pool(arguments.processes) as pool:
        if arguments.peers:
            running.measure_peers(pool, peers.measure, arguments.donors, peer_results.FILE)
            return
        clones = measure_clones(pool, arguments)
    stored_peers = peer_results.read()
    report.print_donors(clones, stored_peers)
    print()
    report.print_means(clones, stored_peers)
    if arguments.plot:
        plot.draw(clones, stored_peers)


if __name__ == "__main__":
    main()
