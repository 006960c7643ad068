"""Inferred shapes against real runs, and problems against ONNX's checker."""

import numpy as np
import onnx
import pytest
import torch
from support.onnx_probe import TEST_DATA, judge_shapes, probe, probe_each
from torch import nn
from torch.nn import functional


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(16, 48)
        self.register_buffer("positions", torch.randn(1, 32, 16))

    def forward(self, x):
        batch, length, _ = x.shape
        x = x + self.positions[:, :length]
        q, k, v = self.project(x).view(batch, length, 3, 2, -1).permute(2, 0, 3, 1, 4).unbind(0)
        k = k[:, :, None].expand(batch, 2, 2, length, 8).reshape(batch, 4, length, 8)[:, ::2]
        mask = torch.triu(torch.full((length, length), -1e9), 1) + torch.arange(length)
        y = ((q @ k.transpose(-1, -2) + mask).softmax(-1) @ v).transpose(1, 2).reshape(batch * length, -1)
        y = torch.cat([y.view(batch, -1, 16), x[:, 1:], x[:, -1:]], 1).repeat(2, 1, 1)
        return y.flatten(1), y.chunk(2, -1)[1], y.flip(1)


class Windows(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(
            nn.Conv2d(3, 4, 3, 2, 1), nn.MaxPool2d(2, ceil_mode=True), nn.Conv2d(4, 8, 2, dilation=2)
        )
        self.up = nn.ConvTranspose2d(8, 4, 3, 2, 1, output_padding=1)

    def forward(self, x):
        x = self.up(self.down(x))
        batch, channels, height, width = x.shape
        padded = functional.pad(x, (0, (3 - width % 3) % 3, 0, (3 - height % 3) % 3))
        windows = (
            padded.view(batch, channels, padded.shape[2] // 3, 3, -1, 3).permute(0, 2, 4, 3, 5, 1).reshape(-1, 9, 4)
        )
        larger = functional.interpolate(x, scale_factor=1.5)
        return windows, functional.interpolate(larger, size=(height, width)) + x, functional.pixel_shuffle(x, 2)


@pytest.mark.parametrize("opset", [14, 18])
@pytest.mark.parametrize(
    "network, dims",
    [(Attention, ["batch", "sequence", 16]), (Windows, ["batch", 3, "height", "width"])],
)
def test_symbolic_shapes_are_whole_and_agree_with_runs(tmp_path, network, dims, opset):
    path = tmp_path / "model.onnx"
    example = torch.randn([24 if isinstance(dim, str) else dim for dim in dims])
    axes = {"x": {axis: dim for axis, dim in enumerate(dims) if isinstance(dim, str)}}
    torch.onnx.export(
        network().eval(), (example,), path, input_names=["x"], dynamic_axes=axes, opset_version=opset, dynamo=False
    )
    for batch, a, b in [(1, 17, 40), (3, 30, 23), (2, 28, 29)]:
        sizes = {"batch": batch, "sequence": a, "height": a, "width": b}
        feeds = {"x": np.ones([sizes.get(dim, dim) for dim in dims], np.float32)}
        floats, whole, wrong = judge_shapes(path, feeds, sizes)
        assert wrong == []
        assert whole == floats and len(floats) > 10


def save(tmp_path, graph):
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18, "local": 1]> {graph}'), tmp_path / "m.onnx"
    )
    return tmp_path / "m.onnx"


def test_shapes_pass_through_calls_branches_and_loops(tmp_path):
    graph = """g (float[N,6] x, float[5,2,3] z, bool c, int64 n) => (float[?,?] a) {
        a = local.flat<at = 0>(x)
        b = local.flat(z)
        either = If(c) <then_branch = t () => (p) {p = Neg(x)}, else_branch = e () => (q) {q = Concat<axis = 1>(x, x)}>
        stacked = Loop(n, "") <body = l (i, go) => (go2, item) {go2 = Identity(go) item = Transpose(x)}>
    }
    <domain: "local", opset_import: ["": 18]> flat <at = 2> (v) => (w) {w = Flatten<axis: int = @at>(v)}"""
    shapes = {name: value["shape"] for name, value in probe("shapes", save(tmp_path, graph))["values"].items()}
    assert (shapes["a"], shapes["b"]) == ([1, "6*N"], [10, 3])
    assert (shapes["either"], shapes["stacked"]) == (["N", None], [None, 6, "N"])


def test_a_carried_value_keeps_the_dimensions_that_the_loop_keeps(tmp_path):
    graph = """g (float[N,6] x, int64 n) => (float[?,?] a) {
        kept, grown = Loop(n, "", x, x) <body = l (i, go, float[?,?] p, float[?,?] q) => (go2, p2, q2) {
            go2 = Identity(go)  p2 = Neg(x)  q2 = Concat<axis = 1>(x, x) }>
        a = Neg(kept) }"""
    values = probe("shapes", save(tmp_path, graph))["values"]
    assert (values["kept"]["shape"], values["grown"]["shape"]) == (["N", 6], ["N", None])


def test_models_that_pass_the_full_checker_have_no_errors(tmp_path):
    paths = sorted(TEST_DATA.glob("*/*/model.onnx"))
    faulted = {path: errors for path, errors in zip(paths, probe_each("check", paths, tmp_path), strict=True) if errors}
    assert {path.parent.name: errors for path, errors in faulted.items() if passes_checker(path)} == {}


def passes_checker(path):
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


@pytest.mark.parametrize(
    "nodes, message",
    [
        ("bad = Nonsense(x)", "No Op registered for Nonsense"),
        ("bad = Relu(x, x)", "input size 2"),
        ("bad = Relu<alpha = 1.0>(x)", "Unrecognized attribute: alpha"),
        ("bad = Cast(x)", "'to' is missing"),
        ("bad = other.Op(x)", "No opset import for domain 'other'"),
        ("bad = Relu(ghost)", "'ghost' is an input of 'bad', but nothing defines it"),
        ("bad = Relu(bad)", "cycle"),
        ("bad = Relu(x) bad = Neg(x)", "'bad' is defined more than once"),
        ("bad = MatMul(x, x)", "Incompatible dimensions"),
        ("i = Cast<to = 7>(x) bad = Add(x, i)", "inconsistent type"),
        ("bad = Transpose(x)", "declared as float32[2,3], but is float32[3,2]"),
    ],
)
def test_a_fault_is_listed_with_its_node_and_hides_no_other(graphloupe, tmp_path, nodes, message):
    path = save(tmp_path, f"g (float[2,3] x) => (float[2,3] bad) {{{nodes}  other = Softmax<axis = 5>(x)}}")
    assert not passes_checker(path)
    problems = graphloupe.json("check", path, status=1)["diagnostics"]
    assert [problem["node"] for problem in problems if message in problem["message"]] == ["bad"]
    assert [problem for problem in problems if problem["node"] == "other"]


def test_a_reference_to_an_attribute_outside_a_function_is_a_problem(graphloupe, tmp_path):
    graph = "g (float[2] x) => (float[2] y) {y = LeakyRelu<alpha: float = @slope>(x)}"
    assert "is in no function" in graphloupe("check", save(tmp_path, graph), status=1).stderr


def test_a_function_that_calls_itself_is_a_problem(graphloupe, tmp_path):
    graph = """g (float[2] x) => (float[2] y) {y = local.f(x)}
        <domain: "local", opset_import: ["local": 1]> f (a) => (b) {b = local.f(a)}"""
    assert "calls itself" in graphloupe("check", save(tmp_path, graph), status=1).stderr
