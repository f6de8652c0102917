"""A job with outputs and with features that come and go, and its donor."""

SUPPLY = {"name": "supply", "type": "real", "low": 20, "high": 80, "unit": "degC", "tolerance": 0.5}
PUMP = {"name": "pump", "type": "boolean"}
STAGE = {"name": "stage", "type": "ordinal", "values": ["low", "mid", "high"]}
OUTSIDE = {"name": "outside", "type": "real", "low": -20, "high": 20}
HEATING = {
    "name": "heating",
    "features": [
        OUTSIDE,
        {"name": "occupied", "type": "boolean"},
        {"name": "people", "type": "integer", "values": [1, 2, 5], "when": "occupied"},
        {"name": "wind", "type": "real", "low": 0, "high": 10, "missing": 0.3},
        {"name": "demand", "type": "real", "formula": "20 - outside"},
    ],
    "outputs": [SUPPLY, PUMP, STAGE],
    "donor": "system",
    "audit_share": 0,
}
WARM = {"supply": 41.5, "pump": True, "stage": "mid"}


def control(case):
    supply = 25 + case["demand"]
    stage = "high" if supply > 45 else "low"
    return {"outputs": {"supply": supply, "pump": case["occupied"], "stage": stage}}
