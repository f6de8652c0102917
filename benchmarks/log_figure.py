"""Whether a log's figure is honest: its interval's coverage, and the warning of twin rows."""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from cgan.base.arrays import Floats, Indices
from cgan.evidence.recorded import clustered_rate
from cgan.evidence.twins import FileRows, find_twins
from cgan.schema.outputs import ClassOutput

POPULATION = 200_000  # Cases, of which a log holds back a few.
HELD_BACK = (10, 50, 400)
AGREEMENTS = (0.7, 0.95)
LOG_ROWS = 2000
FEATURES = 6

REPEATS: dict[str, Callable[[np.random.Generator], Indices]] = {
    "no case repeats": lambda rng: np.ones(POPULATION, np.intp),
    "each 10 times": lambda rng: np.full(POPULATION, 10),
    "geometric, mean 5": lambda rng: rng.geometric(0.2, POPULATION),
    "Zipf, up to 1,000": lambda rng: rng.zipf(2, POPULATION).clip(max=1000),
}


def coverage(
    sizes: Indices, chances: Floats, cases: int, runs: int, rng: np.random.Generator
) -> tuple[float, float]:
    """How often the interval holds the true share of rows; and one that takes rows as independent.

    A case's rows all agree or all differ, which is the worst.
    """
    agrees = rng.random(POPULATION) < chances
    truth = np.average(agrees, weights=sizes)
    covered = []
    for _ in range(runs):
        held = rng.integers(POPULATION, size=cases)
        rows = np.repeat(agrees[held], sizes[held])
        groupings = np.repeat(np.arange(cases), sizes[held]), np.arange(len(rows))
        rates = (clustered_rate(rows, grouping) for grouping in groupings)
        covered.append([rate.low <= truth <= rate.high for rate in rates])
    ours, naive = np.mean(covered, axis=0)
    return ours, naive


def print_coverage(runs: int, rng: np.random.Generator) -> None:
    print(f"Least coverage over {HELD_BACK} cases and agreements of {AGREEMENTS}:")
    for name, draw in REPEATS.items():
        sizes = draw(rng)
        is_frequent = sizes > np.quantile(sizes, 0.9)
        factors = (
            {"": 1, ", frequent cases twice as often wrong": 2} if is_frequent.any() else {"": 1}
        )
        for remark, factor in factors.items():
            found = [
                coverage(
                    sizes, 1 - (1 - share) * np.where(is_frequent, factor, 1), cases, runs, rng
                )
                for share in AGREEMENTS
                for cases in HELD_BACK
            ]
            ours, naive = np.min(found, axis=0)
            print(f"  {name}{remark}: {ours:.1%}; with rows as independent, {naive:.1%}")


def is_warned(memory: float, order: str, copies: int, rng: np.random.Generator) -> bool:
    """Of a log whose inputs keep this share of their value from one row to the next.

    Each case is read `copies` times, with a little noise; one decision in five is then a whim.
    """
    points = lfilter(
        [np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(LOG_ROWS, FEATURES)), 0
    )
    decisions = (points[:, 0] + points[:, 1] * points[:, 2] > 0).astype(float)
    if copies > 1:
        cases = rng.integers(LOG_ROWS // copies, size=LOG_ROWS)
        decisions = np.abs(decisions - (rng.random(LOG_ROWS) < 0.2))[cases]
        points = points[cases] + rng.normal(0, 0.02, points.shape)
    keys = {"time": np.arange(LOG_ROWS), "decision": decisions, "an input": points[:, 0]}
    lines = keys[order].argsort(kind="stable").argsort()
    held_back = rng.random(LOG_ROWS) < 0.2
    rows = FileRows(points, decisions[:, None], np.zeros(LOG_ROWS, np.intp), lines, held_back)
    return find_twins(rows, ClassOutput(("pass", "fail"))) is not None


def print_warnings(runs: int, rng: np.random.Generator) -> None:
    print(f"Logs of {LOG_ROWS:,} rows that get the warning of twins:")
    logs = [(0.0, order, 1) for order in ("time", "decision", "an input")]
    logs += [(0.9, "time", 1), (0.99, "time", 1), (0.0, "time", 4)]
    for memory, order, copies in logs:
        warned = sum(is_warned(memory, order, copies, rng) for _ in range(runs))
        print(f"  autocorrelation {memory}, {copies} of each, by {order}: {warned} of {runs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    rng = np.random.default_rng(0)
    print_coverage(runs, rng)
    print_warnings(runs // 50, rng)


if __name__ == "__main__":
    main()
