"""A model's forward pass inside a graph, up to its softmax."""

from collections.abc import Mapping

from mnist_core.training.framework import keras, tf
from mnist_core.training.portions import SplitKernel


def logits_of(
    model: keras.Model,
    inputs: tf.Tensor,
    masks: Mapping[str, tf.Tensor],
    kernels: Mapping[str, SplitKernel],
) -> tf.Tensor:
    """Dropout's masks, and the kernels that stand in for a layer's own, go by the layer's name."""
    x = tf.cast(inputs, tf.float32) * (1 / 255) if inputs.dtype == tf.uint8 else inputs
    for layer in model.layers:
        if isinstance(layer, keras.layers.Dense):
            split = kernels.get(layer.name)
            x = split.multiply(x) if split else tf.matmul(x, layer.kernel.value)
            x = tf.nn.bias_add(x, layer.bias.value)
            x = x if layer is model.layers[-1] else layer.activation(x)
        else:
            x = x * masks[layer.name] if layer.name in masks else layer(x, training=False)
    return x
