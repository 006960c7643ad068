"""Drives benchmarks/onnx_probe.cpp, and judges inferred shapes by a run in ONNX Runtime."""

import json
import math
import os
import subprocess
from pathlib import Path

import onnx
import onnxruntime

PROGRAM = Path(os.environ.get("GRAPHLOUPE_PROGRAM", Path(__file__).parents[2] / "build/release/bin/graphloupe"))
TEST_DATA = Path(onnx.__file__).parent / "backend/test/data"


def probe(command, path):
    result = subprocess.run([PROGRAM.with_name("onnx_probe"), command, path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def probe_each(command, lines, folder):
    listing = Path(folder) / "listing"
    listing.write_text("\n".join(map(str, lines)))
    return probe(command, listing)


def real_shapes(path, feeds, names):
    model = onnx.load(path)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return {name: array.shape for name, array in zip(names, session.run(None, feeds), strict=True)}


def evaluate(dim, sizes):
    return eval(str(dim), {"__builtins__": {}, "floor": math.floor, "min": min, "max": max}, sizes)


def judge_shapes(path, feeds, sizes):
    """The names of the float activations, of those with a whole shape, and of all values that the run contradicts."""
    values = probe("shapes", path)["values"]
    results = [
        name for node in onnx.load(path).graph.node if node.op_type != "Constant" for name in node.output if name
    ]
    real = real_shapes(path, feeds, results)

    def agrees(name):
        shape = values[name]["shape"]
        return shape is None or (
            len(shape) == len(real[name])
            and all(dim is None or evaluate(dim, sizes) == size for dim, size in zip(shape, real[name], strict=True))
        )

    floats = [name for name in results if "float" in values[name]["dtype"] or values[name]["dtype"] == "unknown"]
    whole = [name for name in floats if values[name]["shape"] is not None and None not in values[name]["shape"]]
    return floats, whole, [name for name in results if not agrees(name)]
