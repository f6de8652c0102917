"""The member `regions`: a boundary of its own between any two classes, as on a chart."""

from itertools import combinations

import numpy as np
import torch
from pydantic import BaseModel, JsonValue
from torch import Tensor, nn

from cgan.export.blocks import Chain, Sum
from cgan.learning.examples import Examples
from cgan.learning.layers import dense_block
from cgan.learning.members.boundaries import BoundaryProcess
from cgan.learning.members.box_logits import BoxLogits, Face, find_faces
from cgan.learning.members.member import FitContext, Progress, Setup
from cgan.learning.members.sign_fit import Coupling
from cgan.learning.members.signs import Boundary


class _Notes(BaseModel):
    process: JsonValue
    faces: list[Face]


class RegionsMember(BoundaryProcess):
    """One-against-one classification. The boundaries share only their prior's parameters.

    So each can end at another in a corner, which one smooth score for each class cannot do. A
    class's odds are the chance that it wins at all of its boundaries. A small class that proves to
    be a box gets that box in their place, as no smooth boundary would follow its edges.
    """

    name = "regions"
    _boxes: BoxLogits
    """Which `condition` works out."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self._faces: list[Face] = []

    def applies(self, progress: Progress) -> bool:
        return super().applies(progress) and progress.classes_seen <= self.tuning.max_regions

    def fit(self, examples: Examples, context: FitContext) -> None:
        setup = self.setup
        examples = examples.thinned(self.tuning.max_examples)
        self._faces = find_faces(examples, setup.encoding, setup.tuning.pockets, context.rng)
        super().fit(examples, context)

    def choose_boundaries(self, examples: Examples, context: FitContext) -> list[Boundary]:
        """Between the classes that are not boxes."""
        smooth = set(examples.classes.tolist()) - {face.owner for face in self._faces}
        return list(combinations(sorted(smooth), 2))

    def coupling(self) -> Coupling:
        own = torch.eye(len(self.boundaries), device=self.log_noise.device)
        return Coupling(own, self.tuning.offset_variance * own, self.noise(), independent=True)

    def condition(self, examples: Examples) -> None:
        super().condition(examples)
        setup = self.setup
        height = setup.tuning.pockets.height
        self._boxes = BoxLogits(self._faces, setup.encoding.width, setup.classes, height)

    def logits(self, log_odds: Tensor, inputs: Tensor) -> Tensor:
        defeats = nn.functional.softplus(torch.cat([log_odds, -log_odds], -1))
        return self._base_logits() + defeats @ self._costs().to(defeats) + self._boxes(inputs)

    def logit_blocks(self) -> Chain:
        sharpness = self.posterior.sharpness.diag()
        smooth = (
            self.posterior.block(),
            dense_block(torch.cat([sharpness, -sharpness], 1), activation="softplus"),
            dense_block(self._costs(), self._base_logits()),
        )
        return (Sum(branches=(smooth, self._boxes.blocks())),) if self._faces else smooth

    def notes(self) -> JsonValue:
        return {"process": super().notes(), "faces": [face.model_dump() for face in self._faces]}

    def restore(self, notes: JsonValue) -> None:
        stored = _Notes.model_validate(notes)
        super().restore(stored.process)
        self._faces = stored.faces

    def _base_logits(self) -> Tensor:
        smooth = np.unique(self.boundaries).tolist()
        return self.base_logits(smooth + [face.owner for face in self._faces])

    def _costs(self) -> Tensor:
        """[2 * boundaries, classes]: -1 for who loses by a positive score, then by a negative one."""
        losers = torch.tensor(self.boundaries).T.flatten()
        return -nn.functional.one_hot(losers, self.setup.classes).float()
