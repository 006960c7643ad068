"""Hands arrays, tensors and numbers to the program."""

import json
import math
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._models import is_instance, model_file
from ._program import Error, FilePath, Scratch, absolute

if TYPE_CHECKING:
    import torch

Inputs: TypeAlias = "Mapping[str, Any] | tuple[Any, ...] | list[Any] | NDArray[Any] | torch.Tensor | FilePath | None"


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) or is_tensor(value)


def input_flags(inputs: Inputs, names_of_inputs: Callable[[], list[str]], scratch: Scratch) -> list[str]:
    if inputs is None:
        return []
    if isinstance(inputs, str | os.PathLike):
        return [f"--inputs={absolute(inputs)}"]
    if not isinstance(inputs, Mapping):
        names, values = names_of_inputs(), positional(inputs)
        if len(values) != len(names):
            raise Error(f"{len(values)} inputs were given by position, but the model takes {len(names)}: {names}")
        inputs = dict(zip(names, values, strict=True))
    return named_input_flags(inputs, scratch)


def named_input_flags(inputs: Mapping[str, Any], scratch: Scratch) -> list[str]:
    return [f"--input={name}={input_source(name, value, scratch)}" for name, value in inputs.items()]


def positional(inputs: object) -> tuple[Any, ...]:
    return tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)


def input_source(name: str, value: Any, scratch: Scratch) -> str:
    """A file, or a literal."""
    if isinstance(value, str | os.PathLike):
        return str(absolute(value))
    if is_array(value):
        return str(array_file(value, scratch))
    if isinstance(value, tuple | list) and value and all(map(is_array, value)):
        items: dict[str, Any] = {f"{name}.{index}": as_numpy(item) for index, item in enumerate(value)}
        np.savez(path := scratch.path("sequence.npz"), **items)
        return str(path)
    # The blank keeps a number apart from a file of that name.
    return " " + json.dumps(literal(value, lambda array: as_numpy(array).tolist()))


def array_file(array: Any, scratch: Scratch) -> Path:
    if is_tensor(array):
        from ._eager import plain_copy

        sys.modules["torch"].save(plain_copy(array), path := scratch.path("tensor.pt"))
    else:
        np.save(path := scratch.path("array.npy"), as_numpy(array), allow_pickle=False)
    return path


def as_numpy(array: Any) -> NDArray[Any]:
    """Dtypes that NumPy's files lack, such as bfloat16, are widened exactly."""
    if is_tensor(array):
        is_lacking = str(array.dtype).startswith(("torch.bfloat", "torch.float8"))
        array = (array.float() if is_lacking else array).numpy(force=True)
    plain = np.asarray(array)
    if plain.dtype.kind in "OT":
        items = [item.encode() if isinstance(item, str) else item for item in plain.flat]
        if not all(isinstance(item, bytes) for item in items):
            raise TypeError("an array of Python objects must hold only strings")
        return np.array(items, dtype=bytes).reshape(plain.shape)
    return plain.astype(np.float32) if plain.dtype.type.__module__ == "ml_dtypes" else plain


def literal(value: Any, spell_array: Callable[[Any], Any]) -> Any:
    """What JSON can hold."""
    if isinstance(value, np.generic):
        value = value.item()
    elif is_array(value):
        value = spell_array(value)
    if isinstance(value, Mapping):
        return {key: literal(item, spell_array) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [literal(item, spell_array) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def edit_literal(edit: Mapping[str, Any], scratch: Scratch) -> Any:
    """Arrays, and a model to merge, go through files."""
    files = {"file": model_file(edit["file"], scratch)} if "file" in edit else {}
    return literal({**edit, **files}, lambda array: {"file": array_file(array, scratch)})
