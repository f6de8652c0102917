"""Draws the README's learning curves."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import mean_error
from benchmarks.held_out.peer_results import PeerResults, best
from benchmarks.held_out.scoring import MARKS, Curves

FILE = Path(__file__).parents[2] / "docs" / "images" / "curves.png"


def _mean_percent(errors_by_donor: list[list[float]]) -> list[float]:
    """The mean over donors at each mark."""
    return [100 * mean_error(list(errors)) for errors in zip(*errors_by_donor, strict=True)]


def draw(clones: dict[str, Curves], peers: PeerResults) -> None:
    names = list(clones)
    clone = _mean_percent([clones[name]["error"] for name in names])
    hindsight = _mean_percent(
        [[best(peers[name], "error", labels)[0] for labels in MARKS] for name in names]
    )
    each_peer = {
        peer: _mean_percent([peers[name][peer]["error"] for name in names])
        for peer in peers[names[0]]
    }
    winner = min(each_peer, key=lambda peer: each_peer[peer][-1])

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(MARKS, each_peer[winner], "^:", color="grey", label=f"best single peer ({winner})")
    axes.plot(
        MARKS, hindsight, "s--", color="black", label="best peer for each donor, with hindsight"
    )
    axes.plot(MARKS, clone, "o-", label="Cloning-GAN")
    axes.set(xlabel="labels", ylabel=f"mean error over {len(names)} held-out donors, %", ylim=0)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(FILE, dpi=110)
