"""An export is verified unless the user says otherwise, and the `ort` back end gives what ONNX Runtime does."""

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper


def convert(graphloupe, folder, text, *options, status=0):
    (folder / "m.txt").write_text(text)
    return graphloupe("convert", folder / "m.txt", "-o", folder / "m.onnx", *options, status=status)


NEGATION = "graph(%x : Float(*, 3)):\n  %y : Tensor = aten::neg(%x)\n  return (%y)\n"
RANDOM = """graph(%x : Float(2, 3)):
  %none : NoneType = prim::Constant()
  %y : Float(2, 3) = aten::rand_like(%x, %none, %none, %none, %none, %none)
  return (%y)
"""
LOOKUP = """graph(%x : Float(2), %i : Long(1)):
  %axis : int = prim::Constant[value=0]()
  %y : Float(1) = aten::index_select(%x, %axis, %i)
  return (%y)
"""


def test_it_is_the_default(graphloupe, tmp_path):
    assert "matches its source" in convert(graphloupe, tmp_path, NEGATION).stdout
    assert convert(graphloupe, tmp_path, NEGATION, "--no-verify").stdout == ""
    convert(graphloupe, tmp_path, NEGATION, "--verify", "--no-verify", status=2)


@pytest.mark.parametrize(
    ("text", "options", "reason"), [(RANDOM, [], "random numbers"), (LOOKUP, ["--input=i=[7]"], "does not run")]
)
def test_what_cannot_be_verified_is_written_and_says_so(graphloupe, tmp_path, text, options, reason):
    result = convert(graphloupe, tmp_path, text, *options)
    assert "not verified" in result.stderr and reason in result.stderr and result.stdout == ""
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    convert(graphloupe, tmp_path, text, "--verify", *options, status=1)


def test_axes_that_a_weight_ties_down_keep_their_size(graphloupe, tmp_path):
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Conv2d(8, 16, 3), torch.nn.BatchNorm2d(16), torch.nn.Linear(6, 64)).eval()
    torch.jit.script(layers).save(tmp_path / "m.pt")
    np.save(tmp_path / "x.npy", torch.randn(2, 8, 8, 8).numpy())
    result = graphloupe("convert", tmp_path / "m.pt", "-o", tmp_path / "m.onnx", "--input", f"input={tmp_path}/x.npy")
    assert "step and ort" in result.stdout and "3×8×7×8" in result.stdout


def constant(name, array):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(array))


@pytest.mark.parametrize("in_node", [False, True])
def test_the_ort_back_end_takes_large_weights_wherever_they_lie(graphloupe, tmp_path, in_node):
    weight = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 64])] for name in "xy"]
    for name, factor in ("a", 1), ("b", 2):
        nodes = [constant("w", weight * factor)] if in_node else []
        stored = [] if in_node else [numpy_helper.from_array(weight * factor, "w")]
        graph = helper.make_graph([*nodes, helper.make_node("MatMul", ["x", "w"], ["y"])], "g", *ports, stored)
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
        onnx.save(model, tmp_path / f"{name}.onnx")
    a, b = tmp_path / "a.onnx", tmp_path / "b.onnx"
    assert graphloupe.json("compare", a, a, "--backend-b", "ort")["verdict"] == "same"
    assert graphloupe.json("compare", a, b, "--backend-b", "ort", status=1)["verdict"] == "different"
