"""`check` holds the nodes of Torch graphs against their operators' signatures."""

import re
import subprocess

import pytest
import torch
from torch import Tensor

SCRIPT = """graph(%x : Float(2, 3), %n : int, %s : str, %c : bool, %sizes : int[], %pair : (Tensor, int)):
  %none : NoneType = prim::Constant()
  {}
  return (%x)
"""

MLIR = """func.func @main(%x: !torch.vtensor<[2],f32>, %n: !torch.int) -> !torch.vtensor<[2],f32> {{
  {}
  return %x : !torch.vtensor<[2],f32>
}}
"""
T = "!torch.vtensor<[2],f32>"
BLOCKS = "\n    block0():\n      -> (%x)\n    block1():\n      -> ({})"


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("%y : Tensor = aten::relu(%x, %x, %x)", "has 3 operands"),
        ("%y : Tensor = aten::matmul(%x)", "has 1 operand,"),
        ("%y : Tensor = aten::relu(%n)", "operands of the types (int)"),
        ("%y : Tensor = aten::relu(%none)", "operands of the types"),
        ("%y : Tensor = aten::softmax(%x, %x, %none)", "operands of the types"),
        ("%y : Tensor = aten::add(%x, %s, %n)", "operands of the types"),
        ("%y : Tensor = aten::cat(%sizes, %n)", "operands of the types"),
        ("%y : Tensor, %z : Tensor = aten::relu(%x)", "has 2 results"),
        ("%y : Tensor = aten::topk(%x, %n, %n, %c, %c)", "has 1 result,"),
        ("%y : int = aten::relu(%x)", "declares results"),
        ("%y : Tensor[] = prim::ListConstruct(%x, %n)", "of the type int"),
        ("%a : Tensor, %b : int, %y : int = prim::TupleUnpack(%pair)", "has 3 results"),
        ("%y : Tensor = prim::If(%s)" + BLOCKS.format("%x"), "of the type str"),
        ("%y : Tensor = prim::If(%c)" + BLOCKS.format("%x, %x"), "a block of it gives 2"),
        ("%y : Tensor = prim::Loop(%n, %c)\n    block0(%i : int):\n      -> (%c)", "has 2 operands"),
        (f"%y = torch.aten.relu %x, %x : {T}, {T} -> {T}", "has 2 operands"),
        (f"%y = torch.aten.mm %x, %n : {T}, !torch.int -> {T}", "operands of the types"),
        (f"%y = torch.aten.add.Scalar %x, %x, %n : {T}, {T}, !torch.int -> {T}", "operands of the types"),
    ],
)
def test_a_wrong_node_is_named(graphloupe, statement, fault):
    text = (MLIR if "torch." in statement else SCRIPT).format(statement)
    report = graphloupe("check", "-", stdin=text, status=1)
    assert fault in report.stdout + report.stderr


def test_what_pytorch_prints_and_once_printed_passes(graphloupe):
    statements = [
        "%a : Tensor = aten::add(%x, %n, %n)",
        "%b : Tensor = aten::add[alpha={2}](%x, %x)",
        "%d : Tensor = aten::sum(%x)",
        "%e : Tensor, %f : Tensor = aten::chunk[chunks=2, dim=0](%x)",
        "%g : (Tensor, Tensor) = aten::max(%x, %n, %c)",
        "%h : str = aten::format(%s, %x, %n)",
        "%i : int[] = aten::append(%sizes, %n)",
        "%j : Tensor = mine::warp(%s)",
    ]
    assert "error:" not in graphloupe("check", "-", stdin=SCRIPT.format("\n  ".join(statements))).stderr


def first_of(boxes: Tensor | list[Tensor], scale: Tensor | None, scales: bool):
    box = boxes if isinstance(boxes, Tensor) else boxes[0]
    return box * scale if scales and scale is not None else box


def test_an_inlined_branch_that_is_never_taken_passes(graphloupe, tmp_path):
    def forward(x: Tensor):
        return first_of(x, None, x.dim() > 1)

    torch.jit.script(forward).save(str(tmp_path / "m.pt"))
    assert "error:" not in graphloupe("check", tmp_path / "m.pt").stderr


def test_public_graphs_raise_no_alarm(graphloupe, shared):
    files = [*(shared / "corpus/torchscript").glob("*.txt"), *(shared / "corpus/mlir").glob("*.mlir")]
    assert files
    for path in files:
        report = subprocess.run([graphloupe.path, "check", path], capture_output=True, text=True)
        assert not re.search("does not (take|give)|, but .*(needs|gives)", report.stdout + report.stderr), path
