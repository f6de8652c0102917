"""What the Structured Text of a clone's rule lists is made of: variables, branches and tests."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cgan.evidence.explanation import Account, Explanation
from cgan.evidence.lines import Line
from cgan.evidence.rule_lists import Rule
from cgan.export import structured_text, vectors
from cgan.export.literals import identifier, real
from cgan.schema.named_outputs import BooleanOutput, NamedOutput, NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.space import Feature, Space
from cgan.space.expressions import Expression
from cgan.space.features import Boolean, has_formula, is_constant


class Input(NamedTuple):
    feature: Feature
    name: str | None
    """Of the block's input. A formula or a constant has none."""
    missing: str | None
    """Of the flag that says that there is no value."""
    variable: str
    """That holds its number in the completed case."""

    @property
    def type(self) -> str:
        return "BOOL" if isinstance(self.feature, Boolean) else "LREAL"


class Branch(NamedTuple):
    condition: str
    """Empty in the last."""
    value: str
    rule: Rule


class OutputBlock(NamedTuple):
    name: str
    part: NamedOutput
    account: Account
    type: str
    branches: list[Branch]

    @property
    def undecided(self) -> str:
        return _literal(self.type, -1 if self.type == "INT" else 0)


class FunctionBlock:
    """The parts of `rules.st.jinja`.

    Attributes:
        is_completed: Whether the block works on a completed copy of its inputs.
    """

    def __init__(self, space: Space, output: Output, explanation: Explanation) -> None:
        self._space = space
        self._output = output
        self._explanation = explanation
        self.is_completed = bool(space.steps) or any(
            feature.nullable or isinstance(feature, Boolean) for feature in space.features
        )
        self.inputs = [self._input(*numbered) for numbered in enumerate(space.features, start=1)]
        self._variables = [one.variable for one in self.inputs]
        self.completion = [
            (self._variables[column], self._spelt(value), self._spelt(applies))
            for column, _, value, applies in space.steps
        ]
        self.range_conditions = [
            structured_text.in_bounds(condition, space, self._variables)
            for condition in space.range_conditions
        ]
        by_part = enumerate(zip(output.parts, explanation.accounts, strict=True), start=1)
        self.outputs = [self._output_block(number, *pair) for number, pair in by_part]

    @property
    def functions(self) -> set[str]:
        branches = [branch for output in self.outputs for branch in output.branches]
        texts = [text for step in self.completion for text in step]
        texts += [text for branch in branches for text in (branch.condition, branch.value)]
        return structured_text.functions_used(texts + self.range_conditions)

    def tests(self) -> Iterator[tuple[list[str], list[str]]]:
        """For each test vector, the block's arguments, and the conditions that would fail it."""
        space = self._space
        decide = partial(self._explanation.decide, space=space, output=self._output)
        # The language has no way to write NaN or infinity.
        cases = vectors.decidable_cases(
            space, vectors.choices_of(self._output, decide), vectors.COUNT
        )
        for case, numbers, inside in zip(cases, decide(cases), space.contains(cases), strict=True):
            faults = list(map(_fault, self.outputs, numbers))
            faults.append(f"(Rules.OutOfRange <> {_literal('BOOL', not inside)})")
            yield list(self._arguments(case.tolist())), faults

    def _input(self, number: int, feature: Feature) -> Input:
        name = _name("x", number, feature.name)
        is_given = not (has_formula(feature) or is_constant(feature))
        can_be_missing = feature.missing or (feature.when and is_given)
        return Input(
            feature,
            name if is_given else None,
            f"{name}_missing" if can_be_missing else None,
            f"v{number}" if self.is_completed else name,
        )

    def _arguments(self, case: Sequence[float]) -> Iterator[str]:
        for one, number in zip(self.inputs, case, strict=True):
            is_null = math.isnan(number)
            if one.name:
                yield f"{one.name} := {_literal(one.type, 0 if is_null else number)}"
            if one.missing:
                yield f"{one.missing} := {_literal('BOOL', is_null)}"

    def _spelt(self, expression: Expression | None) -> str:
        return "" if expression is None else structured_text.anywhere(expression, self._variables)

    def _output_block(self, number: int, part: NamedOutput, account: Account) -> OutputBlock:
        is_class = isinstance(self._output, ClassOutput)
        name = "ClassIndex" if is_class else _name("y", number, part.name)
        kind = _type_of(part)
        branches = [
            Branch(self._condition(rule), self._value(rule, part, kind), rule)
            for rule in account.rules
        ]
        return OutputBlock(name, part, account, kind, branches)

    def _condition(self, rule: Rule) -> str:
        if rule.known:
            return self._spelt(self._space.condition(rule.text).expression)
        return " AND ".join(
            structured_text.condition(one, self._variables) for one in rule.conditions
        )

    def _value(self, rule: Rule, part: NamedOutput, kind: str) -> str:
        if not isinstance(part, NumberOutput):
            return _literal(kind, part.classes.index(rule.label))
        if isinstance(rule.value, Line):
            return structured_text.line(rule.value, part, self._space, self._variables)
        assert rule.value is not None
        return real(rule.value)


def _name(prefix: str, number: int, text: str) -> str:
    """The number keeps it apart from the others, and from the language's own words."""
    return f"{prefix}{number}_{identifier(text)}".rstrip("_")


def _type_of(part: NamedOutput) -> str:
    if isinstance(part, NumberOutput):
        return "LREAL"
    return "BOOL" if isinstance(part, BooleanOutput) else "INT"


def _literal(kind: str, number: float) -> str:
    if kind == "BOOL":
        return "TRUE" if number else "FALSE"
    return str(int(number)) if kind == "INT" else real(number)


def _fault(output: OutputBlock, expected: float) -> str:
    if output.type != "LREAL":
        return f"(Rules.{output.name} <> {_literal(output.type, expected)})"
    allowed = vectors.allowance(output.part).around(np.array(expected))
    rounded = float(f"{allowed:.3g}")
    return f"(ABS(Rules.{output.name} - ({real(expected)})) > {real(rounded)})"
