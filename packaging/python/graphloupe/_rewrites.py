"""Edits, rewrites and conversions. Each writes a file, and nothing where it raises."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ._inputs import Inputs, edit_literal, input_flags
from ._models import Model, declared_inputs, model_file
from ._program import FilePath, Option, Scratch, absolute, call, flags, scratch_files, warn

Edit: TypeAlias = Mapping[str, Any]
Selector: TypeAlias = str | Mapping[str, str] | Sequence[str | Mapping[str, str]]


@dataclass(frozen=True)
class SavedModel:
    """The file that was written. It serves wherever a path does."""

    path: Path
    #: What changed, and what the verification found.
    log: str

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"wrote {self.path}\n{self.log}".strip()


def save(
    words: list[str],
    model: Model,
    output: FilePath,
    inputs: Inputs,
    options: Mapping[str, Option],
    scratch: Scratch,
    script: str = "",
) -> SavedModel:
    path, target = model_file(model, scratch), absolute(output)
    given = input_flags(inputs, lambda: list(declared_inputs(path, options)), scratch)
    outcome = call([*words, path, f"--output={target}", *given, *flags(options)], fine=(0, 1, 2), given=script)
    if outcome.status != 0:
        # The program names the script, which here is its standard input.
        outcome.messages = [line.replace("graphloupe: -: ", "", 1) for line in outcome.messages]
        raise outcome.error()
    warn(line for line in outcome.messages if not line.startswith("note: "))
    return SavedModel(target, "\n".join([*outcome.output.splitlines(), *outcome.messages]))


def edit(
    model: Model,
    output: FilePath,
    edits: Edit | Sequence[Edit] | FilePath,
    inputs: Inputs = None,
    **options: Option,
) -> SavedModel:
    """Applies all edits or none. They are dicts as in an edit script, which may hold arrays, or a script's path."""
    with scratch_files() as scratch:
        if isinstance(edits, str | os.PathLike):
            return save(["edit", f"--script={absolute(edits)}"], model, output, inputs, options, scratch)
        entries = [edit_literal(each, scratch) for each in ([edits] if isinstance(edits, Mapping) else edits)]
        script = json.dumps({"version": 1, "edits": entries})
        return save(["edit", "--script=-"], model, output, inputs, options, scratch, script)


def convert(model: Model, output: FilePath, inputs: Inputs = None, **options: Option) -> SavedModel:
    """Saves in the format of `output`'s extension. An export as ONNX is verified."""
    with scratch_files() as scratch:
        return save(["convert"], model, output, inputs, options, scratch)


def entry(op: str, **keys: object) -> Edit:
    return {"op": op, **{key: value for key, value in keys.items() if value is not None}}


def simplify(
    model: Model, output: FilePath, inputs: Inputs = None, *, growth: int | None = None, **options: Option
) -> SavedModel:
    """Fewer nodes, and the same results. Computed constants may add `growth` MB."""
    return edit(model, output, entry("simplify", growth=growth), inputs, **options)


def convert_opset(model: Model, output: FilePath, to: int, inputs: Inputs = None, **options: Option) -> SavedModel:
    """Takes an ONNX model up or down to that opset."""
    return edit(model, output, entry("convert-opset", to=to), inputs, **options)


def convert_precision(
    model: Model,
    output: FilePath,
    to: Literal["float16", "bfloat16", "float32"],
    inputs: Inputs = None,
    *,
    keep: Selector | None = None,
    tolerance: float | None = None,
    io: bool | None = None,
    measure: bool | None = None,
    cpu: bool | None = None,
    **options: Option,
) -> SavedModel:
    """Keeps in float32 what would overflow on `inputs`, so give real ones."""
    change = entry("convert-precision", to=to, keep=keep, tolerance=tolerance, io=io, measure=measure, cpu=cpu)
    return edit(model, output, change, inputs, **options)


def set_dimension(
    model: Model, output: FilePath, value: str, axis: int, to: str | int, inputs: Inputs = None, **options: Option
) -> SavedModel:
    """Makes an axis of the input `value` dynamic where `to` is a name, and fixed where it is a number."""
    return edit(model, output, entry("set-dimension", value=value, axis=axis, to=to), inputs, **options)


def make_batch_dynamic(model: Model, output: FilePath, inputs: Inputs = None, **options: Option) -> SavedModel:
    """Names the first axis of the inputs `batch`."""
    return edit(model, output, entry("make-batch-dynamic"), inputs, **options)
