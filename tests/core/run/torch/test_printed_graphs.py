"""TorchScript IR that the installed PyTorch prints, and IR of older versions."""

import json

import numpy as np
import onnxruntime
import pytest
import torch
from core.run.torch.reference import assert_same, run
from torch import Tensor, nn


def control_flow(x: Tensor):
    total = torch.zeros_like(x[0])
    picked: list[Tensor] = []
    for i in range(x.size(0)):
        if i == 1:
            continue
        if bool(x[i].sum() > 100):
            break
        total = total + x[i] * i if i % 2 == 0 else total - x[i]
        picked.append(total)
    halvings = 0
    while bool(total.abs().max() > 0.1):
        total = total / 2
        halvings += 1
    return total, torch.stack(picked), halvings


def containers(x: Tensor):
    sizes = [n * 2 for n in x.size()]
    sizes.sort(reverse=True)
    table = {"a": x, "b": x.t()}
    table["c"] = x.max(dim=1).values
    bias: Tensor | None = None
    if len(table) == 3 and "c" in table:
        bias = table["c"]
    if bias is not None:
        x = x + bias.unsqueeze(-1)
    first, second = x.chunk(2)
    row: list[float] = first[0].tolist()
    label = f"{sizes[0]}x{len(row)}"
    return (
        torch.cat([second, first])[:, [0, 2]],
        torch.tensor([[1.5, row[0]], [2.0, 3.0]]),
        torch.max(first, second),
        torch.einsum("ij,kj->ik", first, second),
        x.to(torch.float64).std(0),
        torch.addmm(x[0], x.t(), x, beta=2, alpha=3),
        sizes,
        len(label) // 2 + 7 / 2,
    )


def in_place(x: Tensor):
    before = x + 0
    row = x[0]
    row.mul_(2)
    x.t()[1].add_(10)
    x[x > 10] = -1.0
    kept: list[Tensor] = []
    for i in range(3):
        before[i] += row
        kept.append(before[i])
    before.unsqueeze_(0)
    torch.add(x, 1, out=x)
    return x, row, before, kept


@pytest.mark.parametrize("function", [control_flow, containers, in_place])
def test_a_scripted_function_gives_what_pytorch_gives(graphloupe, tmp_path, function):
    x = torch.randn(4, 3, generator=torch.Generator().manual_seed(1))
    path = tmp_path / "graph.txt"
    path.write_text(str(torch.jit.script(function).graph))
    arrays, _ = run(graphloupe, path, {"x.1": x})
    assert_same(arrays, function(x.clone()))


class Sequence(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 4, num_layers=2, bidirectional=True, batch_first=True)
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
        self.norm = nn.LayerNorm(8)

    def forward(self, x):
        states, (last, _) = self.lstm(x)
        mixed, weights = self.attention(states, states, states)
        causal = nn.functional.scaled_dot_product_attention(mixed, mixed, mixed, is_causal=True)
        return self.norm(causal).relu_(), weights, last


def test_the_weights_of_a_trace_are_given_by_their_state_dict_keys(graphloupe, tmp_path):
    torch.manual_seed(2)
    model, x = Sequence().eval(), torch.randn(2, 5, 4)
    path, weights = tmp_path / "graph.txt", tmp_path / "weights.npz"
    path.write_text(str(torch.jit.trace(model, x, check_trace=False).inlined_graph))
    np.savez(weights, **{name: tensor.numpy() for name, tensor in model.state_dict().items()})

    arrays, _ = run(graphloupe, path, {"x": x}, "--weights", weights)
    assert_same(arrays, model(x))

    report = graphloupe.json("run", path, status=1)
    assert report["at"]["op"] == "prim::GetAttr"
    assert "lstm." in report["at"]["message"]


def test_a_printed_trace_exports_with_its_state_dict(graphloupe, tmp_path):
    torch.manual_seed(3)
    model, x = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 2, 1, bias=False)), torch.randn(1, 3, 5, 5)
    path, weights, exported = tmp_path / "graph.txt", tmp_path / "weights.npz", tmp_path / "m.onnx"
    path.write_text(str(torch.jit.trace(model, x).inlined_graph))
    np.savez(weights, **{name: tensor.numpy() for name, tensor in model.state_dict().items()})
    graphloupe("convert", path, "-o", exported, "--weights", weights)
    session = onnxruntime.InferenceSession(exported)
    assert_same({"y": session.run(None, {session.get_inputs()[0].name: x.numpy()})[0]}, model(x))


def test_an_input_without_a_shape_gets_the_channels_of_the_first_layer(graphloupe, tmp_path):
    model = nn.Sequential(nn.Linear(7, 2))
    torch.jit.script(model).save(tmp_path / "m.pt")
    np.savez(tmp_path / "weights.npz", **{name: tensor.numpy() for name, tensor in model.state_dict().items()})
    result = graphloupe("run", tmp_path / "m.pt", "--save", tmp_path / "y.npz", "--weights", tmp_path / "weights.npz")
    assert [array.shape for array in np.load(tmp_path / "y.npz").values()] == [(1, 2)]
    assert "keeps its own '0.bias', '0.weight'" in result.stderr


def test_the_node_that_stops_a_run_shows_its_operands_as_it_received_them(graphloupe):
    text = """graph(%x : Float(2)):
  %y : Tensor = aten::abs(%x)
  %same : Tensor = aten::neg_(%y)
  %z : Tensor = aten::sqrt(%y)
  return (%z)
"""
    report = graphloupe.json("run", "-", "--input", "x=[1, 4]", "--break-on", "nan", stdin=text, status=1)
    assert [(operand["min"], operand["max"]) for operand in report["at"]["input_values"]] == [(-4, -1)]


def test_a_write_leaves_earlier_values_as_they_were_shown(graphloupe, tmp_path):
    path = tmp_path / "graph.txt"
    path.write_text("""graph(%x : Float(2, 2)):
  %zero : int = prim::Constant[value=0]()
  %one : int = prim::Constant[value=1]()
  %y : Tensor = aten::neg(%x)
  %view : Tensor = aten::t(%y)
  %row : Tensor = aten::select(%y, %zero, %one)
  %written : Tensor = aten::zero_(%row)
  %seen : Tensor = aten::clone(%view)
  return (%seen)
""")
    arrays, _ = run(graphloupe, path, {"x": torch.tensor([[1.0, 2], [3, 4]])}, "--all")
    assert arrays["y"].tolist() == [[-1, -2], [-3, -4]]
    assert arrays["view"].tolist() == [[-1, -3], [-2, -4]]
    assert arrays["row"].tolist() == [-3, -4]
    assert arrays["seen"].tolist() == [[-1, 0], [-2, 0]]


def test_values_dropped_for_memory_come_back_the_same(graphloupe, tmp_path):
    def noisy(x: Tensor):
        y = x + torch.rand_like(x)
        z = y * 2
        y[0].add_(torch.randn_like(x[0]))
        return torch.dropout(y + z, 0.5, True)

    path = tmp_path / "graph.txt"
    path.write_text(str(torch.jit.script(noisy).graph))
    inputs = {"x.1": torch.ones(64, 64)}
    kept, _ = run(graphloupe, path, inputs, "--all")
    dropped, _ = run(graphloupe, path, inputs, "--all", "--memory", "1")
    reseeded, _ = run(graphloupe, path, inputs, "--all", "--seed", "1")
    assert kept.keys() == dropped.keys()
    assert all(np.array_equal(kept[name], dropped[name]) for name in kept)
    assert not np.array_equal(kept["y.1"], reseeded["y.1"])


def test_signatures_of_older_versions(graphloupe, tmp_path):
    path = tmp_path / "graph.txt"
    path.write_text("""graph(%a : Long(4)
      %b : Long(4)) {
  %quotient : Long(4) = aten::div(%a, %b)
  %sum : Long(4) = aten::add[alpha={3}](%a, %b)
  %low : Long(2), %high : Long(2) = aten::chunk[chunks=2, dim=0](%sum)
  %0 : Long() = aten::sum(%low)
  %n : int = prim::TensorToNum(%0)
  %scaled : Long(2) = prim::FusionGroup_0(%high, %n)
  return (%quotient, %scaled);
}
with prim::FusionGroup_0 = graph(%0 : Long(2)
      %1 : int) {
  %2 : Long(2) = aten::mul(%0, %1)
  return (%2);
}
""")
    arrays, _ = run(graphloupe, path, {"a": torch.tensor([7, -7, 9, 1]), "b": torch.tensor([2, 2, 3, 1])})
    assert arrays["quotient"].tolist() == [3, -3, 3, 1]
    assert arrays["scaled"].tolist() == [18 * 12, 4 * 12]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("%y : Tensor = mine::warp(%x)", "no operator mine::warp"),
        ("%y : Tensor = aten::relu(%x, %s)", "no overload of aten::relu takes (Tensor, str)"),
        (
            "%n : int = aten::dim(%x)\n  %y : Tensor = aten::relu(%x, %n)",
            "no overload of aten::relu takes (Tensor, int)",
        ),
        ("%y : Tensor = aten::mm(%x, %x)", "cannot be multiplied"),
        (" = prim::RaiseException(%s)", "raised an exception: bad input"),
        ("%y : Tensor = ^Custom()(%x)", "run Python"),
    ],
)
def test_what_cannot_run_stops_at_its_node(graphloupe, statement, reason):
    text = f'graph(%x : Float(2, 3)):\n  %s : str = prim::Constant[value="bad input"]()\n  {statement}\n  return (%x)\n'
    report = graphloupe.json("run", "-", stdin=text, status=1)
    assert report["status"] == "failed"
    assert report["at"]["op"] in statement
    assert reason in report["at"]["message"]


def test_the_pasted_sample(graphloupe, shared, tmp_path):
    x = [[0.1, 0.2, -0.1], [0.0, 0.3, 0.2], [-0.2, 0.1, 0.1]]
    u = [[0.3, -0.1, 0.2], [0.1, 0.1, -0.4], [0.2, 0.2, 0.2]]
    results = {
        "[-1.0]": [[0.402065, 0.131067, 0.078694], [0.100829, 0.458882, -0.164615], [-0.033219, 0.301601, 0.301601]],
        "[1.0]": [[0.390636, 0.070460, 0.117087], [0.094313, 0.346999, -0.208796], [0.030208, 0.293923, 0.293923]],
        "[0.0]": np.add(x, u),
        "[[-1.0], [0.0], [0.5]]": [[0.402065, 0.131067, 0.078694], [0.1, 0.4, -0.2], [0.015582, 0.297457, 0.297457]],
    }
    for k, y in results.items():
        inputs = [f"x.1={json.dumps(x)}", f"u.1={json.dumps(u)}", f"k.1={k}", "dim.1=-1"]
        options = [word for each in inputs for word in ("--input", each)]
        graphloupe("run", shared / "samples/torchscript_pasted.txt", *options, "--save", tmp_path / "y.npz")
        np.testing.assert_allclose(np.load(tmp_path / "y.npz")["y.1"], y, atol=2e-6)
