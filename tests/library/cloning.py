import numpy as np

from cgan import Label, Real, Space

SQUARE = Space([Real(name=name, low=0, high=1) for name in "xy"])
SIDES = ["inside", "outside"]


def circle(case):
    return SIDES[(case["x"] - 0.5) ** 2 + (case["y"] - 0.5) ** 2 > 0.12]


def ask(learner, donor, rounds, count=10):
    """Gives every question that was asked."""
    asked = []
    for _ in range(rounds):
        questions = learner.propose(count)
        learner.learn(Label(question.case, donor(question.case)) for question in questions)
        asked += questions
    return asked


def random_cases(space, count, seed=1):
    return space.cases(space.sample(count, np.random.default_rng(seed)))


def labelled(space, donor, count):
    return [Label(case, donor(case)) for case in random_cases(space, count, seed=2)]


def error(learner, donor):
    cases = random_cases(learner.space, 2000)
    return np.mean(
        [p.label != donor(c) for p, c in zip(learner.predict(cases), cases, strict=True)]
    )
