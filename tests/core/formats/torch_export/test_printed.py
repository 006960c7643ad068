"""FX graphs as PyTorch prints them, and as they arrive in logs and reports."""

import logging
import math
import operator

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from core.formats.torch_export.programs import Function
from core.run.torch.reference import assert_same, run
from torch import nn
from torch._logging._internal import TorchLogsFormatter
from torch.export import Dim

from core.formats.torch_export import programs

X = torch.randn(3, 4, generator=torch.Generator().manual_seed(0))


def forward(self, x):
    y = F.gelu(self.Blocks[0](x), approximate="tanh").masked_fill(x > 1, float("-inf"))
    best, where = y.max(1)
    pairs = torch.einsum("bi, bj -> ij", x, x.flip(0)).to(torch.float64)
    first, _, third = x.split([1, 2, 1], 1)
    return best.clamp(min=-9), where, pairs, (first * third * (1 - 2j)).imag.reshape(x.shape[0] * 2 // 2), None


@pytest.fixture(scope="module")
def module():
    torch.manual_seed(0)
    return Function.of(forward, Blocks=nn.Sequential(nn.Linear(4, 4)))


@pytest.fixture(scope="module")
def program(module):
    return torch.export.export(module, (X,), dynamic_shapes=({0: Dim.DYNAMIC},))


def readable(graph_module, **options):
    return graph_module.print_readable(print_output=False, **options)


def logged(text, artifact="graph_code"):
    record = logging.LogRecord(f"torch._dynamo.__{artifact}", logging.DEBUG, "output_graph.py", 12, text, None, None)
    return TorchLogsFormatter().format(record)


FORMS = {
    "program": str,
    "graph": lambda program: str(program.graph),
    "code": lambda program: program.graph_module.code,
    "graph module": lambda program: str(program.graph_module),
    "readable": lambda program: readable(program.graph_module),
    "strides and colours": lambda program: readable(
        program.graph_module, include_stride=True, include_device=True, colored=True
    ),
    "a line for each input": lambda program: readable(program.graph_module, expanded_def=True),
    "unlifted": lambda program: readable(program.module()),
    "unlifted graph": lambda program: str(program.module().graph),
    "on a GPU": lambda program: str(program).replace("device(type='cpu')", "device(type='cuda', index=0)"),
    "logged": lambda program: logged(
        "TRACED GRAPH\n ===== Forward graph 0 =====\n <eval_with_key>.3 " + readable(program.graph_module)
    ),
    "logged graph": lambda program: logged(str(program.graph)),
    "without indentation": lambda program: "\n".join(line.strip() for line in str(program).splitlines()),
    "in a mail": lambda program: "It fails:\r\n" + "".join(f"> {line}\r\n" for line in str(program).splitlines()),
    "on one line": lambda program: " ".join(str(program.graph).split()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_runs_with_the_state_dict(graphloupe, tmp_path, module, program, form):
    (tmp_path / "paste.txt").write_text(FORMS[form](program))
    torch.save(module.state_dict(), tmp_path / "weights.pt")
    assert "0 errors" in graphloupe("check", tmp_path / "paste.txt").stdout
    arrays, _ = run(graphloupe, tmp_path / "paste.txt", {"x": X}, "--weights", tmp_path / "weights.pt")
    assert_same(arrays, module(X)[:-1])


def test_nested_graphs_are_found_by_name_without_indentation(graphloupe, tmp_path):
    exported, program = programs.exported("autocast"), programs.program("autocast")
    (tmp_path / "paste.txt").write_text("\n".join(line.strip() for line in str(exported).splitlines()))
    programs.save_weights(exported, tmp_path / "weights.npz")
    arrays, _ = run(graphloupe, tmp_path / "paste.txt", program.inputs(3), "--weights", tmp_path / "weights.npz")
    assert_same(arrays, program.eager(3))


def test_a_branch_whose_graphs_are_not_printed_is_drawn_and_not_run(graphloupe, tmp_path):
    (tmp_path / "paste.txt").write_text(str(programs.exported("branches").graph))
    assert "higher_order.cond" in graphloupe("info", tmp_path / "paste.txt").stdout
    assert graphloupe("run", tmp_path / "paste.txt", status=1).stderr.count("higher_order.cond") > 0


def test_the_graphs_of_torch_compile(graphloupe, tmp_path):
    from torch._dynamo.backends.common import aot_autograd

    def function(x):
        return (x.sin() * x.shape[0]).softmax(-1)[:, 1:]

    log = []

    def keep(title):
        def compiler(graph_module, _):
            text = readable(graph_module, include_stride=True, include_device=True)
            log.append(logged(f"TRACED GRAPH\n ===== {title} =====\n lazy.py {text}"))
            return graph_module

        return compiler

    def backend(graph_module, inputs):
        return aot_autograd(fw_compiler=keep("Forward graph 0"))(keep("__compiled_fn_1")(graph_module, inputs), inputs)

    torch.compile(function, backend=backend, dynamic=True)(X)
    path = tmp_path / "log.txt"
    path.write_text("\nstep 1 done\n".join(log))
    assert graphloupe.json("info", path)["dump_titles"] == ["__compiled_fn_1", "Forward graph 0"]
    assert "is Python code" in graphloupe("run", path, status=1).stderr
    # The sizes are inputs of their own, and follow from the tensor.
    name = graphloupe.json("info", path, "--dump", 2)["inputs"][-1]["name"]
    other = torch.randn(5, 7)
    assert_same(run(graphloupe, path, {name: other}, "--dump", 2)[0], function(other))


class Pythonic(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 4), nn.ReLU())
        self.gain = nn.Parameter(torch.ones(4))

    def forward(self, x, shift=1.5):
        y = self.layers(x).view(x.size(0), -1)[:, 1::2].T
        return {"y": torch.sigmoid(-y) + shift, "z": operator.matmul(x, self.gain) // x.shape[1]}


@pytest.mark.parametrize("form", [lambda traced: str(traced.graph), lambda traced: traced.code, readable])
def test_modules_methods_and_functions_are_drawn(graphloupe, tmp_path, form):
    traced = torch.fx.symbolic_trace(Pythonic())
    path, again = tmp_path / "paste.txt", tmp_path / "again.txt"
    path.write_text(form(traced))
    calls = sum(node.op.startswith("call_") for node in traced.graph.nodes)
    graphloupe("convert", path, "-o", again)
    for text in (path, again):
        assert graphloupe.json("info", text)["nodes"] == calls + 1, "and one for the dict"
        assert "0 errors" in graphloupe("check", text).stdout
        assert 'calls the module "layers.0"' in graphloupe("run", text, status=1).stderr
    graphloupe("render", path, "-o", tmp_path / "graph.dot", "--expand-all")
    for label in ("call_module layers.1", "Tensor.view", "torch.sigmoid", "operator.getitem"):
        assert label in (tmp_path / "graph.dot").read_text()


def test_the_report_of_a_failed_export_has_a_dump_for_each_program(graphloupe, tmp_path, program):
    report = f"""# PyTorch ONNX Conversion Report

## Error messages

```pytb
Traceback (most recent call last):
  File "net.py", line 3, in forward
    def forward(self, x):
        return self.fc(x)
While executing %max_1 : [num_users=2] = call_function[target=torch.ops.aten.max.dim](args = (%y, 1), kwargs = {{}})
```

## Exported program

```python
{program}
```

## Decomposed program

```python
{programs.exported("while_loop", True)}
```
"""
    (tmp_path / "report.md").write_text(report)
    assert graphloupe.json("info", tmp_path / "report.md")["dump_titles"] == ["Exported program", "Decomposed program"]
    assert graphloupe.json("info", tmp_path / "report.md", "--dump", 2)["graphs"] == 3


@pytest.mark.parametrize("form", ["program", "graph"])
def test_a_statement_that_cannot_be_read_stops_the_run_there(graphloupe, tmp_path, program, form):
    lines = FORMS[form](program).splitlines()
    broken = next(index for index, line in enumerate(lines) if "aten.flip" in line)
    lines[broken] = lines[broken][: lines[broken].index("aten.flip") + 20]
    (tmp_path / "paste.txt").write_text("\n".join(lines))
    assert f"line {broken + 1}" in graphloupe("check", tmp_path / "paste.txt", status=1).stderr
    assert "cannot go past" in graphloupe("run", tmp_path / "paste.txt", status=1).stderr


@pytest.mark.parametrize("form", ["program", "graph"])
def test_a_paste_that_is_cut_off_opens_and_says_so(graphloupe, tmp_path, program, form):
    text = FORMS[form](program)
    (tmp_path / "paste.txt").write_text(text[: text.index("\n", text.index("aten.flip"))] + "\n\nAny idea why?\n")
    assert "cut off" in graphloupe("check", tmp_path / "paste.txt", status=1).stderr


def test_a_modules_own_source_is_no_graph(graphloupe):
    source = "class Net(torch.nn.Module):\n    def forward(self, x):\n        y = self.fc(x)\n        return y\n"
    assert "no graph" in graphloupe("info", "-", stdin=source, status=2).stderr


@pytest.mark.parametrize(
    "formula",
    [
        "-a // 2",
        "-a % 3",
        "a ** 2",
        "a / 2",
        "2 ** a - a",
        "(a << 2) >> 1",
        "torch.sym_max(a, 4) * torch.sym_min(a, 4)",
        "torch.sym_ite(torch.sym_not((a > 2) & (a != 5) | (a == 1)), a, 7)",
        "math_ceil(a / 2) + math_floor(a / 2) + math_trunc(-a / 2)",
        "round(a / 2)",
        "torch.sym_int(torch.sym_float(a) * 1.5)",
        "torch.sym_sum([a, a, 1])",
    ],
)
def test_arithmetic_on_sizes_is_pythons(graphloupe, tmp_path, formula):
    (tmp_path / "paste.txt").write_text(
        f'def forward(self, a: "Sym(s0)"):\n    b = {formula};  a = None\n    return b\n'
    )
    graphloupe("run", tmp_path / "paste.txt", "--input", "a=5", "--save", tmp_path / "out.npz")
    names = {"torch": torch, "a": 5, **{f"math_{name}": getattr(math, name) for name in ("ceil", "floor", "trunc")}}
    (actual,) = np.load(tmp_path / "out.npz").values()
    expected = eval(formula, names)
    assert (actual.item(), type(actual.item())) == (expected, type(expected))
