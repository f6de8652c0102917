"""Which `Acquisition` carries out each strategy, by the `name` in the strategy's options."""

from cgan.learning.acquisition.base import AnyAcquisition
from cgan.learning.acquisition.cloning_gan import CloningGanAcquisition
from cgan.learning.acquisition.margin import MarginAcquisition
from cgan.learning.acquisition.sobol import SobolAcquisition

ACQUISITIONS: dict[str, type[AnyAcquisition]] = {
    "basic": CloningGanAcquisition,
    "dynamic": CloningGanAcquisition,
    "three_musketeers": CloningGanAcquisition,
    "four_musketeers": CloningGanAcquisition,
    "sobol": SobolAcquisition,
    "margin": MarginAcquisition,
}
