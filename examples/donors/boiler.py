"""The boiler controller of examples/boiler.yaml as a function, and as a program.

cgan donor JOB examples/donors/boiler.py
"""

import json
import sys

ROOM_TARGETS = {"comfort": 21, "setback": 17, "standby": 8}
LOWEST_SUPPLY, HIGHEST_SUPPLY = 25, 75


def decide(case):
    target = ROOM_TARGETS[case["mode"]]
    supply = target + 2.6 * max(0, target - case["outdoor"]) ** 0.82  # The heating curve.
    if case["room"] is not None and case["mode"] != "standby":
        supply += 1.5 * (target - case["room"])
    if case["hot_water"]:
        supply = max(supply, case["tank"] + 15)
    supply = min(max(supply, LOWEST_SUPPLY), HIGHEST_SUPPLY)
    least_pressure = 1.1 if supply > 60 else 0.8  # Hot water needs more, or the pump cavitates.
    return {"supply": round(supply, 1), "alarm": not least_pressure <= case["pressure"] <= 2.7}


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line)
        reply = {"request": message["request"], "outputs": decide(message["case"])}
        print(json.dumps(reply), flush=True)
