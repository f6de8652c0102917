"""Clones donors of numbers on which the learner was never tuned, beside five stock peers."""

import argparse
import sys
from concurrent.futures import Executor
from pathlib import Path

from benchmarks.held_out import peer_results, running
from benchmarks.held_out.outputs import cloning, donors, peers, report
from benchmarks.held_out.outputs.scoring import MARKS, SEEDS

PEERS_FILE = Path(__file__).with_name("peers.json")


def measure_clones(
    pool: Executor, arguments: argparse.Namespace
) -> dict[str, list[list[cloning.Score]]]:
    runs = [
        cloning.Run(name, arguments.strategy, seed)
        for name in arguments.donors
        for seed in arguments.seeds
    ]
    by_donor: dict[str, list[list[cloning.Score]]] = {name: [] for name in arguments.donors}
    for run, scores in zip(runs, pool.map(cloning.measure, runs), strict=True):
        by_donor[run.donor_name].append(scores)
        print(f"cloned {run.donor_name} with seed {run.seed}", file=sys.stderr)
    return by_donor


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.held_out.outputs", description=__doc__)
    running.add_arguments(parser, donors.NAMES, SEEDS)
    arguments = running.checked_arguments(parser, PEERS_FILE)
    with running.single_threaded_pool(arguments.processes) as pool:
        if arguments.peers:
            running.measure_peers(pool, peers.measure, arguments.donors, PEERS_FILE)
            return
        clones = measure_clones(pool, arguments)
    for labels in MARKS:
        print()
        report.print_mark(labels, clones, peer_results.read(PEERS_FILE))


if __name__ == "__main__":
    main()
