"""`compare` pairs nodes by structure, so a fault is found at its layer whatever the names and numbers are."""

import copy

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from onnxruntime import quantization
from planted_faults import faults_of_operators, possible_faults, remove_names, rest_of_layer
from torch import nn


class Excitation(nn.Module):
    """As in EfficientNet: the export folds the batch norm, and has three products for one."""

    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(8, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8)
        self.squeeze, self.excite = nn.Conv2d(8, 2, 1), nn.Conv2d(2, 8, 1)
        self.norm.running_mean.normal_()

    def forward(self, x):
        y = F.silu(self.norm(self.conv(x)), inplace=True)
        return x + y * self.excite(F.silu(self.squeeze(F.adaptive_avg_pool2d(y, 1)))).sigmoid()


class Attention(nn.Module):
    """As many tokens as a head has features, so that no shape tells a transposed key from a plain one."""

    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(8)
        self.query, self.key, self.value, self.out = (nn.Linear(8, 8) for _ in range(4))

    def forward(self, x):
        y = self.norm(x)
        heads = [layer(y).view(2, 4, 2, 4).transpose(1, 2) for layer in (self.query, self.key, self.value)]
        return x + F.gelu(self.out(F.scaled_dot_product_attention(*heads).transpose(1, 2).reshape(2, 4, 8)))


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.image, self.tokens = nn.Sequential(Excitation(), Excitation()), nn.Sequential(Attention(), Attention())

    def forward(self, x):
        return self.tokens(self.image(x).flatten(2).transpose(1, 2))


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    torch.manual_seed(0)
    module, example = Network().eval(), (torch.randn(2, 8, 2, 2),)
    for parameter in module.parameters():
        parameter.data += torch.randn_like(parameter) * 0.2
    torch.jit.trace(module, example).save(folder / "a.pt")
    torch.export.save(torch.export.export(module, example), folder / "a.pt2")
    torch.onnx.export(module, example, folder / "a.onnx", input_names=["x"], opset_version=17, dynamo=False)
    return folder


@pytest.fixture
def compare(graphloupe, tmp_path):
    def run(source, export, *options, keeps_names=False, status=1):
        """B's values have the names that they had before those were removed."""
        export = copy.deepcopy(export)
        old_names = {} if keeps_names else remove_names(export)
        onnx.save(export, tmp_path / "b.onnx")
        report = graphloupe.json("compare", source, tmp_path / "b.onnx", "--run", *options, status=status)
        for pair in filter(None, [*report["pairs"], report["first_divergence"]]):
            pair["b"] = old_names.get(pair["b"], pair["b"])
        return report

    return run


def structural_pairs(report):
    return {(pair["a"], pair["b"]) for pair in report["pairs"] if pair["paired_by"] != "content"}


@pytest.mark.parametrize("source", ["a.pt", "a.pt2"])
def test_the_pairs_do_not_depend_on_the_numbers(compare, network, source):
    export = onnx.load(network / "a.onnx")
    sound = compare(network / source, export, status=0)
    agreeing = {(pair["a"], pair["b"]) for pair in sound["pairs"] if pair["within_tolerance"]}
    after_sigmoid = {node.output[0] for node in export.graph.node if node.op_type == "Sigmoid"}
    products = {node.output[0] for node in export.graph.node if after_sigmoid.intersection(node.input)}
    layers = {node.output[0] for node in export.graph.node if node.op_type in ("Conv", "LayerNormalization")}
    assert len(products) == 6 and products | layers <= {b for _, b in agreeing}

    # No weight is as it was, so no value is, and only their places tell the layers apart.
    random = np.random.default_rng(0)
    for weight in export.graph.initializer:
        weight.raw_data = random.standard_normal(weight.dims, np.float32).tobytes()
    garbled = compare(network / source, export)
    assert agreeing & structural_pairs(sound) <= structural_pairs(garbled)
    assert garbled["first_divergence"]["b"] == next(n for n in export.graph.node if n.op_type == "Conv").output[0]


def test_isolation_blames_each_faulty_layer_and_no_other(compare, network):
    export = onnx.load(network / "a.onnx")
    nodes = {node.name: node for node in export.graph.node}
    faulty = ["/image/image.1/conv/Conv", "/tokens/tokens.0/value/MatMul", "/tokens/tokens.1/key/MatMul"]
    for weight in export.graph.initializer:
        if any(weight.name == nodes[name].input[1] for name in faulty):
            weight.raw_data = (-onnx.numpy_helper.to_array(weight)).tobytes()
    report = compare(network / "a.pt2", export, "--isolate")
    blamed = [pair["b"] for pair in report["pairs"] if not pair["within_tolerance"] and not pair["doubtful"]]
    assert blamed == [rest_of_layer(export, nodes[name])[-1].output[0] for name in faulty]


def test_a_write_through_a_view_does_not_leave_a_stale_pair(compare, tmp_path):
    class Masked(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)

        def forward(self, x):
            mask = x.new_zeros(x.shape)
            mask[:, 1:] = 2
            return self.second(self.first(x) + mask)

    module, x = Masked().eval(), torch.zeros(3, 4)
    torch.jit.trace(module, x).save(tmp_path / "a.pt")
    torch.onnx.export(module, (x,), tmp_path / "a.onnx", dynamo=False, input_names=["x"], dynamic_axes={"x": {0: "n"}})
    export = onnx.load(tmp_path / "a.onnx")
    first = next(node for node in export.graph.node if node.op_type == "Gemm")
    del first.input[2]
    np.savez(tmp_path / "in.npz", x=np.ones((3, 4), "f"))
    assert compare(tmp_path / "a.pt", export, "--inputs", tmp_path / "in.npz")["first_divergence"]["b"] in first.output


@pytest.mark.parametrize(("opset", "keeps_names"), [(18, False), (23, True)])
def test_a_fault_in_the_export_of_a_program_is_found_at_its_layer(compare, shared, opset, keeps_names):
    folder = shared / "torch_export"
    sound, random = onnx.load(folder / f"llama_opset{opset}.onnx"), np.random.default_rng(opset)
    compare(folder / "llama.pt2", sound, keeps_names=keeps_names, status=0)
    for kind in ("weight", "operator"):
        export = copy.deepcopy(sound)
        faults = faults_of_operators(export) if kind == "operator" else possible_faults(export, "")[kind]
        node, apply = faults[random.integers(len(faults))]
        apply(random)
        first = compare(folder / "llama.pt2", export, keeps_names=keeps_names)["first_divergence"]
        assert first["b"] in {each.output[0] for each in rest_of_layer(export, node)}, node.name


@pytest.mark.parametrize("keeps_names", [True, False])
def test_quantised_layers_side_by_side_meet_their_originals(compare, network, tmp_path, keeps_names):
    class Samples(quantization.CalibrationDataReader):
        left = iter(np.random.default_rng(0).standard_normal((50, 2, 8, 2, 2), np.float32))

        def get_next(self):
            return next(({"x": sample} for sample in self.left), None)

    quantization.quantize_static(network / "a.onnx", tmp_path / "q.onnx", Samples())
    quantised = onnx.load(tmp_path / "q.onnx")
    report = compare(network / "a.onnx", quantised, "--rtol", "0", "--atol", "0", keeps_names=keeps_names)
    partners = {pair["b"]: pair["a"] for pair in report["pairs"]}
    results = {node.name: node.output[0] for node in onnx.load(network / "a.onnx").graph.node}
    layers = [node for node in quantised.graph.node if node.op_type in ("Conv", "MatMul")]
    assert len(layers) == 18
    assert [partners.get(node.output[0]) for node in layers] == [results[node.name] for node in layers]
