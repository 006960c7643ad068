"""What the dialects say that operators do, held against PyTorch's and ONNX's own word on all of theirs."""

import json
import subprocess
from pathlib import Path

import onnx
import pytest
import torch
from support.saved_models import edit

UNINITIALISED = {
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_quantized",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
}


@pytest.fixture
def effects_in(graphloupe):
    def run(path):
        lines = subprocess.check_output([Path(graphloupe.path).with_name("list_effects"), path], text=True)
        return [json.loads(line) for line in lines.splitlines()]

    return run


def aten_overloads():
    """Those of the dispatcher, as torch-MLIR can name them."""
    for name in sorted(torch._C._dispatch_get_all_op_names()):
        space, _, rest = name.partition("::")
        base, _, overload = rest.partition(".")
        if space == "aten" and base != "from_file":
            yield getattr(getattr(torch.ops.aten, base), overload or "default")


def test_every_aten_operator(effects_in, tmp_path):
    overloads = list(aten_overloads())
    lines = []
    for index, overload in enumerate(overloads):
        count = len(overload._schema.arguments)
        types = ", ".join(["!torch.tensor"] * count)
        name = "torch." + str(overload).removesuffix(".default")
        lines.append(f'%r{index} = "{name}"({", ".join(["%x"] * count)}) : ({types}) -> !torch.tensor')
    (tmp_path / "all.mlir").write_text("func.func @f(%x: !torch.tensor) {\n" + "\n".join(lines) + "\nreturn\n}\n")
    effects = effects_in(tmp_path / "all.mlir")
    assert len(overloads) > 3000
    seeded = {overload._schema.name for overload in overloads if torch.Tag.nondeterministic_seeded in overload.tags}
    for overload, (is_random, written, shared) in zip(overloads, effects, strict=True):
        name, arguments = overload._schema.name, overload._schema.arguments
        is_uninitialised = name[6:] in UNINITIALISED or name.startswith("aten::_empty_")
        assert is_random == (name in seeded or is_uninitialised), overload
        assert {slot for slot, argument in enumerate(arguments) if argument.is_write} <= set(written), overload
        assert {slot for slot, argument in enumerate(arguments) if argument.alias_info} <= set(shared), overload


def test_every_onnx_operator(effects_in, tmp_path):
    names = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})
    nodes = [onnx.helper.make_node(name, ["x"] * 3, [f"{name}_y"]) for name in names]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", [], [])), tmp_path / "all.onnx")
    random = {
        name for name, (is_random, _, _) in zip(names, effects_in(tmp_path / "all.onnx"), strict=True) if is_random
    }
    assert random == {name for name in names if name.startswith("Random")} | {"Bernoulli", "Dropout", "Multinomial"}


@pytest.mark.parametrize(
    "call",
    ["aten::binomial(%w, %w, %none)", "aten::_standard_gamma(%w, %none)", "aten::rrelu(%w, %low, %low, %yes, %none)"],
)
def test_a_random_operator_is_not_folded(graphloupe, tmp_path, call):
    (tmp_path / "m.txt").write_text(f"""graph():
  %none : NoneType = prim::Constant()
  %yes : bool = prim::Constant[value=1]()
  %low : float = prim::Constant[value=0.5]()
  %c : Float(2) = prim::Constant[value= 0.5  0.5 [ CPUFloatType{{2}} ]]()
  %w : Float(2) = aten::abs(%c)
  %y : Float(2) = {call}
  return (%y)
""")
    edit(graphloupe, tmp_path / "m.txt", tmp_path / "out.txt", {"op": "fold-constants"})
    assert set(graphloupe.json("info", tmp_path / "out.txt")["operators"]) == {"prim::Constant", call.partition("(")[0]}
