"""SOAP (Vyas and others, 2024): Adam, run in the eigenbases of each layer's gradients."""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.95
DECAY = 0.99  # Of the squared gradients, and of their covariances.
REFRESH = 20  # Steps between one set of eigenvectors and the next.
MAX_SIDE = 256  # A longer side of a matrix is not rotated, as its eigenvectors would cost too much.


class Soap:
    """Trains matrices in place."""

    def __init__(self, matrices: Sequence[Tensor]) -> None:
        self._layers = [_Layer(matrix) for matrix in matrices]
        self._steps = 0

    @torch.no_grad()
    def step(self, loss: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, [layer.matrix for layer in self._layers])
        refresh = self._steps % REFRESH == 0
        self._steps += 1
        unbiased = (1 - DECAY**self._steps) ** 0.5 / (1 - MOMENTUM**self._steps)
        for layer, gradient in zip(self._layers, gradients, strict=True):
            layer.matrix.sub_(layer.direction(gradient, refresh), alpha=rate * unbiased)


class _Side:
    """The basis of a matrix's rows."""

    def __init__(self, size: int) -> None:
        self._is_rotated = size <= MAX_SIDE
        self._covariance = torch.zeros((size, size) if self._is_rotated else ())
        self._basis = torch.eye(size if self._is_rotated else 0)

    def observe(self, gradient: Tensor, refresh: bool) -> None:
        if not self._is_rotated:
            return
        self._covariance.addmm_(gradient, gradient.T, beta=DECAY)
        if refresh:
            # They come sorted by eigenvalue, so each keeps about the squares that it had.
            self._basis = torch.linalg.eigh(self._covariance.double()).eigenvectors.float()

    def into(self, matrix: Tensor) -> Tensor:
        return self._basis.T @ matrix if self._is_rotated else matrix

    def out_of(self, matrix: Tensor) -> Tensor:
        return self._basis @ matrix if self._is_rotated else matrix


class _Layer:
    def __init__(self, matrix: Tensor) -> None:
        self.matrix = matrix
        self._rows, self._columns = map(_Side, matrix.shape)
        self._mean = torch.zeros_like(matrix)
        self._squares = torch.zeros_like(matrix)

    def direction(self, gradient: Tensor, refresh: bool) -> Tensor:
        self._rows.observe(gradient, refresh)
        self._columns.observe(gradient.T, refresh)
        self._mean.lerp_(gradient, 1 - MOMENTUM)
        self._squares.lerp_(self._rotated(gradient).square(), 1 - DECAY)
        step = self._rotated(self._mean) / (self._squares.sqrt() + 1e-10)
        return self._rows.out_of(self._columns.out_of(step.T).T)

    def _rotated(self, matrix: Tensor) -> Tensor:
        return self._rows.into(self._columns.into(matrix.T).T)
