"""How often the rule for stopping at a target stops, and stops wrongly, with simulated clones."""

import numpy as np

from tests.library.simulated import rising_to, stop_at_target

JOBS = 200


def main() -> None:
    rng = np.random.default_rng(0)
    for name, curve in {
        "rising to 89.9%": rising_to(0.899),
        "at 89.9% throughout": lambda _: 0.899,
        "rising to 95%": rising_to(0.95),
        "at 95% throughout": lambda _: 0.95,
    }.items():
        stops = [stop_at_target(curve, 0.9, 1000, rng) for _ in range(JOBS)]
        wrong = sum(truth is not None and truth < 0.9 for truth in stops)
        print(f"{name}: {JOBS - stops.count(None)} of {JOBS} stop, {wrong} wrongly", flush=True)


if __name__ == "__main__":
    main()
