"""JSON columns that are read and written as typed values."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import JSON, Dialect, TypeDecorator

from cgan.schema.labels import Answer, Decision, OutputValues, Skip, top_class

PARSED_VALUES = 64  # Kept for each column, as a job is read far more often than it changes.

T = TypeVar("T")
RawJSON = dict[str, Any]
"""A JSON object as the database driver gives it."""


class TypedJSON(TypeDecorator[T]):
    """A column that holds one pydantic model or dataclass."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, shape: type[T]) -> None:
        super().__init__()
        self.shape = shape
        self._adapter = TypeAdapter(shape)

    def process_bind_param(self, value: T | None, dialect: Dialect) -> RawJSON | None:
        return None if value is None else self._adapter.dump_python(value, mode="json")

    def process_result_value(self, value: RawJSON | None, dialect: Dialect) -> T | None:
        return None if value is None else self._adapter.validate_python(value)


class AnswerJSON(TypeDecorator[Answer]):
    """An answer, stored as `skip`, as `outputs`, or as `label` with `probabilities` if it is soft."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Answer | None], str | None]:
        return answer_text

    def process_result_value(self, value: RawJSON | None, dialect: Dialect) -> Answer | None:
        if value is None:
            return None
        return Skip(value["skip"]) if "skip" in value else _stored_decision(value)


class WrittenProbabilities(dict[str, float]):
    """With their text ready. Four columns take it, and many are too slow to write under a lock."""

    def __init__(self, probabilities: Mapping[str, float]) -> None:
        super().__init__(probabilities)
        self.text = answer_text(probabilities)


def answer_text(answer: Answer | None) -> str | None:
    """What an `AnswerJSON` column holds."""
    if isinstance(answer, WrittenProbabilities):
        return answer.text
    if isinstance(answer, str):
        return _class_text(answer)
    return None if answer is None else json.dumps(_stored_answer(answer))


@lru_cache(PARSED_VALUES)
def decision_in(text: str | None) -> Decision | None:
    """The inverse of `answer_text`, for what is no skip."""
    return None if text is None else _stored_decision(json.loads(text))


@lru_cache(PARSED_VALUES)
def _class_text(name: str) -> str:
    return json.dumps(_stored_answer(name))


def _stored_answer(answer: Answer) -> RawJSON:
    if isinstance(answer, Skip):
        return {"skip": answer.reason}
    if isinstance(answer, OutputValues):
        return {"outputs": dict(answer.by_name)}
    if isinstance(answer, str):
        return {"label": answer}
    return {"label": top_class(answer), "probabilities": dict(answer)}


def _stored_decision(stored: RawJSON) -> Decision:
    if "outputs" in stored:
        return OutputValues(stored["outputs"])
    decision: Decision = stored.get("probabilities") or stored["label"]
    return decision


class LazyJSON(Generic[T]):
    """The typed view of a row's `RawJSON` attribute, parsed when it is first read.

    A damaged value then fails only the code that needs it, not every query that loads its row.
    Equal values share one parsed object, so `shape` must be immutable.
    """

    def __init__(self, attribute: str, shape: type[T]) -> None:
        self._attribute = attribute
        self._memo = f"_parsed_{attribute}"
        self._adapter = TypeAdapter(shape)
        self._parse = lru_cache(PARSED_VALUES)(self._adapter.validate_json)

    def __get__(self, row: object, owner: type) -> T:
        if row is None:
            return self  # type: ignore[return-value]  # SQLAlchemy inspects the class.
        stored = getattr(row, self._attribute)
        memo: tuple[RawJSON, T] | None = getattr(row, self._memo, None)
        if memo is None or memo[0] is not stored:
            memo = stored, self._parse(json.dumps(stored))
            setattr(row, self._memo, memo)
        return memo[1]

    def __set__(self, row: object, value: T) -> None:
        setattr(row, self._attribute, self._adapter.dump_python(value, mode="json"))
