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
    "strategy": {"name": "sobol"},
    "audit_share": 0,
}
WARM = {"supply": 41.5, "pump": True, "stage": "mid"}


def control(case):
    supply = 25 + case["demand"]
    stage = STAGE["values"][(supply > 38) + (supply > 52)]
    return {"outputs": {"supply": supply, "pump": case["occupied"], "stage": stage}}


def released(service, **changes):
    """A finished job whose release `v1` has been through an easy test."""
    job = service.create(HEATING, budget=40, batch_size=40, audit_share=0.2, **changes)
    job.play(control)
    job.call("POST", "/releases", {"name": "v1"})
    asked = {"release": "v1", "least_agreement": 0.2, "cases": 30, "boundary_cases": 0}
    job.call("POST", "/tests", asked)
    job.play(control)
    return job
