"""Muon, an optimiser that needs fewer steps than Adam. Keras's own leaves out convolutions."""

import keras
import tensorflow as tf

MOMENTUM = 0.9


class Muon(keras.optimizers.Optimizer):
    """Momentum, with each kernel's step made orthogonal so that no direction dominates it."""

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self.velocities = [self.add_variable_from_reference(each, "velocity") for each in variables]

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, rate: tf.Tensor) -> None:
        velocity = self.velocities[self._get_variable_index(variable)]
        velocity.assign(MOMENTUM * velocity + gradient)
        step = tf.reshape(gradient + MOMENTUM * velocity, (-1, variable.shape[-1]))
        variable.assign_sub(rate * tf.reshape(orthogonal(step), variable.shape))


def orthogonal(matrix: tf.Tensor) -> tf.Tensor:
    """The matrix with all its singular values near 1, by Newton-Schulz iteration."""
    matrix /= tf.norm(matrix) + 1e-7
    for _ in range(5):
        square = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = 3.4445 * matrix + matrix @ (-4.775 * square + 2.0315 * square @ square)
    return matrix
