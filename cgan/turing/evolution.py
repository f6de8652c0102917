"""The (mu + lambda) evolution strategy with self-adapting mutation strengths."""

from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Array


@dataclass(frozen=True)
class Population:
    """A row an individual: its genes, and a mutation strength for each."""

    genes: Array
    strengths: Array

    @classmethod
    def of(cls, genes: Array, strength: float) -> "Population":
        return cls(genes, np.full_like(genes, strength))

    def with_offspring(self, count: int, rng: np.random.Generator) -> "Population":
        """Each has two parents: their genes mixed, their strengths averaged, then both mutated."""
        parents, size = self.genes.shape
        a, b = rng.integers(parents, size=(2, count))
        shared, own = rng.normal(size=(count, 1)), rng.normal(size=(count, size))
        drift = np.exp(shared / np.sqrt(2 * size) + own / np.sqrt(2 * np.sqrt(size)))
        strengths = np.clip((self.strengths[a] + self.strengths[b]) / 2 * drift, 1e-6, 10)
        genes = np.where(rng.random((count, size)) < 0.5, self.genes[a], self.genes[b])
        genes += strengths * rng.normal(size=(count, size))
        return Population(
            np.concatenate([self.genes, genes]), np.concatenate([self.strengths, strengths])
        )

    def fittest(self, count: int, fitness: Array, rng: np.random.Generator) -> "Population":
        """Best first. Ties fall by chance, so that a population can drift across a plateau."""
        kept = np.lexsort([rng.random(len(fitness)), -fitness])[:count]
        return Population(self.genes[kept], self.strengths[kept])
