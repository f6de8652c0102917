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
    """The new examples in such a round. The steps go with the square root of their number."""
    least_round: int = 10
    """Fewer new examples count as this many."""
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
    least_bare_classes: int = 13
    """It sits out bare classes until so many have been seen, as `regions` does better on few."""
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
class CovarianceTuning:
    first_log_amplitudes: tuple[float, float, float, float, float] = (0, -1, -2, -1, -1)
    """Where the linear part, the bends, the steps, and the smooth and oblique parts start."""
    first_scale: float = 0.6
    """The smooth part's scales start at this, over the square root of the number of inputs."""
    ramps: int = 24
    """The straight pieces of an input's curve."""
    reach: float = 2.5
    """They span the input's range, but go no further than this from 0."""
    directions: int = 2
    """The weighted sums of inputs that the oblique part sees."""
    first_direction_length: float = 0.3
    """The standard deviation of their starting weights."""
    first_log_doubt: float = -1
    """Where the standard deviation of the noise on those weights starts."""
    amplitude_penalty: float = 0.03
    """The L2 penalty on the logarithms of the amplitudes, from where they start."""
    scale_penalty: float = 0.25
    """The same for the scales."""
    direction_penalty: float = 0.3
    """The L2 penalty on the directions' weights."""
    doubt_penalty: float = 0.5
    """The weight of the noise's divergence from their prior. At 1, true directions are missed."""


@dataclass(frozen=True)
class BoundaryTuning:
    first_share: float = 0.4
    """Its weight in the clone until an answer has been scored, relative to the other members'."""
    max_inputs: int = 64
    """It sits out a job that has more inputs."""
    max_regions: int = 12
    """`regions` sits out once more classes have been seen."""
    max_examples: int = 2000
    """The most examples among which it looks for telling ones."""
    sure_deviations: float = 3
    """A sign is not telling if its score lies this many standard deviations on its side."""
    upset_deviations: float = 2
    """All are telling if one that can be no slip lies this many on the wrong side."""
    least_signs: int = 20
    """This many signs of each boundary are kept in any case."""
    max_rows: int = 500
    """The most examples that it is fitted to; the cost grows with the cube of this."""
    steps: int = 6
    """Gradient steps on the evidence in a round of ordinary effort."""
    fresh_share: float = 0.14
    """With a smaller share of new examples, the effort falls with its square root."""
    learning_rate: float = 0.3
    """Adam's, at the top of its schedule."""
    parameter_limit: float = 5
    """No parameter moves further than this from 0."""
    first_log_noise: float = -6.5
    """Where the variance of an answer's noise starts."""
    noise_penalty: float = 0.03
    """The L2 penalty on its logarithm, from there."""
    confirmed_noise: float = 0.1
    """The part of that variance that is allowed for in an answer that cannot be a slip."""
    offset_variance: float = 4
    """The prior variance of the constant in a boundary's score."""
    jitter: float = 2e-5
    """The share of a score's variance that is added to its noise, for a stable factorisation."""
    slip_rate_limits: tuple[float, float] = (1e-12, 0.4)
    """The chance that a sign is wrong is kept between these."""
    damping: float = 0.7
    """The part of its step that a sweep of expectation propagation takes."""
    max_sweeps: int = 12
    """The most sweeps before the gradient steps, and the most after them."""
    settled_move: float = 0.3
    """They end sooner if one moves the scores by less than this, in standard deviations."""
    draws: tuple[float, ...] = (-1.15, -0.32, 0.32, 1.15)
    """Its voters put a score this many standard deviations from its mean."""
    vote_sharpness: float = 3
    """They multiply their log-odds by this, as a voter has no doubt of its own."""


@dataclass(frozen=True)
class GradesTuning:
    max_classes: int = 40
    """It sits out once more classes have been seen."""
    first_log_own_part: float = -2
    """Where the size of a boundary's own part starts, relative to the common score."""
    own_part_penalty: float = 0.5
    """The L2 penalty on its logarithm, from there."""
    usual_cuts: int = 8
    """With more cuts, the own parts and the noise shrink in proportion."""
    ridge: float = 1
    """Of the regression that guesses the order, as a share of the mean variance."""
    order_rows: int = 100
    """The examples on which orders are compared."""
    order_noise: float = 0.011
    """The least variance of an answer's noise in that comparison."""
    order_slip_rate: float = 0.03
    """The chance of a slip in that comparison."""
    inertia: float = 0.04
    """In nats for each example: by how much another order must beat the present one."""


@dataclass(frozen=True)
class PocketTuning:
    boxes: int = 64
    """The boxes that are drawn for a class."""
    sweeps: int = 4
    """How often each of their limits is drawn anew."""
    open_odds: float = 0.3
    """The prior odds that a box has no limit on one side of an input."""
    idle_odds: float = 0.2
    """The further odds that it has none on either side."""
    least_cases: int = 5
    """In the clone, a class may become a box once it has this many examples."""
    cases_per_face: float = 2.5
    """It must have this many for each limit of the box."""
    most_share: float = 0.2
    """It must have no more than this share of them all."""
    most_limited_inputs: int = 5
    """Limits on this many inputs must part it from the other classes."""
    least_agreement: float = 0.35
    """Two of its boxes must overlap by this much on average."""
    blur: float = 0.33
    """The width of a face, in standard deviations of the boxes' limits."""
    least_blur: float = 0.001
    """Its least width, as a share of the input's range."""
    height: float = 4
    """The class's logit well within its box."""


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
    least_share: float = 0.1
    """A member that would get less gets none, and costs a prediction or an export nothing."""
    discount: float = 0.99
    """What each new answer leaves of the record of earlier errors."""
    small_batch: float = 0.125
    """A batch of answers is small if it is less than this share of the examples."""
    small_batch_fade: float = 0.1
    """However many answers a small batch has, it fades the record by no more than about this."""


@dataclass(frozen=True)
class LoneAnswerTuning:
    """Distances are shares of a feature's range, on the feature in which two cases differ most."""

    surprise: float = 0.1
    """A confirmed or checked answer may be lone if the members give it less than this."""
    neighbourhood: float = 0.1
    """It is not if another case of its class is closer than this."""
    least_class_size: int = 5
    """Nor if its class has fewer other examples."""
    most_of_a_class: int = 2
    """Nor if its class has more such answers."""
    patch_reach: float = 0.02
    """The clone gives its class up to this distance, or half the way to the next example."""
    max_limits: int = 64
    """The most patches, times the features. Each limit makes an export slower."""
    probes: int = 4
    """Questions are asked beside it until this many other cases in its neighbourhood have been."""
    probe_distance: float = 0.06
    """How far from it they lie."""
    probe_pool: int = 40
    """The cases that are drawn to find two of them that may be asked. An even number."""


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
    covariance: CovarianceTuning = CovarianceTuning()
    """Of the prior of the members `regions` and `grades`."""
    boundaries: BoundaryTuning = BoundaryTuning()
    """Of the fit of both."""
    grades: GradesTuning = GradesTuning()
    """Of what only `grades` has."""
    pockets: PocketTuning = PocketTuning()
    """Of the boxes that `regions`, and the mapping of rare classes, put around a class."""
    stacking: StackingTuning = StackingTuning()
    """How the members' shares follow from their errors."""
    lone_answers: LoneAnswerTuning = LoneAnswerTuning()
    """Of the confirmed answers that get a patch, as no member could learn them without harm."""
    full_effort_share: float = 0.4
    """A member with less share of the clone is trained with less effort, in proportion."""
    least_effort: float = 0.2
    """The part of the effort that is left to it at least."""
    equal_effort_size: int = 100
    """With fewer examples than this, each gets full effort whatever its share."""
    least_committee_weight: float = 0.1
    """Added to each share in the committee, so that the leader's doubts are not the only ones."""
    least_training_share: float = 0.25
    """Generators train against the differentiable members that have this share."""
    soft_sharpness: float = 10.0
    """With soft answers, the committee's votes are raised to this power."""


DEFAULT_CLONE_TUNING = CloneTuning()
