"""The constants that shape how the clone learns, gathered where an experiment can set them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworksTuning:
    first_share: float = 0.5
    """Its weight in the clone until an answer has been scored, relative to the other members'."""
    pairs: int = 2
    """Pairs of networks. In each, one has stairs on its inputs and one has none."""
    width: int = 48
    """Of the hidden layers, unless the job's options give one."""
    steps: int = 80
    """Gradient steps in a round of ordinary effort."""
    ordinary_round: int = 25
    """With more new examples than this, the steps grow with the square root of their number."""
    learning_rate: float = 0.02
    """Adam's, at the top of its schedule."""
    rate_decay: float = 0.35
    """Beyond one minibatch of examples, the rate falls with their number to this power."""
    minibatch: int = 512
    """Examples in a step. A training set up to this size is used whole."""
    fresh_share: float = 0.25
    """The most of a minibatch that is kept for the new examples."""
    stairs: int = 6
    """Learnt tanh steps that are added to each input."""
    stair_slope: float = 6.0
    """How steep a stair is, on the scale of the inputs."""
    stair_span: float = 1.25
    """The stairs start evenly spaced between minus and plus this."""
    stair_jitter: float = 0.25
    """The most that a stair's starting place is moved at random."""
    gate_penalty: float = 0.3
    """The L1 penalty on the inputs' gates, which lets idle features drop out."""
    shut_gate: float = 0.02
    """A gate below this is shut. If all are, `revive` starts the networks afresh."""
    stair_penalty: float = 0.3
    """The L1 penalty on the stairs' heights."""
    weight_penalty: float = 0.01
    """The L2 penalty on the layers' weights."""
    temperature: float = 3.0
    """Soft answers are matched at this temperature, so that small odds count too."""
    soft_vote_sharpness: float = 2.0
    """With soft answers, the differentiable votes multiply their logits by this."""


@dataclass(frozen=True)
class KernelTuning:
    first_share: float = 0.3
    """Its weight in the clone until an answer has been scored, relative to the other members'."""
    max_inputs: int = 64
    """It sits out a job that has more inputs."""
    max_size: int = 1500
    """It sits out once there are more examples."""
    max_rows: int = 500
    """The most examples that it is fitted to; the cost grows with the cube of this."""
    steps: int = 6
    """Gradient steps on the marginal likelihood in a round of ordinary effort."""
    learning_rate: float = 0.15
    """Adam's, at the top of its schedule."""
    first_scale: float = 0.6
    """Each input's scale starts at this, over the square root of the number of inputs."""
    scale_penalty: float = 0.15
    """The L2 penalty on the logarithms of the scales: a log-normal prior."""
    first_log_amplitudes: tuple[float, float, float, float] = (0.0, -1.0, -1.0, -4.0)
    """Where the smooth, sharp and linear parts and the noise start."""
    log_scale_limits: tuple[float, float] = (-6, 4)
    """The logarithms of the scales are kept between these."""
    log_amplitude_limits: tuple[float, float] = (-9, 5)
    """The logarithms of the amplitudes are kept between these."""
    sharp_decay: float = 0.3
    """How fast the Laplace kernel falls with distance."""
    jitter: float = 2e-5
    """The share of the largest variance that is added to the noise, for a stable factorisation."""
    hard_logit_gap: float = 5.0
    """A bare class is regressed as a logit that lies this far above the others."""
    draw_pairs: int = 4
    """Its votes in the committee are this many pairs of opposite draws from the posterior."""


@dataclass(frozen=True)
class TreeSearchTuning:
    max_depth: int = 16
    """The most splits between a root and a leaf."""
    plain_tried: int = 32
    """Signals of one feature that are tried for a split."""
    pairs_tried: int = 6
    """Signals of two features that are tried for a split: so many new, and so many in use."""
    temperature: float = 1.5
    """In nats. A move that lengthens a tree by this much is accepted with a chance of 1/e."""
    split_cost: float = 1.5
    """In nats: what a split costs, beyond naming its signal and a class."""
    choice_noise: float = 0.5
    """In nats: the mean size of the noise in the choice between signals."""
    relative_choice_noise: float = 0.02
    """That noise grows by this share of the least entropy that any signal leaves."""
    search_work: int = 25
    """One search for a split counts as visiting this many nodes, and more for its examples."""
    examples_per_work: int = 3
    """So many examples in that search count as one more node."""
    max_regrown: int = 8
    """A subtree with more splits is never grown anew as a whole."""
    mend_depth: int = 2
    """The most levels that a leaf grows by when its subtree is mended."""
    move_bounds: tuple[float, float, float, float] = (0.15, 0.45, 0.55, 0.7)
    """Cumulative chances to regrow, to choose a split anew, to drop a split, and to borrow one.

    The other moves lift one of the subtree's own splits to its top.
    """


@dataclass(frozen=True)
class RulesTuning:
    first_share: float = 0.2
    """Its weight in the clone until an answer has been scored, relative to the other members'."""
    max_rows: int = 1500
    """The most examples that it is fitted to."""
    chains: int = 6
    """Markov chains, each of which keeps one tree from round to round."""
    work: int = 12_000
    """Nodes that a chain may visit in a round of ordinary effort."""
    promising_share: float = 0.1
    """With no more share of the clone than this, the search gets less effort."""
    promising_size: int = 100
    """With fewer examples than this, the search gets full effort whatever its share."""
    unpromising_effort: float = 0.3
    """The part of the effort that is left to it otherwise."""
    restart_gap: float = 20.0
    """In nats. The worst chain takes over the best one's tree if it is this far behind."""
    threshold_places: tuple[float, ...] = (0.5, 0.15, 0.85)
    """Each tree has a copy for each of these, which say where in its gap a threshold lies."""
    search: TreeSearchTuning = TreeSearchTuning()
    """Of the moves within a chain."""


@dataclass(frozen=True)
class StackingTuning:
    grid_steps: int = 20
    """The blends that are compared give each member a multiple of one over this."""
    max_blends: int = 2000
    """With many members, the grid is made coarser until it has no more blends than this."""
    decisiveness: float = 30.0
    """A blend's weight falls by e for each 1/this by which its error exceeds the least."""
    discount: float = 0.99
    """What each new answer leaves of the record of earlier errors."""
    small_batch: float = 0.125
    """A batch of answers is small if it is less than this share of the examples."""
    small_batch_fade: float = 0.1
    """However many answers a small batch has, it fades the record by no more than about this."""


@dataclass(frozen=True)
class CloneTuning:
    """Change a copy with `dataclasses.replace`, or name only what differs.

    For example: `CloneTuning(networks=NetworksTuning(steps=200))`.
    """

    networks: NetworksTuning = NetworksTuning()
    """Of the member `networks`, and of any other `Networks`."""
    kernel: KernelTuning = KernelTuning()
    """Of the member `kernel`."""
    rules: RulesTuning = RulesTuning()
    """Of the member `rules`."""
    stacking: StackingTuning = StackingTuning()
    """How the members' shares follow from their errors."""
    least_committee_weight: float = 0.1
    """Added to each share in the committee, so that a losing member can still come back."""
    soft_sharpness: float = 10.0
    """With soft answers, the committee's votes are raised to this power."""


DEFAULT_CLONE_TUNING = CloneTuning()
