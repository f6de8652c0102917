from cgan.space import Space
from cgan.space.absence import inapplicable


def test_what_does_not_apply_is_told_from_what_is_missing():
    space = Space(
        [
            {"name": "heat", "type": "real", "formula": "2 * power"},
            {"name": "power", "type": "real", "low": 0, "high": 5, "when": "on", "missing": 0.1},
            {"name": "on", "type": "boolean", "missing": 0.1},
        ]
    )
    given = [{"on": True, "power": 1}, {"on": True}, {"on": False}, {"on": None}]
    cases = space.cases(space.numbers(given))
    assert inapplicable(space.features, cases) == [[], [], ["heat", "power"], ["heat", "power"]]
