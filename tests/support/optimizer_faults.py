"""Valid models on which ONNX Runtime's optimisers go wrong, and ONNX Runtime itself as the witness."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
from support.saved_models import parse

LEVELS = {"ort:none": 0, "ort:basic": 1, "ort:extended": 2, "ort": 99}
X = np.random.default_rng(0).normal(size=(2, 4)).astype(np.float32)


@dataclass
class Fault:
    """Statements from `a` to `b`, both float tensors. `a` is 2×4."""

    weights: str
    body: str
    optimizers: set[str]
    first: str
    fewest: list[str]
    loads: bool = True

    def model(self, before=2, after=1):
        """Amid sound nodes, none of which hides a difference."""
        head = " ".join(f"h{n + 1} = {'Neg' if n % 2 else 'Asinh'}(h{n})" for n in range(before))
        tail = " ".join(f"t{n + 1} = {'Neg' if n % 2 else 'Asinh'}(t{n})" for n in range(after))
        body = f"h0 = Neg(x) {head} a = Neg(h{before}) {self.body} t0 = Neg(b) {tail} y = ReduceL1(t{after})"
        return parse(f"g (float[N, 4] x) => (float[1, 1] y) <{self.weights}> {{ {body} }}")


FAULTS = {
    "two quantisations in a row": Fault(
        "float coarse = {0.5}, float fine = {0.01}, uint8 zero = {128}",
        """q1 = QuantizeLinear(a, coarse, zero) d1 = DequantizeLinear(q1, coarse, zero)
           q2 = QuantizeLinear(d1, fine, zero) b = DequantizeLinear(q2, fine, zero)""",
        {"DoubleQDQPairsRemover"},
        "b",
        ["QuantizeLinear", "DequantizeLinear"] * 2,
    ),
    "a stale value_info": Fault(
        "float[1, 4] r",
        "r = Relu(a) s = Shape <end = 1> (r) f = Cast <to = 1> (s) b = Mul(a, f)",
        {"ConstantFolding"},
        "s",
        ["Relu", "Shape"],
    ),
    "zeros padded before a maximum": Fault(
        "int64[1] axis = {0}, int64[6] pads = {0, 0, 1, 0, 0, 1}",
        """m = Abs(a) n = Neg(m) u = Unsqueeze(n, axis) p = Pad(u, pads) w = MaxPool <kernel_shape = [2]> (p)
           b = Squeeze(w, axis)""",
        {"Pad_Fusion"},
        "w",
        ["Pad", "MaxPool"],
    ),
    "a transposed matrix times a vector": Fault(
        "float[2] v = {1, 2}, int64[1] axis = {0}",
        "t = Transpose <perm = [1, 0]> (a) m = MatMul(t, v) b = Unsqueeze(m, axis)",
        {"MatmulTransposeFusion"},
        "m",
        ["Transpose", "MatMul"],
    ),
    "a clip of doubles": Fault(
        "double low = {-1}, double high = {1}",
        "d = Cast <to = 11> (a) r = Relu(d) c = Clip(r, low, high) b = Cast <to = 1> (c)",
        {"FuseReluClip"},
        "c",
        ["Relu", "Clip"],
        loads=False,
    ),
    "a needless cast beside a reciprocal": Fault(
        "float one = {1}",
        "e = Exp(a) c = Cast <to = 1> (a) d = Div(one, e) b = Mul(d, c)",
        {"CastElimination", "DivMulFusion"},
        "b",
        ["Cast", "Div", "Mul"],
        loads=False,
    ),
}


def outputs_on(model, inputs, back_end="ort", disabled=()):
    """None where ONNX Runtime refuses the model."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(LEVELS[back_end])
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, disabled_optimizers=set(disabled))
    except Exception:
        return None
    return session.run(None, inputs)


def is_right_on(model, inputs, back_end="ort", disabled=()):
    outputs, plain = outputs_on(model, inputs, back_end, disabled), outputs_on(model, inputs, "ort:none")
    return outputs is not None and all(np.allclose(a, b, atol=1e-5) for a, b in zip(outputs, plain, strict=True))
