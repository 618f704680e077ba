"""Section 5 takes block-Toeplitz matrices as block-circulant. This is what that costs."""

import numpy as np
import pytest
from scipy import linalg
from scipy.sparse.linalg import spsolve

import asymreg as ar
from paper_checks.dense import toeplitz_pair
from paper_checks.section_5 import EDGED

SIDE, ALPHA = 64, 0.03
MASK = ar.images.psf("B1")
RAMP = np.linspace(0, 150, SIDE)


def both_restorations(truth, sigma=2):
    g = ar.images.degrade(truth, MASK, sigma, boundary="paper", rng=0).image
    H, C = toeplitz_pair(MASK, SIDE)
    toeplitz = spsolve((H.T @ H + ALPHA * C).tocsc(), H.T @ g.ravel()).reshape(g.shape)
    return toeplitz, ar.restore(g, MASK, alpha=ALPHA, boundary="periodic").image


@pytest.mark.parametrize("scene", EDGED)
def test_on_the_papers_scenes_it_leaves_the_inside_alone_and_helps_at_the_edge(scene):
    truth, inside = ar.images.scene(scene, SIDE), np.s_[8:-8, 8:-8]
    toeplitz, circulant = both_restorations(truth)
    assert ar.images.rmse(circulant[inside], truth[inside]) == pytest.approx(
        ar.images.rmse(toeplitz[inside], truth[inside]), rel=1e-3
    )
    # Their borders are flat, so wrapping round is harmless, and whole windows alone penalise the
    # outermost pixels too little.
    assert 0.75 < ar.images.rmse(circulant, truth) / ar.images.rmse(toeplitz, truth) < 0.9


def test_the_difference_dies_away_from_the_edge():
    toeplitz, circulant = both_restorations(ar.images.scene("CIRCLES", SIDE) + RAMP)
    gap = abs(toeplitz - circulant)
    assert gap.max() > 20
    assert gap[8:-8, 8:-8].max() < 1e-2 * gap.max()
    assert gap[24:-24, 24:-24].max() < 1e-5 * gap.max()


def test_the_share_of_degrees_of_freedom_is_off_by_about_one_over_the_side():
    def gap(side):
        H, C = (matrix.toarray() for matrix in toeplitz_pair(MASK, side))
        trace = np.trace(linalg.solve(H.T @ H + ALPHA * C, H.T @ H))
        spectrum = ar.Deblurring(np.eye(side), MASK, boundary="periodic").spectrum
        return (trace - float(ar.evaluate("sum(phi)", spectrum, lam=ALPHA / side**2))) / side**2

    assert gap(32) / gap(16) == pytest.approx(1 / 2, abs=0.05)


def test_where_opposite_edges_differ_it_ruins_gcv_and_a_free_boundary_does_not():
    truth = ar.images.scene("CIRCLES", SIDE) + RAMP
    g = ar.images.degrade(truth, MASK, 2, boundary="paper", rng=0).image
    periodic, free = (
        ar.images.rmse(ar.restore(g, MASK, "GCV", boundary=boundary).image, truth)
        for boundary in ("periodic", "free")
    )
    assert free < ar.images.rmse(g, truth) < periodic
