"""Richardson–Lucy, as a peer for `floor`. That of scikit-image takes the outside as dark."""

from collections.abc import Iterator

import numpy as np
from scipy import fft


def richardson_lucy(
    image: np.ndarray, psf: np.ndarray, boundary: str, start: str
) -> Iterator[np.ndarray]:
    """The scene after each step, in single precision.

    With a free boundary the scene lies on a grid twice as long, and only the frame has data. The
    start is "flat" or "the data".
    """
    grid = tuple(side * (2 if boundary == "free" else 1) for side in image.shape)
    frame, kernel = tuple(map(slice, image.shape)), np.zeros(grid, np.float32)
    kernel[tuple(map(slice, psf.shape))] = psf / psf.sum()
    blur = fft.rfftn(np.roll(kernel, -(np.array(psf.shape) // 2), range(psf.ndim)))
    adjoint = blur.conj()

    def spread(values: np.ndarray) -> np.ndarray:
        return fft.irfftn(adjoint * fft.rfftn(values.astype(np.float32, copy=False), grid), grid)

    coverage = spread(np.ones(image.shape)).clip(1e-3)
    scene = np.full(grid, image.mean(), np.float32)
    if start != "flat":
        margins = np.subtract(grid, image.shape) // 2
        around = np.pad(image + 1e-3, np.column_stack([margins] * 2), "edge")
        scene[...] = np.roll(around, -margins, range(image.ndim))
    while True:
        expected = fft.irfftn(blur * fft.rfftn(scene), grid)[frame]
        scene *= spread(image / expected.clip(1e-6)).clip(0) / coverage
        yield scene[frame]
