"""`compare` names the first module of an eager model at which its export differs, and raises no false alarm."""

import collections
import copy
import dataclasses
import itertools
import types
import warnings

import graphloupe
import numpy as np
import onnx
import pytest
import torch
from onnxruntime import quantization
from support import module_faults
from torch import nn


class Function(nn.Module):
    """`forward(self, x)` with these submodules."""

    def __init__(self, forward, **modules):
        super().__init__()
        self.function = forward
        for name, module in modules.items():
            self.add_module(name, module)

    def forward(self, x):
        return self.function(self, x)


@pytest.fixture
def export(tmp_path):
    def write(module, *args, **options):
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(module, args, tmp_path / "model.onnx", dynamo=False, **options)
        return onnx.load(tmp_path / "model.onnx")

    torch.manual_seed(0)
    return write


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("network", ["convnet", "recurrent"])
def test_planted_faults(network, exporter, tmp_path):
    if exporter == "dynamo" and (problem := module_faults.dynamo_problem()):
        pytest.skip(f"this exporter does not work with the installed libraries: {problem}")
    module, x = module_faults.build(network)
    path, random = module_faults.export(module, x, exporter, tmp_path), np.random.default_rng(1)
    assert graphloupe.compare(module, path, (x,))
    named, nameless = (module_faults.faults_in_export(module, x, path, random, each) for each in (False, True))
    faults = [*itertools.islice(named, 3), *itertools.islice(nameless, 1)]
    assert [miss for fault in faults if (miss := module_faults.miss_of(fault, x))] == []


def test_an_export_of_the_dynamo_exporter(shared):
    module, x, path = module_faults.stored_llama(shared / "torch_export")
    assert graphloupe.compare(module, path, (x,))
    faults = itertools.islice(module_faults.faults_in_export(module, x, path, np.random.default_rng(1)), 3)
    assert [miss for fault in faults if (miss := module_faults.miss_of(fault, x))] == []


def test_a_program_whose_values_have_the_names_of_other_modules():
    module, x = module_faults.build("recurrent")
    program = torch.export.export(copy.deepcopy(module), (x,))
    module.norm.bias.data[3] += 1
    first = graphloupe.compare(program, module, (x,)).first_divergence
    assert (first.module, first.module_call, first.b, first.a) == ("norm", 0, "norm (call 0)", "layer_norm")


def test_the_second_call_of_a_module(export):
    module, x = Function(lambda m, x: m.last(m.fc(m.fc(x))), fc=nn.Linear(8, 8), last=nn.Tanh()), torch.randn(4, 8)
    model = export(module, x)
    model.graph.node[1].attribute[-1].i = 0
    first = graphloupe.compare(module, model, x).first_divergence
    assert (first.module, first.module_call, first.node) == ("fc", 1, model.graph.node[1].name)


def test_code_between_submodules_belongs_to_their_parent(export):
    block = Function(lambda m, x: m.b(m.drop(m.a(x) - x)), a=nn.Linear(8, 8), drop=nn.Dropout(), b=nn.Linear(8, 8))
    module, x = nn.Sequential(collections.OrderedDict(block=block)).eval(), torch.randn(4, 8)
    model = export(module, x)
    next(node for node in model.graph.node if node.op_type == "Sub").op_type = "Add"
    first = graphloupe.compare(module, model, x).first_divergence
    assert (first.module, first.a, first.op) == ("block", "input of block.drop", "Add")


def test_a_module_that_gives_another_shape(export):
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Conv2d(4, 4, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1))
    model = export(module, x := torch.randn(1, 3, 12, 12))
    module[1].stride = (2, 2)
    first = graphloupe.compare(module, model, x).first_divergence
    assert (first.module, first.cause) == ("1", "shape")


@dataclasses.dataclass
class Result:
    scores: torch.Tensor
    rest: dict


@pytest.mark.parametrize(
    ("result", "verdict", "kinds"),
    [
        (lambda y: Result(y, {"none": None, "more": [y + 1]}), "same", []),
        (lambda y: {"second": y + 1, "first": y}, "same", []),
        (lambda y: (y + 1, y), "different", []),
        (lambda y: y, "same", ["extra"]),
        (lambda y: (y, y + 1, y[0]), "different", ["missing"]),
        (lambda y: (y, (y + 1).flatten()), "different", ["shape"]),
        (lambda y: (y, (y + 1)[None]), "different", ["shape"]),
        (lambda y: (y, (y + 1).long()), "different", ["values"]),
    ],
)
def test_outputs(export, result, verdict, kinds):
    fc, x = nn.Linear(8, 4), torch.randn(3, 8)
    model = export(Function(lambda m, x: (y := m.fc(x), y + 1), fc=fc), x, output_names=["first", "second"])
    report = graphloupe.compare(Function(lambda m, x: result(m.fc(x)), fc=fc), model, x)
    assert (report.verdict, [finding.kind for finding in report.outputs]) == (verdict, kinds)


def test_no_pass_without_evidence(export):
    module, x = nn.Sequential(nn.Linear(8, 4), nn.Tanh()), torch.randn(3, 8)
    model = export(module, x)
    assert graphloupe.compare(module, model, x * torch.nan).verdict == "nothing-shown"
    with pytest.raises(graphloupe.Error, match="nothing to compare"):
        graphloupe.compare(Function(lambda m, x: str(m.fc(x)), fc=module), model, x)
    with pytest.raises(TypeError, match="needs inputs"):
        graphloupe.compare(module, model)
    model.graph.node[1].op_type = "Unknown"
    report = graphloupe.compare(module, model, x)
    assert (report.verdict, report.runs.b.at.op) == ("different", "Unknown")


class Keywords(nn.Module):
    def forward(self, a, pair, scale=2.0, unused=None):
        return (a - pair[0]) / pair[1] * scale


def test_inputs_reach_the_same_places(export):
    a, b, c = torch.rand(3, 5) + 1
    model = export(Keywords(), a, (b, c), input_names=["p", "q", "r"])
    assert graphloupe.compare(Keywords(), model, (a.numpy(), (b, c), 2.0))
    assert graphloupe.compare(Keywords(), model, {"pair": [b, c], "a": a})
    with pytest.raises(graphloupe.Error, match="the export takes"):
        graphloupe.compare(Keywords(), model, (a, (b, c, c, c), 2.0))
    assert graphloupe.compare(nn.Tanh(), export(nn.Tanh(), a, input_names=["image"]), {"image": a})


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_is_told_from_a_fault(export, dtype):
    module, x = nn.Sequential(nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 32), nn.Linear(32, 8)), torch.randn(16, 32)
    model = export(module, x)
    module.to(dtype)
    assert graphloupe.compare(module, model, x.to(dtype))
    module[2].weight.data[0] *= -1
    assert graphloupe.compare(module, model, x.to(dtype)).first_divergence.module == "2"


@pytest.mark.parametrize("precision", ["float16", "int8"])
def test_an_export_with_rounded_weights(precision, tmp_path):
    module, x = module_faults.build("convnet")
    source, path = module_faults.export(module, x, "torchscript", tmp_path), tmp_path / "rounded.onnx"
    if precision == "float16":
        graphloupe.convert_precision(source, path, "float16", io=True, measure=False, no_verify=True)
    else:
        samples = iter([{onnx.load(source).graph.input[0].name: x.numpy()}])
        quantization.quantize_static(source, path, types.SimpleNamespace(get_next=lambda: next(samples, None)))
    assert graphloupe.compare(module, path, x)
    module[6].conv1.weight.data[:4] *= -1
    assert graphloupe.compare(module, path, x).first_divergence.module in ("6.conv1", "6.bn1")


def test_a_fault_that_a_residual_sum_makes_small(export):
    module = Function(lambda m, x: m.b(x + 0.01 * m.a(x)), a=nn.Linear(8, 8), b=nn.Linear(8, 8))
    model = export(module, x := torch.randn(4, 8))
    module.a.weight.data.neg_()
    assert graphloupe.compare(module, model, x).first_divergence.module == "a"


def test_the_items_of_a_script_modules_tuple_are_outputs():
    x = torch.randn(4, 8)
    traced = torch.jit.trace(Function(lambda _, x: (x.sin(), x.cos())), x, check_trace=False)
    report = graphloupe.compare(Function(lambda _, x: (x.cos(), x.sin())), traced, x)
    assert (report.verdict, [finding.kind for finding in report.outputs]) == ("different", ["values", "values"])


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.drop, self.frozen = nn.BatchNorm1d(8), nn.Dropout(), nn.Tanh().eval()
        self.register_buffer("count", torch.zeros(()))
        self.history, self.fails = [], False

    def forward(self, x):
        self.count += 1
        self.history.append(1)
        self.last = self.frozen(self.drop(self.norm(x.mul_(2))))
        torch.rand(1)
        assert not self.fails
        return self.last


@pytest.mark.parametrize("fails", [False, True])
def test_the_module_and_its_inputs_stay_as_they_were(export, fails):
    module, x = Stateful(), torch.randn(4, 8)
    model = export(Stateful(), x.clone())
    module.fails = fails

    def state():
        own = [
            (each.training, list(vars(each)), len(each._forward_hooks | each._forward_pre_hooks))
            for each in module.modules()
        ]
        tensors = [*module.state_dict().values(), x, torch.get_rng_state()]
        return own, [tensor.tolist() for tensor in tensors], list(module.history)

    before = state()
    if fails:
        with pytest.raises(AssertionError):
            graphloupe.compare(module, model, x)
    else:
        with torch.inference_mode():
            report = graphloupe.compare(module, model, x)
        assert report
        assert "training mode" in repr(report)
    assert state() == before
