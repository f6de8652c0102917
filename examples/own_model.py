"""Infers a model of your own: here a heater, with a gain and a time constant."""

import numpy as np

from cgan import Real
from cgan.turing.families.family import Family
from cgan.turing.learner import infer


class Heater(Family):
    """Simulates many episodes at once. Each array has a row for each of its channels."""

    stimuli = [Real(name="power", low=0, high=1)]
    observations = [Real(name="rise", low=0, high=100, unit="K")]
    parameters = [Real(name="gain", low=1, high=100), Real(name="lag", low=1, high=50)]

    def start(self, parameters, rng):
        return np.zeros(parameters.shape[1:])

    def step(self, rise, parameters, stimulus, rng):
        gain, lag = parameters
        rise = rise + (gain * stimulus[0] - rise) / lag
        return rise, rise[None]


class Bench:
    """Stands in for the real heater."""

    def reset(self):
        self.rise = 0

    def step(self, stimulus):
        self.rise += (42 * stimulus["power"] - self.rise) / 7
        return {"rise": self.rise}


fit = infer(Heater(), Bench(), episodes=10, steps=50, batch=5)
gain, lag = fit.best
print(f"gain {gain:.0f}, lag {lag:.0f}")
