"""Gives the program a file for each kind of model. No library is imported before one of its objects is seen."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ._program import Error, FilePath, Option, Scratch, absolute, call, flags

if TYPE_CHECKING:
    import onnx
    import torch

Model: TypeAlias = (
    "FilePath | onnx.ModelProto | torch.export.ExportedProgram | torch.jit.ScriptModule | torch.onnx.ONNXProgram"
)


def is_instance(value: object, module: str, name: str) -> bool:
    """An object of a class exists only once the class's module is loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_eager(model: object) -> bool:
    return is_instance(model, "torch.nn", "Module") and not is_instance(model, "torch.jit", "ScriptModule")


def model_file(model: Any, scratch: Scratch, *, needs_weights: bool = True) -> Path:
    if isinstance(model, str | os.PathLike):
        return absolute(model)
    if is_instance(model, "onnx", "ModelProto"):
        from ._onnx import save_proto

        save_proto(model, path := scratch.path("model.onnx"), needs_weights)
    elif is_instance(model, "torch.export", "ExportedProgram"):
        sys.modules["torch.export"].save(model, path := scratch.path("model.pt2"))
    elif is_instance(model, "torch.jit", "ScriptModule") or is_instance(model, "torch.jit", "ScriptFunction"):
        model.save(str(path := scratch.path("model.pt")))
    elif is_instance(model, "torch.onnx", "ONNXProgram"):
        model.save(path := scratch.path("model.onnx"))
    elif is_eager(model):
        raise TypeError("an eager nn.Module has no graph, so only compare takes it; use torch.export.export first")
    else:
        raise TypeError(
            f"a model is a path, a ModelProto, an ExportedProgram or a ScriptModule, not {type(model).__name__}"
        )
    return path


def declared_inputs(path: Path, options: Mapping[str, Option]) -> dict[str, str | None]:
    """The dtype of each input that has no default, by name and in order."""
    choice = {key: options.get(key) for key in ("dump", "entry")}
    described = {} if path.is_dir() else json.loads(call(["info", path, "--json", *flags(choice)]).output)
    if "inputs" not in described:
        raise Error(f"{path} holds tensors, and no model")
    return {each["name"]: each["dtype"] for each in described["inputs"]}
