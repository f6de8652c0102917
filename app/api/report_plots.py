"""Lays out a report's plots of one number. The template draws them as SVG."""

import math
from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.evidence import tolerances
from cgan.evidence.findings import NumberResult
from cgan.schema.named_outputs import NumberOutput

SIDE = 240  # Of the square that holds the points, in the SVG's units.
MARGIN = 0.04  # Of an axis, beyond its outermost value.
MOST_TICKS = 6
LONGEST_TICK = 6  # In characters; more would run into the next.
FAR_FROM_ZERO = 100  # In lengths of the axis.
BAND_POINTS = 25
LEAST_DECADES = 1.5  # For a logarithmic axis to be marked at powers of ten.


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    is_log: bool

    @classmethod
    def around(cls, title: str, values: Floats, is_log: bool) -> "Axis":
        """One that holds the values. There must be two different ones."""
        ends = np.array([values.min(), values.max()])
        on_scale = np.log(ends) if is_log else ends
        wider = on_scale + MARGIN * np.ptp(on_scale) * np.array([-1, 1])
        low, high = (np.exp(wider) if is_log else wider).tolist()
        return cls(title, low, high, is_log)

    def places(self, values: Floats) -> Floats:
        """From 0 to `SIDE`; a value beyond an end is put there."""
        within = np.clip([*values, self.low, self.high], self.low, self.high)
        on_scale = np.log(within) if self.is_log else within
        start, end = on_scale[-2:]
        return np.asarray(SIDE * (on_scale[:-2] - start) / (end - start)).round(1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The places and the texts of a few round values."""
        values, origin, factor = self._marks()
        shown = ((values - origin) / factor).round() if origin or factor != 1 else values
        texts = [f"{value:.6g}" for value in shown]
        return list(zip(self.places(values).tolist(), texts, strict=True))

    @property
    def caption(self) -> str:
        """The title, and how to read the ticks if they are not the values themselves."""
        _, origin, factor = self._marks()
        steps = f", in units of {factor:g}" if factor != 1 else ""
        return self.title + (f", from {origin:.15g}" if origin else "") + steps

    def _marks(self) -> tuple[Floats, float, float]:
        """Round values, with an origin and a factor that keep their texts short."""
        if self.is_log and math.log10(self.high / self.low) >= LEAST_DECADES:
            powers = _round_values(math.log10(self.low), math.log10(self.high), least_step=1)
            return 10**powers, 0, 1
        values = _round_values(self.low, self.high)
        if all(len(f"{value:.15g}") <= LONGEST_TICK for value in values):
            return values, 0, 1
        span = self.high - self.low
        origin = float(values[0]) if abs(values[0]) > FAR_FROM_ZERO * span else 0
        return values, origin, 10.0 ** math.floor(math.log10(span / MOST_TICKS))


@dataclass(frozen=True)
class Plot:
    """Points are (x, y), from the lower left corner."""

    x: Axis
    y: Axis
    band: list[list[float]]
    """The outline of what agrees."""
    agreeing: list[list[float]]
    differing: list[list[float]]


def plots(part: NumberOutput, result: NumberResult) -> list[Plot]:
    """The clone against the donor; and its errors, in which a narrow tolerance can be seen."""
    donor, clone = np.array(result.points).T
    is_log = result.ratios is not None
    unit = f", {part.unit}" if part.unit else ""
    allowed = np.clip(tolerances.band(part, donor), part.low, part.high)
    shown = np.concatenate([donor, clone, *allowed])
    if not np.ptp(shown):  # One value throughout, with a tolerance of 0.
        shown = np.append(shown, part.as_feature.bounds)
    x = Axis.around(f"Donor{unit}", shown, is_log)
    along = (np.geomspace if is_log else np.linspace)(x.low, x.high, BAND_POINTS)
    lowest, highest = tolerances.band(part, along)
    outline_x = np.concatenate([along, along[::-1]])
    outline_y = np.concatenate([lowest, highest[::-1]])
    with np.errstate(all="ignore"):  # A release on a log scale may meet a zero.
        agrees = part.agree(donor, clone)

    as_ratio = is_log and tolerances.is_factor(part)
    error = np.divide if as_ratio else np.subtract
    errors, error_outline = error(clone, donor), error(outline_y, outline_x)
    reach = np.concatenate([errors, error_outline])
    if not np.ptp(reach):
        reach = np.array([-1.0, 1.0]) * (part.step or 1)
    error_axis = Axis.around(
        "Clone ÷ donor" if as_ratio else f"Clone - donor{unit}", reach, as_ratio
    )
    clone_axis = Axis(f"Clone{unit}", x.low, x.high, is_log)
    return [
        _plot(x, clone_axis, (outline_x, outline_y), (donor, clone), agrees),
        _plot(x, error_axis, (outline_x, error_outline), (donor, errors), agrees),
    ]


def _plot(
    x: Axis, y: Axis, outline: tuple[Floats, Floats], points: tuple[Floats, Floats], agrees: Mask
) -> Plot:
    band = np.column_stack([x.places(outline[0]), y.places(outline[1])])
    placed = np.column_stack([x.places(points[0]), y.places(points[1])])
    return Plot(x, y, band.tolist(), placed[agrees].tolist(), placed[~agrees].tolist())


def _round_values(low: float, high: float, least_step: float = 0) -> Floats:
    """Those between the two, at a step of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / MOST_TICKS, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=float) * step
