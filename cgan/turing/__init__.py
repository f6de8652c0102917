"""Turing Learning: cloning donors that have memory, by interrogating them.

`coevolution` is the paper's method; `learner` is the one that a test bench can afford.
Simulation is in NumPy, so the API can step an interrogator without torch.
"""
