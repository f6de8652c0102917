"""Prints the clone's errors beside those of the best peer for each donor."""

from benchmarks.harness import mean_error
from benchmarks.held_out.donors import KINDS
from benchmarks.held_out.peer_results import PeerResults, best
from benchmarks.held_out.scoring import Curves, Measure, value_at

EARLY = 100
LATE = 300


def print_donors(clones: dict[str, Curves], peers: PeerResults) -> None:
    headings = [f"{f'at {labels}':>9}{'best peer':>11}{'':17}" for labels in (EARLY, LATE)]
    print(f"{'Error':20}{''.join(headings)}".rstrip())
    for name, curves in clones.items():
        line = f"{name:20}"
        for labels in (EARLY, LATE):
            peer_error, peer = best(peers[name], "error", labels)
            line += f"{value_at(curves, 'error', labels):9.2%}{peer_error:11.2%}  {peer:15}"
        print(line.rstrip())


def print_means(clones: dict[str, Curves], peers: PeerResults) -> None:
    def print_mean(title: str, names: list[str], measure: Measure, labels: int) -> None:
        clone = mean_error([value_at(clones[name], measure, labels) for name in names])
        peer = mean_error([best(peers[name], measure, labels)[0] for name in names])
        print(f"{title:20}{len(names):7}{clone:9.2%}{peer:11.2%}{clone / peer:7.2f}")

    print(f"{'Geometric mean':20}{'donors':>7}{'clone':>9}{'best peer':>11}{'ratio':>7}")
    print_mean(f"at {EARLY}", list(clones), "error", EARLY)
    print_mean(f"at {LATE}", list(clones), "error", LATE)
    print_mean(f"by class at {LATE}", list(clones), "class_error", LATE)
    for kind, names in KINDS.items():
        if measured := [name for name in names if name in clones]:
            print_mean(f"{kind} at {LATE}", measured, "error", LATE)
