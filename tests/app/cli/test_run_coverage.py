"""What runs beyond ONNX's node tests: other people's files, and the limits of the fallbacks."""

import numpy as np
import onnx
import onnxruntime
import pytest


def whole_model(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options)


def draw(declared, random):
    if declared.HasField("optional_type"):
        return draw(declared.optional_type.elem_type, random)
    if declared.HasField("sequence_type"):
        return [draw(declared.sequence_type.elem_type, random) for _ in range(2)]
    if declared.HasField("map_type"):
        return {1: 0.5, 2: 1.5}
    tensor = declared.tensor_type if declared.HasField("tensor_type") else declared.sparse_tensor_type
    sizes = [dim.dim_value or 2 for dim in tensor.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    return (random.random(sizes) if dtype.kind == "f" else np.ones(sizes)).astype(dtype)


def flattened(name, value):
    """As `--save` names the items of sequences and maps."""
    if isinstance(value, list | dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {inner: array for key, item in items for inner, array in flattened(f"{name}.{key}", item).items()}
    return {} if value is None else {name: np.asarray(value)}


def test_every_corpus_file_that_onnx_runtime_loads_gives_its_results(graphloupe, shared, tmp_path):
    ran = []
    for path in sorted((shared / "corpus/onnx").glob("*.onnx")):
        try:
            session = whole_model(path)
        except Exception:
            continue
        graph, random = onnx.load(path, load_external_data=False).graph, np.random.default_rng(0)
        wanted = {value.name for value in session.get_inputs()}
        feeds = {value.name: draw(value.type, random) for value in graph.input if value.name in wanted}
        ran.append(path.name)
        compare_with_session(graphloupe, path, session, feeds, tmp_path)
    assert len(ran) >= 12


def compare_with_session(graphloupe, path, session, feeds, tmp_path):
    options = []
    for name, feed in feeds.items():
        if isinstance(feed, dict):
            options += ["--input", f'{name}={{"1": 0.5, "2": 1.5}}']
        else:
            np.savez(tmp_path / f"input{len(options)}.npz", **flattened(name, feed))
            options += ["--inputs", tmp_path / f"input{len(options)}.npz"]
    graphloupe("run", path, *options, "--save", tmp_path / "out.npz")
    ours = np.load(tmp_path / "out.npz")
    # The binding takes no plain array for a sparse input, and that model is one matrix product.
    results = [feeds["sparse_A"] @ feeds["dense_B"]] if "sparse_A" in feeds else session.run(None, feeds)
    for output, value in zip(session.get_outputs(), results, strict=True):
        for name, expected in flattened(output.name, value).items():
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(ours[name], expected, rtol=1e-3, atol=1e-6, err_msg=path.name)
            else:
                assert ours[name].tolist() == expected.tolist(), path.name


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        ("(float16[2] a, float[2] b) => (float[2] y) { y = Add(a, b) }", "bound to different types"),
        ("(int16[2] a, int16[3] b) => (int16[2] y) { y = Max(a, b) }", "broadcast"),
        ("(int16[2] a) => (int16[2] y) { y = Max <axis = 1> (a, a) }", "axis"),
    ],
)
def test_no_fallback_hides_a_fault_of_the_model(graphloupe, tmp_path, graph, reason):
    onnx.save(onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 18]> g ' + graph), tmp_path / "m.onnx")
    assert reason in graphloupe.json("run", tmp_path / "m.onnx", status=1)["at"]["message"]
