"""Clones donors on which the learner was never tuned, and compares it with eight stock peers."""

import argparse
import os
import sys
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context

from pydantic import TypeAdapter, ValidationError

from benchmarks.held_out import cloning, donors, peer_results, peers, plot, report
from benchmarks.held_out.scoring import SEEDS, Curves, mean_over_seeds
from cgan.schema.strategies import DEFAULT_STRATEGY, Strategy


def strategy_named(name: str) -> Strategy:
    try:
        return TypeAdapter(Strategy).validate_python({"name": name})
    except ValidationError as error:
        raise argparse.ArgumentTypeError(error.errors()[0]["msg"]) from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.held_out", description=__doc__)
    parser.add_argument(
        "donors", nargs="*", default=donors.NAMES, metavar="DONOR", help="default: all of them"
    )
    parser.add_argument("--strategy", type=strategy_named, default=DEFAULT_STRATEGY, metavar="NAME")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS, help="the clone's seeds")
    parser.add_argument(
        "--noise", type=float, default=0, help="the share of wrong answers; the peers had none"
    )
    parser.add_argument("--processes", type=int, default=2, help="each has one thread")
    outputs = parser.add_mutually_exclusive_group()
    outputs.add_argument("--plot", action="store_true", help="draw docs/images/curves.png")
    outputs.add_argument(
        "--peers", action="store_true", help="only measure the peers again, into peers.json"
    )
    arguments = parser.parse_args()

    measured = peer_results.read()
    for name in arguments.donors:
        if name not in donors.NAMES:
            parser.error(f"{name} is not a donor; choose from {', '.join(donors.NAMES)}")
        if name not in measured and not arguments.peers:
            parser.error(f"the peers have not been measured on {name}; run with --peers first")
    if not 0 <= arguments.noise <= 1:
        parser.error("--noise must be from 0 to 1")
    if min(arguments.seeds) < 0:
        parser.error("--seeds must not be negative")
    if arguments.processes < 1:
        parser.error("--processes must be at least 1")
    return arguments


def single_threaded_pool(processes: int) -> Executor:
    # The libraries read these as they load, so the processes are spawned, not forked.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    return ProcessPoolExecutor(processes, mp_context=get_context("spawn"))


def measure_peers(pool: Executor, names: list[str]) -> None:
    results = peer_results.read()
    for name, curves_by_peer in zip(names, pool.map(peers.measure, names), strict=True):
        results[name] = curves_by_peer
        peer_results.write(results)  # After each donor, so that an interruption loses little.
        print(f"measured the peers on {name}", file=sys.stderr)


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
    with single_threaded_pool(arguments.processes) as pool:
        if arguments.peers:
            measure_peers(pool, arguments.donors)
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
