"""What runs beyond ONNX's node tests: other people's files, and the limits of the fallbacks."""

import numpy as np
import onnx
import onnxruntime
import pytest

RUNNABLE = [
    "contrib_beamsearch_t5.onnx",
    "conv_qdq_external_ini.onnx",
    "if_three_levels_outer_scope.onnx",
    "local_functions_nested_if.onnx",
    "loop_optional_sequence.onnx",
    "ml_voting_classifier_unsorted.onnx",
    "opset_listed_twice.onnx",
    "optional_sequence.onnx",
    "qdq_conv_int4.onnx",
    "scan_opset8.onnx",
    "sparse_initializer.onnx",
    "sparse_tensor_input.onnx",
    "subgraph_shadows_outer_name.onnx",
    "unsorted_gpt2_layer.onnx",
]
# The rest of the corpus has no reference, and this is what ONNX Runtime says of each.
REFUSED_BY_ONNX_RUNTIME = {
    "external_data_missing.onnx": "Pads_not_on_disk.bin",
    "ir1_no_opset_super_resolution.onnx": "Missing opset",
    "map_input_no_ir_version.onnx": "Missing model IR version",
    "training_gradient_graph.onnx": "SoftmaxCrossEntropyLossGrad.* is not a registered function",
    "training_gradient_op.onnx": "Gradient.* is not a registered function",
}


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


def test_every_corpus_file_is_listed(shared):
    found = [path.name for path in (shared / "corpus/onnx").glob("*.onnx")]
    assert sorted(found) == sorted([*RUNNABLE, *REFUSED_BY_ONNX_RUNTIME])


@pytest.mark.parametrize(("name", "reason"), REFUSED_BY_ONNX_RUNTIME.items())
def test_a_corpus_file_is_left_out_only_while_onnx_runtime_refuses_it(shared, name, reason):
    with pytest.raises(Exception, match=reason):
        whole_model(shared / "corpus/onnx" / name)


@pytest.mark.parametrize("name", RUNNABLE)
def test_a_corpus_file_gives_the_results_of_onnx_runtime(graphloupe, shared, tmp_path, name):
    path = shared / "corpus/onnx" / name
    session = whole_model(path)
    graph, random = onnx.load(path, load_external_data=False).graph, np.random.default_rng(0)
    wanted = {value.name for value in session.get_inputs()}
    feeds = {value.name: draw(value.type, random) for value in graph.input if value.name in wanted}
    if name == "optional_sequence.onnx":
        # The other branch gives an empty optional, which has no numbers to compare.
        feeds["cond"] = np.array(False)
    compare_with_session(graphloupe, path, session, feeds, tmp_path)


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
    references = {}
    for output, value in zip(session.get_outputs(), results, strict=True):
        references |= flattened(output.name, value)
    assert references and set(ours) == set(references)
    for name, expected in references.items():
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(ours[name], expected, rtol=1e-3, atol=1e-6, err_msg=name)
        else:
            assert ours[name].tolist() == expected.tolist(), name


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
