"""The learner: it learns answers and proposes questions, and knows nothing of HTTP or SQL."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
import torch

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.export.onnx_file import to_onnx
from cgan.export.weights import CloneWeights
from cgan.learning import checkpoints
from cgan.learning.acquisition.base import AnyAcquisition
from cgan.learning.acquisition.registry import ACQUISITIONS
from cgan.learning.devices import without_subnormals
from cgan.learning.encoded_labels import EncodedLabels, concatenate, encode_labels
from cgan.learning.ensemble import Ensemble
from cgan.learning.measuring import TermMeter
from cgan.learning.questions import Question, QuestionSupply
from cgan.learning.reliability.hesitation import Hesitation
from cgan.learning.reliability.trust import Trust
from cgan.learning.state import LearnerState
from cgan.learning.streams import Stream
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import DEFAULT_TUNING, Tuning
from cgan.schema.description import CloneOptions
from cgan.schema.labels import Label
from cgan.schema.outputs import ClassOutput
from cgan.schema.prediction import Prediction, predictions
from cgan.schema.strategies import DEFAULT_STRATEGY, Strategy
from cgan.space import Case, Space
from cgan.space.encoding import Encoding


class Learner:
    """Clones a donor by active learning with query synthesis: call `propose` and `learn` in turn.

    On a CPU, the same seed and the same calls give the same questions and the same clone.

    Args:
        space: The features, and the constraints on which cases are possible.
        classes: The names of the donor's decisions.
        strategy: How questions are chosen. It may be changed later.
        clone: The kind and size of the clone.
        human: Whether the donor is a person, who is expected to slip now and then and may be
            asked the same case twice.
        seed: Decides every random choice.
        device: Where the networks train, such as "cpu" or "cuda".
        tuning: The method's constants, for experiments.

    Raises:
        InputError: If there are fewer than two classes, or one is listed twice.
    """

    def __init__(
        self,
        space: Space,
        classes: Sequence[str],
        strategy: Strategy = DEFAULT_STRATEGY,
        *,
        clone: CloneOptions | None = None,
        human: bool = False,
        seed: int = 0,
        device: torch.device | str = "cpu",
        tuning: Tuning = DEFAULT_TUNING,
    ) -> None:
        if len(classes) < 2 or len(set(classes)) < len(classes):
            raise InputError("must be two or more different names", "classes")
        self.space = space
        self.classes = tuple(classes)
        self.may_repeat = True
        """Whether questions may be spent on checking suspected slips. Once it is false, the next
        `learn` takes in the answers that were waiting for a repeat, even with no new label."""
        self._output = ClassOutput(self.classes)
        self._encoding = Encoding(space)
        self._clone_options = clone or CloneOptions()
        self._human = human
        self._seed = seed
        self._device = torch.device(device)
        self._tuning = tuning
        self._state = self._new_state(strategy)

    # Learning

    def learn(self, added: Iterable[Label], removed: Iterable[Label] = ()) -> None:
        """Train the clone on more labels.

        Args:
            added: Answers, skips, imported labels and real cases, in the order in which they came.
            removed: Labels to take back. All the others are then learnt afresh, so that these
                leave no trace.

        Raises:
            InputError: If a label does not fit the space or the classes, or one of `removed` was
                never learnt. Nothing is learnt then.
        """
        labels = self._encode(added)
        withdrawn = self._encode(removed)
        if len(withdrawn):
            all_labels = concatenate([self._state.training_set.labels(), labels])
            self._learn_afresh(all_labels.without(withdrawn))
        else:
            self._learn_in_stages(labels)

    def _learn_afresh(self, labels: EncodedLabels) -> None:
        self._state = self._new_state(self.strategy)
        self._learn_in_stages(labels)

    def _learn_in_stages(self, labels: EncodedLabels) -> None:
        """Many labels are learnt in parts, as the clone is scored only on labels it has not seen."""
        tuning = self._tuning.training
        answered = np.flatnonzero(labels.answered)
        old_rows = self._state.training_set.size
        cuts = []
        for share in tuning.stages:
            new_rows = int(share * (old_rows + len(answered))) - old_rows
            if new_rows >= tuning.min_first_stage:
                cuts.append(int(answered[new_rows]))
        for start, stop in pairwise([0, *cuts, len(labels)]):
            self._learn_stage(labels[start:stop])

    @without_subnormals()
    def _learn_stage(self, labels: EncodedLabels) -> None:
        state = self._state
        old_rows = state.training_set.size
        state.training_set.add(labels)
        state.hesitation.learn(labels.replies(), state.clone)
        new_rows = state.training_set.size - old_rows
        if not new_rows:
            self._release_waiting_answers()
            return

        state.meter.measure_cases(new_rows)
        if old_rows:
            self._score_clone(new_rows)
        state.trust.imports.find_outdated(state.clone.relevance())
        state.trust.assess(self._asks_repeats)
        self._fit_clone(new_rows, effort=1 if old_rows else self._tuning.training.first_effort)

    def _score_clone(self, new_rows: int) -> None:
        """Test the clone on the new rows before it learns them (prequential evaluation)."""
        state = self._state
        training_set = state.training_set
        first_row = training_set.size - min(new_rows, self._tuning.training.max_scored)
        predicted = state.clone.score(
            training_set.numbers[first_row:],
            training_set.inputs[first_row:],
            training_set.answers[first_row:].cpu().numpy().astype(float),
        )
        state.trust.slips.find_suspects(first_row, predicted)
        state.meter.measure_answers(first_row, predicted, state.acquisition.distance)

    def _release_waiting_answers(self) -> None:
        """Learn the answers whose repeat was skipped, or has no question left for it."""
        trust = self._state.trust
        waiting = trust.waiting
        if not waiting:
            return
        trust.assess(self._asks_repeats)
        if trust.waiting != waiting:
            self._fit_clone(self._state.training_set.size - min(waiting), effort=1)

    def _fit_clone(self, new_rows: int, effort: float) -> None:
        state = self._state
        examples = state.trust.examples()
        ties = state.hesitation.ties(state.clone, examples)
        rng = Stream.CLONE_FIT.rng(self._seed, state.training_set.size)
        state.clone.fit(examples, min(new_rows, len(examples)), effort, rng, ties)

    # Proposing

    @without_subnormals()
    def propose(self, count: int, pending: Iterable[Mapping[str, object]] = ()) -> list[Question]:
        """Choose the next questions.

        Args:
            count: How many are wanted.
            pending: Cases that already wait for an answer, and are not to be proposed again.

        Returns:
            Possible cases in random order, each with its origin. Only those of origin `repeat`
            may have been asked before. There are fewer than `count` only if no case is left.

        Raises:
            InputError: If a pending case does not fit the features.
        """
        pending_numbers = self.space.numbers(pending)
        label_count = self._state.training_set.label_count
        rng = Stream.QUESTIONS.rng(self._seed, label_count, len(pending_numbers))
        supply = QuestionSupply(self._state, pending_numbers, self._asks_repeats, self._tuning, rng)
        return supply.batch(count)

    @property
    def strategy(self) -> Strategy:
        """How questions are chosen. New options keep the generators; a new strategy has its own."""
        options: Strategy = self._state.acquisition.options
        return options

    @strategy.setter
    def strategy(self, strategy: Strategy) -> None:
        if type(strategy) is type(self.strategy):
            self._state.acquisition.options = strategy
        else:
            self._state.acquisition = self._new_acquisition(strategy)

    @property
    def _asks_repeats(self) -> bool:
        return self.may_repeat and self._state.acquisition.asks_repeats

    # The clone

    def predict(self, cases: Iterable[Mapping[str, object]]) -> list[Prediction]:
        """The clone's decision on each case, which gives a value for each feature by name.

        Raises:
            InputError: If a case does not fit the features, or no label has been learnt.
        """
        numbers = self.space.numbers(cases)
        return predictions(self.probabilities(numbers), self.classes, self.space.contains(numbers))

    def probabilities(self, numbers: Floats) -> Floats:
        """The clone's probabilities.

        Args:
            numbers: Cases as `Space.numbers` gives them, [cases, features].

        Returns:
            [cases, classes], in the order of `classes`. Each row sums to 1.

        Raises:
            InputError: If no label has been learnt.
        """
        return self._trained_clone().predict(numbers, self._state.training_set.encode(numbers))

    def weights(self) -> CloneWeights:
        """The clone as plain arrays, from which every export is made.

        Raises:
            InputError: If no label has been learnt.
        """
        return self._trained_clone().weights(self.classes)

    def to_onnx(self) -> bytes:
        """The clone as an ONNX file.

        Raises:
            InputError: If no label has been learnt.
        """
        return to_onnx(self.weights())

    def _trained_clone(self) -> Ensemble:
        if not self._state.training_set.size:
            raise InputError("there is no clone yet; learn a label first")
        return self._state.clone

    # Reports

    @property
    def trained_on(self) -> int:
        """How many labels the clone was given: none that waits, was outvoted or was replaced."""
        return int(np.count_nonzero(self._state.trust.included))

    @property
    def digest(self) -> bytes:
        """A hash of every label and real case that was learnt, in order."""
        return self._state.training_set.digest

    @property
    def noisy(self) -> bool:
        """Whether the donor has been seen to contradict itself."""
        return self._state.trust.noisy

    def suspected_slips(self, most: int = 50) -> list[Case]:
        """Of the `most` latest surprising answers, the cases that the clone still disputes."""
        rows = self._state.trust.unconfirmed_suspects(most)
        if not rows:
            return []
        training_set = self._state.training_set
        numbers = training_set.numbers[rows]
        disputed = self.probabilities(numbers).argmax(axis=1) != training_set.classes[rows]
        return self.space.cases(numbers[disputed])

    @property
    def unseen_classes(self) -> list[str]:
        """The classes that no label has yet."""
        counts = self._state.training_set.class_counts
        return [name for name, count in zip(self.classes, counts, strict=True) if not count]

    @property
    def shares(self) -> dict[str, float]:
        """Each member's weight in the clone, by name."""
        return self._state.clone.named_shares()

    @property
    def measured(self) -> dict[str, float]:
        """The paper's terms on the last answers, taken before the clone learnt them."""
        return self._state.meter.values

    @property
    def generator_losses(self) -> dict[str, float]:
        """Each generator's loss on the last batch, by name. A baseline has none."""
        return self._state.acquisition.generator_losses()

    @property
    def generator_weights(self) -> dict[str, dict[str, float]]:
        """The weight of each term in each generator's loss, by their names. A baseline has none."""
        return self._state.acquisition.generator_weights(self.trained_on)

    # Saving and starting

    def checkpoint(self) -> bytes:
        """All the state but the labels, for `restore`."""
        return checkpoints.save(self._state, self._identity())

    def restore(self, checkpoint: bytes | None, batches: Iterable[Iterable[Label]]) -> None:
        """Forget all that was learnt, and go on from a checkpoint.

        Args:
            checkpoint: What `checkpoint` gave. If there is none, or it is damaged, of another
                format, or does not fit this learner or these labels, they are learnt afresh.
            batches: The labels that it had learnt, in order. How they are split does not matter.

        Raises:
            InputError: If a label does not fit the space or the classes.
        """
        self._state = self._new_state(self.strategy)
        for batch in batches:
            self._state.training_set.add(self._encode(batch))
        if checkpoint:
            with suppress(checkpoints.UnusableCheckpointError):
                checkpoints.load(checkpoint, self._state, self._identity())
                return
        self._learn_afresh(self._state.training_set.labels())

    def _identity(self) -> checkpoints.Identity:
        return checkpoints.Identity(
            space=json.dumps(self.space.described()),
            classes=self.classes,
            clone_options=self._clone_options.model_dump_json(),
            members=tuple(self.shares),
            tuning=repr(self._tuning),
            labels_digest=self.digest.hex(),
        )

    def _new_state(self, strategy: Strategy) -> LearnerState:
        training_set = TrainingSet(self._encoding, self._output, self._device)
        rng = Stream.CLONE_WEIGHTS.rng(self._seed)
        clone = Ensemble(
            self._encoding, self._output.width, self._clone_options, rng, self._tuning.clone
        )
        return LearnerState(
            training_set=training_set,
            clone=clone.to(self._device),
            acquisition=self._new_acquisition(strategy),
            trust=Trust(training_set, self._human, self._tuning),
            hesitation=Hesitation(training_set, self._seed, self._tuning),
            meter=TermMeter(training_set, self._tuning.training.terms_window),
        )

    def _new_acquisition(self, strategy: Strategy) -> AnyAcquisition:
        acquisition_class = ACQUISITIONS[strategy.name]
        acquisition = acquisition_class(strategy, self._encoding, self._seed, self._tuning)
        return acquisition.to(self._device)

    def _encode(self, labels: Iterable[Label]) -> EncodedLabels:
        return encode_labels(labels, self.space, self._output)
