"""The two types of real number, and how their constants are written."""

import math
from typing import NamedTuple

import numpy as np

from cgan.export import literals, small
from cgan.space.expressions import TOLERANCE


class Precision(NamedTuple):
    """A PLC may halt on infinity or NaN, so two ordinary numbers stand for them."""

    type: str
    dtype: type[np.floating]
    infinite: float
    """It leaves room to add two of them, or to multiply one by a logarithm."""
    tolerance: float
    """What a comparison allows, relative to its operands."""

    @property
    def undefined(self) -> float:
        """For NaN and null. It lies below all else, so MIN keeps it and it is above no threshold."""
        return -2 * self.infinite

    @property
    def least(self) -> float:
        """Above 0. A PLC may take less for 0, or its compiler refuse it."""
        return 2 * float(np.finfo(self.dtype).smallest_normal)

    @property
    def exponents(self) -> tuple[int, int]:
        """Between these, EXP gives a normal number below `infinite`."""
        return math.ceil(math.log(self.least)), math.floor(math.log(self.infinite))

    @property
    def doublings(self) -> int:
        """The most that lead from one number above 0 to another."""
        limits = np.finfo(self.dtype)
        return limits.maxexp - limits.minexp + limits.nmant

    def digits(self, number: float) -> str:
        """The shortest that read back the same, as a declaration gives them."""
        held = min(max(number, -self.infinite), self.infinite)
        return self._shortest(held if abs(held) >= self.least else 0.0)

    def literal(self, number: float) -> str:
        """For a statement. NaN is written as `undefined`, and what is too large as `infinite`."""
        digits = self._shortest(self.undefined) if math.isnan(number) else self.digits(number)
        # Some compilers take a literal without a type for an LREAL, and widen what it meets.
        return f"REAL#{digits}" if self.type == "REAL" else digits

    def literal_of(self, type_name: str, number: float) -> str:
        """As `literal`, for a variable that may also be a `BOOL` or an `INT`."""
        if type_name == "BOOL":
            return "TRUE" if number else "FALSE"
        return str(int(number)) if type_name == "INT" else self.literal(number)

    def _shortest(self, number: float) -> str:
        return literals.real(float(str(self.dtype(number))))


SINGLE = Precision("REAL", np.float32, 1e36, small.TOLERANCE)
DOUBLE = Precision("LREAL", np.float64, 1e305, TOLERANCE)
