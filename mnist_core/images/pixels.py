"""The two kinds of array that everything is made of."""

import numpy as np
from numpy.typing import NDArray

IMAGE_SIDE = 28
IMAGE_SHAPE = (IMAGE_SIDE, IMAGE_SIDE)

Pixels = NDArray[np.uint8]
"""One image or a stack of them, from 0 (paper) to 255 (ink)."""

Floats = NDArray[np.float32]
