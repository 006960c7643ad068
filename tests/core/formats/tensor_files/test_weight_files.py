"""MindSpore checkpoints and safetensors files, written byte by byte."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper
from support.wire_format import field

# By name: the array, and its dtype in a checkpoint and in a safetensors file.
WEIGHTS = {
    "matrix": (np.arange(6, dtype="<f4").reshape(2, 3) - 2.5, "Float32", "F32"),
    "large": (np.arange(5000, dtype="<f8"), "Float64", "F64"),
    "half": (np.array([0.5, -8], "<f2"), "Float16", "F16"),
    "step": (np.array(-7, "<i4"), "Int32", "I32"),
    "mask": (np.array([True, False, True]), "Bool", "BOOL"),
}


def checkpoint_entry(name, dims, dtype, content):
    tensor = b"".join(field(1, dim) for dim in dims) + field(2, dtype) + field(3, content)
    return field(1, field(1, name) + field(2, tensor))


def checkpoint():
    # MindSpore gives a scalar the shape [0], and may store text among the weights.
    entries = [
        checkpoint_entry(name, array.shape or [0], dtype, array.tobytes())
        for name, (array, dtype, _) in WEIGHTS.items()
    ]
    return checkpoint_entry("note", [1], "str", "epoch 3") + b"".join(entries)


def checkpoint_with_checksum():
    return checkpoint() + b"crc_num" + bytes(range(10))


def safetensors():
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (array, _, dtype) in WEIGHTS.items():
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    text = json.dumps(header, sort_keys=True).encode() + b"   "
    return len(text).to_bytes(8, "little") + text + data


def pass_through(graphloupe, folder, contents, status=0):
    """Runs a model whose outputs are its inputs, and takes each of them from the file."""
    values = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, (array, _, _) in WEIGHTS.items()
    ]
    onnx.save(helper.make_model(helper.make_graph([], "through", values, values)), folder / "model.onnx")
    (folder / "weights").write_bytes(contents)
    inputs = [f"--input={name}={folder / 'weights'}" for name in WEIGHTS]
    return graphloupe("run", folder / "model.onnx", *inputs, "--save", folder / "out.npz", status=status)


@pytest.mark.parametrize("make", [checkpoint, checkpoint_with_checksum, safetensors])
def test_every_weight_keeps_its_dtype_shape_and_numbers(graphloupe, tmp_path, make):
    pass_through(graphloupe, tmp_path, make())
    saved = np.load(tmp_path / "out.npz")
    for name, (array, _, _) in WEIGHTS.items():
        np.testing.assert_array_equal(saved[name], array, err_msg=name, strict=True)


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (checkpoint()[:-2], "truncated"),
        (checkpoint_entry("matrix", [2, 3], "Float32", bytes(20)), "'matrix' has 20 bytes, but its shape needs 24"),
    ],
    ids=["cut off", "too few bytes"],
)
def test_a_damaged_checkpoint_is_refused(graphloupe, tmp_path, contents, reason):
    assert reason in pass_through(graphloupe, tmp_path, contents, status=2).stderr
