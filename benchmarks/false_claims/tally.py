"""Counts how often each kind of claim held."""

from collections.abc import Sequence
from typing import Any

from benchmarks.false_claims.jobs import ROUNDING, Outcome


def tally(outcomes: Sequence[Outcome]) -> dict[str, tuple[int, int]]:
    """For each measure, how many out of how many."""
    claims = [claim for outcome in outcomes for claim in outcome.claims]

    def of(kind: str) -> list[dict[str, Any]]:
        return [claim for claim in claims if claim["kind"] == kind]

    def covering(kind: str) -> list[bool]:
        return [c["low"] - ROUNDING <= c["truth"] <= c["high"] + ROUNDING for c in of(kind)]

    def passing(some: list[dict[str, Any]]) -> list[bool]:
        return [claim["verdict"] == "pass" for claim in some]

    under_target = [claim for claim in of("target") if claim["truth"] < claim["limit"]]
    found = {
        "audit intervals that cover": covering("audit"),
        "test intervals that cover": covering("test"),
        "single outputs' intervals that cover": covering("output"),
        "exact figures that are wrong": [not right for right in covering("exact")],
        "bad clones that pass": passing(of("bad clone") + under_target),
        "good clones that pass": passing(of("good clone")),
        "clones that lose a class and pass": passing(of("clone that loses a class")),
        "stops at a target that are wrong": [
            claim["truth"] < claim["limit"] for claim in of("target") if claim["verdict"] == "pass"
        ],
        "true rules said to be contradicted": [claim["told"] for claim in of("true rule")],
        "contradicted rules that go untold": [not claim["told"] for claim in of("wrong rule")],
        "jobs that asked a forbidden case": [outcome.forbidden > 0 for outcome in outcomes],
        "jobs or tests refused": [outcome.refused is not None for outcome in outcomes],
    }
    return {name: (sum(results), len(results)) for name, results in found.items()}
