"""A small job whose names put a screen to the test, and its donor."""

from tests.browser.screens import GERMAN, JAPANESE, RUSSIAN

GOOD, BAD = "Nachbearbeitungsfreigabe", "Окончательно забраковано контролёром"
LONG_NAMES = {
    "name": f"{GERMAN} {RUSSIAN}",
    "features": [
        {"name": GERMAN, "type": "real", "low": 0, "high": 10, "unit": "µm"},
        {"name": JAPANESE, "type": "real", "low": 0, "high": 10},
    ],
    "classes": [GOOD, BAD],
    "donor": "system",
    "strategy": {"name": "sobol"},
    "budget": 30,
    "audit_share": 0.3,
}


def decide(case):
    return GOOD if case[GERMAN] < case[JAPANESE] else BAD
