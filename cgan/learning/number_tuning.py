"""The tuning constants of a number's clone. Sizes are in the output's unit coordinate."""

from dataclasses import dataclass

from cgan.learning.clone_tuning import DEFAULT_CLONE_TUNING, StackingTuning


@dataclass(frozen=True)
class PlateauTuning:
    least_cases: int = 3
    """A value is a plateau once so many different cases have it."""
    least_share_nearby: float = 0.5
    """They must be more than this share of all that agree with it, or it is mere rounding."""
    chance: float = 0.1
    """And no more values than this should be expected to repeat as often by rounding."""
    max_plateaus: int = 39
    """The commonest so many are kept."""
    max_single_share: float = 0.5
    """If no larger share of the values seen were seen just once, the donor has only plateaus."""
    foreseen_share: float = 0.7
    """A value is foreseen if the other values predict this share of its cases. If as large a
    share of the repeated values is, they come from a curve, as sums of whole numbers do."""
    unforeseen_share: float = 0.3
    """Then a plateau is a value of which they predict less than this share, if it stands out."""
    many_values: int = 12
    """With more, a gate would need too many examples, so a miss of one `step` counts as foreseen."""
    outstanding: float = 2
    """A value stands out if it comes up more than so many times as often as the median one."""
    max_set_aside: int = 2
    """So many that stand out may be left aside to see a curve in the others."""
    nearest_values: int = 5
    """The varying values next to a plateau, whose spacing says if they run up to it."""
    clamp_gap: float = 4
    """They do if the gap to it is at most so many of their spacings, or within the tolerance."""
    clamp_deviations: float = 2
    """A clamp's case should be predicted at or beyond it, give or take so many deviations."""
    clamp_share: float = 0.9
    """That must hold for this share of its cases."""
    stages: tuple[float, ...] = (0.5, 0.75)
    """A new gate is fitted to these shares of the examples first, to score its members."""
    gate_effort: float = 0.6
    """The gate's training effort in an ordinary round."""
    unsurprised_effort: float = 0.3
    """The part of it that is spent if the gate foresaw all the new answers."""


@dataclass(frozen=True)
class KrigingTuning:
    max_inputs: int = 64
    """It sits out a job that has more inputs."""
    max_rows: int = 500
    """The most examples that it is fitted to; the cost grows with the cube of this."""
    ramps: int = 48
    """The straight pieces of an input's curve."""
    reach: float = 2.5
    """They span the input's range, but go no further than this from 0."""
    first_log_variances: tuple[float, ...] = (-0.5, -2.5, -0.3, -3, -5)
    """Where the linear part, the curves, the smooth and sharp parts and the noise start."""
    first_scale: float = 0.4
    """The smooth part's scales start at this, over the square root of the number of inputs."""
    first_sharp_scale: float = 1
    """The sharp part's start at this, over the number of inputs."""
    least_noise: float = 1e-7
    """The least variance of the noise, as a share of the answers'."""
    variance_penalty: float = 0.02
    """The L2 penalty on the logarithms of the variances, from where they start."""
    scale_penalty: float = 0.15
    """The same for each input's scales."""
    input_bend_penalty: float = 0.3
    """The same for each input's bend: the logarithm of the ratio of its scale's slopes at its ends."""
    answer_bend_penalty: float = 0.12
    """And for that of the answers."""
    steps: int = 6
    """Gradient steps on the evidence in a round of ordinary effort."""
    early_rows: int = 250
    """With fewer examples, a step is cheap and the optimum moves fast, so there are more steps."""
    early_factor: float = 3
    """But at most so many times as many."""
    learning_rate: float = 0.3
    """Adam's peak learning rate."""
    outlier_deviations: float = 3
    """An example that the others miss by more deviations than this gets noise of its own."""


@dataclass(frozen=True)
class SwitchTuning:
    slots: int = 16
    """The most switches that a clone has."""
    min_examples: int = 25
    """None is sought among fewer examples."""
    screened_signals: int = 8
    """The signals that look best at a glance, on which every threshold is then weighed."""
    tried: int = 2
    """The best thresholds that are tried in a round, one after the other."""
    least_side: int = 3
    """A new switch has so many examples on each side."""
    least_jump: float = 0.1
    """The search sees the answers with noise of this share of the tolerance."""
    cost: float = 4.5
    """By how much a switch must raise the log evidence."""
    trailing_cost: float = 6
    """How much more, times the networks' share. They lead where the kriging's prior is wrong, as
    beside a slanting jump, and it then sees switches everywhere."""
    paired_cost: float = 5
    """How much more, if its signal combines two features."""
    keep_share: float = 0.5
    """A switch stays while it is worth this share of its cost."""
    doubt_quantile: float = 0.05
    """Its threshold is in doubt from this quantile of its posterior to the opposite one."""


@dataclass(frozen=True)
class RegressionNetworkTuning:
    replicas: int = 5
    """How many networks there are; an odd number, as their median is taken."""
    width: int = 24
    """The size of each of the three hidden layers."""
    bias_input: float = 2
    """Biases are weights on this constant, so the larger it is, the less they decay."""
    steps: int = 12
    """Levenberg-Marquardt steps in a round of ordinary effort."""
    max_step_rows: int = 400
    """A step is worked out from a random sample of at most so many examples."""
    max_rows: int = 5000
    """It is kept if it lowers the loss on at most so many."""
    first_damping: float = 0.03
    """The damping with which each round starts."""
    decay: float = 0.4
    """The weight decay is this times the square of the clone's recent error."""
    least_decay: float = 1e-6
    """But never less."""
    most_decay: float = 0.0005
    """Nor more than this for each example, or the networks would give up on the first few."""
    noise_decay: float = 20
    """It grows by this times the variance of the donor's noise."""
    idle_size: float = 0.01
    """A unit is idle if the weights that read it are smaller than this."""
    revived_size: float = 0.7
    """The size of the weights that it then gets."""
    relevance_exponent: float = 1.5
    """An input's weights decay less by this power of their size."""
    least_relevance: float = 0.02
    """This is added to each input's relevance, so that an idle one can come back."""
    outlier_scale: float = 2
    """Beyond this many recent errors, or tolerances if those are larger, the loss flattens."""


@dataclass(frozen=True)
class NumberTuning:
    plateaus: PlateauTuning = PlateauTuning()
    kriging: KrigingTuning = KrigingTuning()
    switches: SwitchTuning = SwitchTuning()
    networks: RegressionNetworkTuning = RegressionNetworkTuning()
    stacking: StackingTuning = DEFAULT_CLONE_TUNING.stacking
    record: int = 120
    """The latest answers on which the intervals are calibrated."""
    least_record: int = 30
    """Beyond so many, only the later half of the examples counts: the clone has improved since."""
    recent: int = 20
    """The latest of them, over which the clone's recent error is taken."""
    recent_quantile: float = 0.6
    """It is this quantile of their errors, as a mean would follow slips and jumps."""
    coverage: float = 0.9
    """The share of answers that an interval is to hold."""
    easy_share: float = 0.15
    """That must also be so for this share of them, those on which the members differed least."""
    error_cap: float = 2
    """In stacking, an error counts for at most so many recent errors, or tolerances."""
    slip_widths: float = 3
    """An answer that lies so many half-intervals and a tolerance from the clone is a surprise."""
    survey: int = 300
    """The random cases on which the committee's usual disagreement is taken."""
    survey_quantile: float = 0.95
    """Voters agree with the clone up to this quantile of it."""
    least_agreement: float = 0.5
    """And in any case up to this share of the tolerance."""
    table_share: float = 0.25
    """Once this share of all possible cases has an answer, those that are missed go in a table."""
    max_table_limits: int = 10_000
    """The most answers in a table, times the features. Each limit makes an export larger."""


DEFAULT_NUMBER_TUNING = NumberTuning()
