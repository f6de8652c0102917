"""Prints the clone's errors beside those of the best peer for each donor."""

import numpy as np

from benchmarks.harness import FLOOR, mean_error
from benchmarks.held_out.outputs.cloning import Score
from benchmarks.held_out.outputs.scoring import MARKS
from benchmarks.held_out.peer_results import PeerResults


def print_mark(labels: int, clones: dict[str, list[list[Score]]], peers: PeerResults) -> None:
    """`clones` has scores by donor, then by seed, then by mark."""
    mark = MARKS.index(labels)
    print(f"{f'At {labels} labels':16}{'error':>9}{'best peer':>11}{'ratio':>7}{'in interval':>13}")
    rows = []
    for name, runs in clones.items():
        error, coverage = np.mean([scores[mark] for scores in runs], axis=0)
        peer_error, peer = min((one["error"][mark], peer) for peer, one in peers[name].items())
        ratio = (error + FLOOR) / (peer_error + FLOOR)
        print(f"{name:16}{error:9.2%}{peer_error:11.2%}{ratio:7.2f}{coverage:13.1%}  {peer}")
        rows.append((error, peer_error, coverage))

    errors, peer_errors, coverages = map(list, zip(*rows, strict=True))
    error, peer_error = mean_error(errors), mean_error(peer_errors)
    means = f"{error:9.2%}{peer_error:11.2%}{error / peer_error:7.2f}"
    print(f"{'geometric mean':16}{means}{np.mean(coverages):13.1%}  (coverage: plain mean)")
