"""Turing Learning: cloning donors that have memory, by interrogating them.

`coevolution` is the paper's method; `learner` is the one that a test bench can afford.
Simulation is in NumPy, so the API can step an interrogator without torch. Only
`families.training` loads it.

Terms:

    episode       one run from a reset: a stimulus and an observation at each step
    channel       one stimulus, observation or parameter, with its range
    family        a model with its parameters left open
    interrogator  a small network that chooses each stimulus; its weights are its *genes*
    rival         a model that fits about as well as the best one
    memory        what makes a donor's answer depend on earlier steps
    state         what a simulation, an interrogator or a learner needs in order to go on
"""
