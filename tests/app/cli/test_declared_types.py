"""After an edit, the types that the file declares are those that a run gives."""

import numpy as np
import onnx
import onnxruntime
import pytest
from support.saved_models import edit, parse

FLATTEN = """g (float[1, 2, 4] x) => (float[1, 8] y) <int64[1] start = {0}, int64[1] end = {1}, int64[1] all = {-1}> {
    a = Relu(x)  s = Shape(a)  n = Slice(s, start, end)  t = Concat <axis = 0> (n, all)  y = Reshape(a, t) }"""
LOOP = """g (float[1, 2, 4] x) => (float[1, 2, 4] y) <int64 n = {2}, bool go = {1}> {
    y = Loop(n, go, x) <body = b (int64 i, bool c, float[1, 2, 4] p) => (bool d, float[1, 2, 4] q) {
        d = Identity(c)  r = Neg(p)  q = Add(r, x) }> }"""
CONTRIB = """g (float[1, 2, 4] x) => (float[1, 2, 4] y) <float[1, 2, 4] a> { a = com.microsoft.Gelu(x)  y = Neg(a) }"""


@pytest.fixture
def saved(graphloupe, tmp_path):
    def apply(graph, *edits, **options):
        model = parse(graph)
        model.opset_import.add(domain="com.microsoft", version=1)
        onnx.save(onnx.shape_inference.infer_shapes(model, data_prop=True), tmp_path / "in.onnx")
        apply.told = edit(graphloupe, tmp_path / "in.onnx", tmp_path / "out.onnx", *edits, **options).stderr
        return tmp_path / "out.onnx"

    return apply


def declared(path):
    graph = onnx.load(path).graph
    shapes = {info.name: info.type.tensor_type.shape.dim for info in [*graph.value_info, *graph.output]}
    return {name: [dim.dim_param or dim.dim_value or None for dim in dims] for name, dims in shapes.items()}


@pytest.mark.parametrize("batch", ["batch", None, 3])
@pytest.mark.parametrize("graph", [FLATTEN, LOOP, CONTRIB], ids=["reshape", "loop", "no schema"])
def test_declarations_follow_a_new_input_shape(graphloupe, saved, graph, batch):
    path = saved(graph, {"op": "set-shape", "value": "x", "to": [batch, 2, 4]})
    onnx.checker.check_model(path, full_check=True)
    (y,) = onnxruntime.InferenceSession(path).run(None, {"x": np.ones((3, 2, 4), np.float32)})
    assert y.shape == ((3, 8) if graph == FLATTEN else (3, 2, 4))
    assert declared(path)["y"][0] in (batch, None)
    assert declared(path)["y"] == graphloupe.json("info", path)["outputs"][0]["shape"]
    assert graphloupe.json("check", path)["diagnostics"] == []


def test_declarations_follow_a_new_dtype_and_a_new_attribute(saved):
    graph = "g (float[a, b] x) => (float[b, a] y) { [turn] t = Transpose <perm = [1, 0]> (x)  y = Neg(t) }"
    path = saved(
        graph,
        {"op": "set-dtype", "value": "x", "to": "float64"},
        {"op": "set-attribute", "node": "turn", "name": "perm", "to": [0, 1]},
    )
    onnx.checker.check_model(path, full_check=True)
    assert declared(path) == {"t": ["a", "b"], "y": ["a", "b"]}


def test_a_value_that_is_cut_off_later_in_the_script_has_its_new_shape(saved):
    path = saved(FLATTEN, {"op": "set-shape", "value": "x", "to": ["batch", 2, 4]}, {"op": "extract", "inputs": ["a"]})
    assert onnx.load(path).graph.input[0].type.tensor_type.shape.dim[0].dim_param == "batch"


def test_what_only_the_file_knows_outlasts_edits_that_leave_it_true(saved):
    graph = """g (float[2, 4] x) => (float[2, 4] y, int64[2, found] z) <float[2, 4] a> {
        [leaky] l = LeakyRelu(x)  a = com.microsoft.Gelu(l)  y = Neg(a)  z = NonZero(x) }"""
    path = saved(graph, {"op": "set-attribute", "node": "leaky", "name": "alpha", "to": 0.5})
    assert declared(path) == {"l": [2, 4], "a": [2, 4], "y": [2, 4], "z": [2, "found"]}


@pytest.mark.parametrize("batch", ["batch", "?"])
def test_a_stale_declaration_is_reported_and_goes_with_any_edit(graphloupe, tmp_path, batch):
    path = tmp_path / "m.onnx"
    onnx.save(parse(f"g (float[{batch}, 4] x) => (float[1, 4] y) {{ [relu] y = Relu(x) }}"), path)
    (problem,) = graphloupe.json("check", path, status=1)["diagnostics"]
    assert problem["value"] == "y" and "declared as float32[1,4]" in problem["message"]
    edit(graphloupe, path, path, {"op": "rename", "node": "relu", "to": "r"})
    assert declared(path)["y"] == [None if batch == "?" else batch, 4]


def test_an_edit_that_breaks_a_valid_model_is_written_only_by_force(graphloupe, saved):
    breaking = {"op": "delete", "node": "a"}
    path = saved(FLATTEN, breaking, status=1)
    assert "nothing defines it" in saved.told and "--force" in saved.told and not path.exists()
    saved(FLATTEN, breaking, options=["--force"])
    edit(graphloupe, path, path, {"op": "delete", "node": "s"})
    assert [node.op_type for node in onnx.load(path).graph.node] == ["Slice", "Concat", "Reshape"]


def test_a_declaration_that_the_script_makes_is_never_undone_in_silence(saved):
    assert declared(saved(FLATTEN, {"op": "set-shape", "value": "y", "to": ["rows", 8]}))["y"] == ["rows", 8]
    saved(FLATTEN, {"op": "set-shape", "value": "y", "to": [2, 8]}, status=1)
    assert "declared as float32[2,8]" in saved.told
