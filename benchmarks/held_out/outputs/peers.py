"""The peers: Sobol cases with four stock models that nobody tuned, and kriging that picks its own."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from scipy.stats import qmc
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from benchmarks.held_out.outputs import donors
from benchmarks.held_out.outputs.donors import OutputsDonor
from benchmarks.held_out.outputs.scoring import MARKS, SEEDS, test_cases
from benchmarks.held_out.peers import model_inputs
from benchmarks.held_out.scoring import Curves
from cgan import Space
from cgan.base.arrays import Floats, Indices
from cgan.schema.named_outputs import NumberOutput

OPENING_CASES = 30  # Sobol cases that variance sampling starts from.
REFITS = sorted({60, 180, *MARKS})  # It fits its kernels again at these numbers of labels.
POOL_SIZE = 1500

Regressor = Any  # With scikit-learn's interface, which has no type.


def _kriging(width: int, seed: int) -> Regressor:
    """A length scale for each input, and a nugget, by maximum likelihood."""
    matern = kernels.Matern(np.full(width, 2.0), length_scale_bounds=(0.05, 500), nu=2.5)
    nugget = kernels.WhiteKernel(0.01, noise_level_bounds=(1e-6, 1))
    return GaussianProcessRegressor(1.0 * matern + nugget, normalize_y=True)


def _mlp(width: int, seed: int) -> Regressor:
    network = MLPRegressor(
        hidden_layer_sizes=(32, 32), solver="lbfgs", alpha=0.03, max_iter=500, random_state=seed
    )
    return TransformedTargetRegressor(network, transformer=StandardScaler())


MODELS: dict[str, Callable[[int, int], Regressor]] = {
    "kriging": _kriging,
    "mlp": _mlp,
    "trees": lambda width, seed: ExtraTreesRegressor(random_state=seed),
    "lightgbm": lambda width, seed: LGBMRegressor(
        min_child_samples=5, n_jobs=1, verbose=-1, random_state=seed
    ),
}


class Surrogate:
    """A regression for each output: of a number on its own scale, and of a choice's place."""

    def __init__(self, donor: OutputsDonor, model_name: str, seed: int, cases: Floats) -> None:
        self.outputs = donor.outputs
        inputs = model_inputs(donor.space, cases)
        self.models = []
        for output, answers in zip(self.outputs, donor.decide(cases).T, strict=True):
            targets = output.to_unit(answers) if isinstance(output, NumberOutput) else answers
            self.models.append(MODELS[model_name](inputs.shape[1], seed).fit(inputs, targets))

    def decide(self, inputs: Floats) -> Floats:
        columns = []
        for output, model in zip(self.outputs, self.models, strict=True):
            estimates = model.predict(inputs)
            if isinstance(output, NumberOutput):
                columns.append(output.on_steps(output.from_unit(estimates)))
            else:
                columns.append(estimates.round().clip(0, len(output.choices) - 1))
        return np.column_stack(columns)


def sobol_cases(space: Space, count: int, seed: int) -> Floats:
    """The first possible cases of a Sobol sequence, once any equalities are solved."""
    sequence = qmc.Sobol(len(space.features), rng=seed)
    cases = np.empty((0, len(space.features)))
    while len(cases) < count:
        drawn = space.solved(space.from_unit(sequence.random(count)))
        cases = np.vstack([cases, drawn[space.contains(drawn)]])
    return cases[:count]


def sobol_sampling(donor: OutputsDonor, model_name: str, seed: int) -> Iterator[Surrogate]:
    """The surrogate at each mark, from evenly spread cases."""
    cases = sobol_cases(donor.space, MARKS[-1], seed)
    for labels in MARKS:
        yield Surrogate(donor, model_name, seed, cases[:labels])


def variance_sampling(donor: OutputsDonor, model_name: str, seed: int) -> Iterator[Surrogate]:
    """The surrogate at each mark, from the cases of which it was least sure."""
    rng = np.random.default_rng(seed)
    asked = sobol_cases(donor.space, OPENING_CASES, seed)
    surrogate = Surrogate(donor, model_name, seed, asked)
    for labels in REFITS:
        pool = donor.space.sample(POOL_SIZE, rng)
        picks = _least_sure(surrogate, model_inputs(donor.space, pool), labels - len(asked))
        asked = np.vstack([asked, pool[picks]])
        surrogate = Surrogate(donor, model_name, seed, asked)
        if labels in MARKS:
            yield surrogate


def _least_sure(surrogate: Surrogate, pool: Floats, count: int) -> Indices:
    """Pivoted Cholesky: each pick has the most variance that the earlier picks leave."""
    covariances = np.array([model.predict(pool, return_cov=True)[1] for model in surrogate.models])
    variances = covariances.diagonal(axis1=1, axis2=2).copy()  # [outputs, pool]
    factors = np.zeros((*variances.shape, count))
    picks = np.zeros(count, dtype=np.intp)
    for turn in range(count):
        pick = picks[turn] = variances.sum(axis=0).argmax()
        unexplained = covariances[:, pick] - np.einsum("opt,ot->op", factors, factors[:, pick])
        factors[:, :, turn] = unexplained / np.sqrt(variances[:, [pick]])
        variances -= factors[:, :, turn] ** 2
    return picks


PEERS = {
    **{f"sobol+{model_name}": (sobol_sampling, model_name) for model_name in MODELS},
    "variance+kriging": (variance_sampling, "kriging"),
}


def measure(donor_name: str) -> dict[str, Curves]:
    """Each peer's errors on one donor, averaged over the seeds."""
    # Stock settings warn all the time: of fits that stop early, and of uneven Sobol batches.
    warnings.simplefilter("ignore")
    donor = donors.load(donor_name)
    cases = test_cases(donor.space)
    truth = donor.decide(cases)
    inputs = model_inputs(donor.space, cases)
    results: dict[str, Curves] = {}
    for peer, (sampling, model_name) in PEERS.items():
        runs = [
            [donor.error(truth, one.decide(inputs)) for one in sampling(donor, model_name, seed)]
            for seed in SEEDS
        ]
        results[peer] = {"error": np.mean(runs, axis=0).round(5).tolist()}
    return results
