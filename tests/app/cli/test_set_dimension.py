"""set-dimension, judged at other sizes by PyTorch's eager model, or by a formula."""

import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from support.batched_networks import NETWORKS, Formula, images, shuffle
from support.saved_models import edit, parse


def run(path, *inputs):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {port.name: np.asarray(x) for port, x in zip(session.get_inputs(), inputs, strict=True)})[
        0
    ]


def assert_like_eager(path, net, inputs):
    onnx.checker.check_model(path, full_check=True)
    np.testing.assert_allclose(run(path, *inputs), net(*inputs).detach().numpy(), atol=1e-4, strict=True)


def entry(to, axis=0, value="x"):
    return {"op": "set-dimension", "value": value, "axis": axis, "to": to}


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("name", NETWORKS)
def test_an_export_takes_other_batches(graphloupe, tmp_path, name, batch):
    torch.manual_seed(0)
    build, sample = NETWORKS[name]
    net = build().eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net, sample(batch), tmp_path / "in.onnx", dynamo=False, opset_version=18)
    told = edit(graphloupe, tmp_path / "in.onnx", tmp_path / "out.onnx", {"op": "make-batch-dynamic"})
    assert "results of 3 runs" in told.stdout + told.stderr
    for size in (1, 5):
        assert_like_eager(tmp_path / "out.onnx", net, sample(size))


@pytest.fixture
def change(graphloupe, tmp_path):
    def apply(graph, *edits, status=0):
        onnx.save(onnx.shape_inference.infer_shapes(parse(graph)), tmp_path / "in.onnx")
        result = edit(graphloupe, tmp_path / "in.onnx", tmp_path / "out.onnx", *edits, status=status)
        apply.told = result.stdout + result.stderr
        assert (tmp_path / "out.onnx").exists() == (status == 0)
        if status == 0:
            onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
        return tmp_path / "out.onnx"

    return apply


FORMULAS = {
    "a shared target": (
        """g (float[2, 4] x) => (float[2, 2, 2] y) <int64[3] s = {2, 2, 2}, float[8] c = {1, 1, 1, 1, 1, 1, 1, 1}> {
            a = Reshape(x, s)  b = Reshape(c, s)  m = ReduceSum(b)  y = Add(a, m) }""",
        lambda x: x.reshape(-1, 2, 2) + 8,
    ),
    "a wildcard that would swallow it": (
        "g (float[2, 4] x) => (float[2, 4] y) <int64[2] s = {2, -1}> { y = Reshape(x, s) }",
        lambda x: x,
    ),
    "expand": (
        """g (float[2, 4] x) => (float[2, 5] y) <int64[2] s = {2, 1}, float c = {7}> {
            e = Expand(c, s)  y = Concat <axis = 1> (x, e) }""",
        lambda x: np.pad(x, [(0, 0), (0, 1)], constant_values=7),
    ),
    "indices that count the rows": (
        "g (float[2, 4] x) => (float[2, 2] y) <int64[2, 2, 2] i = {0, 3, 0, 1, 1, 3, 1, 1}> { y = GatherND(x, i) }",
        lambda x: x[:, [3, 1]],
    ),
    "a function": (
        """g (float[2, 4] x) => (float[2, 4] y) { a = local.turn(x)  y = local.turn(a) }
        <domain: "local", opset_import: ["": 18]> turn (p) => (q) {
            s = Constant <value_ints = [2, 2, 2]> ()  t = Constant <value_ints = [2, 4]> ()
            r = Reshape(p, s)  u = Transpose <perm = [0, 2, 1]> (r)  v = Reshape(u, t)  q = Add(v, p) }""",
        lambda x: 2 * (x + x[:, [0, 2, 1, 3]]),
    ),
    "a loop and a branch": (
        """g (float[2, 4] x) => (float[2, 4] y)
        <int64 n = {2}, bool go = {1}, int64[2] s = {2, 4}, int64[1] flat = {8}> {
            zeros = ConstantOfShape(s)
            y = Loop(n, go, zeros) <body = b (int64 i, bool c, float[2, 4] p) => (bool d, float[2, 4] q) {
                d = Identity(c)  a = Add(p, x)
                q = If(c) <then_branch = t () => (float[2, 4] u) { f = Reshape(a, flat)  u = Reshape(f, s) },
                           else_branch = e () => (float[2, 4] v) { v = Reshape(p, s) }> }> }""",
        lambda x: 2 * x,
    ),
    "a table that is cut to the length": (
        """g (float[2, 4] x) => (float[2, 4] y)
        <float[7, 1] table = {0, 1, 2, 3, 4, 5, 6}, int64[1] from = {0}, int64[1] to = {2}> {
            places = Slice(table, from, to)  y = Add(x, places) }""",
        lambda x: x + np.arange(len(x), dtype=np.float32)[:, None],
    ),
}


@pytest.mark.parametrize("to", ["n", 5])
@pytest.mark.parametrize("name", FORMULAS)
def test_baked_sizes(change, name, to):
    graph, formula = FORMULAS[name]
    path = change(graph, entry(to))
    (dim, *_) = onnx.load(path).graph.input[0].type.tensor_type.shape.dim
    assert to in (dim.dim_param, dim.dim_value)
    x = np.random.default_rng(0).standard_normal((5, 4), np.float32)
    np.testing.assert_allclose(run(path, x), formula(x), atol=1e-6, strict=True)


def test_height_and_width_follow_one_after_the_other(change):
    graph = """g (float[1, 1, 4, 6] x) => (float[1, 96] y) <int64[4] s = {1, 1, 8, 12}, int64[2] t = {1, 96}> {
        [up] r = Resize(x, , , s)  y = Reshape(r, t) }"""
    path = change(graph, entry("rows", 2), entry("columns", -1))
    assert "'up' (Resize) is taken to scale by 8/4" in change.told
    x = np.arange(15, dtype=np.float32).reshape(1, 1, 5, 3)
    assert np.array_equal(run(path, x), x.repeat(2, 2).repeat(2, 3).reshape(1, -1))


def test_inputs_that_belong_together_change_together(change):
    path = change(
        "g (float[2, 3] x, float[2, 3] z) => (float[2, 3] y) { y = Add(x, z) }", entry("n"), entry(4, value="z")
    )
    assert "Also set axis 0 of 'z'" in change.told
    graph = onnx.load(path).graph
    assert [port.type.tensor_type.shape.dim[0].dim_value for port in [*graph.input, *graph.output]] == [4, 4, 4]


OBSTACLES = {
    "rows that differ": "<float[4, 1] c = {1, 2, 3, 4}> { [culprit] y = Add(x, c) }",
    "a mean that is spelt out": "<float n = {4}> { s = ReduceSum(x)  [culprit] m = Div(s, n)  y = Sub(x, m) }",
    "the last row by its number": "<int64 i = {3}> { [culprit] r = Gather(x, i)  y = Sub(x, r) }",
    "a fixed order": "<int64[4] i = {3, 2, 1, 0}> { [culprit] y = Gather(x, i) }",
    "halves": """<int64[1] a = {0}, int64[1] b = {2}> {
        [culprit] h = Slice(x, a, b)  m = ReduceMax(h)  y = Sub(x, m) }""",
    "fixed parts": "<int64[2] s = {1, 3}> { [culprit] p, q = Split(x, s)  y = Concat <axis = 0> (q, p) }",
}


@pytest.mark.parametrize("name", OBSTACLES)
def test_the_node_that_prevents_it_is_named(change, name):
    change(f"g (float[4, 3] x) => (float[4, 3] y) {OBSTACLES[name]}", entry("n"), status=2)
    assert "'culprit'" in change.told


def test_a_mask_that_is_read_from_the_first_row_alone_is_noticed(change):
    graph = """g (float[1, 2] x, int64[1, 2] mask) => (float[1, 2] y) <int64[2] i = {0, 1}, int64[1] all = {-1}> {
        flat = Reshape(mask, all)  [culprit] m = Gather(flat, i)  f = Cast <to = 1> (m)  y = Mul(x, f) }"""
    change(graph, entry("n"), entry("n", value="mask"), status=2)
    assert "'culprit'" in change.told


def test_check_warns_of_a_fixed_target_after_an_open_input(graphloupe, change):
    path = change(FORMULAS["a shared target"][0], {"op": "set-shape", "value": "x", "to": ["n", 4]})
    (warning,) = graphloupe.json("check", path)["diagnostics"]
    assert "set-dimension" in warning["message"]


@pytest.mark.filterwarnings("ignore")
def test_the_export_of_a_trace_opens_its_batch(graphloupe, tmp_path):
    parts = {"conv": torch.nn.Conv2d(3, 4, 1), "head": torch.nn.Linear(64, 3)}
    net = Formula(lambda net, x: net.head(net.conv(x)[:, :, ::2, ::2].reshape(x.size(0), -1)), **parts)
    torch.jit.trace(net, images(2)).save(tmp_path / "net.pt")
    graphloupe("convert", tmp_path / "net.pt", "-o", tmp_path / "net.onnx", "--dim", "batch=3")
    assert onnx.load(tmp_path / "net.onnx").graph.input[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    assert_like_eager(tmp_path / "net.onnx", net, images(5))
    torch.jit.trace(Formula(shuffle, **parts), images(2)).save(tmp_path / "baked.pt")
    refusal = graphloupe("convert", tmp_path / "baked.pt", "-o", tmp_path / "baked.onnx", "--dim", "batch=2", status=1)
    assert "aten::view" in refusal.stderr
