"""The calls that stand for torch.vmap in a program run and export as a loop over the slices computes."""

import onnxruntime
import pytest
import torch
from core.run.torch.reference import assert_same, run

PROGRAM = """
def forward(self, rows: "f32[s0, 2]", columns: "f32[2, 4]"):
    size: "Sym(s0)" = torch.ops.aten.sym_size.int(rows, 0)
    outer = vmap._vmap_increment_nesting(size, 'error');  outer = None
    row: "f32[2]" = vmap._add_batch_dim(rows, 0, 1)
    inner = vmap._vmap_increment_nesting(4, 'error');  inner = None
    column: "f32[2]" = vmap._add_batch_dim(columns, -1, 2)
    entry: "f32[2]" = {call}
    line: "f32[2, 4]" = vmap._remove_batch_dim(entry, 2, 4, -1)
    left = vmap._vmap_decrement_nesting();  left = None
    grid: "f32[2, s0, 4]" = vmap._remove_batch_dim(line, 1, size, 1)
    done = vmap._vmap_decrement_nesting();  done = None
    return (grid,)
""".replace("vmap._", "torch._functorch.predispatch._")

INPUTS = {"rows": torch.arange(6.0).reshape(3, 2), "columns": torch.arange(8.0).reshape(2, 4).cos()}


@pytest.mark.parametrize(
    ("call", "is_elementwise"),
    [
        ("torch.ops.aten.sub.Tensor(row, column)", True),
        ("torch.ops.aten.sin.default(row)", True),
        ("torch.ops.aten.sin.default(column)", True),
        ("torch.ops.aten.cumsum.default(column, 0)", False),
    ],
)
def test_two_levels(graphloupe, tmp_path, call, is_elementwise):
    def entry(row, column):
        return eval(call, {"torch": torch, "row": row, "column": column})

    lines = [torch.stack([entry(row, column) for column in INPUTS["columns"].T], -1) for row in INPUTS["rows"]]
    expected = torch.stack(lines, 1)
    path, target = tmp_path / "paste.txt", tmp_path / "export.onnx"
    path.write_text(PROGRAM.format(call=call))
    assert_same(run(graphloupe, path, INPUTS)[0], expected)

    notes = graphloupe("convert", path, "-o", target, status=0 if is_elementwise else 1).stderr
    if is_elementwise:
        results = onnxruntime.InferenceSession(target).run(None, {name: x.numpy() for name, x in INPUTS.items()})
        assert_same({"grid": results[0]}, expected)
    else:
        assert "inside a vmap" in notes
