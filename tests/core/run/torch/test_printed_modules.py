"""The printed graph of a scripted module, with its `state_dict()` and its other attributes."""

import numpy as np
import onnxruntime
import pytest
import torch
from core.run.torch.reference import assert_same, run
from torch import Tensor, nn


def plain_attributes(module):
    """As docs/running-torch.md collects them."""
    return {
        f"{path}.{name}".lstrip("."): value
        for path, each in module.named_modules()
        for name, value in vars(each).items()
        if isinstance(value, (int, float, str, tuple))
    }


def printed(module, folder, **attributes):
    path, weights = folder / "graph.txt", folder / "weights.npz"
    path.write_text(str(torch.jit.script(module).inlined_graph))
    np.savez(weights, **{name: tensor.numpy() for name, tensor in module.state_dict().items()}, **attributes)
    return path, weights


class Configured(nn.Module):
    shift: Tensor | None
    limit: float | None

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(2, 2, 1, bias=False)
        self.norm = nn.BatchNorm1d(2)
        self.stride, self.scale, self.flip, self.mode, self.pads = 2, 0.5, True, "sum", (1, 2)
        self.order = [0, 2, 1]
        self.shift, self.limit = None, None

    def forward(self, x):
        y = self.norm(self.conv(x))[:, :, :: self.stride] * self.scale
        y = nn.functional.pad(y.flip(1) if self.flip else y, self.pads).permute(self.order)
        shift, limit = self.shift, self.limit
        if shift is not None:
            y = y + shift
        if limit is not None:
            y = y.clamp(max=limit)
        return y.sum(1) if self.mode == "sum" else y.mean(1)


def test_plain_attributes_are_given_with_the_weights(graphloupe, tmp_path):
    torch.manual_seed(0)
    module, x = Configured().eval(), torch.randn(3, 2, 6)
    path, weights = printed(module, tmp_path, **plain_attributes(module), order=module.order)
    assert_same(run(graphloupe, path, {"x.1": x}, "--weights", weights)[0], module(x))

    inputs = path.with_suffix(".in.npz")
    graphloupe("convert", path, "-o", tmp_path / "m.onnx", "--weights", weights, "--inputs", inputs, "--no-verify")
    assert_same({"y": onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x.1": x.numpy()})[0]}, module(x))


def test_recurrent_layers_find_their_weights(graphloupe, tmp_path):
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(3, 4, num_layers=2, bidirectional=True, proj_size=2)

        def forward(self, x):
            return self.lstm(x)[0]

    torch.manual_seed(0)
    module, x = Recurrent().eval(), torch.randn(5, 2, 3)
    path, weights = printed(module, tmp_path, **plain_attributes(module))
    assert_same(run(graphloupe, path, {"x.1": x}, "--weights", weights)[0], module(x))


STRIDED = """graph(%self : __torch__.Net, %x : Float(2)):
  {constant}
  %block : __torch__.Block = prim::GetAttr[name="block"](%self)
  %stride : int = prim::GetAttr[name="stride"](%block)
  %y : Tensor = aten::mul(%x, %stride)
  return (%y)
"""


def test_a_constant_of_the_attributes_name_stands_for_it(graphloupe):
    text = STRIDED.format(constant="%self.block.stride : int = prim::Constant[value=3]()")
    assert graphloupe.json("run", "-", "--input", "x=[1, 2]", stdin=text)["outputs"][0]["max"] == 6


@pytest.mark.parametrize(
    ("given", "reason"), [({}, "holds the attribute 'block.stride' (int)"), ({"block.stride": 1.5}, "declared as int")]
)
def test_an_attribute_is_never_guessed(graphloupe, tmp_path, given, reason):
    np.savez(tmp_path / "w.npz", stride=1, **given)
    text = STRIDED.format(constant="%stride.1 : int = prim::Constant[value=3]()")
    report = graphloupe.json("run", "-", "--weights", tmp_path / "w.npz", stdin=text, status=1)
    assert reason in report["at"]["message"]
