import numpy as np
import pytest
from PIL import Image

from antrules.cli.main import run
from antrules.contours import find_contours, images, read_image
from antrules.errors import InputError

SQUARE = np.pad(np.zeros((20, 30), np.uint8), ((5, 15), (10, 10)), constant_values=255)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("1", "png"), ("L", "png"), ("LA", "png"), ("P", "gif"), ("RGB", "bmp"), ("RGBA", "png"), ("CMYK", "tif")],
)
def test_every_colour_mode_reads_alike(tmp_path, mode, suffix):
    Image.fromarray(SQUARE).convert(mode).save(tmp_path / f"image.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"image.{suffix}"), np.dstack([SQUARE / 255] * 3))


def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path):
    Image.fromarray(SQUARE.astype(np.uint16) * 100 + 1000).save(tmp_path / "deep.png")
    assert np.unique(read_image(tmp_path / "deep.png")) == pytest.approx([1000 / 65535, 26500 / 65535])


def test_a_black_drawing_on_a_transparent_ground_is_seen(tmp_path):
    Image.fromarray(np.dstack([np.zeros_like(SQUARE)] * 3 + [255 - SQUARE])).save(tmp_path / "logo.png")
    assert np.array_equal(read_image(tmp_path / "logo.png")[..., 0], SQUARE / 255)


def test_a_photograph_is_turned_as_its_camera_noted(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(SQUARE).save(tmp_path / "photo.jpg", exif=exif)
    assert np.array_equal(read_image(tmp_path / "photo.jpg")[..., 0] > 0.5, np.rot90(SQUARE, -1) > 0)


def test_array_types_agree():
    expected = find_contours(SQUARE).map
    assert expected.any()
    palette = Image.fromarray(SQUARE).quantize(2)
    for same in (SQUARE / 255, SQUARE > 0, SQUARE.tolist(), SQUARE.astype(np.uint16) * 257, palette):
        assert np.array_equal(find_contours(same).map, expected)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((4, 50)), "at least 5"),
        (np.zeros((3, 50, 50)), "shape"),
        (np.full((9, 9), np.nan), "between 0 and 1"),
        (SQUARE.astype(float), "between 0 and 1"),
        (np.full((9, 9), "a"), "numbers"),
    ],
)
def test_bad_arrays_are_refused(image, cause):
    with pytest.raises(InputError, match=cause):
        find_contours(image)


def test_a_huge_image_is_refused_with_advice(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    Image.fromarray(SQUARE).save(tmp_path / "big.png")
    with pytest.raises(InputError, match=r"big\.png.*shrink"):
        read_image(tmp_path / "big.png")


def test_the_command_writes_the_map(tmp_path):
    Image.fromarray(SQUARE).save(tmp_path / "in.png")
    assert run(["contours", str(tmp_path / "in.png"), "-o", str(tmp_path / "map.png")]) == 0
    assert np.array_equal(Image.open(tmp_path / "map.png"), 255 * find_contours(SQUARE).map)


@pytest.mark.parametrize(
    ("source", "output", "named"),
    [
        ("text.png", "map.png", "text.png"),
        ("cut.png", "map.png", "cut.png"),
        ("absent.png", "map.png", "absent.png"),
        ("in.png", "in.png", "in.png, which is in use"),
        ("in.png", "map.jpg", "map.jpg"),
    ],
)
def test_the_command_names_the_fault_and_writes_nothing(tmp_path, capsys, source, output, named):
    Image.fromarray(SQUARE).save(tmp_path / "in.png")
    (tmp_path / "text.png").write_text("no image")
    (tmp_path / "cut.png").write_bytes((tmp_path / "in.png").read_bytes()[:60])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(["contours", str(tmp_path / source), "-o", str(tmp_path / output)]) == 2
    assert named in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
