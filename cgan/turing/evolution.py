"""The (mu + lambda) evolution strategy with self-adapting mutation strengths."""

from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Array

MIN_STRENGTH = 1e-6
MAX_STRENGTH = 10


@dataclass(frozen=True)
class Population:
    """Genes, and a mutation strength for each: both [individuals, genes]."""

    genes: Array
    strengths: Array

    @classmethod
    def of(cls, genes: Array, strength: float) -> "Population":
        return cls(genes, np.full_like(genes, strength))

    def with_offspring(self, count: int, rng: np.random.Generator) -> "Population":
        """The population and `count` offspring, each of two random parents.

        Genes are recombined discretely and mutated by Gaussian noise. Strengths are averaged, and
        mutated log-normally with Schwefel's learning rates.
        """
        parents, size = self.genes.shape
        a, b = rng.integers(parents, size=(2, count))
        for_all_genes = rng.normal(size=(count, 1)) / np.sqrt(2 * size)
        for_each_gene = rng.normal(size=(count, size)) / np.sqrt(2 * np.sqrt(size))
        inherited = (self.strengths[a] + self.strengths[b]) / 2
        strengths = inherited * np.exp(for_all_genes + for_each_gene)
        strengths = strengths.clip(MIN_STRENGTH, MAX_STRENGTH)
        genes = np.where(rng.random((count, size)) < 0.5, self.genes[a], self.genes[b])
        genes += strengths * rng.normal(size=(count, size))
        return Population(
            np.concatenate([self.genes, genes]), np.concatenate([self.strengths, strengths])
        )

    def fittest(self, count: int, fitness: Array, rng: np.random.Generator) -> "Population":
        """Best first. Ties fall by chance, so that a population can drift across a plateau."""
        kept = np.lexsort([rng.random(len(fitness)), -fitness])[:count]
        return Population(self.genes[kept], self.strengths[kept])
