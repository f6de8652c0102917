"""The peers: Sobol cases or margin sampling, each with four stock models that nobody tuned."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.stats import qmc
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from benchmarks.harness import BATCH, Donor
from benchmarks.held_out import donors
from benchmarks.held_out.scoring import MARKS, SEEDS, Curves, mean_over_seeds, score
from cgan import Boolean, Category, Ordinal, Space
from cgan.base.arrays import Floats
from cgan.schema.prediction import margins
from cgan.space.space import fingerprints

OPENING_CASES = 20  # Sobol cases that margin sampling starts from.
POOL_SIZE = 4000
NEGLIGIBLE_PROBABILITY = 1e-4

Classifier = Any  # With scikit-learn's interface, which has no type.
Fit = Callable[[Floats], Classifier]
"""Asks the donor about these cases, and fits a new model to its answers."""

MODELS: dict[str, Callable[[], Classifier]] = {
    "mlp": lambda: MLPClassifier(
        hidden_layer_sizes=(32, 32), activation="tanh", solver="lbfgs", alpha=0.03, max_iter=200
    ),
    "svm": lambda: SVC(C=100, probability=True),
    "forest": lambda: RandomForestClassifier(n_estimators=60),
    "lightgbm": lambda: LGBMClassifier(n_estimators=80, min_child_samples=5, n_jobs=1, verbose=-1),
}


def model_inputs(space: Space, numbers: Floats) -> Floats:
    """Columns from -1.5 to 1.5: one for each value of a category, two for an angle, else one.

    A null is put in the middle of its range, and flagged in a column of its own.
    """
    columns = []
    for feature, column in zip(space.features, numbers.T, strict=True):
        if isinstance(feature, Category):
            columns.extend(column == level for level in range(feature.levels))
        elif isinstance(feature, Ordinal | Boolean):
            columns.append(column / (feature.levels - 1))
        else:
            low, high = feature.on_scale(feature.bounds)
            share = (feature.on_scale(column) - low) / (high - low)
            if feature.circular:
                columns.extend((1 + wave(2 * np.pi * share)) / 2 for wave in (np.sin, np.cos))
            else:
                columns.append(share)
        if feature.nullable:
            columns.append(np.isnan(column))
    return np.nan_to_num(3 * np.column_stack(columns) - 1.5)


def fitted(model_name: str, seed: int, inputs: Floats, answers: Floats) -> Classifier:
    """Only the MLP learns from probabilities: each case is given once per class, with a weight."""
    top_classes = answers.argmax(axis=1)
    if len(np.unique(top_classes)) < 2:
        return DummyClassifier().fit(inputs, top_classes)
    model = MODELS[model_name]().set_params(random_state=seed)
    if model_name != "mlp":
        return model.fit(inputs, top_classes)
    cases, classes = np.nonzero(answers > NEGLIGIBLE_PROBABILITY)
    return model.fit(inputs[cases], classes, sample_weight=answers[cases, classes])


def sobol_sampling(space: Space, fit: Fit, seed: int) -> Iterator[Classifier]:
    """The model at each mark, from evenly spread cases."""
    sequence = qmc.Sobol(len(space.features), rng=seed)
    cases = space.from_unit(sequence.random(MARKS[-1]))
    for labels in MARKS:
        yield fit(cases[:labels])


def margin_sampling(space: Space, fit: Fit, seed: int) -> Iterator[Classifier]:
    """The model at each mark, from the cases on which its two likeliest classes were closest."""
    sequence = qmc.Sobol(len(space.features), rng=seed)
    rng = np.random.default_rng(seed)
    asked = space.from_unit(sequence.random(OPENING_CASES))
    model = fit(asked)
    while len(asked) < MARKS[-1]:
        if len(model.classes_) < 2:  # There is no margin yet.
            batch = space.from_unit(sequence.random(BATCH))
        else:
            pool = _unseen(space.sample(POOL_SIZE, rng), asked)
            probabilities = model.predict_proba(model_inputs(space, pool))
            batch = pool[np.argsort(margins(probabilities))[:BATCH]]
        asked = np.vstack([asked, batch])
        model = fit(asked)
        if len(asked) in MARKS:
            yield model


def _unseen(pool: Floats, asked: Floats) -> Floats:
    """The pool without repeats and without cases already asked, which a small grid would have."""
    seen = set(fingerprints(asked))
    kept = []
    for index, fingerprint in enumerate(fingerprints(pool)):
        if fingerprint not in seen:
            seen.add(fingerprint)
            kept.append(index)
    return pool[kept]


SAMPLINGS = {"sobol": sobol_sampling, "margin": margin_sampling}


def _models_at_marks(
    donor: Donor, sampling_name: str, model_name: str, seed: int
) -> Iterator[Classifier]:
    def fit(cases: Floats) -> Classifier:
        return fitted(model_name, seed, model_inputs(donor.space, cases), donor.decide(cases))

    return SAMPLINGS[sampling_name](donor.space, fit, seed)


def measure(donor_name: str) -> dict[str, Curves]:
    """Each peer's curves on one donor, averaged over the seeds."""
    # Stock settings warn all the time: of fits that stop early, and of uneven Sobol batches.
    warnings.simplefilter("ignore")
    donor = donors.load(donor_name)
    cases = donor.test_cases()
    truth = donor.decide(cases).argmax(axis=1)
    inputs = model_inputs(donor.space, cases)
    results = {}
    for sampling_name in SAMPLINGS:
        for model_name in MODELS:
            runs = []
            for seed in SEEDS:
                models = _models_at_marks(donor, sampling_name, model_name, seed)
                runs.append(score(truth, [model.predict(inputs) for model in models]))
            results[f"{sampling_name}+{model_name}"] = mean_over_seeds(runs)
    return results
