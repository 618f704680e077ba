"""Each finding of section 5, over 40 draws of the noise where the paper had one.

A test named `..._does_not_reproduce_...` asserts what happens in the finding's place. The scenes
are built to the paper's description, and quality is measured by RMSE where the paper used the eye.
"""

import numpy as np
import pytest

from asymreg.studies.subjects import PAPER_EXPERIMENTS
from paper_checks.section_5 import EDGED, RULES, SCENES, SEEDS, SMOOTH, problem, runs


def within(values, low, high):
    return bool(np.all((low < values) & (values < high)))


@pytest.mark.parametrize("scene", SCENES)
def test_no_smoothing_is_useless(scene):
    assert runs(scene).loss(0).min() > 100


def test_galaxys_smoothed_restorations_are_of_similar_quality():
    assert all(within(runs("GALAXY").loss(key), 0.99, 1.3) for key in (*RULES, 2, 10))


def test_figure_3_4_is_over_smoothed():
    galaxy = runs("GALAXY")
    assert within(galaxy.over(10, "TE"), 1.9, 2.1)
    assert within(galaxy.loss(10), 1.1, 1.16)


def test_figure_3_4_as_the_only_exception_does_not_reproduce_for_chi_smooths_more():
    galaxy = runs("GALAXY")
    assert (galaxy.alpha["CHI"] > 10).all()
    assert (galaxy.rmse["CHI"] > galaxy.rmse[10]).all()


def test_the_better_likeness_of_figures_5_3_and_5_4_does_not_reproduce_for_tp_and_te_beat_both():
    surface = runs("SURFACE")
    assert (surface.rmse[10] > np.maximum(surface.rmse["TP"], surface.rmse["TE"])).all()
    assert within(surface.loss(10), 1.05, 1.2)
    assert within(surface.loss(100), 1.9, 2.3)


@pytest.mark.parametrize("scene", EDGED)
def test_the_fixed_values_over_smooth_planes_and_circles(scene):
    for alpha in PAPER_EXPERIMENTS[scene].alphas:
        assert runs(scene).over(alpha).min() > 30
        assert runs(scene).loss(alpha).min() > 1.25


@pytest.mark.parametrize("scene", EDGED)
def test_edf_under_smooths_scenes_with_edges(scene):
    assert np.mean(runs(scene).over("EDF") < 1) >= 0.9


@pytest.mark.parametrize("scene", EDGED)
def test_chi_under_smoothing_does_not_reproduce_for_it_takes_four_to_six_times_tp(scene):
    assert within(runs(scene).over("CHI"), 4, 6)


@pytest.mark.parametrize("scene", EDGED)
def test_gcv_under_smoothing_does_not_reproduce_for_it_stays_within_a_fifth_of_tp(scene):
    assert within(runs(scene).over("GCV"), 0.9, 1.2)
    assert np.median(runs(scene).over("GCV")) > 1


@pytest.mark.parametrize("scene", SMOOTH)
def test_edf_under_smoothing_does_not_reproduce_on_smooth_scenes_where_the_corollary_holds(scene):
    assert runs(scene).over("EDF").min() > 1.2
    # (g) and (f) at ν = 2.
    assert np.median(runs(scene).over("EDF")) == pytest.approx(4 ** (2 / 5), rel=0.1)
    assert np.median(runs(scene).over("CHI")) == pytest.approx(12 ** (2 / 5), rel=0.1)


@pytest.mark.parametrize("scene", SCENES)
def test_edf_being_the_poor_one_does_not_reproduce_for_it_always_beats_chi(scene):
    assert runs(scene).loss("EDF").max() < 1.07
    assert (runs(scene).rmse["EDF"] < runs(scene).rmse["CHI"]).all()


@pytest.mark.parametrize("scene", SCENES)
def test_chi_gcv_tp_and_te_are_of_similar_quality(scene):
    assert all(runs(scene).loss(rule).max() < 1.05 for rule in ("GCV", "TP"))
    assert runs(scene).loss("CHI").max() < (1.1 if scene in EDGED else 1.3)


@pytest.mark.parametrize("scene", SCENES)
def test_their_pixel_wise_error_rates_are_similar(scene):
    rates = np.array([runs(scene).error_rate[rule] for rule in ("CHI", "GCV", "TP", "TE")])
    assert np.ptp(rates, axis=0).max() < 0.07


@pytest.mark.parametrize("scene", EDGED)
def test_very_different_lambdas_give_much_the_same_quality(scene):
    assert runs(scene).over("CHI", "TE").min() > 5
    assert runs(scene).loss("CHI").max() < 1.1


@pytest.mark.parametrize("scene", SCENES)
def test_rules_ten_times_apart_does_not_reproduce_for_they_are_at_most_eight(scene):
    alphas = np.array([runs(scene).alpha[rule] for rule in RULES])
    assert within(alphas.max(axis=0) / alphas.min(axis=0), 2.5, 8)


@pytest.mark.parametrize("scene", SCENES)
def test_there_is_a_window_which_can_be_rather_wide(scene):
    low, high = runs(scene).window
    assert (25 < high / low < 35) if scene in EDGED else (3 < high / low < 4.5)


@pytest.mark.parametrize("scene", SCENES)
def test_gcv_lands_in_the_window(scene):
    assert within(runs(scene).alpha["GCV"], *runs(scene).window)


@pytest.mark.parametrize("scene", EDGED)
def test_chi_lands_in_the_window_on_scenes_with_edges(scene):
    assert within(runs(scene).alpha["CHI"], *runs(scene).window)


@pytest.mark.parametrize("scene", SMOOTH)
def test_chi_in_the_window_does_not_reproduce_on_smooth_scenes_for_it_is_always_above(scene):
    assert runs(scene).alpha["CHI"].min() > runs(scene).window[1]


@pytest.mark.parametrize("scene", SCENES)
def test_tp_and_te_are_almost_identical(scene):
    assert within(runs(scene).over("TE"), 0.75, 1.2)
    assert within(runs(scene).loss("TP"), 0.99, 1.03)


@pytest.mark.parametrize("rule", ["CHI", "EDF"])
@pytest.mark.parametrize("scene", SCENES)
def test_the_realised_sigma_favours_chi_and_edf(scene, rule):
    nominal = [problem(scene, seed, nominal=True).choose(rule)[0] for seed in SEEDS]
    widening = np.log(nominal).std() / np.log(runs(scene).alpha[rule]).std()
    assert widening > (5 if scene in SMOOTH else 1.1)
