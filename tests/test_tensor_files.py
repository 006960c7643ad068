"""Tensor files and images as inputs, against NumPy and Pillow."""

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image

NUMBERS = np.arange(24).reshape(2, 3, 4) - 5
ARRAYS = {
    "fortran": np.asfortranarray(NUMBERS.astype(np.float32)),
    "big_endian": NUMBERS.astype(">i2"),
    "both": np.asfortranarray(NUMBERS.astype(">f8")),
    "half": NUMBERS.astype(np.float16),
    "flags": NUMBERS > 0,
    "complex": (NUMBERS * (1 - 2j)).astype(">c8"),
    "text": np.array([["größer", ""], ["𝒳", "a"]]),
    "scalar": np.array(7, np.uint64),
    "empty": np.zeros((0, 3), np.int32),
}


def passing_through(path, arrays):
    """A model whose outputs are its inputs."""
    values = []
    for name, array in arrays.items():
        dtype = np.dtype(object) if array.dtype.kind == "U" else array.dtype.newbyteorder("<")
        values.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), array.shape))
    onnx.save(helper.make_model(helper.make_graph([], "through", values, values)), path)
    return path


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_what_numpy_writes_comes_back_equal(graphloupe, tmp_path, save):
    save(tmp_path / "in.npz", **ARRAYS)
    model = passing_through(tmp_path / "model.onnx", ARRAYS)
    graphloupe("run", model, "--inputs", tmp_path / "in.npz", "--save", tmp_path / "out.npz")
    saved = np.load(tmp_path / "out.npz")
    for name, array in ARRAYS.items():
        assert saved[name].dtype == array.dtype.newbyteorder("<"), name
        assert np.array_equal(saved[name], array), name


def test_pickled_objects_are_refused(graphloupe, tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}]))
    model = passing_through(tmp_path / "model.onnx", {"x": NUMBERS})
    assert "pickled" in graphloupe("run", model, "--input", f"x={tmp_path / 'x.npy'}", status=2).stderr


def test_an_image_is_normalised_as_torchvision_does_it(graphloupe, tmp_path):
    levels = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)
    Image.fromarray(levels).save(tmp_path / "photo.png")
    expected = (levels[:, 2:8] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = expected.transpose(2, 0, 1)[None].astype(np.float32)
    model = passing_through(tmp_path / "model.onnx", {"x": expected})
    options = ["--image-preset", "imagenet", "--image-crop", "--save", tmp_path / "out.npz"]
    graphloupe("run", model, "--input", f"x={tmp_path / 'photo.png'}", *options)
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["x"], expected, rtol=1e-6)
