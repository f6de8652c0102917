"""Plays a run of seeds, and prints how often each kind of claim held."""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context

from benchmarks.false_claims.jobs import play_alone
from benchmarks.false_claims.tally import tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--jobs", type=int, default=330)
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    outcomes = []
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        for outcome in pool.map(play_alone, range(options.first, options.first + options.jobs)):
            outcomes.append(outcome)
            print(json.dumps(asdict(outcome)), flush=True)
    for name, (count, of) in tally(outcomes).items():
        print(f"{name}: {count} of {of}")


if __name__ == "__main__":
    main()
