"""A stock optimiser's update as one kernel a variable, where Keras runs about ten operations."""

from dataclasses import dataclass

import numpy as np

from mnist_core.images.pixels import Floats
from mnist_core.training.framework import keras, tf


@dataclass(frozen=True)
class Parameter:
    """Some weights, and what the optimiser remembers about them."""

    value: tf.Variable
    state: tuple[tf.Variable, ...]

    @property
    def variables(self) -> tuple[tf.Variable, ...]:
        return (self.value, *self.state)


def parameters_of(model: keras.Model) -> dict[int, Parameter]:
    """By the id of Keras's variable. The state is the optimiser's own, so a saved model has it."""
    own = [variable.value for variable in model.optimizer.variables[2:]]  # After count and rate.
    weights = model.trainable_variables
    each = len(own) // len(weights)
    parameters = {}
    for index, weight in enumerate(weights):
        state = own[index * each : (index + 1) * each]
        if isinstance(model.optimizer, keras.optimizers.RMSprop):
            state.append(tf.Variable(tf.zeros(weight.shape)))  # The kernel insists on a momentum.
        parameters[id(weight)] = Parameter(weight.value, tuple(state))
    return parameters


def fused_update(
    optimizer: keras.Optimizer, parameter: Parameter, gradient: tf.Tensor, size: tf.Tensor
) -> None:
    """Take one step of this size against the gradient."""
    value, *state = (variable.handle for variable in parameter.variables)
    match type(optimizer):
        case keras.optimizers.Adam:
            tf.raw_ops.ResourceApplyAdam(
                var=value,
                m=state[0],
                v=state[1],
                beta1=optimizer.beta_1,
                beta2=optimizer.beta_2,
                beta1_power=0.0,  # `step_sizes` has already made this correction.
                beta2_power=0.0,
                epsilon=optimizer.epsilon,
                lr=size,
                grad=gradient,
            )
        case keras.optimizers.RMSprop:
            tf.raw_ops.ResourceApplyRMSProp(
                var=value,
                ms=state[0],
                mom=state[1],
                rho=optimizer.rho,
                momentum=0.0,
                epsilon=optimizer.epsilon,
                lr=size,
                grad=gradient,
            )
        case keras.optimizers.SGD:
            tf.raw_ops.ResourceApplyGradientDescent(var=value, alpha=size, delta=gradient)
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
