"""`simplify`, `fold-constants` and `inline-functions`, judged by ONNX Runtime on the model before and after."""

import contextlib
import json
import os

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from support.redundant_graphs import redundant_model, varied_inputs
from support.whole_model import whole_session

RANDOM = np.random.default_rng(0)
REFUSALS = (runtime.Fail, runtime.InvalidArgument, runtime.RuntimeException)


def normal(*sizes):
    return RANDOM.standard_normal(sizes, np.float32)


def parsed(text, opset=20, ir_version=9, **weights):
    model = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(data), name) for name, data in weights.items())
    return model


def operators(graph):
    return [node.op_type for node in graph.node]


def assert_same_results(before, after, feeds):
    """On the feeds that `before` takes, which must include the first."""
    sessions = [whole_session(model.SerializeToString()) for model in (before, after)]
    for index, feed in enumerate(feeds):
        expected = None
        with contextlib.suppress(*(REFUSALS if index > 0 else ())):
            expected = sessions[0].run(None, feed)
        for output, want, got in (
            zip(before.graph.output, expected, sessions[1].run(None, feed), strict=True) if expected else ()
        ):
            np.testing.assert_allclose(got, want, rtol=2e-3, atol=1e-4, err_msg=output.name, strict=True)


@pytest.fixture
def rewrite(graphloupe, tmp_path):
    """Unverified, so that only the pass itself is judged."""

    def apply(model, op="simplify", status=0, **options):
        onnx.save(model, tmp_path / "in.onnx")
        (tmp_path / "edits.json").write_text(json.dumps({"version": 1, "edits": [{"op": op, **options}]}))
        arguments = ["--script", tmp_path / "edits.json", "-o", tmp_path / "out.onnx", "--no-verify"]
        result = graphloupe("edit", tmp_path / "in.onnx", *arguments, status=status)
        apply.notes = result.stderr
        return onnx.load(tmp_path / "out.onnx") if status == 0 else result.stderr

    return apply


@pytest.mark.parametrize("seed", range(int(os.environ.get("GRAPHLOUPE_SIMPLIFY_SEEDS", "12"))))
def test_random_graphs_keep_their_results(rewrite, seed):
    model, usual = redundant_model(seed, chains=20)
    simple = rewrite(model)
    assert len(simple.graph.node) < len(model.graph.node) * 0.7
    assert [value.name for value in simple.graph.output] == [value.name for value in model.graph.output]
    assert_same_results(model, simple, varied_inputs(model, usual, np.random.default_rng(seed)))


@pytest.mark.parametrize("seed", [100, 103])
def test_random_graphs_keep_their_results_when_folded(rewrite, seed):
    model, usual = redundant_model(seed, chains=10)
    feeds = varied_inputs(model, usual, np.random.default_rng(seed))
    assert_same_results(model, rewrite(model, "fold-constants"), feeds)


LAYER_NORM = """m = ReduceMean(x, last) d = Sub(x, m) p = Pow(d, two) v = ReduceMean(p, last) e = Add(v, half)
    r = Sqrt(e) n = Div(d, r) s = Mul(n, row) y = Add(s, row)"""
GELU = "q = Div(x, root) e = Erf(q) g = Add(e, unit) p = Mul(x, g) y = Mul(p, half)"
CONSTANTS = {
    **{name: np.int64([number]) for name, number in (("last", -1), ("zero", 0), ("one", 1), ("three", 3))},
    **{name: np.float32(number) for name, number in (("two", 2), ("half", 0.5), ("unit", 1), ("root", 2**0.5))},
    "row": normal(4),
    "matrix": normal(4, 4),
    "kernel": normal(4, 3, 2),
    "variance": np.float32([1, 2, 3, 4]),
    "pads": np.int64([0, 0, 1, 0, 0, 2]),
    "rows": np.int64([-1, 4]),
}
REWRITES = {
    "shape": ("s = Shape(x) b = Gather(s, zero) t = Concat<axis=0>(b, last) y = Reshape(x, t)", ["Reshape"]),
    "no-ops": ("a = Identity(x) b = Mul(a, unit) c = Relu(b) d = Cast<to=1>(c) y = Dropout(d)", ["Relu"]),
    "equal nodes": ("a = Exp(x) b = Exp(x) y = Add(a, b)", ["Exp", "Add"]),
    "transposes": ("a = Transpose<perm=[1,2,0]>(x) y = Transpose<perm=[0,2,1]>(a)", ["Transpose"]),
    "reshapes": ("a = Unsqueeze(x, one) b = Flatten(a) y = Reshape(b, rows)", ["Reshape"]),
    "slices": (
        "a = Slice(x, one, three, last) b = Slice(a, one, three, last) y = Slice(b, one, three, zero)",
        ["Slice"],
    ),
    "casts": ("a = Cast<to=11>(x) b = Cast<to=1>(a) y = Neg(b)", ["Neg"]),
    "rounding casts": ("a = Cast<to=10>(x) y = Cast<to=1>(a)", ["Cast", "Cast"]),
    "convolution": (
        "p = Pad(x, pads) c = Conv(p, kernel) y = BatchNormalization(c, row, row, row, variance)",
        ["Conv"],
    ),
    "bias": ("a = Reshape(x, rows) p = MatMul(a, matrix) s = Add(row, p) y = Mul(s, row)", ["Reshape", "Gemm"]),
    "constants": ("a = Exp(row) b = Mul(a, two) y = Add(x, b)", ["Add"]),
    "layer norm": (LAYER_NORM, ["LayerNormalization"]),
    "gelu": (GELU, ["Gelu"]),
    "branch": (
        """s = Shape(x) n = Gather(s, one) c = Equal(n, three)
        y = If(c) <then_branch = a () => (float[?,?,?] t) { t = Sin(x) },
                   else_branch = b () => (float[?,?,?] t) { t = Cos(x) }>""",
        ["Sin"],
    ),
}


@pytest.mark.parametrize("name", REWRITES)
def test_what_is_left(rewrite, name):
    body, left = REWRITES[name]
    model = parsed(f"g (float[batch, 3, 4] x) => (y) {{ {body} }}", **CONSTANTS)
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    simple = rewrite(model)
    assert operators(simple.graph) == left
    assert_same_results(model, simple, [{"x": normal(batch, 3, 4)} for batch in (2, 1, 0)])


def test_fusions_wait_for_their_opset(rewrite):
    model = parsed(f"g (float[2, 4] x) => (float[2, 4] y) {{ {GELU} }}", opset=19, **CONSTANTS)
    assert operators(rewrite(model).graph) == operators(model.graph)


def test_a_fused_node_keeps_its_scope_and_a_layer_its_names(rewrite):
    model = parsed(
        """g (float[1, 3, 4] x) => (float[1, 4, 3] y) {
        c = Conv(x, kernel) n = BatchNormalization(c, row, row, row, variance)
        q = Div(n, root) e = Erf(q) g = Add(e, unit) p = Mul(n, g) y = Mul(p, half) }""",
        **CONSTANTS,
    )
    for index, node in enumerate(model.graph.node):
        node.name = f"/block/{'act' if index > 1 else 'conv'}/{node.op_type}_{index}"
    conv, gelu = rewrite(model).graph.node
    assert (conv.name, conv.input[1], conv.output[0], gelu.name) == (
        "/block/conv/Conv_0",
        "kernel",
        "n",
        "/block/act/Gelu",
    )


def test_a_default_is_no_constant(rewrite):
    model = parsed("g (float[2] x, float k) => (float[2] y) { a = Mul(x, k) y = Neg(a) }", k=np.float32(1))
    assert_same_results(model, rewrite(model), [{"x": normal(2), "k": np.array(3, np.float32)}])


@pytest.mark.parametrize("op", ["simplify", "fold-constants"])
def test_declared_shapes_and_names_of_axes_are_not_believed(rewrite, op):
    model = parsed(
        """g (float[n] a, float[n] b) => (int64[1] gap, int64[2] found) <int64[1, 2] places> {
        s = Shape(a) t = Shape(b) gap = Sub(s, t) places = NonZero(a) found = Shape(places) }"""
    )
    session = whole_session(rewrite(model, op).SerializeToString())
    gap, found = session.run(None, {"a": np.ones(5, np.float32), "b": normal(2)})
    assert (gap.tolist(), found.tolist()) == ([3], [1, 5])


def test_an_axis_may_be_empty(rewrite):
    model = parsed(
        """g (float[n] a, float[m] b) => (int64[1] first, int64[1] both) {
        h = Slice(a, zero, one) first = Shape(h) c = Concat<axis=0>(a, row) d = Slice(c, zero, one)
        e = Add(h, d) f = Add(e, b) both = Shape(f) }""",
        **CONSTANTS,
    )
    assert_same_results(model, rewrite(model), [{"a": normal(n), "b": normal(m)} for n, m in ((0, 1), (1, 0), (3, 2))])


def test_the_sign_of_zero_survives(rewrite):
    model = parsed("g (float[1] x) => (float[1] y) <float z = {0}> { a = Add(x, z) y = Reciprocal(a) }")
    assert_same_results(model, rewrite(model), [{"x": np.float32([-0.0])}])


def test_random_nodes_stay_apart_also_in_functions(rewrite):
    model = parsed(
        """g (float[9] x) => (float[9] y) { a = local.Noise(x) b = local.Noise(x) c = RandomNormalLike(x)
        d = RandomNormalLike(x) y = Sum(a, b, c, d) }
        <domain: "local", opset_import: ["": 20]> Noise (p) => (q) { i = Identity(p) q = RandomNormalLike(i) }"""
    )
    simple = rewrite(model)
    assert (operators(simple.graph), operators(simple.functions[0])) == (operators(model.graph), ["RandomNormalLike"])


def test_equal_weights_are_stored_once(rewrite):
    weight = normal(40, 40)
    almost = weight.copy()
    almost[-1, -1] += 1
    text = "g (float[1, 40] x) => (float[1, 40] y) { p = MatMul(x, a) q = MatMul(p, b) y = MatMul(q, c) }"
    simple = rewrite(parsed(text, a=weight, b=weight, c=almost))
    assert [node.input[1] for node in simple.graph.node] == ["a", "a", "c"] and len(simple.graph.initializer) == 2


def test_a_constant_that_cannot_be_computed_stays(rewrite):
    model = parsed(
        """g (float[4] x, bool c) => (float[4] y) <int64 far = {9}> { e = Exp(row) a = Add(x, e)
        y = If(c) <then_branch = p () => (float[4] t) { s = Sin(row) g = Gather(s, far) t = Add(a, g) },
                   else_branch = q () => (float[4] t) { t = Neg(a) }> }""",
        **CONSTANTS,
    )
    assert operators(rewrite(model).graph) == ["Add", "If"]


@pytest.mark.parametrize("op", ["simplify", "fold-constants"])
def test_folding_swells_a_file_only_when_asked(rewrite, op):
    model = parsed(
        """g (float[1] x) => (float[512, 512] y) <int64[1] side = {512}> {
        s = Concat<axis=0>(side, side) c = ConstantOfShape<value = float[1] {2}>(s) y = Add(x, c) }"""
    )
    assert operators(rewrite(model, op).graph) == ["ConstantOfShape", "Add"] and "growth" in rewrite.notes
    assert operators(rewrite(model, op, growth=2).graph) == ["Add"] and "growth" not in rewrite.notes


def test_inlining_without_end_is_refused(rewrite):
    model = parsed("g (float[1] x) => (float[1] y) { y = local.F0(x) }")
    for level in range(41):
        call = {"op_type": f"F{level + 1}", "domain": "local"} if level < 40 else {"op_type": "Relu"}
        nodes = [helper.make_node(inputs=[a], outputs=[b], **call) for a, b in ("at", "tb")]
        model.functions.append(helper.make_function("local", f"F{level}", ["a"], ["b"], nodes, model.opset_import))
    assert "over 1000000 nodes" in rewrite(model, "inline-functions", status=2)


def test_the_graph_of_a_foreign_operator_stays_as_it_is(rewrite):
    model = parsed(
        """g (float[2] x) => (float[2] y) { a = Identity(x)
        y = local.Search(x) <step = s (float[2] x) => (float[2] z) { i = Identity(x) z = Add(i, a) }> }"""
    )
    assert rewrite(model).graph.node == model.graph.node


def test_a_value_of_a_loop_may_hide_an_outer_one(rewrite):
    model = parsed(
        """g (float[2] x) => (float[2] y) <int64 n = {3}> { a = Identity(x)
        y = Loop(n, "", x) <body = b (int64 i, bool go, float[2] x) => (bool again, float[2] z) {
            again = Identity(go) z = Add(x, a) }> }"""
    )
    x = normal(2)
    np.testing.assert_allclose(whole_session(rewrite(model).SerializeToString()).run(None, {"x": x})[0], 4 * x, 1e-6)


@pytest.mark.parametrize("opset", [8, 9])
def test_an_old_model_stays_valid(rewrite, opset):
    text = "g (float[2, 3] x, float[6] v) => (float[2, 3] y) { s = Shape(x) r = Reshape(v, s) y = Add(x, r) }"
    model = parsed(text, opset, ir_version=3)
    simple = rewrite(model)
    onnx.checker.check_model(simple, full_check=True)
    assert_same_results(model, simple, [{"x": normal(2, 3), "v": normal(6)}])
    assert [value.name for value in whole_session(simple.SerializeToString()).get_inputs()] == ["x", "v"]
