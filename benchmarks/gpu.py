"""A round of 250 labels at 50,000 labels and 100 features, on one CPU core and on a GPU.

Needs only the `cgan` library.
"""

import os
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
    labels, checkpoint = labelled(SPACE.cases(SPACE.sample(50_000, np.random.default_rng(0)))), None
    gpu = [("cuda", "0"), ("cuda", "1")] if torch.cuda.is_available() else []
    for device, graphs in [*gpu, ("cpu", "0")]:
        os.environ["CGAN_CUDA_GRAPHS"] = graphs
        learner = Learner(SPACE, ["low", "high"], clone=CloneOptions(width=128), device=device)
        learner.restore(checkpoint, [labels])
        checkpoint, times = checkpoint or learner.checkpoint(), []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            learner.learn(labelled([question.case for question in learner.propose(250)]))
            learner.to_onnx()  # Waits for the device, as a worker does.
            times.append(time.perf_counter() - began)
        print(f"{device}, CUDA graphs {graphs}: {np.median(times):.2f} s a round", flush=True)


if __name__ == "__main__":
    main()
