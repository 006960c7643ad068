"""Edit scripts on Torch graphs, judged by what PyTorch computes for the edited program."""

import json

import pytest
import torch
from core.run.torch.reference import assert_same, run

GRAPH = """graph(%x : Float(2, 3)):
  %one : int = prim::Constant[value=1]()
  %n : Tensor = aten::neg(%x)
  %y : Tensor = aten::add(%x, %n, %one)
  %z : Tensor = aten::sub(%y, %n, %one)
  return (%z)
"""
X = torch.tensor([[-1.0, 2, -3], [4, -5, 6]])


@pytest.fixture
def edit(graphloupe, tmp_path):
    def apply(*edits, status=0):
        source, script, out = tmp_path / "in.txt", tmp_path / "edits.json", tmp_path / "out.txt"
        source.write_text(GRAPH)
        script.write_text(json.dumps({"version": 1, "edits": edits}))
        result = graphloupe("edit", source, "--script", script, "-o", out, status=status)
        return result.stderr if status else run(graphloupe, out, {"x": X})[0]

    return apply


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"op": "set-operator", "node": "y", "to": "aten::relu"}, X.relu() + X),
        ({"op": "set-operator", "node": "y", "to": "aten::mul"}, X * -X + X),
        ({"op": "insert-node", "operator": "aten::leaky_relu", "value": "z"}, torch.nn.functional.leaky_relu(X)),
        ({"op": "insert-node", "operator": "aten::clamp", "value": "z", "attributes": {"max": 1.5}}, X.clamp(max=1.5)),
        ({"op": "insert-node", "operator": "aten::softmax", "value": "z", "attributes": {"dim": 0}}, X.softmax(0)),
    ],
)
def test_operands_follow_the_schema_of_the_operator(edit, change, expected):
    assert_same(edit(change), expected)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"op": "set-operator", "node": "n", "to": "aten::rleu"}, "no operator 'aten::rleu'"),
        ({"op": "set-operator", "node": "n", "to": "torch.aten.relu"}, "writes operators like aten::relu"),
        ({"op": "set-attribute", "node": "y", "name": "beta", "to": 2}, "no argument 'beta'"),
    ],
)
def test_what_libtorch_does_not_know_is_refused(edit, bad, reason):
    assert reason in edit(bad, status=2)


def test_a_deleted_node_takes_its_lists_and_fetched_weights_along(graphloupe, tmp_path):
    (tmp_path / "in.txt").write_text("""graph(%self : __torch__.Net, %x : Float(2, 3)):
  %layer : __torch__.Layer = prim::GetAttr[name="layer"](%self)
  %weight : Tensor = prim::GetAttr[name="weight"](%layer)
  %two : int = prim::Constant[value=2]()
  %three : int = prim::Constant[value=3]()
  %sizes : int[] = prim::ListConstruct(%three, %two)
  %view : Tensor = aten::reshape(%weight, %sizes)
  %y : Tensor = aten::mul(%x, %two)
  return (%y)
""")
    graphloupe("edit", tmp_path / "in.txt", "--do", "delete node=view", "-o", tmp_path / "out.txt")
    assert [node["node"] for node in graphloupe.json("info", tmp_path / "out.txt", "--nodes")["nodes"]] == ["two", "y"]
