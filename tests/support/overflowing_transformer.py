"""A transformer with outlying channels, as large language models have: their squares overflow float16."""

import warnings

import numpy as np

WIDTH = 32
SHAPE = (2, 12, WIDTH)


def sample(seed):
    return np.random.default_rng(seed).standard_normal(SHAPE, np.float32)


def write(path, layers=2):
    """At opset 14, where a layer norm is spelt out."""
    import torch

    torch.manual_seed(0)
    stack = [torch.nn.TransformerEncoderLayer(WIDTH, 4, 64, batch_first=True, norm_first=True) for _ in range(layers)]
    net = torch.nn.Sequential(*stack, torch.nn.LayerNorm(WIDTH), torch.nn.Linear(WIDTH, 10)).eval()
    stack[0].linear2.weight.data[3] *= 2000
    with warnings.catch_warnings(action="ignore"):
        example = (torch.tensor(sample(0)),)
        torch.onnx.export(net, example, path, dynamo=False, opset_version=14, input_names=["x"], output_names=["y"])
    return path
