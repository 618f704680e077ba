"""Restoring a scene that is mirrored about the edges of its frame."""

import numpy as np
from scipy import fft

from asymreg.numeric.conjugate import conjugate_gradients
from asymreg.numeric.fourier import Damping, gain, invert, transform
from asymreg.numeric.penalties import Penalty
from asymreg.numeric.transfer import Shape, Transfer, centred, cosine_transfer, mirrored_power
from asymreg.spectrum import Array, Terms


def in_cosine_basis(picture: Array, factors: Array) -> Array:
    waves = fft.dctn(picture, norm="ortho")
    waves *= factors
    return np.asarray(fft.idctn(waves, norm="ortho", overwrite_x=True))


def cosine_filter(psf: Array, terms: Terms, damping: Damping) -> Array:
    """The restoring filter of a mirror-symmetric PSF, which the DCT-II diagonalises."""
    h = cosine_transfer(psf, terms.m2.shape) * (terms.m2 > 0)
    return np.asarray(h * gain(terms.m2, terms.c2, damping))


class MirroredBlur:
    """The blur of a mirrored scene by any PSF, and its transpose."""

    def __init__(self, psf: Array, shape: Shape) -> None:
        self.reaches = [width // 2 for width in centred(psf).shape]
        sides = list(zip(shape, self.reaches, strict=True))
        self.grid = tuple(fft.next_fast_len(side + 2 * reach, real=True) for side, reach in sides)
        self.frame = tuple(slice(reach, reach + side) for side, reach in sides)
        self.h = Transfer(psf, self.grid)[:]

    def __call__(self, scene: Array) -> Array:
        ends = zip(self.frame, self.grid, strict=True)
        mirrored = np.pad(scene, [(at.start, size - at.stop) for at, size in ends], "symmetric")
        return invert(transform(mirrored) * self.h, self.grid)[self.frame]

    def transposed(self, data: Array) -> Array:
        spread = np.zeros(self.grid)
        spread[self.frame] = data
        spread = invert(transform(spread) * self.h.conj(), self.grid)
        for axis, (at, reach) in enumerate(zip(self.frame, self.reaches, strict=True)):
            lines = np.moveaxis(spread, axis, 0)
            lines[at][:reach] += lines[:reach][::-1]
            lines[at][::-1][:reach] += lines[at.stop : at.stop + reach]
            spread = np.moveaxis(lines[at], 0, axis)
        return spread


def solved_iteratively(
    data: Array, psf: Array, penalty: Penalty, damping: Damping
) -> tuple[Array, bool]:
    """The least-squares scene for a PSF with no mirror symmetry, and whether it settled.

    The normal equations are preconditioned by the average of the PSF's mirror images.
    """
    blur = MirroredBlur(psf, data.shape)
    m2, c2 = mirrored_power(psf, data.shape), penalty.cosine(data.shape)
    penalties, gains = damping(m2, c2), gain(m2, c2, damping)
    misfit, roughness = data - blur(data), in_cosine_basis(data, penalties)
    step, settled = conjugate_gradients(
        lambda scene: blur.transposed(blur(scene)) + in_cosine_basis(scene, penalties),
        lambda residual: in_cosine_basis(residual, gains),
        blur.transposed(misfit) - roughness,
        float(np.vdot(misfit, misfit) + np.vdot(data, roughness)),
        data.size,
    )
    return data + step, settled
