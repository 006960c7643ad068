"""Gives the same inputs to an eager module and to its export, which takes one flat list of tensors."""

import copy
import inspect
import itertools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ._eager import leaves
from ._inputs import Inputs, as_numpy, positional
from ._program import Error


def call_arguments(module: torch.nn.Module, inputs: Inputs, names: list[str]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Copies, since a module may write to its inputs. `names` are those of the export's inputs."""
    if inputs is None or isinstance(inputs, str | os.PathLike):
        raise TypeError("an eager nn.Module needs inputs: a tuple by position, or a dict by name")
    weights = itertools.chain(module.parameters(), module.buffers())
    device = next((weight.device for weight in weights), None)
    if not isinstance(inputs, Mapping):
        return own_copy(positional(inputs), device), {}
    if set(inputs) == set(names) and parameters_for(module, (), inputs) is None:
        return own_copy(tuple(inputs[name] for name in names), device), {}
    return (), own_copy(dict(inputs), device)


def own_copy(value: Any, device: torch.device | None) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return torch.tensor(as_numpy(value).copy(), dtype=getattr(torch, value.dtype.name, None), device=device)
    if isinstance(value, torch.Tensor):
        return value.detach().clone()
    if type(value) in (tuple, list):
        return type(value)(own_copy(item, device) for item in value)
    if type(value) is dict:
        return {key: own_copy(item, device) for key, item in value.items()}
    # deepcopy refuses a tensor that has a gradient's history.
    tensors = {id(leaf): leaf.detach().clone() for _, leaf in leaves(value) if isinstance(leaf, torch.Tensor)}
    return copy.deepcopy(value, tensors)


def parameters_for(
    module: torch.nn.Module, args: tuple[Any, ...], kwargs: Mapping[str, Any], with_defaults: bool = False
) -> dict[str, Any] | None:
    """The arguments by name, in the order of `forward`. None where they do not fit it."""
    try:
        bound = inspect.signature(module.forward).bind(*args, **kwargs)
    except (TypeError, ValueError):
        return None
    if with_defaults:
        bound.apply_defaults()
    parameters: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        is_rest = bound.signature.parameters[name].kind == inspect.Parameter.VAR_KEYWORD
        parameters |= value if is_rest else {name: value}
    return parameters


def export_inputs(
    module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any], declared: Mapping[str, str | None]
) -> dict[str, Any]:
    """By the export's names. An exporter may build numbers in or make inputs of them, and drop what is not used."""

    def parts(with_defaults: bool) -> dict[str, Any]:
        parameters = parameters_for(module, args, kwargs, with_defaults) or {"args": args, **kwargs}
        # torch.export names the parts of an argument so.
        named = {"_".join(map(str, keys)): leaf for keys, leaf in leaves(parameters)}
        return {name: leaf for name, leaf in named.items() if isinstance(leaf, torch.Tensor | int | float)}

    given, complete = parts(False), parts(True)
    tensors = [leaf for leaf in given.values() if isinstance(leaf, torch.Tensor)]
    by_position = [each for each in (tensors, [*given.values()], [*complete.values()]) if len(each) == len(declared)]
    by_name = [[complete[name] for name in declared]] if set(declared) <= set(complete) else []
    fitting = by_name + by_position if kwargs else by_position + by_name
    if not fitting:
        raise Error(f"the inputs do not fit: the module gets {list(given)}, and the export takes {list(declared)}")
    return {name: converted(value, declared[name]) for name, value in zip(declared, fitting[0], strict=True)}


def converted(value: Any, declared: str | None) -> Any:
    """As between two models: from float to float, or from integer to integer."""
    dtype = getattr(torch, declared or "", None)
    if not isinstance(value, torch.Tensor) or not isinstance(dtype, torch.dtype):
        return value
    is_like = torch.can_cast(value.dtype, dtype) and torch.can_cast(dtype, value.dtype)
    return value.to(dtype) if is_like else value
