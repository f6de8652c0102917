"""How often the rule for stopping at a target stops, and stops wrongly, with simulated clones."""

import numpy as np

from tests.library.simulated import rising_to, stop_at_target

JOBS = 200
TARGET = 0.9
BUDGET = 1000
CURVES = {
    "rising to 89.9%": rising_to(0.899),
    "at 89.9% throughout": lambda _: 0.899,
    "rising to 95%": rising_to(0.95),
    "at 95% throughout": lambda _: 0.95,
}


def main() -> None:
    rng = np.random.default_rng(0)
    for name, curve in CURVES.items():
        ends = [stop_at_target(curve, TARGET, BUDGET, rng) for _ in range(JOBS)]
        stops = [truth for truth in ends if truth is not None]
        wrong = sum(truth < TARGET for truth in stops)
        print(f"{name}: {len(stops)} of {JOBS} stop, {wrong} wrongly", flush=True)


if __name__ == "__main__":
    main()
