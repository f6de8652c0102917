"""Donors with memory, written apart from the families that are to clone them."""

import random


class Machine:
    """The Turing Learning paper's agent."""

    def __init__(self, p1, p2, *velocities, seed=0):
        self.p1 = p1
        self.p2 = p2
        self.velocities = (0, *velocities)
        self.random = random.Random(seed)

    def reset(self):
        self.state = 1

    def step(self, stimulus):
        came_by = 1 if self.state % 2 == 0 else 0
        if stimulus["level"] != came_by:
            if self.state < len(self.velocities) and self.random.random() < self.p1:
                self.state += 1
        elif self.state > 1 and self.random.random() < self.p2:
            self.state -= 1
        return {"velocity": self.velocities[self.state - 1] * self.random.uniform(0.95, 1.05)}


class LatchedAlarm:
    """A comparator with hysteresis, an on-delay timer, and a latch that a reset cannot override."""

    def __init__(self, limit=71.3, deadband=6.4, delay=4):
        self.limit = limit
        self.deadband = deadband
        self.delay = delay

    def reset(self):
        self.high = False
        self.steps_high = 0
        self.alarm = False

    def step(self, stimulus):
        threshold = self.limit - self.deadband if self.high else self.limit
        self.high = stimulus["value"] > threshold
        self.steps_high = self.steps_high + 1 if self.high else 0
        self.alarm = self.steps_high > self.delay or (self.alarm and not stimulus["reset"])
        return {"alarm": int(self.alarm)}
