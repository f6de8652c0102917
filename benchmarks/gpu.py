"""A round of 250 labels at 50,000 labels and 100 features, on one CPU core and on a GPU.

Needs only the `cgan` library.
"""

import time

import numpy as np
import torch

from cgan import CloneOptions, Label, Real, Space
from cgan.learning import Learner

SPACE = Space([Real(name=f"x{i}", low=0, high=1) for i in range(100)])
ROUNDS = 3


def labelled(cases: list[dict]) -> list[Label]:
    return [Label(c, "high" if c["x0"] * c["x1"] + c["x2"] ** 2 > 0.5 else "low") for c in cases]


def main() -> None:
    torch.set_num_threads(1)
    labels = labelled(SPACE.cases(SPACE.sample(50_000, np.random.default_rng(0))))
    checkpoint = None
    for device in ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]:
        learner = Learner(SPACE, ["low", "high"], clone=CloneOptions(width=128), device=device)
        learner.restore(checkpoint, [labels])
        if checkpoint is None:  # Every device goes on from the first one's clone.
            checkpoint = learner.checkpoint()
        times = []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            learner.learn(labelled([question.case for question in learner.propose(250)]))
            learner.to_onnx()  # Waits for the device, as a worker does.
            times.append(time.perf_counter() - began)
        print(f"{device}: {np.median(times):.2f} s a round", flush=True)


if __name__ == "__main__":
    main()
