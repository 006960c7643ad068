"""Graphs that the installed PyTorch prints, read back and compared with what PyTorch itself holds."""

from collections import Counter

import numpy as np
import pytest
import torch


def operators(block):
    counts = Counter()
    for node in block.nodes():
        counts[node.kind()] += 1
        inner = [node.g("Subgraph")] if node.hasAttribute("Subgraph") and node.kind() != "prim::PythonOp" else []
        for nested in [*node.blocks(), *inner]:
            counts += operators(nested)
    return counts


SOURCE = """
def f(x: Tensor, n: int, names: Dict[str, Tuple[int, Optional[float]]]):
    rows: List[Tensor] = []
    for i in range(n):
        if i % 2 == 0 and "a # b\\n" in names:
            rows.append(x.add_(1e-9))
    return rows, (float("inf"), torch.device("cpu"), 2j)
"""


def scripted():
    return torch.jit.CompilationUnit(SOURCE).f.graph


def optimized():
    function = torch.jit.CompilationUnit("def f(x, y):\n    return (x * y + x).tanh() * 2\n").f
    x = torch.ones(2, requires_grad=True)
    for _ in range(3):
        function(x, x)
    return torch.jit.last_executed_optimized_graph()


def frozen_attention():
    layer = torch.nn.TransformerEncoderLayer(4, 2, 8).eval()
    return torch.jit.freeze(torch.jit.script(layer)).graph


def traced_lstm():
    return torch.jit.trace(torch.nn.LSTM(3, 2), torch.ones(4, 1, 3)).inlined_graph


@pytest.mark.parametrize("make", [scripted, optimized, frozen_attention, traced_lstm])
def test_every_node_is_read(graphloupe, make):
    graph = make()
    info = graphloupe.json("info", "-", stdin=str(graph))
    assert [d["message"] for d in info["diagnostics"] if d["severity"] == "error"] == []
    assert info["operators"] == operators(graph)


def test_printed_tensors_keep_their_values(graphloupe, tmp_path):
    steps = torch.arange(1.0, 9)
    tensors = [steps, steps * 1e-4, steps * 1e7, -steps.view(2, 2, 2) / 500, steps.view(4, 2).long(), steps > 3]
    tensors += [torch.tensor([1e-8, 1.0, -1e8] * 3), torch.tensor([float("nan"), -float("inf")]), torch.tensor(2.5)]
    graph = torch.Graph()
    for tensor in tensors:
        graph.registerOutput(graph.insertConstant(tensor))
    graphloupe("run", "-", "--save", tmp_path / "out.npz", stdin=str(graph))
    saved = np.load(tmp_path / "out.npz")
    for value, tensor in zip(graph.outputs(), tensors, strict=True):
        np.testing.assert_allclose(saved[value.debugName()], tensor.numpy(), rtol=1e-4, strict=True)


def test_pytorch_reads_and_runs_a_saved_graph(graphloupe, tmp_path):
    source = "def f(x, n: int):\n    for i in range(n):\n        x = x * 0.1 if i > 1 else x + i\n    return x\n"
    function = torch.jit.CompilationUnit(source).f
    graphloupe("convert", "-", "-o", tmp_path / "saved.txt", stdin=str(function.graph))
    saved = torch._C._create_function_from_graph("f", torch.parse_ir((tmp_path / "saved.txt").read_text()))
    assert torch.equal(saved(torch.ones(2), 4), function(torch.ones(2), 4))
