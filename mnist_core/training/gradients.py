"""The two halves of a training step, as parts of a graph: the gradients, and the update."""

from mnist_core.training.framework import keras, tf
from mnist_core.training.logits import logits_of
from mnist_core.training.optimizers import fused_update, parameters_of
from mnist_core.training.portions import SplitKernel, portion_sizes


class Learner:
    """For a compiled model that ends in a dense layer with softmax.

    It takes a fixed number of images, in portions.
    """

    def __init__(
        self, model: keras.Model, image_portions: list[int], split_kernels: bool = False
    ) -> None:
        self.model, self.image_portions, self.images = model, image_portions, sum(image_portions)
        self.kernels: dict[str, SplitKernel] = {}
        whole = parameters_of(model)
        for layer in model.layers:
            if split_kernels and isinstance(layer, keras.layers.Dense):
                inputs, units = layer.kernel.shape
                if len(sizes := portion_sizes(units, self.images * inputs)) > 1:
                    self.kernels[layer.name] = SplitKernel(whole.pop(id(layer.kernel)), sizes)
        portions = [portion for kernel in self.kernels.values() for portion in kernel.portions]
        self.parameters = [*portions, *whole.values()]

    @property
    def threads(self) -> int:
        """How many it can keep busy."""
        return max([len(self.image_portions), *(len(k.portions) for k in self.kernels.values())])

    def step(
        self,
        inputs: tf.Tensor,
        targets: tf.Tensor,
        weights: tf.Tensor,
        number: tf.Tensor,
        rate: tf.Tensor,
        size: tf.Tensor,
    ) -> tf.Tensor:
        """Learn from one batch, and give its logits."""
        logits, gradients = self.gradients(inputs, targets, weights, number)
        self.update(gradients, rate, size)
        return logits

    def gradients(
        self,
        inputs: tf.Tensor,
        targets: tf.Tensor,
        weights: tf.Tensor,
        step: tf.Tensor,
        piece: tf.Tensor | int = 0,
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """The logits, and the gradient of the weighted cross-entropy for each parameter."""
        masks, logits, gradients = self._dropout_masks(step, piece), [], []
        variables = [parameter.value for parameter in self.parameters]
        for index in range(len(self.image_portions)):
            own_masks = {name: self._portion(mask, index) for name, mask in masks.items()}
            with tf.GradientTape() as tape:
                own_inputs = self._portion(inputs, index)
                logits.append(logits_of(self.model, own_inputs, own_masks, self.kernels))
            error = tf.nn.softmax(logits[-1]) - self._portion(targets, index)
            error *= self._portion(weights, index)
            gradients.append(tape.gradient(logits[-1], variables, error))
        return tf.concat(logits, axis=0), [tf.add_n(each) for each in zip(*gradients, strict=True)]

    def update(self, gradients: list[tf.Tensor], rate: tf.Tensor, size: tf.Tensor) -> None:
        optimizer = self.model.optimizer
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            if optimizer.weight_decay:
                parameter.value.assign_sub(parameter.value * (optimizer.weight_decay * rate))
            fused_update(optimizer, parameter, gradient, size)

    def _dropout_masks(self, step: tf.Tensor, piece: tf.Tensor | int) -> dict[str, tf.Tensor]:
        """The masks that Keras would draw in this step, so a resumed run draws the same ones."""
        return {
            layer.name: tf.nn.experimental.stateless_dropout(
                tf.ones((self.images, *layer.output.shape[1:])),
                layer.rate,
                seed=tf.stack([layer.seed + piece, step]),
            )
            for layer in self.model.layers
            if isinstance(layer, keras.layers.Dropout)
        }

    def _portion(self, batch: tf.Tensor, index: int) -> tf.Tensor:
        first, size = sum(self.image_portions[:index]), self.image_portions[index]
        return batch if size == self.images else batch[first : first + size]
