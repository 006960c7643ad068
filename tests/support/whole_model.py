"""ONNX Runtime on a whole model, as the reference for stepping through it."""

import numpy as np
import onnx
import onnxruntime


def whole_session(source, threads=1):
    """Of a path or a serialised model, with no optimisations, which is what stepping computes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(source, options)


def with_all_outputs(model):
    """A copy in which every result of the main graph is an output."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    present = {output.name for output in model.graph.output}
    results = [name for node in model.graph.node for name in node.output if name and name not in present]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    return exposed


def all_values(model, inputs):
    """By name, with a sequence's items as NAME.0, NAME.1."""
    session = whole_session(with_all_outputs(model).SerializeToString())
    values = {}
    for output, value in zip(session.get_outputs(), session.run(None, inputs), strict=True):
        items = enumerate(value) if isinstance(value, list) else None
        values |= {f"{output.name}.{i}": item for i, item in items} if items else {output.name: value}
    return values


def relative_error(got, expected):
    """The largest difference, over the largest finite magnitude that is expected. Infinite where more differs."""
    if expected.dtype == object:
        return 0.0 if got.tolist() == expected.tolist() else np.inf
    if got.dtype != expected.dtype or got.shape != expected.shape:
        return np.inf
    finite = np.isfinite(expected)
    exact = ~finite if expected.dtype.kind == "f" else finite
    if not np.array_equal(got[exact], expected[exact], equal_nan=True):
        return np.inf
    wanted = expected[finite].astype(np.float64)
    difference = np.abs(got[finite] - wanted).max(initial=0)
    return float(difference / max(np.abs(wanted).max(initial=0), 1e-30))


def benchmark_inputs(name):
    """For the benchmark model of that name, in the sizes that it was exported with."""
    random = np.random.default_rng(0)
    if name.startswith(("bert", "gpt", "llama")):
        return {"input_ids": random.integers(0, 1000, (1, 128)), "attention_mask": np.ones((1, 128), np.int64)}
    return {"image": random.standard_normal((1, 3, 224, 224), np.float32)}
