"""Gaussian process classification: a hidden score for each boundary between two classes.

A bare class tells only the signs of its boundaries' scores (a probit likelihood). The members
`grades` and `regions` differ in which boundaries there are, and in what these have in common.
"""

import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np
import torch
from pydantic import BaseModel, JsonValue
from torch import Tensor, nn

from cgan.base.arrays import Floats, Mask
from cgan.export.blocks import Chain, Softmax
from cgan.learning.examples import Examples
from cgan.learning.layers import descend
from cgan.learning.members.covariance import Covariance
from cgan.learning.members.member import Differentiable, FitContext, Member, Progress, Setup
from cgan.learning.members.propagation import BLANK_SITE, Sites
from cgan.learning.members.score_posterior import ScorePosterior
from cgan.learning.members.sign_fit import Coupling, SignFit
from cgan.learning.members.signs import Boundary, Signs, compacted, sides_of, signs_of

NEVER = -1e4  # The logit of a class that no example has.


class _Notes(BaseModel):
    boundaries: list[Boundary]
    sites: dict[str, tuple[float, float]]


class BoundaryProcess(Member, Differentiable):
    """Fitted by expectation propagation, while the prior's parameters climb the evidence."""

    posterior: ScorePosterior
    """Which `condition` works out."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self.tuning = setup.tuning.boundaries
        self.first_share = self.tuning.first_share
        self.covariance = Covariance(setup.encoding, setup.tuning.covariance, rng)
        self.log_noise = nn.Parameter(torch.zeros(()))
        self.boundaries: list[Boundary] = []
        self._sites: dict[str, tuple[float, float]] = {}
        """Of the signs that it rests on, by their keys."""

    @abstractmethod
    def choose_boundaries(self, examples: Examples, context: FitContext) -> list[Boundary]:
        """Between the classes that the examples have."""

    @abstractmethod
    def coupling(self) -> Coupling:
        """Of the present boundaries."""

    @abstractmethod
    def logits(self, log_odds: Tensor, inputs: Tensor) -> Tensor:
        """[..., cases, classes], from the boundaries' log-odds, [..., cases, boundaries]."""

    @abstractmethod
    def logit_blocks(self) -> Chain:
        """From the inputs to what `logits` gives for the posterior mean."""

    def applies(self, progress: Progress) -> bool:
        is_narrow = self.setup.encoding.width <= self.tuning.max_inputs
        return is_narrow and not progress.soft and progress.classes_seen >= 2

    def noise(self) -> Tensor:
        return (self.tuning.first_log_noise + self.log_noise).exp()

    def penalty(self) -> Tensor:
        return self.covariance.penalty() + self.tuning.noise_penalty * self.log_noise.square()

    def base_logits(self, seen: list[int]) -> Tensor:
        """[classes]: what rules out those that are not `seen`."""
        logits = self.log_noise.new_full((self.setup.classes,), NEVER)
        logits[seen] = 0
        return logits

    def fit(self, examples: Examples, context: FitContext) -> None:
        tuning = self.tuning
        # The fewer of the examples are new, the less the prior's parameters have to move.
        novelty = min(1, context.fresh / len(examples) / tuning.fresh_share)
        context = replace(context, effort=context.effort * math.sqrt(novelty))
        steps = torch.arange(math.ceil(tuning.steps * context.effort))
        examples = examples.thinned(tuning.max_examples)
        last_boundaries = self.boundaries
        self.boundaries = self.choose_boundaries(examples, context)
        signs = signs_of(examples, self.boundaries)
        if context.conditioned and self.boundaries == last_boundaries:
            signs = signs[self._telling(examples, signs)]
        examples, signs = compacted(examples, signs)
        is_kept = np.isin(signs.rows, examples.thinned_rows(tuning.max_rows))
        examples, signs = compacted(examples, signs[is_kept])

        keys = signs.keys(examples, self.boundaries)
        fit = SignFit(examples, signs, self._stored_sites(keys), tuning)
        points = self.covariance.points(examples.inputs)

        @torch.no_grad()
        def settle() -> None:
            fit.settle(fit.grams(self.covariance(points, points), self.coupling()))

        def objective(_step: Tensor) -> Tensor:
            covariances = self.covariance.sampled(points, context.rng)
            return fit.loss(fit.grams(covariances, self.coupling())) + self.penalty()

        settle()
        descend(self.parameters(), objective, steps, tuning.learning_rate)
        with torch.no_grad():
            for parameter in self.parameters():
                parameter.clamp_(-tuning.parameter_limit, tuning.parameter_limit)
        settle()
        sites = zip(fit.sites.precisions.tolist(), fit.sites.shifts.tolist(), strict=True)
        self._sites = dict(zip(keys, sites, strict=True))

    @torch.no_grad()
    def condition(self, examples: Examples) -> None:
        examples = examples.thinned(self.tuning.max_examples)
        signs = signs_of(examples, self.boundaries)
        keys = signs.keys(examples, self.boundaries)
        examples, signs = compacted(examples, signs[np.array([key in self._sites for key in keys])])
        sites = self._stored_sites([key for key in keys if key in self._sites])
        fit = SignFit(examples, signs, sites, self.tuning)
        centres = self.covariance.points(examples.inputs)
        self.posterior = ScorePosterior(self.covariance, self.coupling(), centres, fit)

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        return self.predict_roughly(numbers, inputs.double())

    def predict_roughly(self, numbers: Floats, inputs: Tensor) -> Floats:
        """In the precision of the inputs, where an export works in float64."""
        log_odds = self.posterior.means(inputs) * self.posterior.sharpness
        return self.logits(log_odds, inputs).softmax(-1).cpu().numpy().astype(float)

    def votes(self, numbers: Floats, inputs: Tensor) -> Tensor:
        return self.differentiable_votes(inputs, soft=False)

    def differentiable_votes(self, inputs: Tensor, soft: bool) -> Tensor:
        """With the score of each case's nearest boundary at a few quantiles of its posterior."""
        posterior = self.posterior
        belief = posterior.belief(inputs)
        nearest = self._nearest_boundaries(belief.means.detach() * posterior.sharpness)
        cases = torch.arange(len(inputs), device=inputs.device)
        deviations = posterior.deviations(belief, cases, nearest)
        spreads = nn.functional.one_hot(nearest, len(self.boundaries)) * deviations[:, None]
        scores = belief.means + inputs.new_tensor(self.tuning.draws)[:, None, None] * spreads
        log_odds = scores * posterior.sharpness * self.tuning.vote_sharpness
        return self.logits(log_odds, inputs).softmax(-1)

    def blocks(self) -> Chain:
        return (*self.logit_blocks(), Softmax())

    def notes(self) -> JsonValue:
        notes: JsonValue = _Notes(boundaries=self.boundaries, sites=self._sites).model_dump(
            mode="json"
        )
        return notes

    def restore(self, notes: JsonValue) -> None:
        stored = _Notes.model_validate(notes)
        self.boundaries = stored.boundaries
        self._sites = stored.sites

    def _nearest_boundaries(self, log_odds: Tensor) -> Tensor:
        """For each case, the closest call of the class whose closest call is the clearest."""
        sides = torch.as_tensor(sides_of(self.boundaries, self.setup.classes)).to(log_odds)
        sides = sides[:, sides.any(0)]
        leads = (log_odds[..., None] * sides).masked_fill(sides == 0, math.inf)
        closest = leads.min(1)
        return closest.indices.gather(1, closest.values.argmax(1, keepdim=True))[:, 0]

    def _stored_sites(self, keys: list[str]) -> Sites:
        return Sites(*np.transpose([self._sites.get(key, BLANK_SITE) for key in keys]))

    @torch.no_grad()
    def _telling(self, examples: Examples, signs: Signs) -> Mask:
        """The signs that the last fit is not sure of, and the least sure ones of each boundary.

        The others would change nothing, and the cost grows with the cube of their number.
        """
        posterior = self.posterior
        belief = posterior.belief(examples.inputs)
        rows = torch.as_tensor(signs.rows, device=examples.inputs.device)
        boundaries = torch.as_tensor(signs.boundaries, device=examples.inputs.device)
        scores = belief.means[rows, boundaries] / posterior.deviations(belief, rows, boundaries)
        sureness = scores.cpu().numpy() * signs.sides
        is_beyond_doubt = examples.slip_rates.cpu().numpy()[signs.rows] == 0
        if (sureness[is_beyond_doubt] < -self.tuning.upset_deviations).any():
            # The scores must swing to meet such a sign, and only the others can hold them back.
            return np.ones(len(sureness), bool)
        is_telling: Mask = sureness < self.tuning.sure_deviations
        for part in signs.by_boundary(len(self.boundaries)):
            is_telling[part.start + np.argsort(sureness[part])[: self.tuning.least_signs]] = True
        return is_telling
