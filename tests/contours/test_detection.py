import numpy as np
import pytest
from scipy import ndimage

from antrules.contours import ContourScore, find_contours, score_contours
from antrules.errors import InputError


def disc(size=80, radius=25):
    return np.hypot(*(np.mgrid[:size, :size] - size / 2)) < radius


def outline(shape):
    return shape & ~ndimage.binary_erosion(shape)


@pytest.mark.parametrize("iterations", [0, 6])
@pytest.mark.parametrize("upright", [True, False])
def test_finds_an_edge_between_colours_of_equal_luminance(iterations, upright):
    image = np.zeros((32, 32, 3))
    image[:, :16, 0], image[:, 16:, 1] = 1, 0.297
    found = find_contours(image if upright else image.transpose(1, 0, 2), iterations=iterations).map
    rows, columns = np.nonzero(found if upright else found.T)
    assert rows.tolist() == list(range(32))
    assert set(columns) <= {15, 16}


@pytest.mark.parametrize("shape", [disc(), np.pad(np.ones((40, 30), bool), 20), disc(radius=6)])
@pytest.mark.parametrize(("contrast", "noise"), [(0.6, 0), (0.6, 0.04), (0.1, 0)])
def test_a_shape_gets_one_closed_outline(shape, contrast, noise):
    image = 0.2 + contrast * shape + np.random.default_rng(0).normal(0, noise, shape.shape)
    found = find_contours(image.clip(0, 1)).map
    assert ndimage.distance_transform_edt(~outline(shape))[found].max() <= 2
    assert ndimage.label(~found)[1] == 2


def test_a_clean_rectangle_gets_a_closed_outline_at_any_contrast():
    shape = np.pad(np.ones((40, 30), bool), 20)
    maps = (find_contours(0.2 + contrast * shape).map for contrast in np.linspace(0.05, 0.65, 40))
    assert {ndimage.label(~found)[1] for found in maps} == {2}


def test_ants_prefer_a_long_faint_contour_to_stronger_texture():
    image = np.full((120, 200), 0.5)
    image[:, :40] += 0.07
    # The texture's steps are 0.16, over twice the contour's.
    image[:, 90:] += 0.08 * np.kron(np.random.default_rng(0).choice([-1, 1], (60, 55)), np.ones((2, 2)))

    def share_of_texture_above_the_contour(iterations):
        strength = find_contours(image, iterations=iterations).strength
        texture = strength[:, 105:]
        return np.mean(texture[texture > 0] > np.median(strength[:, 38:42].max(axis=1)))

    assert share_of_texture_above_the_contour(iterations=0) > 0.5
    assert share_of_texture_above_the_contour(iterations=6) < 0.1


@pytest.mark.parametrize("noise", [0, 0.005, 0.02])
@pytest.mark.parametrize("shape", [(60, 60), (60, 60, 3)])
def test_a_blank_image_has_no_contours(noise, shape):
    assert not find_contours(np.random.default_rng(0).normal(0.5, noise, shape)).map.any()


@pytest.mark.parametrize("shape", [(5, 5, 3), (5, 200), (200, 5, 4), (50, 50, 3)])
def test_the_seed_decides_the_result_and_the_image_is_untouched(shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    before = image.copy()
    first, again, other = (find_contours(image, random_state=seed).pheromone for seed in (1, 1, 2))
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.array_equal(image, before)


def test_threshold_and_min_size_remove_contours():
    assert not find_contours(disc(), threshold=100).map.any()
    assert not find_contours(disc(), min_size=1000).map.any()


@pytest.mark.parametrize(
    "setting", [{"threshold": np.nan}, {"sigma": 0}, {"iterations": -1}, {"steps": 2.5}, {"min_size": "5"}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        find_contours(disc(), **setting)


def test_scores_match_one_to_one_within_the_tolerance():
    first, second, found = np.zeros((3, 300, 400), bool)  # the tolerance is 3.75 pixels
    first[100, :50] = second[200, :50] = True
    found[103, :50] = found[97, :50] = found[204, :50] = True
    score = score_contours(found, [first, second])
    assert (score.precision, score.recall, score.f) == pytest.approx((1 / 3, 1 / 2, 0.4))
    assert score.first_kind_error == 100 / (300 * 400 - 100)
    assert score.second_kind_error == 0.5
    assert score_contours(found, [first, first]).precision == 2 / 3
    nothing = score_contours(np.zeros_like(found), [first])
    assert nothing.f == 0
    assert sum([score, nothing], ContourScore()).recall == 1 / 3
