"""Stepping gives what ONNX specifies, also where ONNX Runtime's kernel does not, and says who computed it."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.onnx_sweep.sweep import draw_cases, sweep

OWN = "Graphloupe's own kernel"


@pytest.fixture
def saved(tmp_path):
    def save(graph, opset=18):
        path = tmp_path / "model.onnx"
        onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]> g {graph}'), path)
        return path

    return save


@pytest.fixture
def stepped(graphloupe, saved, tmp_path):
    """The outputs, and the kernel of each."""

    def run(graph, opset=18, **inputs):
        np.savez(tmp_path / "in.npz", **inputs)
        options = ["--inputs", tmp_path / "in.npz"] if inputs else []
        report = graphloupe.json("run", saved(graph, opset), *options, "--save", tmp_path / "out.npz")
        return dict(np.load(tmp_path / "out.npz")), {output["name"]: output["kernel"] for output in report["outputs"]}

    return run


def test_a_slice_of_the_sweep_has_no_wrong_value_or_shape(graphloupe, tmp_path):
    verdicts = sweep(graphloupe.path, draw_cases(range(20)), tmp_path)
    assert [f"{verdict.case}: {verdict.fault}" for verdict in verdicts if verdict.fault] == []
    judged = [verdict for verdict in verdicts if verdict.has_reference and not verdict.failure]
    assert len(judged) > 0.98 * len(verdicts)


def test_onnx_runtime_computes_until_an_operand_needs_another_kernel(stepped):
    graph = """(float[2] clean, float[2] tainted, int64[1] small, int64[1] large)
        => (float[2] a, float[2] b, int64[1] c, int64[1] d) {
        a = Erf(clean)
        b = Erf(tainted)
        c = Sign(small)
        d = Sign(large) }"""
    values, kernels = stepped(
        graph, clean=np.float32([0, 9]), tainted=np.float32([np.nan, 9]), small=[-4], large=[2**31 + 4]
    )
    np.testing.assert_equal(values, {"a": [0, 1], "b": [np.nan, 1], "c": [-1], "d": [1]})
    assert kernels["a"] == kernels["c"] == "ONNX Runtime"
    assert kernels["b"].startswith(OWN) and kernels["d"].startswith(OWN)


def test_folding_writes_the_specified_value(graphloupe, saved, tmp_path):
    path = saved(
        "(int64[2] x) => (int64[2] y) <int64[2] a = {4000000000, 1}, int64 b = {9}> { c = Max(a, b) y = Add(x, c) }"
    )
    (tmp_path / "edits.json").write_text('{"version": 1, "edits": [{"op": "fold-constants"}]}')
    graphloupe("edit", path, "--script", tmp_path / "edits.json", "-o", tmp_path / "folded.onnx")
    weights = {tensor.name: tensor for tensor in onnx.load(tmp_path / "folded.onnx").graph.initializer}
    assert numpy_helper.to_array(weights["c"]).tolist() == [4_000_000_000, 9]


@pytest.mark.parametrize(("operands", "iterations"), [('four, ""', 4), ("four, yes", 1), ('"", yes', 1), ('"", ""', 1)])
def test_a_loop_with_only_a_trip_count_ignores_the_condition_of_its_body(stepped, operands, iterations):
    graph = f"""() => (int64[N] y) <int64 four = {{4}}, bool yes = {{1}}> {{
        y = Loop({operands}) <body = b (int64 i, bool going) => (bool stop, int64 seen) {{
            stop = Not(going)
            seen = Identity(i) }}> }}"""
    assert stepped(graph)[0]["y"].tolist() == list(range(iterations))


def test_a_missing_kernel_is_called_that(graphloupe, saved):
    report = graphloupe.json("run", saved("(double[2, 2] x) => (double y) { y = Det(x) }"), status=1)
    assert report["at"]["message"].startswith("there is no kernel for Det of opset 18 on float64")


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ('Resize <mode = "blurry"> (x, "", scales)', "blurry"),
        ("AveragePool <kernel_shape = [9]> (x)", "window"),
        ("Conv(x, x, x)", "broadcast"),
        ("Conv <group = 2> (x, x)", "groups"),
        ("LSTM <hidden_size = 3> (x, x, x)", "shape"),
    ],
)
def test_our_kernels_refuse_operands_that_do_not_fit(graphloupe, saved, node, reason):
    path = saved(f"(double[1, 2, 3] x) => (double[A, B, C] y) <float[3] scales = {{1, 1, 2}}> {{ y = {node} }}")
    assert reason in graphloupe.json("run", path, status=1)["at"]["message"]


def test_shapes_computed_in_floats_are_rounded_as_in_a_run(graphloupe, saved):
    counts = range(1, 64)
    nodes = "".join(
        f"""n{n} = Constant <value = float[1] {{{n}}}> ()
        part{n} = Div(one, n{n})
        whole{n} = Mul(part{n}, n{n})
        size{n} = Cast <to = 7> (whole{n})
        y{n} = ConstantOfShape(size{n})
        """
        for n in counts
    )
    path = saved(f"() => ({', '.join(f'float[?] y{n}' for n in counts)}) <float one = {{1}}> {{ {nodes} }}")
    expected = [[int(np.float32(1) / np.float32(n) * np.float32(n))] for n in counts]
    assert [0] in expected
    assert [output["shape"] for output in graphloupe.json("info", path)["outputs"]] == expected
