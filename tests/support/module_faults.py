"""Faults between an eager module and its export, each with the module that should be named."""

import copy
import functools
import re
import warnings
from dataclasses import dataclass

import graphloupe
import numpy as np
import onnx
import onnxruntime
import planted_faults
import torch
from benchmarks import small_networks

# Well beyond the tolerance, as a share of the output's largest magnitude.
VISIBLE = 1e-2


class Recurrent(torch.nn.Module):
    """Has what makes hooks hard: in-place operators, shared layers, nested results, and names that values have too."""

    def __init__(self):
        super().__init__()
        self.first, self.linear = torch.nn.Linear(8, 8), torch.nn.Linear(8, 8)
        self.relu, self.norm = torch.nn.ReLU(inplace=True), torch.nn.LayerNorm(8)
        self.lstm, self.output = torch.nn.LSTM(8, 8, batch_first=True), torch.nn.Linear(8, 4)

    def forward(self, x):
        x = self.first(torch.relu(x + 0.5))
        for _ in range(2):
            y = self.linear(self.relu(x))
            y += x
            x = self.norm(y)
        sequence, (hidden, _) = self.lstm(x)
        return self.output(sequence), (hidden * 2, x)


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return self.model(x, use_cache=False).logits


def sequences(seed):
    return {"x": np.random.default_rng(seed).standard_normal((2, 5, 8), np.float32)}


RECIPES = small_networks.RECIPES | {"recurrent": (Recurrent, sequences)}


def build(name):
    recipe, sample = RECIPES[name]
    torch.manual_seed(0)
    module = recipe().eval()
    for parameter in module.parameters():
        parameter.data += torch.randn_like(parameter) * 0.02
    return module, torch.tensor(sample(0)["x"])


def stored_llama(folder):
    """The module, its input, and what `torch.onnx.export(dynamo=True)` of PyTorch 2.9 made of them."""
    import transformers

    sizes = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(**sizes, intermediate_size=64, vocab_size=100)
    module = Logits(transformers.LlamaForCausalLM(config)).eval()
    module.load_state_dict(torch.export.load(folder / "llama.pt2").state_dict)
    return module, torch.tensor(np.load(folder / "llama.in.npy")), folder / "llama_opset18.onnx"


@functools.cache
def dynamo_problem():
    """Why `torch.onnx.export(dynamo=True)` fails with the installed libraries, if it does."""
    try:
        torch.onnx.export(torch.nn.ReLU().eval(), (torch.ones(1),), dynamo=True, verbose=False)
    except (AttributeError, ImportError) as error:
        return str(error)


def export(module, x, exporter, folder):
    """Gives the file. `graphloupe` is our own export of the `.pt2`."""
    path = folder / {"trace": "model.pt", "pt2": "model.pt2"}.get(exporter, "model.onnx")
    with warnings.catch_warnings(action="ignore"):
        if exporter == "trace":
            torch.jit.trace(module, (x,), check_trace=False).save(path)
        elif exporter == "pt2":
            torch.export.save(torch.export.export(module, (x,)), path)
        elif exporter == "graphloupe":
            graphloupe.convert(torch.export.export(module, (x,)), path, no_verify=True)
        else:
            options = {"dynamo": exporter == "dynamo", "opset_version": 20, "verbose": False, "external_data": False}
            torch.onnx.export(module, (x,), path, **options)
    return path


@dataclass
class Fault:
    what: str
    module: torch.nn.Module
    export: object
    culprits: list[str]


def flat(result):
    return [np.asarray(tensor.detach()) for tensor in torch.utils._pytree.tree_leaves(result)]


def is_visible(expected, actual):
    return any(not np.abs(a - e).max() <= VISIBLE * np.abs(e).max() for e, a in zip(expected, actual, strict=True))


def with_batch_norm(module, name):
    """An export folds a batch norm into the convolution before it, and then has one value for both."""
    modules = list(module.named_modules())
    for (first, conv), (second, norm) in zip(modules, modules[1:], strict=False):
        if name in (first, second) and isinstance(conv, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
            return [first, second]
    return [name]


def module_of(node, names):
    """As the exporter has noted it."""
    metadata = {entry.key: entry.value for entry in node.metadata_props}
    if scopes := metadata.get("pkg.torch.onnx.name_scopes"):
        return [name for name in re.findall(r"'([^']*)'", scopes)[:-1] if name in names][-1]
    path = ""
    for level in metadata.get("namespace", node.name.rpartition("/")[0]).strip("/").split("/"):
        # The items of a container repeat its name.
        path = f"{path}.{level.rpartition('.')[2] if f'.{path}'.endswith('.' + level.rpartition('.')[0]) else level}"
        path = path.strip(".")
    return path if path in names else re.sub(r"_\d+$", "", path)


def faults_in_export(module, x, path, random, nameless=False):
    """Endless. ONNX Runtime shows that each changes the outputs."""
    sound, expected, names = onnx.load(path), flat(module(x)), dict(module.named_modules())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    while True:
        model = copy.deepcopy(sound)
        faults = planted_faults.possible_faults(model, "") | {"operator": planted_faults.faults_of_operators(model)}
        kind = random.choice(sorted(faults))
        node, plant = faults[kind][random.integers(len(faults[kind]))]
        what, culprits = f"{kind} of {node.name} ({node.op_type})", with_batch_norm(module, module_of(node, names))
        plant(random)
        if nameless:
            planted_faults.remove_names(model)
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
            actual = session.run(None, {model.graph.input[0].name: x.numpy()})
        except Exception:  # Its errors have no common class.
            continue
        if [a.shape for a in actual] == [e.shape for e in expected] and is_visible(expected, actual):
            yield Fault(what, module, model, culprits)


def faults_in_module(module, x, path, random):
    """Endless. The export has other weights than the module, as when it is out of date."""
    expected = flat(module(x))
    while True:
        changed = copy.deepcopy(module)
        name, weight = list(changed.named_parameters())[random.integers(len(list(module.parameters())))]
        noise = torch.tensor(random.standard_normal(weight.shape), dtype=weight.dtype)
        weight.data += noise * weight.abs().mean() * 10 ** random.uniform(-1.5, 0.5)
        if is_visible(expected, flat(changed(x))):
            yield Fault(f"weight {name}", changed, path, with_batch_norm(module, name.rpartition(".")[0]))


def miss_of(fault, x):
    """Empty where `compare` names the right module."""
    report = graphloupe.compare(fault.module, fault.export, (x,), threads=1)
    if report.verdict == "different" and report.first_divergence and report.first_divergence.module in fault.culprits:
        return ""
    return f"{fault.what}, in {fault.culprits}: {report}"
