"""`convert-precision` beside ONNX Runtime's converter, on a transformer whose layer norms overflow float16.

Usage: half_precision.py PROGRAM

The judge is ONNX's reference evaluator, which rounds every result, on other inputs than the conversion saw.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from support import overflowing_transformer

SAMPLES = [{"x": overflowing_transformer.sample(seed)} for seed in range(100, 120)]


def error_text(runner, truth):
    pairs = zip(SAMPLES, truth, strict=True)
    errors = [np.abs(runner.run(None, feed)[0] - y).max() / np.abs(y).max() for feed, y in pairs]
    return f"{np.median(errors):.2g} ({min(errors):.2g} to {max(errors):.2g})"


def row(name, model, truth):
    try:
        on_cpu = error_text(onnxruntime.InferenceSession(model.SerializeToString()), truth)
    except Fail:
        on_cpu = "does not load"
    with np.errstate(all="ignore"):
        rounded = error_text(ReferenceEvaluator(model), truth)
    casts = sum(node.op_type == "Cast" for node in model.graph.node)
    weights = sum(len(weight.raw_data) for weight in model.graph.initializer)
    print(f"| {name} | {rounded} | {on_cpu} | {casts} | {weights:,} |")


def main(program, folder):
    onnxruntime.set_default_logger_severity(4)
    source = overflowing_transformer.write(folder / "source.onnx", layers=4)
    session = onnxruntime.InferenceSession(source)
    truth = [session.run(None, feed)[0] for feed in SAMPLES]
    script = json.dumps({"version": 1, "edits": [{"op": "convert-precision", "to": "float16"}]})
    command = [program, "edit", source, "--script", "-", "-o", folder / "half.onnx"]
    subprocess.run(command, input=script, text=True, check=True, stdout=sys.stderr)
    theirs = OnnxModel(convert_float_to_float16(onnx.load(source), keep_io_types=True))
    theirs.topological_sort()
    print("| Model | Error, every result rounded | Error in ONNX Runtime on the CPU | Casts | Bytes of weights |")
    print("| --- | --- | --- | --- | --- |")
    row("float32", onnx.load(source), truth)
    row("ONNX Runtime's converter", theirs.model, truth)
    row("`convert-precision`", onnx.load(folder / "half.onnx"), truth)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
