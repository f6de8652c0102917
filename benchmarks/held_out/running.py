"""What the commands for classes and for outputs share: their options, and their processes."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from benchmarks.held_out import peer_results
from benchmarks.held_out.scoring import Curves
from cgan.schema.strategies import DEFAULT_STRATEGY, Strategy


def strategy_named(name: str) -> Strategy:
    try:
        return TypeAdapter(Strategy).validate_python({"name": name})
    except ValidationError as error:
        raise argparse.ArgumentTypeError(error.errors()[0]["msg"]) from None


def add_arguments(
    parser: argparse.ArgumentParser, names: Sequence[str], seeds: Sequence[int]
) -> None:
    parser.add_argument(
        "donors", nargs="*", default=names, metavar="DONOR", help="default: all of them"
    )
    parser.add_argument("--strategy", type=strategy_named, default=DEFAULT_STRATEGY, metavar="NAME")
    parser.add_argument("--seeds", type=int, nargs="+", default=seeds, help="the clone's seeds")
    parser.add_argument("--processes", type=int, default=2, help="each has one thread")
    parser.add_argument(
        "--peers", action="store_true", help="only measure the peers again, into peers.json"
    )


def checked_arguments(parser: argparse.ArgumentParser, peers_file: Path) -> argparse.Namespace:
    arguments = parser.parse_args()
    names = parser.get_default("donors")
    measured = peer_results.read(peers_file)
    for name in arguments.donors:
        if name not in names:
            parser.error(f"{name} is not a donor; choose from {', '.join(names)}")
        if name not in measured and not arguments.peers:
            parser.error(f"the peers have not been measured on {name}; run with --peers first")
    if min(arguments.seeds) < 0:
        parser.error("--seeds must not be negative")
    if arguments.processes < 1:
        parser.error("--processes must be at least 1")
    return arguments


def single_threaded_pool(processes: int) -> Executor:
    # The libraries read these as they load, so the processes are spawned, not forked.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    return ProcessPoolExecutor(processes, mp_context=get_context("spawn"))


def measure_peers(
    pool: Executor, measure: Callable[[str], dict[str, Curves]], names: list[str], file: Path
) -> None:
    results = peer_results.read(file)
    for name, curves_by_peer in zip(names, pool.map(measure, names), strict=True):
        results[name] = curves_by_peer
        peer_results.write(results, file)  # After each donor, so that an interruption loses little.
        print(f"measured the peers on {name}", file=sys.stderr)
