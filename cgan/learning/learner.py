"""The learner: it proposes questions and learns answers, and knows nothing of HTTP or SQL."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.export.onnx_file import to_onnx
from cgan.export.weights import CloneWeights
from cgan.learning import terms
from cgan.learning.acquisition.adversary import Adversary
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.realism import near_real, realistic_share, some_real
from cgan.learning.devices import without_subnormals
from cgan.learning.ensemble import Ensemble
from cgan.learning.examples import Examples
from cgan.learning.hesitation import Hesitation
from cgan.learning.imports import Imports
from cgan.learning.selection import best_of_clusters
from cgan.learning.slips import Slips, Verdicts
from cgan.learning.spacing import Spacing
from cgan.learning.training_set import Entries, TrainingSet, read
from cgan.schema.description import CloneOptions
from cgan.schema.labels import Label
from cgan.schema.prediction import Prediction, predictions
from cgan.schema.strategies import DEFAULT_STRATEGY, CloningGan, Margin, Sobol, Strategy
from cgan.space import Case, Space
from cgan.space.encoding import Encoding

OPENING = 20  # Questions spread evenly before the clone has a say.
STAGES = (0.5, 0.7, 0.85)  # Many labels at once are learnt in parts, to score the families.
CHECKED_WEIGHT = 3  # Enough for a checked answer to stand against its neighbours.
PICKED_WEIGHT = 2
MAPPING_SHARE = 0.5
CONTROL_SHARE = 0.15
MARGIN_POOL = 4000
CHECKPOINT_FORMAT = 3
BUILD, LEARN, PROPOSE, HESITATE = range(4)


@dataclass(frozen=True)
class Question:
    case: Case
    origin: str
    """A generator's name, or `sobol`, `real`, `margin`, `exploration`, `mapping`,
    `random`, `repeat`, `imported` or `control`."""


class Learner:
    """On a CPU, the same seed and the same calls give the same questions and the same clone."""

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
    ) -> None:
        """A `human` is expected to slip now and then, and is asked surprising answers again."""
        if len(set(classes)) < max(2, len(classes)):
            raise InputError("must be two or more different names", "classes")
        self.space, self.classes, self.strategy = space, tuple(classes), strategy
        self.may_repeat = True
        """Whether questions may be spent on checking suspected slips. Once it is false, the next
        `learn` takes in the answers that were waiting for a repeat, even with no new label."""
        self.measured: dict[str, float] = {}
        """The paper's terms on the last answers, taken before the clone learnt them."""
        self._options, self._human, self._seed = clone or CloneOptions(), human, seed
        self._encoding, self._device = Encoding(space), torch.device(device)
        self._hesitation: Hesitation | None = None
        self._forget()

    def learn(self, added: Iterable[Label], removed: Iterable[Label] = ()) -> None:
        """Train on. Removing a label starts afresh, so that it leaves no trace."""
        entries, withdrawn = self._read(added), self._read(removed)
        if len(withdrawn):
            entries = self._memory.replayed(entries, withdrawn)
            self._forget()
        self._learn_in_stages(entries)

    @without_subnormals()
    def propose(self, count: int, pending: Iterable[Mapping[str, object]] = ()) -> list[Question]:
        """The next questions; fewer than `count` only if the donor has had every case."""
        if self._adversary and type(self._adversary.strategy) is not type(self.strategy):
            self._adversary = None
        waiting = self.space.numbers(pending)
        rng = np.random.default_rng([self._seed, PROPOSE, self._memory.entries, len(waiting)])
        source = Candidates(self._memory, waiting, self._hesitation_with_cause, rng)
        questions: list[Question] = []
        for supply in (
            self._repeats,
            self._checks,
            self._opening,
            self._controls,
            self._mapping,
            self._by_strategy,
            self._at_random,
            self._imported,
        ):
            if len(questions) < count:
                for numbers, origin in supply(count - len(questions), source):
                    questions += [Question(case, origin) for case in self.space.cases(numbers)]
        return [questions[place] for place in rng.permutation(len(questions))]

    def predict(self, cases: Iterable[Mapping[str, object]]) -> list[Prediction]:
        numbers = self.space.numbers(cases)
        return predictions(self.probabilities(numbers), self.classes, self.space.contains(numbers))

    def probabilities(self, numbers: Floats) -> Floats:
        return self._trained().predict(numbers, self._memory.encode(numbers))

    def weights(self) -> CloneWeights:
        return self._trained().weights(self.classes)

    def to_onnx(self) -> bytes:
        return to_onnx(self.weights())

    @property
    def trained_on(self) -> int:
        """How many labels the clone was given: none that waits, was outvoted or was replaced."""
        return int(np.count_nonzero(self._verdicts.slip_rates < 1))

    @property
    def digest(self) -> bytes:
        """A hash of every label and real case that was learnt, in order."""
        return self._memory.digest.digest()

    @property
    def noisy(self) -> bool:
        """Whether the donor has been seen to contradict itself."""
        return self._verdicts.noisy

    def suspected_slips(self, most: int = 50) -> list[Case]:
        """The latest cases whose answers were surprising, and that the clone still disputes."""
        rows = [row for row in self._slips.suspects[-most:] if self._verdicts.slip_rates[row] > 0]
        if not rows:
            return []
        numbers = self._memory.numbers[rows]
        disputed = self.probabilities(numbers).argmax(axis=1) != self._memory.classes[rows]
        return self.space.cases(numbers[disputed])

    @property
    def unseen_classes(self) -> list[str]:
        return [c for c, n in zip(self.classes, self._memory.class_counts, strict=True) if not n]

    @property
    def shares(self) -> dict[str, float]:
        """Each family's weight in the clone."""
        return self._clone.named_shares()

    @property
    def generator_losses(self) -> dict[str, float]:
        return self._adversary.losses if self._adversary else {}

    def checkpoint(self) -> bytes:
        """All the state but the labels, as safetensors with a JSON note."""
        notes = {
            "identity": self._identity(),
            "clone": self._clone.notes(),
            "strategy": self._adversary and self._adversary.strategy.__class__.__name__,
            "suspects": self._slips.suspects,
            "may_repeat": self._judged_with_repeats,
            "measured": self.measured,
        }
        tensors = {name: t.cpu().contiguous() for name, t in self._modules().state_dict().items()}
        tensors["nearest"] = torch.from_numpy(self._spacing.nearest)
        tensors["outdated"] = torch.from_numpy(self._imports.outdated)
        if self._hesitation:
            tensors["skip_record"] = torch.from_numpy(self._hesitation.record)
        tensors["notes"] = torch.frombuffer(
            bytearray(json.dumps(notes), "utf-8"), dtype=torch.uint8
        )
        return safetensors.torch.save(tensors)

    def restore(self, checkpoint: bytes | None, batches: Iterable[Iterable[Label]]) -> None:
        """Go on from a checkpoint, given the labels that it had learnt, in order.

        Where the checkpoint does not fit this learner or those labels, they are learnt afresh.
        """
        self._forget()
        for batch in batches:
            self._memory.add(self._read(batch))
        tensors = safetensors.torch.load(checkpoint) if checkpoint else {}
        notes = json.loads(tensors.pop("notes").numpy().tobytes()) if tensors else {}
        if notes.get("identity") != self._identity():
            nothing = self._read(())
            entries = self._memory.replayed(nothing, nothing)
            self._forget()
            self._learn_in_stages(entries)
            return
        self._spacing.nearest = tensors.pop("nearest").numpy()
        self._imports.outdated = tensors.pop("outdated").numpy()
        self._slips.suspects, self.measured = notes["suspects"], notes["measured"]
        if notes["strategy"] == self.strategy.__class__.__name__:
            self._current_adversary()
        if "skip_record" in tensors:
            self._hesitation = self._new_hesitation()
            self._hesitation.restore(tensors.pop("skip_record").numpy())
        self._modules().load_state_dict(tensors, strict=False)
        self._clone.restore(notes["clone"])
        if self._memory.size:
            self._judge(notes["may_repeat"])
            self._clone.condition(self._examples())

    def _forget(self) -> None:
        rng = np.random.default_rng([self._seed, BUILD])
        self._memory = TrainingSet(self._encoding, len(self.classes), self._device)
        self._clone = Ensemble(self._encoding, len(self.classes), self._options, rng).to(
            self._device
        )
        self._slips, self._verdicts = Slips(self._memory, self._human), Verdicts(np.empty(0))
        self._spacing, self._judged_with_repeats = Spacing(), False
        self._imports = Imports(self._memory)
        self._adversary: Adversary | None = None
        self._hesitation = None

    def _read(self, labels: Iterable[Label]) -> Entries:
        return read(list(labels), self._encoding, self.classes)

    def _learn_in_stages(self, entries: Entries) -> None:
        answered = entries.answered()
        known, total = self._memory.size, self._memory.size + len(answered)
        marks = [int(stage * total) for stage in STAGES]
        cuts = [int(answered[m - known]) for m in marks if m >= known + OPENING]
        for start, stop in zip([0, *cuts], [*cuts, len(entries)], strict=True):
            self._learn(entries[start:stop])

    @without_subnormals()
    def _learn(self, entries: Entries) -> None:
        memory, known = self._memory, self._memory.size
        memory.add(entries)
        self._learn_hesitation(entries.replies())
        if fresh := memory.size - known:
            self.measured = {"uniformity": self._spacing.update(memory, fresh)}
            if known:
                self._measure(max(known, memory.size - 2000))
            self._imports.review(self._clone.relevance())
            self._judge(self._asks_repeats)
            self._fit(fresh, effort=1 if known else 2)
        elif waiting := self._verdicts.doubted:
            # A repeat may have been skipped, or there may be no question left for one.
            self._judge(self._asks_repeats)
            if self._verdicts.doubted != waiting:
                self._fit(memory.size - min(waiting), effort=1)

    def _new_hesitation(self) -> Hesitation:
        rng = np.random.default_rng([self._seed, BUILD, 2])
        return Hesitation(self._memory, rng).to(self._device)

    def _learn_hesitation(self, replies: Entries) -> None:
        """From the donor's first skip on; until then, this costs nothing."""
        memory = self._memory
        if not len(replies) or (self._hesitation is None and replies.answers.any(axis=1).all()):
            return
        rng = np.random.default_rng([self._seed, HESITATE, memory.entries])
        if self._hesitation:
            self._hesitation.score(replies, self._clone)
            self._hesitation.fit(len(replies), 1, rng)
        else:
            self._hesitation = self._new_hesitation()
            self._hesitation.fit(len(replies), 2, rng)

    @property
    def _hesitation_with_cause(self) -> Hesitation | None:
        return self._hesitation if self._hesitation and self._hesitation.has_cause else None

    def _fit(self, fresh: int, effort: float) -> None:
        examples = self._examples()
        rng = np.random.default_rng([self._seed, LEARN, self._memory.size])
        hesitation, ties = self._hesitation_with_cause, None
        # Soft answers show the boundary by themselves, and too many ties would pass for such.
        if hesitation and self._clone.size and not examples.soft:
            ties = hesitation.ties(self._clone, most=len(examples) // 2)
        self._clone.fit(examples, min(fresh, len(examples)), effort, rng, ties)

    def _measure(self, first: int) -> None:
        """Score the clone on answers that it has not learnt yet."""
        memory, options = self._memory, self.strategy
        inputs, answers = memory.inputs[first:], memory.answers[first:]
        expected = self._clone.score(
            memory.numbers[first:], inputs, answers.cpu().numpy().astype(float)
        )
        self._slips.note(first, expected[np.arange(len(expected)), memory.classes[first:]])
        distance = terms.DISTANCES[
            options.distance if isinstance(options, CloningGan) else "euclidean"
        ]
        guesses, earlier = (
            torch.from_numpy(expected).to(answers),
            slice(max(0, first - 2000), first),
        )
        neighbours = memory.answers[earlier][torch.cdist(inputs, memory.inputs[earlier]).argmin(1)]
        values = {
            "clone_loss": distance(answers, guesses),
            "turing": terms.turing(answers, guesses, distance),
            "challenge": terms.challenge(answers),
            "hostility": terms.hostility(answers, neighbours, distance),
        }
        self.measured |= {name: float(value.mean()) for name, value in values.items()}

    @property
    def _asks_repeats(self) -> bool:
        return self.may_repeat and not isinstance(self.strategy, Sobol | Margin)

    def _judge(self, may_repeat: bool) -> None:
        """Decide how far each label is trusted, and which are left out."""
        self._verdicts, self._judged_with_repeats = self._slips.judge(may_repeat), may_repeat
        self._imports.discount(self._verdicts.slip_rates)

    def _examples(self) -> Examples:
        examples = self._memory.examples(self._verdicts.slip_rates)
        copies = (self._verdicts.slip_rates < 1).astype(int)
        if self._human:
            # The allowance for a person's slips would let the clone write these rows off.
            copies[self._imports.hand_picked()] *= PICKED_WEIGHT
        copies[self._memory.checked] *= CHECKED_WEIGHT
        return (
            examples
            if (copies == 1).all()
            else examples.take(np.arange(len(copies)).repeat(copies))
        )

    def _repeats(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        if not self._asks_repeats:
            return []
        cases = [self._slips.question(row, self.noisy) for row in self._verdicts.doubted]
        open_cases = [case for case in cases if case is not None and not source.is_taken(case)]
        return [(source.take(case[None]), "repeat") for case in open_cases[: (count + 1) // 2]]

    def _checks(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        return self._imported(self._imports.checks_due(count, source), source)

    def _imported(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        return [(self._imports.questions(count, self._clone, source), "imported")]

    def _opening(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        """Evenly spread cases, for as long as the clone knows of no boundary."""
        memory, strategy, batches = self._memory, self.strategy, []
        one_class = np.count_nonzero(memory.class_counts) < 2 and not self._clone.soft
        if not (memory.size < OPENING or one_class or isinstance(strategy, Sobol)):
            return []
        if isinstance(strategy, CloningGan) and len(memory.real):
            near = near_real(some_real(memory, source.rng), memory, 5 * count, source.rng)
            near = source.rng.permutation(near[source.askable(near)])
            batches.append(
                (source.take(near[: round(count * realistic_share(strategy, memory))]), "real")
            )
            count -= len(batches[0][0])
        if count:
            numbers = source.sobol(count, self._seed)
            batches += [(numbers, "sobol"), *self._at_random(count - len(numbers), source)]
        return batches

    def _controls(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        """The cases that the donor should find easiest; if it skips these too, it skips anything."""
        if not (self._hesitation and self._hesitation.needs_controls):
            return []
        count = math.floor(count * CONTROL_SHARE + source.rng.random())
        pool = source.uniform(10 * count)
        if not len(pool := pool[source.askable(pool)]):
            return []
        risks = self._hesitation.risks(pool, self._clone)
        return [(source.take(pool[np.argsort(risks, kind="stable")[:count]]), "control")]

    def _mapping(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        if not isinstance(self.strategy, CloningGan):
            return []
        return [(source.around_finds(math.ceil(count * MAPPING_SHARE), self._clone), "mapping")]

    def _by_strategy(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        if self._memory.size < OPENING or isinstance(self.strategy, Sobol):
            return []
        if adversary := self._current_adversary():
            return adversary.propose(count, self._clone, source)
        return [(self._by_margin(count, source), "margin")]

    def _by_margin(self, count: int, source: Candidates) -> Floats:
        pool = source.uniform(max(MARGIN_POOL, 40 * count))
        pool = pool[source.promising(pool, self._clone)]
        second, best = np.sort(self.probabilities(pool), axis=1)[:, -2:].T
        if not source.hesitation:
            return source.take(pool[np.argsort(best - second, kind="stable")[:count]])
        # With the boundary out of reach, the closest calls would all lie in one spot beside it.
        points = self._memory.encode(pool) * self._clone.relevance()
        margins = torch.from_numpy(best - second).to(self._device)
        return source.take(pool[best_of_clusters(points, margins, count, source.rng)])

    def _at_random(self, count: int, source: Candidates) -> list[tuple[Floats, str]]:
        return [(source.any(count), "random")] if count else []

    def _current_adversary(self) -> Adversary | None:
        """New options keep the generators; another strategy starts its own."""
        if not isinstance(self.strategy, CloningGan):
            self._adversary = None
        elif self._adversary and type(self._adversary.strategy) is type(self.strategy):
            self._adversary.strategy = self.strategy
        else:
            rng = np.random.default_rng([self._seed, BUILD, 1])
            self._adversary = Adversary(self._encoding, self.strategy, rng).to(self._device)
        return self._adversary

    def _modules(self) -> nn.Module:
        parts = {"clone": self._clone, "adversary": self._adversary, "hesitation": self._hesitation}
        return nn.ModuleDict({name: part for name, part in parts.items() if part})

    def _identity(self) -> list[Any]:
        options = self._options.model_dump_json()
        labels = self._memory.digest.hexdigest()
        return [
            CHECKPOINT_FORMAT,
            json.dumps(self.space.described()),
            [*self.classes],
            options,
            labels,
        ]

    def _trained(self) -> Ensemble:
        if not self._memory.size:
            raise InputError("there is no clone yet; learn a label first")
        return self._clone
