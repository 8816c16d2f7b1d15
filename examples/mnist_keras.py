"""The whole idea of Digit Lab in plain Keras: build a network, train it, and read a drawing.

Usage: python examples/mnist_keras.py [drawing.png]
"""

import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers
from PIL import Image, ImageDraw, ImageOps

data = np.load(Path(__file__).parents[1] / "mnist_core" / "data" / "mnist.npz")
x_train, y_train = data["x_train"] / np.float32(255), data["y_train"]
x_test, y_test = data["x_test"] / np.float32(255), data["y_test"]

keras.utils.set_random_seed(0)
model = keras.Sequential(
    [
        keras.Input((28, 28)),
        layers.Flatten(),
        layers.Dense(128, activation="relu"),
        layers.Dropout(0.2),
        layers.Dense(10, activation="softmax"),
    ]
)
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])


class ShowProgress(keras.callbacks.Callback):
    """Keras calls this after every epoch. The app's live curves are fed in the same way."""

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        print(f"Epoch {epoch + 1}: loss {logs['loss']:.3f}, validation {logs['val_accuracy']:.1%}")


model.fit(x_train, y_train, 128, 3, validation_split=0.1, callbacks=[ShowProgress()], verbose=0)
print(f"Test accuracy: {model.evaluate(x_test, y_test, verbose=0)[1]:.1%}")

if len(sys.argv) > 1:  # Dark ink on white paper.
    drawing = ImageOps.invert(Image.open(sys.argv[1]).convert("L"))
else:
    drawing = Image.new("L", (280, 280))
    ImageDraw.Draw(drawing).line([(70, 50), (210, 50), (130, 240)], fill=255, width=22)

# Frame it as MNIST's digits are: fitted to 20×20, with its centre of mass in the middle of 28×28.
digit = ImageOps.contain(drawing.crop(drawing.getbbox()), (20, 20))
rows, columns = np.indices((digit.height, digit.width))
left, top = (round(14 - np.average(each, weights=np.asarray(digit))) for each in (columns, rows))
image = Image.new("L", (28, 28))
image.paste(digit, (left, top))

[probabilities] = model.predict(np.asarray(image)[np.newaxis] / 255, verbose=0)
print(f"The drawing is a {probabilities.argmax()}, {probabilities.max():.0%} sure.")
