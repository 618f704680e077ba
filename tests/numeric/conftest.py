"""Dense matrices, built pixel by pixel, against which the fast transforms are held."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import asymreg as ar


def convolution_matrix(kernel, shape, mode="wrap"):
    """(Hf)[x] = Σ kernel[j] f[x − (j − size // 2)]."""
    n = int(np.prod(shape))
    reach = max(kernel.shape)
    places = np.pad(np.arange(n).reshape(shape), reach, {"reflect": "symmetric"}.get(mode, mode))
    matrix = np.zeros((n, n))
    for tap, weight in np.ndenumerate(kernel):
        starts = reach - (np.array(tap) - np.array(kernel.shape) // 2)
        sources = places[
            tuple(slice(at, at + side) for at, side in zip(starts, shape, strict=True))
        ]
        np.add.at(matrix, (np.arange(n), sources.ravel()), weight)
    return matrix


def penalty_matrix(penalty, shape, mode="wrap"):
    """C = LᵀL."""
    basis = np.eye(int(np.prod(shape)))
    if not isinstance(penalty, str):
        stencil = convolution_matrix(penalty, shape, mode)
        return stencil.T @ stencil
    laplacian = -np.array([ndimage.laplace(e.reshape(shape), mode=mode).ravel() for e in basis])
    return {"identity": basis, "gradient": laplacian, "laplacian": laplacian @ laplacian}[penalty]


def least_squares(image, psf, alpha, grid, penalty="laplacian", mode="wrap"):
    """The scene on the grid that best fits the pixels that are there, cropped to the frame."""
    frame = tuple(map(slice, image.shape))
    known = ~np.isnan(image)
    rows = np.arange(int(np.prod(grid))).reshape(grid)[frame][known]
    blur = convolution_matrix(psf / psf.sum(), grid, mode)[rows]
    normal = blur.T @ blur + alpha * penalty_matrix(penalty, grid, mode)
    return np.linalg.solve(normal, blur.T @ image[known]).reshape(grid)[frame]


@pytest.fixture(scope="session")
def dense():
    return SimpleNamespace(
        convolution=convolution_matrix, penalty=penalty_matrix, least_squares=least_squares
    )


@pytest.fixture(scope="session")
def photograph():
    return data.camera().astype(float)


@pytest.fixture(scope="session")
def blurred(photograph):
    """A crop of a photograph, blurred by what lay outside the frame too."""
    return ar.images.degrade(photograph[80:230, 160:330], "disk:3", 2, boundary="free", rng=0)
