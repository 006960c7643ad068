"""Images as inputs, against Pillow."""

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image, ImageOps

RANDOM = np.random.default_rng(0)
COLOURS = Image.fromarray(RANDOM.integers(0, 256, (11, 14, 4), np.uint8))
DEEP = Image.fromarray(RANDOM.integers(0, 65536, (11, 14), np.uint16))


def read(graphloupe, path, like, *options):
    """The image, as one input for each of those arrays."""
    values = [
        helper.make_tensor_value_info(f"x{index}", helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for index, array in enumerate(like)
    ]
    onnx.save(helper.make_model(helper.make_graph([], "through", values, values)), path.parent / "model.onnx")
    given = [word for value in values for word in ("--input", f"{value.name}={path}")]
    graphloupe("run", path.parent / "model.onnx", *given, *options, "--save", path.parent / "out.npz")
    with np.load(path.parent / "out.npz") as saved:
        return [saved[value.name] for value in values]


def with_clear_pixels():
    image = COLOURS.copy()
    image.paste((200, 100, 50, 0), (0, 0, 6, 6))
    return image


@pytest.mark.parametrize(
    "name, mode, options",
    [
        *[("a.png", mode, {}) for mode in ("1", "L", "LA", "RGB", "RGBA")],
        ("a.PNG", "P", {"transparency": 3}),
        ("a.gif", "P", {"transparency": 3}),
        ("a.bmp", "RGB", {}),
        ("a.ppm", "RGB", {}),
        ("a.tif", "RGB", {}),
        ("a.webp", "RGBA", {"lossless": True, "exact": True}),
        ("a.jpg", "L", {}),
        ("a.jpg", "RGB", {}),
        ("a.jpg", "CMYK", {}),
    ],
)
def test_levels_are_those_of_convert_and_resize(graphloupe, tmp_path, name, mode, options):
    source = with_clear_pixels()
    (source if "A" in mode else source.convert("RGB")).convert(mode).save(tmp_path / name, **options)
    with Image.open(tmp_path / name) as image:
        expected = [
            np.asarray(image.convert(target).resize(size, Image.BILINEAR))
            for target in ("L", "RGB", "RGBA")
            for size in (image.size, (5, 7), (31, 9))
        ]
    for index, (got, want) in enumerate(zip(read(graphloupe, tmp_path / name, expected), expected, strict=True)):
        error = np.abs(got.astype(int) - want)
        if index > 6:
            # Rounding in a nearly transparent pixel is scaled up with its colour.
            error = error * want[..., 3:] // 255
        assert error.max() <= (0 if index % 3 == 0 and mode != "CMYK" else 1), index


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_grey_of_16_bits_keeps_them(graphloupe, tmp_path, name):
    DEEP.save(tmp_path / name)
    levels = np.asarray(DEEP)
    small = np.asarray(DEEP.convert("I").resize((5, 7), Image.BILINEAR))
    expected = [levels, levels.astype(np.int32), (levels >> 8).astype(np.uint8), np.float32(levels / 65535), small]
    for got, want in zip(read(graphloupe, tmp_path / name, expected), expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-6, atol=1 if want is small else 0)
    [unscaled] = read(graphloupe, tmp_path / name, [np.float32(levels)], "--image-preset", "bytes")
    np.testing.assert_array_equal(unscaled, levels)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_orientation_is_that_of_exif_transpose(graphloupe, tmp_path, name):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        COLOURS.convert("RGB").save(tmp_path / name, exif=exif, lossless=True)
        with Image.open(tmp_path / name) as image:
            expected = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
        np.testing.assert_array_equal(read(graphloupe, tmp_path / name, [expected])[0], expected, str(orientation))


def test_pictures_that_cannot_be_read_exactly_are_refused(graphloupe, tmp_path):
    model = tmp_path / "model.txt"
    model.write_text('<ir_version: 9, opset_import: ["" : 18]> g (float[3,h,w] x) => (y) { y = Neg(x) }')
    for image, cause in ((with_clear_pixels(), "transparency"), (DEEP.convert("F"), "floats")):
        image.save(tmp_path / "a.tif")
        assert cause in graphloupe("run", model, "--input", f"x={tmp_path / 'a.tif'}", status=2).stderr
