"""The member `grades`: classes that are bands of one hidden score, in an order that it finds."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from cgan.export.blocks import Chain
from cgan.learning.examples import Examples
from cgan.learning.layers import dense_block
from cgan.learning.members import class_orders
from cgan.learning.members.boundaries import BoundaryProcess
from cgan.learning.members.class_orders import Order
from cgan.learning.members.member import FitContext, Progress, Setup
from cgan.learning.members.propagation import blank_sites
from cgan.learning.members.sign_fit import Coupling, SignFit
from cgan.learning.members.signs import Boundary, signs_of


class GradesMember(BoundaryProcess):
    """Ordinal regression. A boundary's score is the common one, less a cut, plus a part of its own.

    So every answer informs every boundary. The cuts are Gaussian unknowns like the rest. The size
    of the own parts is learnt, and lets the classes be only nearly bands of one score.
    """

    name = "grades"

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self._grades = setup.tuning.grades
        self.log_own_part = nn.Parameter(torch.zeros(()))

    def applies(self, progress: Progress) -> bool:
        """With two classes, it would be the same as `regions`."""
        return super().applies(progress) and 2 < progress.classes_seen <= self._grades.max_classes

    @property
    def order(self) -> Order:
        """The classes that it has seen, from one end of the score to the other."""
        return list(dict.fromkeys(one for boundary in self.boundaries for one in boundary))

    @torch.no_grad()
    def choose_boundaries(self, examples: Examples, context: FitContext) -> list[Boundary]:
        """Those of the present order, unless a rival one has more evidence."""
        tuning = self._grades
        # The search costs as much as the rest of a small fit, so with less effort it is rarer.
        has_all_classes = set(self.order) == set(examples.classes.tolist())
        if has_all_classes and context.rng.random() > context.effort:
            return self.boundaries
        many = examples.thinned(self.tuning.max_rows)
        guess = class_orders.by_discriminant(self._covariances(many), many.classes, tuning.ridge)
        orders = class_orders.rivals(self.order, guess, context.rng)
        if len(orders) == 1:
            return list(pairwise(orders[0]))
        few = examples.thinned(tuning.order_rows)
        # Slips that no repeat has shown yet would otherwise decide.
        few = replace(few, slip_rates=torch.full_like(few.slip_rates, tuning.order_slip_rate))
        covariances = self._covariances(few)
        evidence = np.array([self._log_evidence(order, few, covariances) for order in orders])
        evidence[0] += tuning.inertia * len(many)
        return list(pairwise(orders[evidence.argmax()]))

    def coupling(self) -> Coupling:
        own_part = (self._grades.first_log_own_part + self.log_own_part).exp()
        # Many grades are narrow ones, which own parts and noise of the usual size would blur.
        count = len(self.boundaries)
        narrowing = min(1, self._grades.usual_cuts / count) ** 2
        return self._coupling(count, narrowing * own_part.square(), narrowing * self.noise())

    def penalty(self) -> Tensor:
        return super().penalty() + self._grades.own_part_penalty * self.log_own_part.square()

    def logits(self, log_odds: Tensor, inputs: Tensor) -> Tensor:
        return self.base_logits(self.order) + log_odds @ self._passed().to(log_odds)

    def logit_blocks(self) -> Chain:
        sharpness = self.posterior.sharpness
        link = dense_block(sharpness[:, None] * self._passed(), self.base_logits(self.order))
        return (self.posterior.block(), link)

    def _coupling(self, boundaries: int, own_variance: Tensor | float, noise: Tensor) -> Coupling:
        own = torch.eye(boundaries, device=noise.device)
        offsets = 1 + self.tuning.offset_variance * own
        return Coupling(1 + own_variance * own, offsets, noise, independent=False)

    def _passed(self) -> Tensor:
        """[boundaries, classes]: 1 where the class lies above the boundary."""
        count = len(self.boundaries)
        passed = self.log_noise.new_zeros(count, self.setup.classes)
        passed[:, self.order[1:]] = passed.new_ones(count, count).triu()
        return passed

    def _covariances(self, examples: Examples) -> Tensor:
        points = self.covariance.points(examples.inputs)
        covariances: Tensor = self.covariance(points, points)
        return covariances

    def _log_evidence(self, order: Order, examples: Examples, covariances: Tensor) -> float:
        """With noise in place of the own parts, with which any order could explain the signs."""
        signs = signs_of(examples, list(pairwise(order)))
        noise = self.noise().clamp_min(self._grades.order_noise)
        fit = SignFit(examples, signs, blank_sites(len(signs)), self.tuning)
        coupling = self._coupling(len(order) - 1, 0, noise)
        grams = fit.grams(covariances, coupling)
        fit.settle(grams)
        posteriors = fit.posteriors(grams)

        # For the price of a few slips, cuts can fall instead of rise. Bands then overlap, and each
        # class is likely where others are too. So a case's chance is shared among its bands.
        weights = fit.weights(posteriors, len(examples), len(order) - 1)
        common = covariances.cpu().numpy() @ weights.sum(axis=1)
        is_above = common[:, None] + weights.sum(axis=0) @ coupling.offsets.cpu().numpy() > 0
        bands = 1 + (is_above[:, 1:] & ~is_above[:, :-1]).sum(axis=1)
        return fit.log_evidence(posteriors) - float(np.log(bands).sum())
