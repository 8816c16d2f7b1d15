"""A stock optimiser's update as one kernel a variable, where Keras runs about ten operations."""

from collections.abc import Callable

import numpy as np

from mnist_core.images.pixels import Floats
from mnist_core.training.framework import keras, tf

Update = Callable[[tf.Variable, tf.Tensor, tf.Tensor], object]
"""Changes one variable, given its gradient and the size of the step."""


def fused_update(optimizer: keras.Optimizer, variables: list[tf.Variable]) -> Update:
    """The update works on the optimiser's own state, so a saved model needs nothing custom."""
    state = [variable.value for variable in optimizer.variables[2:]]  # After step count and rate.
    names = [variable.ref() for variable in variables]

    def adam(variable: tf.Variable, gradient: tf.Tensor, size: tf.Tensor) -> object:
        index = names.index(variable.ref())
        return tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=state[2 * index].handle,
            v=state[2 * index + 1].handle,
            beta1=optimizer.beta_1,
            beta2=optimizer.beta_2,
            beta1_power=0.0,  # `step_sizes` has already made this correction.
            beta2_power=0.0,
            epsilon=optimizer.epsilon,
            lr=size,
            grad=gradient,
        )

    def rmsprop(variable: tf.Variable, gradient: tf.Tensor, size: tf.Tensor) -> object:
        index = names.index(variable.ref())
        return tf.raw_ops.ResourceApplyRMSProp(
            var=variable.handle,
            ms=state[index].handle,
            mom=unused_momenta[index].handle,
            rho=optimizer.rho,
            momentum=0.0,
            epsilon=optimizer.epsilon,
            lr=size,
            grad=gradient,
        )

    def sgd(variable: tf.Variable, gradient: tf.Tensor, size: tf.Tensor) -> object:
        return tf.raw_ops.ResourceApplyGradientDescent(
            var=variable.handle, alpha=size, delta=gradient
        )

    match type(optimizer):
        case keras.optimizers.Adam:
            return adam
        case keras.optimizers.RMSprop:
            unused_momenta = [tf.Variable(tf.zeros_like(variable)) for variable in variables]
            return rmsprop
        case keras.optimizers.SGD:
            return sgd
        case unknown:
            raise NotImplementedError(f"There is no fused update for {unknown.__name__}.")


def step_sizes(optimizer: keras.Optimizer, rates: Floats) -> Floats:
    """Adam's correction depends only on the step, so it goes into the rates ahead of the loop.

    In NumPy, because TensorFlow rounds a power differently at the end of a vector, which would
    make a run depend on how its steps were grouped into calls.
    """
    if not isinstance(optimizer, keras.optimizers.Adam):
        return rates
    step = int(optimizer.iterations.numpy()) + np.arange(1, len(rates) + 1)
    correction = np.sqrt(1 - optimizer.beta_2**step) / (1 - optimizer.beta_1**step)
    return (rates * correction).astype(np.float32)
