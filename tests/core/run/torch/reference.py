"""Runs a file through the program, and compares with PyTorch."""

import numpy as np
import torch


def leaves(value):
    """The numbers and tensors of a result, in the order that `--save` lists them."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value.detach().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)]


def run(graphloupe, path, inputs, *options, status=0):
    """The saved arrays by name, and the report. `inputs` go by name."""
    given, saved = path.with_suffix(".in.npz"), path.with_suffix(".out.npz")
    np.savez(given, **{name: tensor.numpy() for name, tensor in inputs.items()})
    report = graphloupe.json("run", path, "--inputs", given, "--save", saved, *options, status=status)
    return dict(np.load(saved)) if saved.exists() else {}, report


def assert_same(arrays, expected):
    expected = leaves(expected)
    assert len(arrays) == len(expected), list(arrays)
    for (name, actual), wanted in zip(arrays.items(), expected, strict=True):
        assert actual.shape == wanted.shape, name
        scale = float(np.abs(wanted.astype(np.float64)).max(initial=0))
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5 * scale, err_msg=name)
