"""How often `compare --backend-b ort` names the optimiser and the value, for a fault amid a real network.

Usage: find_optimizers.py TRIALS MODEL.onnx...

A trial puts two quantisations in a row, which ONNX Runtime merges, behind a seeded random node of a float32 model. It
counts if ONNX Runtime's own outputs with and without its optimisations then differ by over 1% of the largest.
MODEL.npz holds the inputs.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.optimizer_faults import outputs_on  # noqa: E402

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/graphloupe"


def plant(model, inputs, random):
    """Returns the name of the value that comes out of the two."""
    nodes = model.graph.node
    index = random.choice([n for n, node in enumerate(nodes) if node.op_type in ("Conv", "MatMul", "Gemm")])
    name = nodes[index].output[0]
    model.graph.output.append(onnx.ValueInfoProto(name=name))
    step = np.abs(outputs_on(model, inputs, "ort:none")[-1]).max() / 127
    model.graph.output.pop()
    for key, number in {"coarse": np.float32(step * random.uniform(2, 16)), "fine": np.float32(step)}.items():
        model.graph.initializer.append(numpy_helper.from_array(number, key))
    model.graph.initializer.append(numpy_helper.from_array(np.uint8(128), "zero"))
    values = ["planted0", "planted1", "planted2", "planted3", name]
    nodes[index].output[0] = values[0]
    for n, scale in enumerate(["coarse", "coarse", "fine", "fine"]):
        operator = "DequantizeLinear" if n % 2 else "QuantizeLinear"
        nodes.insert(index + 1 + n, helper.make_node(operator, [values[n], scale, "zero"], [values[n + 1]]))
    return name


def trial(path, seed):
    model, inputs = onnx.load(path), dict(np.load(path.with_suffix(".npz")))
    name = plant(model, inputs, np.random.default_rng(seed))
    plain, optimised = (outputs_on(model, inputs, level)[0] for level in ("ort:none", "ort"))
    if np.abs(optimised - plain).max() <= 0.01 * np.abs(plain).max():
        return "not counted"
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, f"{folder}/m.onnx")
        options = ["--backend-b", "ort", "--inputs", path.with_suffix(".npz"), "--json"]
        report = json.loads(
            subprocess.run([PROGRAM, "compare", f"{folder}/m.onnx", *options], capture_output=True).stdout
        )
    if "DoubleQDQPairsRemover" not in report["optimizers"]:
        return "missed"
    return "optimiser and value" if report["first_wrong"]["value"] == name else "optimiser only"


if __name__ == "__main__":
    for path in map(Path, sys.argv[2:]):
        print(path.stem, dict(Counter(trial(path, seed) for seed in range(int(sys.argv[1])))), flush=True)
