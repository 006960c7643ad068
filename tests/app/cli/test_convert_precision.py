"""convert-precision, judged by ONNX Runtime at its default level, and by the reference, which rounds every result."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator
from support import overflowing_transformer
from support.saved_models import edit, parse, save_external

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((4, 16), np.float32)
W = RANDOM.standard_normal((16, 16), np.float32) / 4
LAYERS = """g (float[4, 16] x) => (float[4, 16] y) {
    ["a/mm"] p = MatMul(x, w)  ["a/act"] q = Relu(p)  ["b/mm"] y = MatMul(q, v) }"""


def with_weights(graph, **weights):
    model = parse(graph)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def layers():
    return with_weights(LAYERS, w=W, v=W.T.copy())


@pytest.fixture
def convert(graphloupe, tmp_path):
    def apply(model, to="float16", status=0, options=(), **keys):
        onnx.save(model, tmp_path / "in.onnx")
        entry = {"op": "convert-precision", "to": to, **keys}
        result = edit(graphloupe, tmp_path / "in.onnx", tmp_path / "out.onnx", entry, status=status, options=options)
        apply.told = result.stdout + result.stderr
        if status == 0:
            onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
            return onnx.load(tmp_path / "out.onnx")

    return apply


def dtypes(model):
    graph = onnx.shape_inference.infer_shapes(model).graph
    declared = {info.name: info.type.tensor_type.elem_type for info in [*graph.input, *graph.value_info, *graph.output]}
    return declared | {weight.name: weight.data_type for weight in graph.initializer}


def assert_close(source, result, tolerance=0.01, **inputs):
    expected = onnxruntime.InferenceSession(source.SerializeToString()).run(None, inputs)
    for runner in onnxruntime.InferenceSession(result.SerializeToString()), ReferenceEvaluator(result):
        for wanted, actual in zip(expected, runner.run(None, inputs), strict=True):
            assert actual.dtype == wanted.dtype
            assert np.abs(actual - wanted).max() <= tolerance * np.abs(wanted).max()


def test_a_sound_model_is_converted_whole_and_comes_back(convert):
    half = convert(layers())
    assert [node.op_type for node in half.graph.node] == ["Cast", "MatMul", "Relu", "MatMul", "Cast"]
    assert [node.name.split("/")[0] for node in half.graph.node] == list("aaabb")
    assert {name for name, dtype in dtypes(half).items() if dtype == TensorProto.FLOAT} == {"x", "y"}
    assert_close(layers(), half, x=X)
    back = convert(half, "float32")
    assert list(back.graph.node) == list(layers().graph.node)
    assert np.array_equal(numpy_helper.to_array(back.graph.initializer[0]), W.astype(np.float16).astype(np.float32))


def test_inputs_and_outputs_change_when_asked(convert):
    half = convert(layers(), io=True)
    assert set(dtypes(half).values()) == {TensorProto.FLOAT16}
    assert set(dtypes(convert(half, "float32", io=True)).values()) == {TensorProto.FLOAT}
    assert dtypes(convert(half, "float32"))["y"] == TensorProto.FLOAT16


def test_keep_takes_a_selector(convert):
    found = dtypes(convert(layers(), keep={"name": "a/*"}))
    assert [found[name] for name in "wpqv"] == [TensorProto.FLOAT] * 3 + [TensorProto.FLOAT16]
    assert '"keep" asks for it' in convert.told


def test_bfloat16_computes_only_where_the_cpu_need_not_run_it(convert):
    stored = convert(layers(), "bfloat16")
    assert (dtypes(stored)["w"], dtypes(stored)["p"]) == (TensorProto.BFLOAT16, TensorProto.FLOAT)
    assert_close(layers(), stored, 0.05, x=X)
    whole = convert(convert(layers()), "bfloat16", cpu=False)
    assert set(dtypes(whole).values()) == {TensorProto.BFLOAT16, TensorProto.FLOAT}
    assert dtypes(whole)["p"] == TensorProto.BFLOAT16


def test_an_overflowing_layer_norm_stays_in_float32(convert, tmp_path):
    source = onnx.load(overflowing_transformer.write(tmp_path / "net.onnx"))
    half = convert(source)
    assert "float16 overflows" in convert.told
    found = dtypes(half)
    assert {found[node.output[0]] for node in half.graph.node if node.op_type == "MatMul"} == {TensorProto.FLOAT16}
    squares = [node for node in half.graph.node if node.op_type == "Pow"]
    assert [found[node.output[0]] for node in squares] == [TensorProto.FLOAT16] * 2 + [TensorProto.FLOAT] * 3
    for square in squares[2:]:
        assert [node.op_type for node in half.graph.node if square.output[0] in node.input] == ["ReduceMean"]
    assert_close(source, half, x=overflowing_transformer.sample(7))


def test_what_cancels_is_found_by_its_cost(convert):
    graph = """g (float[4, 16] x) => (float[4, 16] y) <float big = {3000}> {
        p = MatMul(x, w)  q = Add(p, big)  r = Sub(q, big)  s = MatMul(r, w)  y = Tanh(s) }"""
    source = with_weights(graph, w=W)
    half = convert(source)
    assert "rounding 'q'" in convert.told
    assert [dtypes(half)[name] for name in "pqs"] == [TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.FLOAT16]
    assert_close(source, half, x=X)


HAZARDS = {
    "a mask that the samples leave empty": (
        """g (float[4, 16] x) => (float[4, 16] y) <float fill = {-3e38}, float limit = {50}> {
            p = MatMul(x, w)  over = Greater(x, limit)  m = Cast <to = 1> (over)
            n = Mul(m, fill)  q = Add(p, n)  y = Softmax(q) }""",
        np.full_like(X, 60),
    ),
    "an epsilon that only zeros need": (
        """g (float[4, 16] x) => (float[4, 16] y) <float eps = {1e-12}> {
            p = MatMul(x, w)  s = Mul(p, p)  m = ReduceMean(s)  e = Add(m, eps)  r = Sqrt(e)  y = Div(p, r) }""",
        np.zeros_like(X),
    ),
    "the first iteration of a loop": (
        """g (float[4, 16] x) => (float[4, 16] y) <int64 n = {3}, bool go = {1}, float k = {1000}> {
            p = MatMul(x, w)  big = Mul(p, k)
            y = Loop(n, go, big) <body = b (int64 i, bool c, float[4, 16] s) => (bool d, float[4, 16] t) {
                d = Identity(c)  u = Mul(s, s)  m = ReduceMean(u)  r = Sqrt(m)  t = Div(s, r) }> }""",
        X,
    ),
    "the first call of a function": (
        """g (float[4, 16] x) => (float[4, 16] y) <float k = {1000}> {
            p = MatMul(x, w)  big = Mul(p, k)  q = local.norm(big)  y = local.norm(q) }
        <domain: "local", opset_import: ["": 18]> norm (s) => (t) {
            u = Mul(s, s)  m = ReduceMean(u)  r = Sqrt(m)  t = Div(s, r) }""",
        X,
    ),
    "a branch that reads outer values": (
        """g (float[4, 16] x) => (float[4, 16] y) <float zero = {0}> {
            p = MatMul(x, w)  m = ReduceMax <keepdims = 0> (x)  c = Greater(m, zero)
            y = If(c) <then_branch = a () => (float[4, 16] t) { t = Add(p, x) },
                       else_branch = b () => (float[4, 16] e) { e = MatMul(p, w) }> }""",
        -np.abs(X),
    ),
    "an RMS norm, which ONNX Runtime fuses": (
        """g (float[4, 16] x) => (float[4, 16] y)
        <float two = {2}, float eps = {1e-5}, int64[1] last = {-1},
         float[16] gain = {1,2,3,4,1,2,3,4,1,2,3,4,1,2,3,4}> {
            p = MatMul(x, w)  s = Pow(p, two)  m = ReduceMean(s, last)  e = Add(m, eps)  r = Sqrt(e)  n = Div(p, r)
            q = Mul(n, gain)  y = MatMul(q, w) }""",
        X,
    ),
    "sizes that are computed in floats": (
        """g (float[4, 16] x) => (float[4, 16] y, int64[2] n) <float k = {1001.1}> {
            y = MatMul(x, w)  s = Shape(y)  f = Cast <to = 1> (s)  h = Mul(f, k)  n = Cast <to = 7> (h) }""",
        X,
    ),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_hazards(convert, name):
    graph, x = HAZARDS[name]
    source = with_weights(graph, w=W)
    half = convert(source)
    assert dtypes(half)["w"] == TensorProto.FLOAT16
    assert_close(source, half, x=x)


def test_external_weights_stay_external(graphloupe, tmp_path):
    w = RANDOM.standard_normal((16, 70_000), np.float32)
    source = with_weights("g (float[4, 16] x) => (float[4, 70000] y) { y = MatMul(x, w) }", w=w)
    path = save_external(source, tmp_path / "in.onnx")
    edit(graphloupe, path, tmp_path / "out.onnx", {"op": "convert-precision", "to": "float16"})
    assert (tmp_path / "out.onnx").stat().st_size < 1000
    (weight,) = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert np.array_equal(numpy_helper.to_array(weight), w.astype(np.float16))


def test_an_opset_without_the_dtype_is_refused(convert):
    model = layers()
    model.opset_import[0].version = 11
    convert(model, "bfloat16", status=2)
    assert "convert-opset" in convert.told
