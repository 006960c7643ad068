"""Writes keyword_spotter.onnx, the model that the empty window offers.

It has one bug, for the tutorial to find: padding adds frames of zeros, whose variance is zero, and the normalisation
after it has an epsilon of zero. Those frames become 0/0, and attention spreads the NaN to every output.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FRAMES, PADDED_FRAMES, BANDS, WIDTH, KEYWORDS = 12, 16, 20, 24, 6

random = np.random.default_rng(0)
nodes: list[onnx.NodeProto] = []
weights: list[TensorProto] = []


def constant(name: str, array: np.ndarray) -> str:
    weights.append(numpy_helper.from_array(array, name))
    return name


def matrix(name: str, rows: int, columns: int) -> str:
    return constant(name, (random.normal(size=(rows, columns)) / np.sqrt(rows)).astype(np.float32))


def node(scope: str, op: str, inputs: list[str], output: str, **attributes: object) -> str:
    nodes.append(helper.make_node(op, inputs, [output], f"/{scope}/{op}", **attributes))
    return output


def frontend(x: str) -> str:
    x = node("frontend", "MatMul", [x, matrix("frontend.weight", BANDS, WIDTH)], "projected")
    x = node("frontend", "Tanh", [x], "frames")
    pads = constant("frontend.pads", np.array([0, 0, 0, 0, PADDED_FRAMES - FRAMES, 0], np.int64))
    return node("frontend", "Pad", [x, pads], "padded")


def attention(x: str) -> str:
    scale = constant("attention.scale", random.uniform(0.4, 0.6, WIDTH).astype(np.float32))
    normed = node("attention", "LayerNormalization", [x, scale], "normed", epsilon=0.0)
    keys = node("attention", "Transpose", [normed], "keys", perm=[0, 2, 1])
    scores = node("attention", "MatMul", [normed, keys], "scores")
    shares = node("attention", "Softmax", [scores], "shares", axis=-1)
    return node("attention", "Einsum", [shares, normed], "mixed", equation="bij,bjc->bic")


def head(x: str) -> str:
    x = node("head", "ReduceMean", [x], "pooled", axes=[1], keepdims=0)
    bias = constant("head.bias", np.zeros(KEYWORDS, np.float32))
    x = node("head", "Gemm", [x, matrix("head.weight", WIDTH, KEYWORDS), bias], "logits")
    return node("head", "Softmax", [x], "keyword", axis=-1)


output = head(attention(frontend("spectrogram")))
graph = helper.make_graph(
    nodes,
    "keyword_spotter",
    [helper.make_tensor_value_info("spectrogram", TensorProto.FLOAT, ["batch", FRAMES, BANDS])],
    [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["batch", KEYWORDS])],
    weights,
)
model = helper.make_model(
    graph,
    ir_version=8,
    opset_imports=[helper.make_opsetid("", 17)],
    producer_name="Graphloupe",
    doc_string="Every output of this model is NaN. Debug > Find First NaN leads to the node that is to blame.",
)
onnx.checker.check_model(model, full_check=True)
onnx.save(model, Path(__file__).with_name("keyword_spotter.onnx"))
