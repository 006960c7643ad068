"""Exports of TorchScript and torch-MLIR, checked by ONNX and run in ONNX Runtime against PyTorch."""

import functools
import json
import math
import re
import textwrap
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from core.lower.torch.torch_rule_cases import CASES, INPUTS, PROGRAMS

RULES = Path(__file__).resolve().parents[4] / "core/dialects/aten/rules"
SCALAR_TYPES = {torch.float32: "Float", torch.int64: "Long", torch.bool: "Bool"}


def compiled(inputs, body):
    parameters = ", ".join(f"{name}: {type(value).__name__}" for name, value in inputs.items())
    names = {"torch": torch, "F": torch.nn.functional, "math": math, "ValueError": ValueError}
    unit = torch.jit.CompilationUnit()
    unit.define(f"def f({parameters}):\n{textwrap.indent(body, '    ')}\n", names.get)
    return unit.f


def dump(function, inputs, fixed_sizes):
    """The function's IR, with the tensor inputs' dtypes and ranks, and perhaps sizes."""
    graph = function.inlined_graph.copy()
    for value, name in zip(graph.inputs(), inputs, strict=False):
        value.setDebugName(name)
    header, body = str(graph).split("):\n", 1)
    for name, value in inputs.items():
        if isinstance(value, torch.Tensor):
            sizes = ", ".join(str(size) if fixed_sizes else "*" for size in value.shape)
            header = header.replace(f"%{name} : Tensor", f"%{name} : {SCALAR_TYPES[value.dtype]}({sizes})")
    return f"{header}):\n{body}"


@pytest.fixture
def export(graphloupe, tmp_path):
    def run(source, *options):
        if isinstance(source, str):
            (tmp_path / "source.txt").write_text(source)
            source = tmp_path / "source.txt"
        graphloupe("convert", source, "-o", tmp_path / "export.onnx", *options)
        model = onnx.load(tmp_path / "export.onnx")
        onnx.checker.check_model(model, full_check=True)
        return model

    return run


def run(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    dtypes = {i.name: onnx.helper.tensor_dtype_to_np_dtype(i.type.tensor_type.elem_type) for i in model.graph.input}
    return session.run(None, {name: np.asarray(inputs[name]).astype(dtype) for name, dtype in dtypes.items()})


def difference(actual, expected):
    expected = expected.numpy()
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape} instead of {expected.dtype}{expected.shape}"
    return None if np.allclose(actual, expected, rtol=1e-4, atol=1e-5, equal_nan=True) else f"{actual} != {expected}"


@functools.cache
def group_function(group):
    """One function that returns the results of all the group's expressions, and the expression of each result."""
    lines, sources = [], []
    for case in re.split(r"[;\n]", CASES[group].strip()):
        expression, _, count = case.strip().partition(" #")
        lines.append(", ".join(f"r{len(sources) + k}" for k in range(int(count or 1))) + f" = {expression}")
        sources += [expression] * int(count or 1)
    results = ", ".join(f"r{k}" for k in range(len(sources)))
    return compiled(INPUTS, "\n".join([*lines, f"return {results}"])), sources


def program_function(name):
    return compiled({"x": INPUTS["y"], "n": 0}, textwrap.dedent(PROGRAMS[name][0]))


def operators_in(model):
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize("fixed_sizes", [True, False], ids=["fixed sizes", "any sizes"])
@pytest.mark.parametrize("group", CASES)
def test_rules_match_pytorch(export, tmp_path, group, fixed_sizes):
    function, sources = group_function(group)
    # Where only a run tells the rank of a result, that run needs inputs that fit. They stay inputs of the export.
    tensors = {name: value for name, value in INPUTS.items() if isinstance(value, torch.Tensor)}
    np.savez(tmp_path / "inputs.npz", **tensors)
    numbers = [f"--input={name}={json.dumps(value)}" for name, value in INPUTS.items() if name not in tensors]
    model = export(dump(function, INPUTS, fixed_sizes), "--inputs", tmp_path / "inputs.npz", *numbers)
    assert [value.name for value in model.graph.input] == list(INPUTS)
    results = zip(sources, run(model, INPUTS), function(*INPUTS.values()), strict=True)
    assert {source: why for source, actual, expected in results if (why := difference(actual, expected))} == {}


@pytest.mark.parametrize("name", PROGRAMS)
def test_control_flow_and_mutation_match_pytorch(export, name):
    function, x = program_function(name), INPUTS["y"]
    model = export(dump(function, {"x": x, "n": 0}, fixed_sizes=False))
    for n in PROGRAMS[name][1]:
        assert difference(run(model, {"x": x, "n": n})[0], function(x, n)) is None, n


def test_a_scripted_interpolation_is_not_held_up_by_the_modes_that_it_does_not_use(export):
    inputs = {"image": INPUTS["image"]}
    function = compiled(inputs, 'return F.interpolate(image, size=[9, 5], mode="bilinear")')
    assert difference(run(export(dump(function, inputs, True)), inputs)[0], function(**inputs)) is None


def test_branches_and_loops_stay_branches_and_loops(export):
    inputs = {"x": INPUTS["y"], "n": 0}
    assert "If" in operators_in(export(dump(program_function("branches"), inputs, True)))
    assert "Loop" in operators_in(export(dump(program_function("counted loop"), inputs, True)))


def test_a_constant_transpose_is_one_node_with_the_source_name_and_scope(export):
    model = export("""graph(%x : Float(2, 3, 4)):
      %a : int = prim::Constant[value=-1]()
      %b : int = prim::Constant[value=0]()
      %y : Tensor = aten::transpose(%x, %a, %b), scope: Net/swap
      return (%y)""")
    assert [(node.op_type, node.name) for node in model.graph.node] == [("Transpose", "Net/swap/y")]


def test_one_export_transposes_any_two_axes(export):
    model = export("""graph(%x : Float(*, *, *, *), %a : int, %b : int):
      %y : Tensor = aten::transpose(%x, %a, %b)
      return (%y)""")
    x = INPUTS["image"]
    for a, b in np.ndindex(8, 8):
        assert difference(run(model, {"x": x, "a": a - 4, "b": b - 4})[0], x.transpose(a - 4, b - 4)) is None


OLD_DUMP = """graph(%x : Float(3, 4)) {
  %a : Tensor, %b : Tensor = prim::FusionGroup_0(%x)
  %n : int = aten::size[dim=0](%x)
  %t : Long() = prim::NumToTensor(%n)
  %k : int = prim::TensorToNum(%t)
  %y : Tensor = aten::add[alpha=2](%a, %b)
  %z : Tensor = aten::mul(%y, %k)
  %u : Tensor = onnx::Unsqueeze[axes=[0]](%z)
  %c : Tensor = onnx::Clip[min=-1](%u)
  %s : Tensor = onnx::Softmax[axis=1](%c)
  return (%s);
}
with prim::FusionGroup_0 = graph(%x : Tensor) {
  %a : Tensor, %b : Tensor = prim::ConstantChunk[chunks=2, dim=1](%x)
  return (%a, %b);
}"""

MLIR = """
util.global private @w = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
func.func @main(%x: !torch.tensor<[3,4],f32>, %n: !torch.int) -> !torch.vtensor<[3,4],f32> {
  %true = torch.constant.bool true
  %int1 = torch.constant.int 1
  %int6 = torch.constant.int 6
  %s = torch.symbolic_int "s0" {min_val = 1, max_val = 9} : !torch.int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0, 4)> : !torch.tensor<[3,4],f32>
  %fits = torch.aten.ge.int %n, %int1 : !torch.int, !torch.int -> !torch.bool
  torch.runtime.assert %fits, "n is too small"
  %w = util.global.load @w : tensor<4xf32>
  %0 = torch_c.from_builtin_tensor %w : tensor<4xf32> -> !torch.vtensor<[4],f32>
  %before = torch.copy.to_vtensor %x : !torch.vtensor<[3,4],f32>
  %1 = torch.prim.Loop %n, %true, init(%before) {
  ^bb0(%i: !torch.int, %a: !torch.vtensor<[3,4],f32>):
    %next = func.call @step(%a, %0) : (!torch.vtensor<[3,4],f32>, !torch.vtensor<[4],f32>) -> !torch.vtensor<[3,4],f32>
    torch.prim.Loop.condition %true, iter(%next : !torch.vtensor<[3,4],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[3,4],f32>) -> !torch.vtensor<[3,4],f32>
  torch.overwrite.tensor.contents %1 overwrites %x : !torch.vtensor<[3,4],f32>, !torch.tensor<[3,4],f32>
  %after = torch.copy.to_vtensor %x : !torch.vtensor<[3,4],f32>
  %2 = torch.aten.add.Tensor %after, %before, %int1 : !torch.vtensor<[3,4],f32>, !torch.vtensor<[3,4],f32>, !torch.int -> !torch.vtensor<[3,4],f32>
  %3 = torch.prims.convert_element_type %2, %int6 : !torch.vtensor<[3,4],f32>, !torch.int -> !torch.vtensor<[3,4],f32>
  %4 = torch.tensor_static_info_cast %3 : !torch.vtensor<[3,4],f32> to !torch.vtensor<[?,4],f32>
  return %4 : !torch.vtensor<[?,4],f32>
}
func.func private @step(%a: !torch.vtensor<[3,4],f32>, %b: !torch.vtensor<[4],f32>) -> !torch.vtensor<[3,4],f32> {
  %0 = torch.aten.mul.Tensor %a, %b : !torch.vtensor<[3,4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[3,4],f32>
  return %0 : !torch.vtensor<[3,4],f32>
}"""  # noqa: E501


def test_old_torchscript_and_onnx_nodes(export):
    x = INPUTS["y"]
    expected = ((x[:, :2] + 2 * x[:, 2:]) * 3).clamp(min=-1).flatten().softmax(0).view(1, 3, 2)
    assert difference(run(export(OLD_DUMP), {"x": x})[0], expected) is None


def test_mlir_with_calls_globals_and_mutable_tensors(export):
    x = INPUTS["y"]
    assert difference(run(export(MLIR), {"x": x, "n": 3})[0], x * torch.arange(1.0, 5) ** 3 + x) is None


def test_sizes_of_fusers_and_primitives(export):
    model = export("""graph(%v : Float(*), %x : Float(*, *, *)):
      %a : int[] = aten::size(%v)
      %b : int[] = aten::size(%x)
      %sizes : int[] = prim::BroadcastSizes(%a, %b)
      %dims : int[] = prim::Constant[value=[2]]()
      %y : Tensor = prims::broadcast_in_dim(%v, %sizes, %dims)
      return (%y)""")
    assert difference(run(model, INPUTS)[0], INPUTS["v"].expand(2, 3, 4)) is None


def test_imports_from_onnx_give_the_results_of_the_node_tests_they_came_from(export, shared):
    branch = export(shared / "corpus/mlir/onnx_if.mlir")
    assert run(branch, {"arg0": True})[0].tolist() == [1, 2, 3, 4, 5]
    loop = export(shared / "corpus/mlir/onnx_loop.mlir")
    last, steps = run(loop, {"arg0": 5, "arg1": True, "arg2": [-2]})
    assert (last.tolist(), steps.tolist()) == ([13], [[-1], [1], [4], [8], [13]])


def test_every_aten_rule_is_among_the_cases():
    texts = [str(group_function(group)[0].inlined_graph) for group in CASES]
    texts += [str(program_function(name).inlined_graph) for name in PROGRAMS]
    used = {name.removesuffix("_") for name in re.findall(r"= aten::(\w+)", "".join(texts))}
    own = ["arithmetic", "math", "container", "creation", "shape", "indexing", "reduction", "layer", "window"]
    source = "".join((RULES / f"{name}_rules.cpp").read_text() for name in own)
    # Further names of a rule are other spellings of the same operator.
    untested = [names for names in re.findall(r'rules\.add\(\s*"([\w ]+)"', source) if not used & set(names.split())]
    assert [names for names in untested if not names.startswith("__")] == []


def test_dictionaries_and_sequences_go_in_and_come_out_and_are_verified(graphloupe, tmp_path):
    (tmp_path / "in.txt").write_text("""graph(%given : Dict(str, Tensor), %n : int):
      %key : str = prim::Constant[value="x"]()
      %axis : int = prim::Constant[value=0]()
      %x : Tensor = aten::__getitem__(%given, %key)
      %parts : Tensor[] = aten::split(%x, %n, %axis)
      %y : Tensor = aten::squeeze(%x)
      %named : Dict(str, Tensor) = prim::DictConstruct(%key, %y)
      return (%parts, %named)""")
    given = ['--input=given={"x": [[1.0], [2.0], [3.0]]}', "--input=n=2"]
    result = graphloupe("convert", tmp_path / "in.txt", "-o", tmp_path / "out.onnx", "--verify", *given)
    assert "matches" in result.stdout
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "out.onnx")
    parts, y = session.run(["parts", "named.x"], {"given.x": np.float32([[4], [5], [6]]), "n": np.array(2)})
    assert ([part.tolist() for part in parts], y.tolist()) == ([[[4], [5]], [[6]]], [4, 5, 6])


def test_operators_without_a_rule_are_listed_at_once(graphloupe, tmp_path):
    text = (
        "graph(%x : Float(2)):\n  %a : Tensor = aten::linalg_eigvals(%x)\n  %b : Tensor = my::op(%a)\n  return (%b)\n"
    )
    (tmp_path / "in.txt").write_text(text)
    result = graphloupe("convert", tmp_path / "in.txt", "-o", tmp_path / "out.onnx", status=1)
    assert "aten::linalg_eigvals" in result.stderr and "my::op" in result.stderr
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("y = x.clone()\ntorch.mul(x, x, out=y)\nreturn y", "`out`"),
        ("return {str(n): x, str(n + 1): -x}[str(n)]", "constant strings"),
        ("return x if str(n) == str(1) else -x", "constant strings"),
    ],
)
def test_what_an_export_would_get_wrong_is_refused(graphloupe, tmp_path, body, reason):
    inputs = {"x": INPUTS["y"], "n": 0}
    (tmp_path / "in.txt").write_text(dump(compiled(inputs, body), inputs, fixed_sizes=True))
    assert reason in graphloupe("convert", tmp_path / "in.txt", "-o", tmp_path / "out.onnx", status=1).stderr


def test_one_export_of_the_pasted_sample_serves_every_curvature(export, shared):
    x = torch.tensor([[0.1, 0.2, -0.1], [0.0, 0.3, 0.2], [-0.2, 0.1, 0.1]])
    u = torch.tensor([[0.3, -0.1, 0.2], [0.1, 0.1, -0.4], [0.2, 0.2, 0.2]])
    given = [f"--input={name}=[[0.0]]" for name in ("x.1", "u.1", "k.1")]
    model = export(shared / "samples/torchscript_pasted.txt", *given)
    for k in map(torch.tensor, ([[-1.0]], [[1.0]], [[0.0]], [[-1.0], [0.0], [0.5]])):
        dot = lambda a, b: (a * b).sum(-1, keepdim=True)  # noqa: E731
        length, root = dot(u, u).sqrt(), k.abs().sqrt()
        t = length / (1 + k * dot(x, x))
        v = torch.where(k == 0, t, torch.where(k > 0, (t * root).tan(), (t * root).tanh()) / root) * u / length
        moebius_sum = (1 - 2 * k * dot(x, v) - k * dot(v, v)) * x + (1 + k * dot(x, x)) * v
        expected = moebius_sum / (1 - 2 * k * dot(x, v) + k**2 * dot(x, x) * dot(v, v))
        assert difference(run(model, {"x.1": x, "u.1": u, "k.1": k, "dim.1": -1})[0], expected) is None


def test_an_assertion_that_always_fails_is_named(graphloupe, shared, tmp_path):
    result = graphloupe("convert", shared / "samples/torch_mlir_pass_dump.txt", "-o", tmp_path / "out.onnx", status=1)
    assert "torch.runtime.assert" in result.stderr and "fails for every input" in result.stderr
