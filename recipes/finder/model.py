"""The finder in Keras, with the batch normalisation that only training needs, and its loss."""

import keras
import numpy as np
import tensorflow as tf

from mnist_core.network.finder import CELL, COARSE, FINE, HEAD, OUTPUTS
from mnist_core.network.layers import Conv2D
from recipes.finder.targets import Example


def build() -> keras.Model:
    inputs = keras.Input((None, None, 2))
    fine = through(FINE, "fine", inputs)
    coarse = through(COARSE, "coarse", fine)
    spread = keras.layers.Lambda(lambda x: tf.nn.depth_to_space(x, 2))(coarse)
    return keras.Model(inputs, through(HEAD, "head", fine + spread))


def through(layers: tuple[Conv2D, ...], part: str, x: keras.KerasTensor) -> keras.KerasTensor:
    for index, conv in enumerate(layers):
        name, is_last = f"{part}_{index}", conv.activation == "linear"
        x = keras.layers.Conv2D(
            conv.filters, conv.kernel_size, conv.strides, conv.padding, use_bias=is_last, name=name
        )(x)
        if not is_last:
            x = keras.layers.BatchNormalization(momentum=0.98, name=f"{name}_norm")(x)
            x = keras.layers.ReLU()(x)
    return x


def folded(model: keras.Model) -> dict[str, np.ndarray]:
    """The weights as the app reads them, each batch normalisation merged into its convolution."""
    weights = {}
    for layer in model.layers:
        if not isinstance(layer, keras.layers.Conv2D):
            continue
        if layer.use_bias:
            kernel, bias = layer.get_weights()
        else:
            norm = model.get_layer(f"{layer.name}_norm")
            gamma, beta, mean, variance = norm.get_weights()
            scale = gamma / np.sqrt(variance + norm.epsilon)
            kernel, bias = layer.get_weights()[0] * scale, beta - mean * scale
        weights[f"{layer.name}_kernel"] = kernel.astype(np.float16)
        weights[f"{layer.name}_bias"] = bias.astype(np.float16)
    return weights


def losses(batch: Example, outputs: tf.Tensor) -> tf.Tensor:
    """For presence, symbol, box and ink. Symbols and boxes count only where there is one."""
    presence, symbols, boxes, ink = tf.split(tf.cast(outputs, "float32"), OUTPUTS, axis=3)
    share = batch.presence / (tf.reduce_sum(batch.presence) + 1)
    presence_loss = tf.nn.sigmoid_cross_entropy_with_logits(batch.presence, presence[..., 0])
    surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(batch.symbols, symbols)
    # Chance makes some digits illegible. The floor keeps those from outweighing the rest.
    symbol_loss = -tf.math.log(tf.exp(-surprise) + 0.02)
    box_loss = tf.reduce_sum(tf.abs(boxes - batch.boxes) * (0.5, 0.5, 1, 1), axis=3)
    ink = tf.nn.depth_to_space(ink, CELL)[..., 0]
    return tf.stack(
        [
            20 * tf.reduce_mean(presence_loss),
            2 * tf.reduce_sum(share * symbol_loss),
            0.5 * tf.reduce_sum(share * box_loss),
            2 * tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(batch.ink, ink)),
        ]
    )
