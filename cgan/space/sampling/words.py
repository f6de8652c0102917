"""Puts modes and populations into words, for reports and refusals."""

from collections.abc import Iterable, Sequence

from cgan.base.arrays import Floats
from cgan.space.expressions import Apply, Column, Expression
from cgan.space.features import Feature, is_logarithmic, is_switch
from cgan.space.sampling.laws import Law, Mixture
from cgan.space.sampling.leaves import Chained, Leaf, Range
from cgan.space.sampling.logic import Conditions, columns_of, operands, parts

MAX_NAMED = 6
MAX_LENGTH = 200
FUNCTIONS = ("abs", "sqrt", "exp", "log", "log10", "min", "max", "not")
BINDING = {"or": 0, "and": 1, "+": 3, "-": 3, "*": 4, "/": 4, "%": 4, "**": 5}
COMPARISON_BINDING = 2


def series(words: Iterable[str], conjunction: str = "and") -> str:
    """As in "a, b and c", with a long list cut short."""
    named = list(words)
    if len(named) > MAX_NAMED:
        named[MAX_NAMED - 1 :] = [f"{len(named) - MAX_NAMED + 1} more"]
    return named[0] if len(named) == 1 else f"{', '.join(named[:-1])} {conjunction} {named[-1]}"


def shortened(text: str) -> str:
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH - 3] + "..."


def spoken(conditions: Conditions, features: Sequence[Feature]) -> str:
    """Conditions on numbers, as a constraint would have them."""
    return shortened(" and ".join(_written(one, features, BINDING["and"]) for one in conditions))


def _written(expression: Expression, features: Sequence[Feature], outer: int) -> str:
    if isinstance(expression, Column):
        return features[expression.feature].name
    if not isinstance(expression, Apply):
        return f"{expression:.12g}"
    operator = expression.operator
    if operator in FUNCTIONS:
        return f"{operator}({', '.join(_written(o, features, 0) for o in operands(expression))})"
    binding = BINDING.get(operator, COMPARISON_BINDING)
    if operator in ("and", "or"):
        sides = [_written(part, features, binding) for part in parts(operator, expression)]
    else:
        a, b = operands(expression)
        left = _written(a, features, binding + (operator == "**"))
        sides = [left, _written(b, features, binding + 1)]
    text = f" {operator} ".join(sides)
    return f"({text})" if binding < outer else text


def under_switch(feature: Feature, values: Floats, modes: list[str]) -> list[str]:
    """Modes that are within these values of a switch, as in "heater is off and x > 2"."""
    named = series((str(feature.value(number)) for number in values.tolist()), "or")
    return [f"{feature.name} is {named} and {mode}" for mode in modes]


def population(features: Sequence[Feature], laws: Sequence[Law], constrained: bool) -> list[str]:
    """One to five sentences on how the cases of these laws are drawn."""
    worked_out = {
        definition.column
        for law in laws
        if isinstance(law, Leaf) and law.chart
        for definition in law.chart.solution
        if columns_of(definition.root) and not definition.spread
    }
    ranges = {law.columns[0] for law in laws if isinstance(law, Range)}
    # Two numbers on a log scale keep their unequal shares while no constraint names them.
    switches = [
        feature.name
        for column, feature in enumerate(features)
        if is_switch(feature) and not (is_logarithmic(feature) and column in ranges)
    ]
    logarithmic = [
        feature.name
        for column, feature in enumerate(features)
        if is_logarithmic(feature) and column not in worked_out and feature.name not in switches
    ]
    sentences = []
    if len(switches) == 1:
        sentences.append(f"Each possible value of {switches[0]} is drawn equally often.")
    elif switches:
        sentences.append(f"Each possible combination of {series(switches)} is drawn equally often.")
    mixtures = [law for law in laws if isinstance(law, Mixture)]
    if pinned := [law for law in mixtures if law.has_pins]:
        is_equal = all(len(set(law.weights)) == 1 for law in pinned)
        share = "an equal share" if is_equal else "a share of its own"
        sentences.append(
            f"Where the constraints offer alternatives that fix a number, each gets {share}."
        )
    if rare := dict.fromkeys(f'"{option}"' for law in mixtures for option in law.rare):
        named = series(rare) if len(rare) == 1 else f"each of {series(rare)}"
        sentences.append(f"Though rare by volume, {named} gets a share of its own.")
    if len(switches) < len(features):
        scope = "the values that the constraints allow" if constrained else "their ranges"
        text = f"Numbers are {'then ' if sentences else ''}drawn evenly over {scope}"
        if logarithmic:
            text += f", on a logarithmic scale for {series(logarithmic)}"
        if any(isinstance(law, Chained) for law in laws):
            text += ", by a random walk that comes close to this"
        sentences.append(text + ".")
    if worked_out:
        names = series(features[column].name for column in sorted(worked_out))
        subject = f"value of {names} is" if len(worked_out) == 1 else f"values of {names} are"
        sentences.append(f"The {subject} worked out from the others where an equality applies.")
    return sentences
