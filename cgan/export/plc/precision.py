"""The two types of real number, and how their constants are written."""

import math
from typing import NamedTuple

import numpy as np

from cgan.export import literals, small
from cgan.space.expressions import TOLERANCE

# A PLC may halt on infinity or NaN, so two ordinary numbers stand for them. Even a REAL has room to
# add two of these, or to multiply one by a logarithm. matiec takes no literal beyond a REAL's range.
INFINITE = 1e36
UNDEFINED = -2 * INFINITE  # Below all else, so that MIN keeps it and it is above no threshold.


FloatClass = type[np.floating]


class Precision(NamedTuple):
    type: str
    dtype: FloatClass
    tolerance: float
    """What a comparison allows, relative to its operands."""

    @property
    def least(self) -> float:
        """Above 0. A PLC may take less for 0, or its compiler refuse it."""
        return 2 * float(np.finfo(self.dtype).smallest_normal)

    @property
    def exponents(self) -> tuple[int, int]:
        """Between these, EXP gives a normal number below `INFINITE`."""
        return math.ceil(math.log(self.least)), math.floor(math.log(INFINITE))

    @property
    def doublings(self) -> int:
        """The most that lead from one number above 0 to another."""
        limits = np.finfo(self.dtype)
        return limits.maxexp - limits.minexp + limits.nmant

    def digits(self, number: float) -> str:
        """The shortest that read back the same, as a declaration gives them."""
        held = min(max(number, -INFINITE), INFINITE)
        return self._shortest(held if abs(held) >= self.least else 0.0)

    def literal(self, number: float) -> str:
        """For a statement. NaN is written as `UNDEFINED`, and what is too large as `INFINITE`."""
        digits = self._shortest(UNDEFINED) if math.isnan(number) else self.digits(number)
        # Some compilers take a literal without a type for an LREAL, and widen what it meets.
        return f"REAL#{digits}" if self.type == "REAL" else digits

    def literal_of(self, type_name: str, number: float) -> str:
        """As `literal`, for a variable that may also be a `BOOL` or an `INT`."""
        if type_name == "BOOL":
            return "TRUE" if number else "FALSE"
        return str(int(number)) if type_name == "INT" else self.literal(number)

    def _shortest(self, number: float) -> str:
        return literals.real(float(str(self.dtype(number))))


SINGLE = Precision("REAL", np.float32, small.TOLERANCE)
DOUBLE = Precision("LREAL", np.float64, TOLERANCE)
