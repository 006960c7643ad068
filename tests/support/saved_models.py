"""Small ONNX models with external data, and ways to look at a folder of them."""

import json
import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

SIZE = 600


def parse(graph, ir_version=9, opset=18):
    return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]> {graph}')


def shifter(shift):
    """y = x + w, where every element of w is `shift`."""
    model = parse(f"g (float[{SIZE}] x) => (float[{SIZE}] y) {{ [add] y = Add(x, w) }}")
    model.graph.initializer.append(numpy_helper.from_array(np.full(SIZE, shift, np.float32), "w"))
    return model


def save_external(model, path):
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data", size_threshold=100)
    return path


def shift_of(path):
    """As ONNX Runtime finds it by that path, once ONNX's checker has."""
    onnx.checker.check_model(path)
    (y,) = onnxruntime.InferenceSession(path).run(None, {"x": np.zeros(SIZE, np.float32)})
    (shift,) = set(y.tolist())
    return shift


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(graphloupe, source, target, *edits, options=(), status=0):
    script = json.dumps({"version": 1, "edits": edits})
    return graphloupe("edit", source, "--script", "-", "-o", target, *options, stdin=script, status=status)


def injecting(fault):
    """The start of a command line under which some system calls fail or wait."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    return ["strace", "-f", "-o", "/dev/null", "-e", f"inject={fault}"]
