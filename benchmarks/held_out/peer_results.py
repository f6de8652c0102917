"""The peers' measured curves, which are kept in peers.json."""

import json
from pathlib import Path

from benchmarks.held_out.scoring import Curves, Measure, value_at

FILE = Path(__file__).with_name("peers.json")

PeerResults = dict[str, dict[str, Curves]]
"""By donor, then by peer."""


def read(file: Path = FILE) -> PeerResults:
    return json.loads(file.read_text()) if file.exists() else {}


def write(results: PeerResults, file: Path = FILE) -> None:
    """A line for each peer keeps the file short, and its changes readable."""
    blocks = []
    for donor, peers in results.items():
        lines = ",\n".join(f'  "{peer}": {json.dumps(curves)}' for peer, curves in peers.items())
        blocks.append(f' "{donor}": {{\n{lines}\n }}')
    file.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def best(peers: dict[str, Curves], measure: Measure, labels: int) -> tuple[float, str]:
    """The least error of one donor's peers, and whose it is. No user could pick so well."""
    return min((value_at(curves, measure, labels), peer) for peer, curves in peers.items())
