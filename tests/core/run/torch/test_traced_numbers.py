"""A trace stores Python's numbers as tensors of rank 0, which must not widen a result as tensors would."""

import json

import numpy as np
import onnxruntime
import pytest
import torch
from core.run.torch.reference import assert_same, leaves, run
from support.saved_models import edit
from torch import nn


class Arithmetic(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("wide", torch.tensor(2.0, dtype=torch.float64))

    def forward(self, pixels, mask, half):
        results = []
        for x in (pixels, mask, half, half.max(), mask.int().max()):
            results += [x / 255.0, x * 0.5, x * 3, x + 2, x - 0.25, (1 - x) * -100.0, x * self.wide]
        return (*results, mask * (mask.size(0) * 0.5), mask // 2.5, torch.add(mask, 0.5, alpha=2))


INPUTS = {
    "pixels": torch.tensor([0, 1, 200], dtype=torch.uint8),
    "mask": torch.tensor([1, 0, 7]),
    "half": torch.tensor([0.5, -2, 3], dtype=torch.float16),
}


def assert_same_with_dtypes(arrays, expected):
    assert [array.dtype for array in arrays.values()] == [leaf.dtype for leaf in leaves(expected)]
    assert_same(arrays, expected)


@pytest.mark.parametrize("name", ["m.pt", "graph.txt"])
def test_runs_and_exports_give_pytorchs_dtypes(graphloupe, tmp_path, name):
    module, path = torch.jit.trace(Arithmetic(), tuple(INPUTS.values())), tmp_path / name
    if name == "m.pt":
        module.save(path)
        module = torch.jit.load(path)
    else:
        path.write_text(str(module.inlined_graph))
    weights = tmp_path / "weights.npz"
    np.savez(weights, wide=2.0)
    expected = module(*INPUTS.values())
    assert_same_with_dtypes(run(graphloupe, path, INPUTS, "--weights", weights)[0], expected)

    graphloupe("convert", path, "-o", tmp_path / "m.onnx", "--no-verify", "--weights", weights)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    results = session.run(None, {name: tensor.numpy() for name, tensor in INPUTS.items()})
    assert_same_with_dtypes(dict(enumerate(results)), expected)


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("scales", torch.tensor([1.0, 2.0], dtype=torch.float64))

    def forward(self, x):
        return x * self.scales.sum(), x / 255.0


def test_folding_turns_no_tensor_into_a_number(graphloupe, tmp_path):
    x = torch.tensor([1, 2])
    torch.jit.trace(Scaled(), x).save(tmp_path / "a.pt")
    (tmp_path / "fold.json").write_text(json.dumps({"version": 1, "edits": [{"op": "fold-constants"}]}))
    graphloupe("edit", tmp_path / "a.pt", "--script", tmp_path / "fold.json", "-o", tmp_path / "b.pt")
    folded = torch.jit.load(tmp_path / "b.pt")
    assert "aten::sum" not in str(folded.graph)
    torch.testing.assert_close(folded(x), Scaled()(x))


def test_a_number_keeps_its_place_among_the_names_of_the_constants(graphloupe, tmp_path):
    first, second = torch.arange(3.0), torch.ones(3)
    torch.jit.trace(lambda x: (x / 255.0 + first) * 2.0 + second, torch.ones(3)).save(str(tmp_path / "m.pt"))
    edits = [
        {"op": "set-weight", "value": "constant", "to": 4},
        {"op": "set-weight", "value": "constant.1", "to": [5, 6, 7]},
    ]
    edit(graphloupe, tmp_path / "m.pt", tmp_path / "out.pt", *edits)
    assert torch.jit.load(tmp_path / "out.pt")(torch.ones(3)).tolist() == [11.5, 13.5, 15.5]
