"""Writes the benchmark models: real architectures with seeded random weights, and synthetic extremes.

Usage: make_models.py FOLDER [--huge]     (--huge adds huge_8g.onnx, with 8 GiB of external weights)
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision
import transformers
from onnx import helper

FLOAT = onnx.TensorProto.FLOAT
MASKED = -1e9


class HiddenStates(torch.nn.Module):
    """A transformer as a function of tokens and a mask."""

    def __init__(self, model, causal):
        super().__init__()
        self.model, self.causal = model, causal

    def forward(self, ids, mask):
        if self.causal:
            future = torch.triu(torch.full((ids.shape[1], ids.shape[1]), MASKED), 1)
            mask = future[None, None] + (1 - mask[:, None, None, :].float()) * MASKED
        return self.model(input_ids=ids, attention_mask=mask, return_dict=False)[0]


@torch.no_grad()
def as_if_trained(model):
    """Zero biases and neutral norms would hide a wrong result."""
    for vector in (parameter for parameter in model.parameters() if parameter.ndim == 1):
        vector.add_(torch.randn_like(vector), alpha=0.1)
    batch_norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    if batch_norms:
        for module in batch_norms:
            module.momentum = None
        model.train()(torch.randn(4, 3, 224, 224))
    return model.eval()


def export(model, examples, path, **options):
    arguments = tuple(examples.values())
    torch.onnx.export(model, arguments, path, input_names=list(examples), opset_version=18, dynamo=False, **options)


def write_classifier(name, folder, with_archives=False):
    image = torch.randn(1, 3, 224, 224)
    model = as_if_trained(torchvision.models.get_model(name))
    export(model, {"image": image}, folder / f"{name}.onnx")
    if with_archives:
        torch.jit.save(torch.jit.trace(model, image), folder / f"{name}_traced.pt")
        torch.jit.save(torch.jit.script(model), folder / f"{name}_scripted.pt")


def transformer_configs():
    narrow = {"vocab_size": 1000, "hidden_size": 64, "intermediate_size": 128, "use_cache": False}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    configs = {"bert_base": transformers.BertConfig()}
    configs["gpt_neox"] = transformers.GPTNeoXConfig(num_hidden_layers=6, num_attention_heads=4, **narrow)
    return configs | {f"llama_{n}": transformers.LlamaConfig(num_hidden_layers=n, **narrow, **heads) for n in (32, 80)}


def write_transformer(name, folder):
    tokens = {"input_ids": torch.randint(1000, (1, 128)), "attention_mask": torch.ones(1, 128, dtype=torch.int64)}
    axes = dict.fromkeys(tokens, {0: "batch", 1: "sequence"})
    model = as_if_trained(transformers.AutoModel.from_config(transformer_configs()[name], attn_implementation="eager"))
    export(HiddenStates(model, "bert" not in name).eval(), tokens, folder / f"{name}.onnx", dynamic_axes=axes)


def write_onnx(name, folder):
    """One of our transformers, or any classifier of torchvision."""
    (write_transformer if name in transformer_configs() else write_classifier)(name, folder)


def write_chain(path, steps, width, weights=()):
    """Step i gives v(i+1), as (operator, inputs, name)."""
    nodes = [helper.make_node(op, inputs, [f"v{i + 1}"], name) for i, (op, inputs, name) in enumerate(steps)]
    first, last = (helper.make_tensor_value_info(f"v{i}", FLOAT, [1, width]) for i in (0, len(nodes)))
    graph = helper.make_graph(nodes, path.stem, [first], [last], weights)
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]), path)


def nameless_steps(count):
    """Nothing to group by and no exact repeats; short skips, and the input used all over."""
    random = np.random.default_rng(0)
    for i in range(count):
        if i % 3 != 0:
            yield str(random.choice(["Relu", "Tanh", "Neg"])), [f"v{i}"], None
        else:
            skip = i if i % 150 == 0 else min(i, random.integers(1, 40))
            yield "Add", [f"v{i}", f"v{i - skip}"], None


def write_huge(path, layers=128, width=4096):
    matrix = np.random.default_rng(0).standard_normal((width, width), np.float32) / np.float32(width**0.5)
    data = path.with_name(path.name + ".data")
    with data.open("wb") as file:
        for _ in range(layers):
            matrix.tofile(file)
    weights = [onnx.TensorProto(name=f"w{i}", data_type=FLOAT, dims=matrix.shape, raw_data=b"") for i in range(layers)]
    for i, weight in enumerate(weights):
        onnx.external_data_helper.set_external_data(weight, data.name, i * matrix.nbytes, matrix.nbytes)
        weight.ClearField("raw_data")
    write_chain(path, [("MatMul", [f"v{i}", f"w{i}"], f"/layers.{i}/MatMul") for i in range(layers)], width, weights)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for stem in ("resnet50", "mobilenet_v2"):
        write_classifier(stem, target, with_archives=True)
    for stem in ("densenet121", "swin_t", "bert_base", "llama_32", "llama_80"):
        write_onnx(stem, target)
    for stem, length in (("tiny", 3), ("unnamed_10k", 10_000), ("unnamed_100k", 100_000), ("unnamed_1m", 1_000_000)):
        write_chain(target / f"{stem}.onnx", nameless_steps(length), 8)
    if "--huge" in sys.argv[2:]:
        write_huge(target / "huge_8g.onnx")
