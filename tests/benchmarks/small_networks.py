"""A small convolutional net, ViT and decoder with seeded weights, for the benchmarks of `compare`.

Usage: small_networks.py EMPTY_FOLDER

As a script it also writes each as NAME.pt2 and NAME.dynamo.onnx, for which `torch.onnx.export(dynamo=True)` must work.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

VOCABULARY = 96
TOKENS = 12


def images(seed):
    return {"x": np.random.default_rng(seed).standard_normal((2, 3, 32, 32), np.float32)}


def tokens(seed):
    return {"x": np.random.default_rng(seed).integers(0, VOCABULARY, (2, TOKENS))}


def convolutional_net():
    import torch
    from torchvision.models.mobilenetv2 import InvertedResidual
    from torchvision.models.resnet import BasicBlock
    from torchvision.ops import Conv2dNormActivation

    nn = torch.nn
    net = nn.Sequential(
        Conv2dNormActivation(3, 16),
        nn.MaxPool2d(3, 2, 1),
        BasicBlock(16, 16),
        Conv2dNormActivation(16, 24, stride=2, activation_layer=nn.SiLU, inplace=False),
        InvertedResidual(24, 24, 1, 2),
        Conv2dNormActivation(24, 32, stride=2),
        BasicBlock(32, 32),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, 10),
    )
    # The batch norms learn the sizes of their inputs, as in training.
    with torch.no_grad():
        for seed in range(30):
            net(torch.tensor(images(seed)["x"]))
    return net


def logits_of(network, **options):
    import torch

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, x):
            return self.network(x, **options).logits

    return Logits()


def vit():
    import transformers

    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.ViTConfig(**sizes, image_size=32, patch_size=8, num_labels=10, initializer_range=0.15)
    return logits_of(transformers.ViTForImageClassification(config))


def decoder():
    import torch
    import transformers

    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.LlamaConfig(**sizes, vocab_size=VOCABULARY, initializer_range=0.15)
    # The library's own way to make the mask cannot be traced.
    mask = torch.full((1, 1, TOKENS, TOKENS), torch.finfo(torch.float32).min).triu(1)
    return logits_of(transformers.LlamaForCausalLM(config), attention_mask=mask, use_cache=False)


@dataclass
class Network:
    name: str
    #: Its ONNX export. The traced archive lies beside it, as NAME.pt.
    path: Path
    #: From a seed to a dict of inputs.
    sample: Callable


RECIPES = {"convnet": (convolutional_net, images), "vit": (vit, images), "decoder": (decoder, tokens)}


def write(path, build, sample, with_program=False):
    import torch

    torch.manual_seed(0)
    module, example = build().eval(), (torch.tensor(sample(0)["x"]),)
    # No two weights are alike after training.
    for parameter in module.parameters():
        parameter.data += torch.randn_like(parameter) * 0.02
    with warnings.catch_warnings(action="ignore"):
        torch.jit.trace(module, example, check_trace=False).save(path.with_suffix(".pt"))
        torch.onnx.export(module, example, path, dynamo=False, opset_version=20, input_names=["x"], output_names=["y"])
        if with_program:
            program = torch.export.export(module, example)
            torch.export.save(program, path.with_suffix(".pt2"))
            export = torch.onnx.export(program, example, opset_version=18, input_names=["x"], verbose=False)
            export.save(path.with_suffix(".dynamo.onnx"))


def networks(folder):
    """Writes those that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (build, sample) in RECIPES.items():
        if not (folder / f"{name}.onnx").exists():
            write(folder / f"{name}.onnx", build, sample)
    return [Network(name, folder / f"{name}.onnx", sample) for name, (_, sample) in RECIPES.items()]


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name, recipe in RECIPES.items():
        write(Path(sys.argv[1]) / f"{name}.onnx", *recipe, with_program=True)
