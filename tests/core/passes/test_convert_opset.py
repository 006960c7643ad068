"""Opset conversions, judged by ONNX's recorded results and by ONNX Runtime on the original."""

import numpy as np
import onnx
import pytest
from support.onnx_probe import TEST_DATA
from support.opset_sweep import agree, convert_each, in_runtime, sweep
from support.saved_models import edit, parse

X = np.random.default_rng(0).standard_normal((2, 4, 5, 8), np.float32)
WEIGHTS = """float[4] mixed = {1, 1, 1.6, 0.75}, float[4] less = {1, 1, 0.6, 0.75}, float[4] twice = {1, 1, 2, 2},
    float[2] pair = {2, 1.5}, float[4] four = {1, 2, 3, 4}, float[8] eight = {1, 2, 3, 4, 5, 6, 7, 8},
    float half = {0.5}, int64[1] last = {-1}, int64[1] one = {1}, int64[2] ends = {1, 2}, int64 three = {3}"""

# Each with its opset, and the lowest that it must reach.
BODIES = [
    ("y = Resize(x, mixed)", 10, 10),
    ("y = Resize(x, less)", 10, 10),
    ('y = Resize <mode = "linear"> (x, mixed)', 10, 10),
    ("y = Upsample <scales = [1.0, 1.0, 2.0, 1.5]> (x)", 7, 7),
    ("y = Resize(x, , twice)", 19, 7),
    ('y = Resize <axes = [3, 2], mode = "cubic"> (x, , pair)', 18, 11),
    ("y = Softmax <axis = 1> (x)", 11, 7),
    ("y = Softmax <axis = 1> (x)", 13, 7),
    ("y = Hardmax <axis = 2> (x)", 11, 7),
    ("y = LogSoftmax(x)", 13, 7),
    ("y = Gelu(x)", 20, 9),
    ('y = Gelu <approximate = "tanh"> (x)', 20, 7),
    ("h = Mul(x, half)  k = Add(h, eight)  y = LayerNormalization <axis = 3> (k, eight, eight)", 17, 7),
    ("y = RMSNormalization(x, eight)", 23, 7),
    ("y = GroupNormalization <num_groups = 2> (x, four, four)", 21, 7),
    ("a, b, y = Split <axis = -1, num_outputs = 3> (x)", 18, 10),
    ("a, y = Split <axis = 2, num_outputs = 2> (x)", 18, 7),
    ("y = ReduceMean(x, last)", 18, 7),
    ("second = Add(one, one)  y = ReduceMean(x, second)", 18, 7),
    ("y = ReduceL1 <noop_with_empty_axes = 1> (x)", 18, 7),
    ("y = Pad(x, ends, half, last)", 18, 7),
    ("y = Pad <pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 2.0> (x)", 7, 7),
    ("y = Clip <min = 0.0> (x)", 7, 7),
    ("y = Clip(x, , half)", 13, 7),
    ("y = Pow(x, three)", 15, 7),
    ("y = Trilu <upper = 0> (x)", 14, 11),
    ("y = HardSwish(x)", 14, 7),
    ("y = Slice <starts = [1], ends = [-1], axes = [3]> (x)", 9, 7),
    ("y, i = TopK <k = 2> (x)", 9, 7),
    ("u = Unsqueeze(x, last)  y = Squeeze(u, last)", 13, 7),
    ("s = Shape <start = -1> (x)  c = Cast <to = 1> (s)  y = Mul(x, c)", 15, 7),
    ("y, mask = Dropout <ratio = 0.25> (x)", 7, 7),
]


def network(body, opset, rest=""):
    head = f"g (float[N, 4, 5, W] x) => (float[?, ?, ?, ?] y) <{WEIGHTS}>"
    return parse(f"{head} {{ {body} }} {rest}", opset=opset)


def converted(model, opsets, folder):
    onnx.save(model, folder / "m.onnx")
    refusals = convert_each([(folder / "m.onnx", opset, folder / f"{opset}.onnx") for opset in opsets])
    assert refusals == [None] * len(opsets)
    for opset in opsets:
        result = onnx.load(folder / f"{opset}.onnx")
        onnx.checker.check_model(result, full_check=True)
        assert result.opset_import[0].version == opset
        yield result


@pytest.mark.parametrize(("body", "opset", "lowest"), BODIES)
def test_the_results_stay_in_every_opset(tmp_path, body, opset, lowest):
    model = network(body, opset)
    expected = in_runtime(model, {"x": X})
    for result in converted(model, range(lowest, 24), tmp_path):
        assert agree(in_runtime(result, {"x": X}), expected), result.opset_import[0]
        assert result.graph.output == model.graph.output


@pytest.mark.parametrize(
    ("pattern", "every", "frozen", "least_kept"),
    [("node/*", 13, False, 0.5), ("node/*", 11, True, 0.5), ("pytorch-*/*", 1, False, 0.95)],
)
def test_onnxs_tests_keep_their_results_or_are_refused_by_operator(tmp_path, pattern, every, frozen, least_kept):
    rows = list(sweep(sorted(TEST_DATA.glob(pattern))[::every], [11, 13, 17], frozen, tmp_path))
    assert [row for row in rows if row[2] not in ("kept", "refused", "unjudged")] == []
    assert sum(row[2] == "kept" for row in rows) > least_kept * len(rows)


def test_old_slopes_and_broadcasts_stay_by_channel(tmp_path):
    model = parse(
        """g (float[2, 4, 4] x, float[4] s) => (float[2, 4, 4] y) {
        p = PRelu(x, s)  y = Add <broadcast = 1, axis = 1> (p, s) }""",
        opset=6,
    )
    x, s = X[:, :, 0, :4], np.arange(4, dtype=np.float32)
    for result in converted(model, [7, 13], tmp_path):
        assert agree(in_runtime(result, {"x": x, "s": s}), [np.where(x < 0, x * s[:, None], x) + s[:, None]])


def test_the_withdrawn_group_normalization_keeps_its_scale_for_each_group(tmp_path):
    groups = X.reshape(2, 2, -1)
    normal = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + np.float32(1e-5))
    pair = np.array([[2], [1.5]], np.float32)
    for result in converted(network("y = GroupNormalization <num_groups = 2> (x, pair, pair)", 18), [13, 21], tmp_path):
        assert agree(in_runtime(result, {"x": X}), [(normal * pair + pair).reshape(X.shape)])


def test_nodes_in_any_order_are_converted(tmp_path):
    model = network("y = ReduceMax(r, second)  r = Relu(x)  second = Add(one, one)", 18)
    (result,) = converted(model, [13], tmp_path)
    assert agree(in_runtime(result, {"x": X}), [np.maximum(X, 0).max(2, keepdims=True)])


def function(text):
    return f'<domain: "local", opset_import: ["": 20]> {text}'


def test_branches_loops_and_functions_are_converted_in_place(tmp_path):
    body = """yes = Constant <value = bool {1}> ()
        y = Loop(three, yes, x) <body = turn (int64 i, bool c, float[N, 4, 5, W] v) => (bool d, float[N, 4, 5, W] w) {
            d = Identity(c)
            w = If(c) <then_branch = a () => (float[N, 4, 5, W] t) { m = ReduceMax(v, last)  t = Sub(v, m) },
                       else_branch = b () => (float[N, 4, 5, W] e) { e = local.F(v) }> }>
        z = local.F(y)"""
    model = network(body, 20, function("F (p) => (q) { g = Gelu(p)  q = Softmax <axis = 1> (g) }"))
    model.graph.output.add().CopyFrom(model.graph.output[0])
    model.graph.output[1].name = "z"
    for result in converted(model, [11, 17, 21], tmp_path):
        assert [f.name for f in result.functions] == ["F"]
        assert agree(in_runtime(result, {"x": X}), in_runtime(model, {"x": X}))


def test_a_function_whose_callers_give_its_axes_is_inlined(graphloupe, tmp_path):
    model = network(
        "a = local.F(x, last)  y = local.F(a, one)", 20, function("F (p, s) => (q) { q = ReduceMax(p, s) }")
    )
    onnx.save(model, tmp_path / "m.onnx")
    result = graphloupe("convert", tmp_path / "m.onnx", "--opset", 13, "-o", tmp_path / "o.onnx")
    assert "inlined" in result.stderr
    assert agree(in_runtime(onnx.load(tmp_path / "o.onnx"), {"x": X}), [X.max((1, 3), keepdims=True)])


def test_new_nodes_stay_in_the_scope_of_the_one_they_replace(tmp_path):
    model = network("y = Gelu(x)", 20)
    model.graph.node[0].name = "/block/act/Gelu"
    model.graph.node[0].metadata_props.add(key="namespace", value="block/act")
    (result,) = converted(model, [17], tmp_path)
    assert result.graph.node[-1].name == "/block/act/Gelu"
    for node in result.graph.node:
        assert node.name.startswith("/block/act/Gelu") and node.metadata_props == model.graph.node[0].metadata_props
    assert result.graph.initializer[: len(model.graph.initializer)] == model.graph.initializer[:]


@pytest.mark.parametrize(
    ("body", "opset", "target", "cause"),
    [
        ('y = Pad <mode = "wrap"> (x, ends, , last)', 19, 18, "wrap"),
        ('y = Resize <antialias = 1, mode = "linear"> (x, , less)', 18, 17, "antialias"),
        ('y = Resize <mode = "linear"> (x, , twice)', 13, 10, "opset 11"),
        ("y = MaxPool <kernel_shape = [1, 1], strides = [3, 1], ceil_mode = 1> (x)", 22, 21, "window"),
        ("y = Round(x)", 13, 10, "opset 11"),
        ("y = Gelu(x)", 20, 8, "Erf"),
    ],
)
def test_what_an_opset_cannot_say_is_refused(graphloupe, tmp_path, body, opset, target, cause):
    model = network(body, opset)
    onnx.save(model, tmp_path / "m.onnx")
    told = edit(graphloupe, tmp_path / "m.onnx", tmp_path / "o.onnx", {"op": "convert-opset", "to": target}, status=2)
    assert f"({model.graph.node[0].op_type})" in told.stderr and cause in told.stderr


def test_pasted_nodes_are_converted_and_no_others(graphloupe, tmp_path):
    def node(op, number, inputs, **attributes):
        return {
            **{"operator": op, "domain": "", "name": "", "scope": "", "callee": None, "inputs": inputs},
            "outputs": [{"name": op, "number": number, "type": {"kind": "tensor", "dtype": "float32"}}],
            "attributes": [{"name": name, "value": value, "reference": ""} for name, value in attributes.items()],
        }

    onnx.save(network("y = Softmax <axis = 1> (x)", 18), tmp_path / "m.onnx")
    nodes = [node("ReduceSum", 0, [{"value": "y"}], axes=[3], keepdims=0), node("Softmax", 1, [0])]
    paste = {"op": "paste", "family": "ONNX", "weights": [], "nodes": nodes, "opsets": {"": 11}}
    edit(graphloupe, tmp_path / "m.onnx", tmp_path / "o.onnx", paste, {"op": "add-output", "value": "Softmax"})
    y = np.exp(X) / np.exp(X).sum(1, keepdims=True)
    pasted = np.exp(y.sum(3)) / np.exp(y.sum(3)).sum((1, 2), keepdims=True)
    assert agree(in_runtime(onnx.load(tmp_path / "o.onnx"), {"x": X}), [y, pasted])


@pytest.mark.parametrize("opset", [11, 23])
def test_an_export_takes_an_opset(graphloupe, tmp_path, opset):
    import torch

    net = torch.nn.Sequential(torch.nn.Conv2d(4, 4, 1), torch.nn.LayerNorm(8), torch.nn.GELU(), torch.nn.Softmax(1))
    torch.jit.trace(net.eval(), torch.tensor(X)).save(tmp_path / "net.pt")
    np.save(tmp_path / "x.npy", X)
    graphloupe(
        "convert",
        tmp_path / "net.pt",
        "--inputs",
        tmp_path / "x.npy",
        "--opset",
        opset,
        "--verify",
        "-o",
        tmp_path / "o.onnx",
    )
    result = onnx.load(tmp_path / "o.onnx")
    assert result.opset_import[0].version == opset
    assert agree(in_runtime(result, {result.graph.input[0].name: X}), [net(torch.tensor(X)).detach().numpy()])
