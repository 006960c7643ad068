"""Edit scripts, judged by what ONNX's checker and ONNX Runtime make of the saved model."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest

HEADER = '<ir_version: 9, opset_import: ["" : 18, "local" : 1]>'
CHAIN = """chain (float[N, 2] x) => (float[N, 2] y) <float[2] w = {1, 2}, float s = {2}> {
    [add] a = Add(x, w)
    [leaky] b = LeakyRelu <alpha = 0.5> (a)
    [mul] y = Mul(b, s) }"""
BRANCHES = """branches (float[N, 2] x, bool c) => (float[N, 2] y) <float[2] w = {1, 2}> {
    a = Add(x, w)
    y = If (c) <then_branch = yes () => (float[N, 2] t) { u = local.Twice <by = 3.0> (a)  t = Mul(u, w) },
                else_branch = no () => (float[N, 2] e) { e = Sub(a, w) }> }
    <domain: "local", opset_import: ["" : 18, "local" : 1]>
    Twice <by> (p) => (q) { m = local.Scale <by: float = @by> (p)  q = local.Scale (m) }
    <domain: "local", opset_import: ["" : 18]>
    Scale <by: float = 10.0> (p) => (q) { m = Constant <value_float: float = @by> ()  q = Mul(p, m) }
    <domain: "local", opset_import: ["" : 18]>
    Unused (p) => (q) { q = Neg(p) }"""
X = np.array([[-5, 1], [3, -8]], np.float32)
W = np.array([1, 2], np.float32)
YES = np.array(True)


def leaky(a, alpha=0.5):
    return np.where(a < 0, a * np.float32(alpha), a)


@pytest.fixture
def edit(graphloupe, tmp_path):
    def apply(graph, *edits, status=0, valid=True, header=HEADER):
        source, script, out = tmp_path / "in.onnx", tmp_path / "edits.json", tmp_path / "out.onnx"
        onnx.save(onnx.parser.parse_model(header + graph), source)
        script.write_text(json.dumps({"version": 1, "edits": edits}))
        out.unlink(missing_ok=True)
        result = graphloupe("edit", source, "--script", script, "-o", out, status=status)
        assert out.exists() == (status == 0)
        if status != 0 or not valid:
            return result.stderr
        onnx.checker.check_model(out, full_check=True)
        return onnx.load(out)

    return apply


def run(model, **inputs):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def operators(graph):
    return [node.op_type for node in graph.node]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([{"op": "set-attribute", "node": "leaky", "name": "alpha", "to": 0.2}], leaky(X + W, 0.2) * 2),
        ([{"op": "set-attribute", "node": "b", "name": "alpha", "to": 1}], (X + W) * 2),
        ([{"op": "remove-attribute", "node": "b", "name": "alpha"}], leaky(X + W, 0.01) * 2),
        ([{"op": "set-weight", "value": "w", "to": [3, 4]}], leaky(X + [3, 4]) * 2),
        ([{"op": "set-weight", "value": "w", "to": 7}], leaky(X + 7) * 2),
        ([{"op": "set-argument", "node": "mul", "input": "B", "to": 5}], leaky(X + W) * 5),
        ([{"op": "set-operator", "node": "leaky", "to": "Abs"}], abs(X + W) * 2),
        ([{"op": "bypass", "node": "leaky"}], (X + W) * 2),
        ([{"op": "bypass", "node": "mul"}], leaky(X + W)),
        ([{"op": "bypass", "node": name} for name in ("add", "leaky", "mul")], X),
        ([{"op": "insert-node", "operator": "Neg", "value": "a"}], leaky(-(X + W)) * 2),
        ([{"op": "insert-node", "operator": "Neg", "value": "y"}], leaky(X + W) * -2),
        ([{"op": "insert-node", "operator": "Neg", "node": "add", "input": 1}], leaky(X - W) * 2),
        ([{"op": "freeze", "value": "b", "to": [[1, 2], [3, 4]]}], np.array([[2, 4], [6, 8]])),
        ([{"op": "rewire", "output": 0, "to": "b"}], leaky(X + W)),
        ([{"op": "convert-opset", "to": 21}], leaky(X + W) * 2),
        (
            [
                {"op": "add-weight", "name": "limit", "to": 2.5},
                {"op": "add-node", "operator": "Clip", "inputs": ["a", None, "limit"], "outputs": ["clipped"]},
                {"op": "rewire", "node": "leaky", "input": 0, "to": "clipped"},
            ],
            leaky(np.minimum(X + W, 2.5)) * 2,
        ),
    ],
)
def test_an_edit_takes_effect_and_the_output_keeps_its_name(edit, edits, expected):
    np.testing.assert_allclose(run(edit(CHAIN, *edits), x=X)["y"], expected, rtol=1e-6)


def test_a_new_argument_takes_the_dtype_of_its_fellows(edit):
    graph = "g (float[2, 2] x) => (float[2, 2] y) { r = Neg(x)  y = Clip(r) }"
    model = edit(graph, {"op": "set-argument", "node": "y", "input": "max", "to": 6})
    np.testing.assert_array_equal(run(model, x=X)["y"], np.minimum(-X, 6))


def test_a_new_operator_sheds_the_outputs_that_it_lacks(edit):
    graph = "g (float[2, 2] x) => (float[2, 2] y) { y, mask = Dropout(x) }"
    np.testing.assert_array_equal(run(edit(graph, {"op": "set-operator", "node": "y", "to": "Neg"}), x=X)["y"], -X)


def test_a_weight_from_a_file_takes_the_dtype_it_replaces(edit, tmp_path):
    np.save(tmp_path / "w.npy", np.array([0.5, -1.0]))
    model = edit(CHAIN, {"op": "set-weight", "value": "w", "to": {"file": "w.npy"}})
    np.testing.assert_allclose(run(model, x=X)["y"], leaky(X + [0.5, -1]) * 2)


def test_a_scalar_weight_keeps_its_value_and_rank(edit):
    scale = edit(CHAIN, {"op": "set-weight", "value": "s", "to": 0.23}).graph.initializer[1]
    assert (list(scale.dims), onnx.numpy_helper.to_array(scale)) == ([], np.float32(0.23))


def test_weights_become_inputs_and_inputs_weights(edit):
    model = edit(
        CHAIN,
        {"op": "make-input", "value": "w"},
        {"op": "freeze", "value": "x", "to": X.tolist()},
        {"op": "add-input", "name": "spare", "dtype": "int64", "shape": ["n"]},
        {"op": "reorder-inputs", "to": ["spare", "w"]},
    )
    assert [value.name for value in model.graph.input] == ["spare", "w"]
    np.testing.assert_allclose(run(model, w=-W, spare=np.array([1]))["y"], leaky(X - W) * 2)


def test_dtypes_change_with_the_elements_of_weights(edit):
    model = edit(
        CHAIN, *({"op": "set-dtype", "value": name, "to": "float64"} for name in "xws"), {"op": "update-shapes"}
    )
    assert model.graph.output[0].type.tensor_type.elem_type == onnx.TensorProto.DOUBLE
    assert onnx.numpy_helper.to_array(model.graph.initializer[0]).tobytes() == W.astype(np.float64).tobytes()


def test_renaming_reaches_into_branches(edit):
    model = edit(BRANCHES, *({"op": "rename", "value": name, "to": f"new_{name}"} for name in "xcywatue"))
    np.testing.assert_allclose(run(model, new_x=X, new_c=YES)["new_y"], (X + W) * 30 * W)


def test_edits_apply_inside_branches_and_functions(edit):
    model = edit(
        BRANCHES,
        {"op": "set-operator", "graph": "yes", "node": "t", "to": "Sub"},
        {"op": "insert-node", "graph": "Scale", "operator": "Abs", "value": "p"},
        {"op": "set-argument", "graph": "Twice", "node": "m", "input": 0, "to": [[-1.0, -2.0]]},
    )
    np.testing.assert_allclose(run(model, x=X, c=YES)["y"], [30 * W - W])


def test_inlining_binds_attributes_and_keeps_names_apart(edit):
    model = edit(BRANCHES, {"op": "inline-functions"})
    assert operators(model.graph.node[1].attribute[0].g) == ["Constant", "Mul", "Constant", "Mul", "Mul"]
    assert [function.name for function in model.functions] == ["Unused"]
    assert [node.name for node in model.graph.node] == ["", ""]
    np.testing.assert_allclose(run(model, x=X, c=YES)["y"], (X + W) * 30 * W)


def test_extraction_keeps_the_functions_that_a_branch_calls(edit):
    model = edit(BRANCHES, {"op": "extract", "inputs": ["a"], "outputs": ["y"]})
    assert [function.name for function in model.functions] == ["Twice", "Scale"]
    np.testing.assert_allclose(run(model, a=X, c=YES)["y"], X * 30 * W)


def test_a_branch_is_extracted_as_a_model_of_its_own(edit):
    model = edit(BRANCHES, {"op": "extract", "graph": "yes", "inputs": [], "outputs": ["t"]})
    np.testing.assert_allclose(run(model, a=X)["t"], X * 30 * W)


def test_a_function_is_extracted_with_the_attributes_of_its_first_call(edit):
    model = edit(BRANCHES, {"op": "extract", "graph": "Scale", "inputs": ["p"], "outputs": ["q"]})
    np.testing.assert_allclose(run(model, p=X)["q"], X * 3)


def test_an_attribute_of_a_call_takes_the_type_that_the_function_uses(edit):
    model = edit(BRANCHES, {"op": "set-attribute", "graph": "Twice", "node": "q", "name": "by", "to": 2})
    np.testing.assert_allclose(run(model, x=X, c=YES)["y"], (X + W) * 6 * W)


def test_any_value_becomes_an_output_with_its_symbolic_shape(edit):
    model = edit(
        CHAIN,
        {"op": "add-output", "value": "b"},
        {"op": "remove-output", "value": "y"},
        {"op": "add-output", "value": "y"},
        {"op": "reorder-outputs", "to": ["y", "b"]},
        {"op": "delete", "node": "mul", "dependents": True},
    )
    assert [dim.dim_param or dim.dim_value for dim in model.graph.output[0].type.tensor_type.shape.dim] == ["N", 2]
    np.testing.assert_allclose(run(model, x=X)["b"], leaky(X + W))


def test_inputs_and_outputs_survive_the_deletion_of_their_neighbours(edit):
    model = edit(CHAIN, {"op": "delete", "node": "add"}, {"op": "rewire", "node": "leaky", "input": "X", "to": "x"})
    np.testing.assert_allclose(run(model, x=X)["y"], leaky(X) * 2)


CLIPPED = """g (float[N, 2] x) => (float[N, 2] y) <float high = {3}> {
    low = Constant <value = float {-1}> ()
    shared = Constant <value = float {2}> ()
    [clip] c = Clip(x, low, high)
    [scale] s = Mul(c, shared)
    [add] y = Add(s, shared) }"""
DELETE_BOTH = {"op": "delete", "nodes": ["clip", "scale"]}
RECONNECT = {"op": "rewire", "node": "add", "input": 0, "to": "x"}


@pytest.mark.parametrize(
    ("edits", "left"),
    [
        ([DELETE_BOTH], []),
        ([DELETE_BOTH | {"constants": True}], []),
        ([DELETE_BOTH | {"constants": False}], ["low", "high"]),
        ([DELETE_BOTH, {"op": "delete", "node": "low"}], []),
        ([DELETE_BOTH, RECONNECT, {"op": "convert-opset", "to": 19}], []),
        ([DELETE_BOTH, {"op": "add-node", "operator": "Neg", "inputs": ["high"], "outputs": ["n"]}], ["n", "high"]),
    ],
)
def test_constants_go_with_their_last_user_unless_the_script_needs_them(edit, edits, left):
    model = edit(CLIPPED, *edits, RECONNECT)
    defined = [node.output[0] for node in model.graph.node] + [weight.name for weight in model.graph.initializer]
    assert sorted(defined) == sorted(["shared", "y", *left])
    np.testing.assert_allclose(run(model, x=X)["y"], X + 2)


def test_a_declared_shape_follows_a_bypass(edit):
    graph = "g (float[3, 4] x) => (float[4, 3] y) { r = Relu(x)  t = Transpose(r)  y = Neg(t) }"
    output = edit(graph, {"op": "bypass", "node": "t"}).graph.output[0]
    assert [dim.dim_value for dim in output.type.tensor_type.shape.dim] == [3, 4]


def test_any_dimension_becomes_symbolic(edit):
    model = edit(
        "g (float[1, 2] x) => (float[?, ?] y) { y = Neg(x) }", {"op": "set-shape", "value": "x", "to": [2, "n"]}
    )
    assert run(model, x=np.ones((2, 5), np.float32))["y"].shape == (2, 5)


def test_dead_nodes_go_with_their_weights_and_functions(edit):
    model = edit(BRANCHES, {"op": "rewire", "output": 0, "to": "x"}, {"op": "remove-dead-nodes"})
    assert (len(model.graph.node), len(model.graph.initializer), len(model.functions)) == (0, 0, 0)
    assert len(model.graph.input) == 2


def test_constants_fold_except_random_ones(edit):
    graph = """g (float[2] x) => (float[2] y, float[2] noise) <float[2] w = {1, 2}> {
        two = Constant <value_float = 2.0> ()
        a = Mul(w, two)  b = Exp(a)  y = Add(x, b)  noise = RandomUniformLike(b) }"""
    model = edit(graph, {"op": "fold-constants"})
    assert (operators(model.graph), [w.name for w in model.graph.initializer]) == (["Add", "RandomUniformLike"], ["b"])
    np.testing.assert_allclose(run(model, x=W)["y"], W + np.exp(2 * W), rtol=1e-6)


def test_opset_conversion_moves_attributes_to_inputs(edit):
    graph = "g (float[2, 2] x) => (float[2] y) { y = ReduceSum <axes = [1], keepdims = 0> (x) }"
    model = edit(graph, {"op": "convert-opset", "to": 18}, header='<ir_version: 6, opset_import: ["" : 11]>')
    assert model.opset_import[0].version == 18
    np.testing.assert_allclose(run(model, x=X)["y"], X.sum(1))


def opset(version, ir_version):
    return f'<ir_version: {ir_version}, opset_import: ["" : {version}]>'


@pytest.mark.parametrize(
    ("body", "source", "target"),
    [
        ('y = Upsample <mode = "linear"> (r, twice)', 9, 13),
        ("y = Upsample(r, uneven)", 9, 13),
        ('y = Resize <mode = "linear"> (r, twice)', 10, 11),
        ("y = Softmax <axis = 1> (r)", 11, 13),
        ("y = Softmax <axis = 3> (r)", 13, 11),
        ("y = Hardmax <axis = 3> (r)", 11, 13),
        ("y = Softmax <axis = 1> (r)", 13, 12),
        ("s = Softmax(r)  shape = Shape(r)  y = Reshape(s, shape)", 13, 12),
        ("y = Hardmax(r)", 12, 13),
    ],
)
def test_opset_conversion_keeps_the_results(edit, body, source, target):
    graph = f"""g (float[2, 3, 4, 4] x) => (float[?, ?, ?, ?] y)
        <float[4] twice = {{1, 1, 2, 2}}, float[4] uneven = {{1, 1, 3, 1.5}}> {{ r = Softmax(x)  {body} }}"""
    x = np.random.default_rng(0).standard_normal((2, 3, 4, 4), np.float32)
    converted = edit(graph, {"op": "convert-opset", "to": target}, header=opset(source, 7))
    expected = run(onnx.parser.parse_model(opset(source, 7) + graph), x=x)["y"]
    np.testing.assert_allclose(run(converted, x=x)["y"], expected, atol=1e-6)
    assert "r" not in [info.name for info in converted.graph.value_info]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("r = Relu(x)", "'y' is an output of graph 'g', but nothing defines it"),
        ("y = Relu(gone)", "'gone' is an input of"),
        ("y = Softmax()", "Softmax"),
        ("y = Add(x, r)  r = Relu(y)", "is on a cycle"),
    ],
)
def test_the_opset_of_an_unfinished_graph_is_not_converted(edit, body, cause):
    graph = f"g (float[2, 2] x) => (float[2, 2] y) {{ {body} }}"
    assert cause in edit(graph, {"op": "convert-opset", "to": 18}, header=opset(11, 7), status=2)


def test_opset_conversion_knows_the_inner_shapes(edit):
    graph = "g (float[2, 2] x) => (float[2, 2] y) { r = Relu(x)  y = Gemm <broadcast = 1> (r, x, x) }"
    model = edit(graph, {"op": "convert-opset", "to": 9}, header=opset(6, 3))
    np.testing.assert_allclose(run(model, x=X)["y"], np.maximum(X, 0) @ X + X)


@pytest.mark.parametrize("change", [{"op": "remove-input", "value": "w"}, {"op": "convert-opset", "to": 13}])
def test_a_model_of_ir_version_3_stays_valid_when_it_gets_a_weight(edit, change):
    graph = (
        "g (float[2, 2] x, float[2] w = {1, 2}) => (float[3, 2] y) { a = Add(x, w)  y = Pad <pads = [1, 0, 0, 0]> (a) }"
    )
    np.testing.assert_allclose(run(edit(graph, change, header=opset(8, 3)), x=X)["y"], [[0, 0], *(X + W)])


def test_an_extracted_branch_keeps_the_defaults_of_inputs(edit):
    graph = """g (float[2, 2] x, bool c, float[2] w = {1, 2}) => (float[2, 2] y) {
        y = If (c) <then_branch = yes () => (float[2, 2] t) { t = Add(x, w) },
                    else_branch = no () => (float[2, 2] e) { e = Neg(x) }> }"""
    np.testing.assert_allclose(run(edit(graph, {"op": "extract", "graph": "yes", "outputs": ["t"]}), x=X)["t"], X + W)


def test_metadata_is_set_and_removed(edit):
    model = edit(
        CHAIN,
        {"op": "set-metadata", "key": "author", "to": "é"},
        {"op": "set-metadata", "key": "gone", "to": "soon"},
        {"op": "set-metadata", "key": "gone", "to": None},
        {"op": "set-property", "key": "model_version", "to": 7},
    )
    assert ([(p.key, p.value) for p in model.metadata_props], model.model_version) == ([("author", "é")], 7)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"op": "rename", "value": "nowhere", "to": "z"}, "no value named 'nowhere'"),
        ({"op": "rename", "value": "a", "to": "b"}, "'b' is taken"),
        ({"op": "rename", "value": "a"}, '"to" is missing'),
        ({"op": "rename", "valeu": "a", "to": "z"}, '"valeu" is not one of its keys'),
        ({"op": "rewire", "node": "add", "input": 0, "to": "b"}, "cycle"),
        ({"op": "set-attribute", "node": "leaky", "name": "alpha", "to": "big"}, "expected a number"),
        ({"op": "set-attribute", "node": "leaky", "name": "beta", "to": 1}, "no attribute 'beta'"),
        ({"op": "set-weight", "value": "a", "to": 1}, "not a weight"),
        ({"op": "set-weight", "value": "w", "to": [1, 1e40]}, "does not fit in float32"),
        ({"op": "explode"}, 'no edit called "explode"'),
    ],
)
def test_a_refused_edit_is_named_and_nothing_is_written(edit, bad, reason):
    message = edit(CHAIN, {"op": "add-output", "value": "a"}, bad, status=2)
    assert "edit 2" in message and reason in message


def test_opset_conversion_keeps_functions_and_what_is_said_of_inputs(graphloupe, tmp_path):
    model = onnx.parser.parse_model(HEADER + BRANCHES)
    model.graph.input[0].doc_string = "in metres"
    model.graph.input[0].type.denotation = "TENSOR"
    onnx.save(model, tmp_path / "m.onnx")
    script = json.dumps({"version": 1, "edits": [{"op": "convert-opset", "to": 20}]})
    graphloupe("edit", tmp_path / "m.onnx", "--script", "-", "-o", tmp_path / "m.onnx", stdin=script)
    converted = onnx.load(tmp_path / "m.onnx")
    onnx.checker.check_model(converted, full_check=True)
    assert [function.name for function in converted.functions] == ["Twice", "Scale", "Unused"]
    assert converted.graph.input[0] == model.graph.input[0]
