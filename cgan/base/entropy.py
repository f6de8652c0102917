"""The sweep that finds where a threshold parts the classes best, as in any decision tree."""

import numpy as np

from cgan.base.arrays import Array, Floats, Indices


def xlogx_table(most: int) -> Floats:
    """`n * log(n)` for each n from 0 to `most`."""
    from scipy.special import xlogy  # A plant PC has no SciPy.

    counts = np.arange(most + 1)
    return np.asarray(xlogy(counts, counts))


def cut_entropies(ordered: Floats, order: Indices, classes: Indices, xlogx: Array) -> Array:
    """The entropy of the classes, in nats over all cases, that is left by each possible cut.

    Args:
        ordered: The cases' values, [..., cases], sorted along the last axis.
        order: The indices that sorted them, [..., cases].
        classes: [cases], in the order before sorting.
        xlogx: An `xlogx_table` up to the number of cases or more. The result has its precision.

    Returns:
        [..., cases - 1]: for a cut after each value. It is infinite between equal values.
    """
    sizes = np.arange(1, len(classes))
    can_cut = ordered[..., 1:] > ordered[..., :-1]
    entropies = np.where(can_cut, xlogx[sizes] + xlogx[sizes[::-1]], np.inf)
    ordered_classes = classes[order[..., :-1]]
    for label, total in enumerate(np.bincount(classes).tolist()):
        if total:
            below = (ordered_classes == label).cumsum(axis=-1)
            entropies -= xlogx[below] + xlogx[total - below]
    return entropies
