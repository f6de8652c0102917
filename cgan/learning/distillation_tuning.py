"""The tuning constants of distillation, which are part of `Tuning`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TransferTuning:
    """The cases that the whole clone answers for the small one."""

    cases: int = 80_000
    """How many are drawn from the population at the start."""
    most_inputs: int = 8_000_000
    """There are fewer if they would have more inputs than this in all."""
    near_known: float = 0.25
    """For each of them, so many more lie near the cases that the whole clone learnt."""
    near_mistakes: float = 0.15
    """And before each later stage of training, so many near the network's worst mistakes."""
    judging: float = 0.4
    """For each of them, so many fresh ones choose between tree and network."""
    final_cases: int = 10_000
    """The fresh cases that set the intervals and measure the agreement."""
    log_spreads: tuple[float, float] = (-2.3, -0.7)
    """The range of log10 of a near case's distance, as a share of each feature's range."""


@dataclass(frozen=True)
class ShortTreeTuning:
    """The tree."""

    most_splits: int = 2000
    max_depth: int = 24
    scouting_cases: int = 1500
    """The cases of a node on which every signal is tried."""
    finalists: int = 3
    """The best signals, which are then tried on all its cases."""
    good_enough: float = 0.0003
    """A tree with no more error than this is taken, and leaves its spare bytes to other outputs."""


@dataclass(frozen=True)
class SmallNetworkTuning:
    """The network."""

    hidden_layers: int = 3
    widths: tuple[int, int] = (3, 96)
    """The least and the most units in each hidden layer."""
    most_switches: int = 12
    first_layer_share: float = 0.6
    """Inputs are left out if a first layer of `narrow` units would take more of the bytes."""
    narrow: int = 12
    stages: int = 6
    steps: int = 500
    """In each stage."""
    batch: int = 512
    learning_rate: float = 0.02
    even_share: float = 0.3
    """The share of a batch that is drawn evenly. The rest goes by how badly a case is fitted."""
    focus: float = 0.5
    """That is, by this power of its loss."""


@dataclass(frozen=True)
class DistillationTuning:
    transfer: TransferTuning = TransferTuning()
    tree: ShortTreeTuning = ShortTreeTuning()
    network: SmallNetworkTuning = SmallNetworkTuning()


DEFAULT_DISTILLATION_TUNING = DistillationTuning()
