"""Writes a ModelProto of any size, with the data files that it names, and leaves the message as it is."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import EncodeError, Message

from ._program import Error

LARGEST_MESSAGE = 2**31 - 1


def save_proto(model: onnx.ModelProto, path: Path, needs_weights: bool) -> None:
    external = [tensor for tensor in tensors_in(model) if tensor.data_location == onnx.TensorProto.EXTERNAL]
    stored = [tensor for tensor in external if not tensor.HasField("raw_data")]
    if needs_weights:
        for location in {entry.value for tensor in stored for entry in tensor.external_data if entry.key == "location"}:
            copy_data_file(location, path.parent)
    if len(stored) == len(external) and (content := serialized(model)) is not None:
        path.write_bytes(content)
    else:
        # This save takes the weights out of the message that it is given.
        copy = onnx.ModelProto()
        copy.CopyFrom(model)
        onnx.save(copy, path, save_as_external_data=True, location=f"{path.parent.name}.data", convert_attribute=True)


def serialized(model: onnx.ModelProto) -> bytes | None:
    """None where it is too large for one file."""
    try:
        content: bytes = model.SerializeToString()
    except (EncodeError, ValueError):
        return None
    return content if len(content) <= LARGEST_MESSAGE else None


def tensors_in(message: Any) -> Iterator[onnx.TensorProto]:
    if isinstance(message, onnx.TensorProto):
        yield message
    elif not isinstance(message, onnx.ValueInfoProto):
        for field, value in message.ListFields():
            if field.message_type is not None:
                for item in [value] if isinstance(value, Message) else value:
                    yield from tensors_in(item)


def copy_data_file(location: str, folder: Path) -> None:
    """A message does not know where it was loaded from. As for ONNX's checker, its data lies in the current folder."""
    source = Path(location)
    # As in the program: a rewrite would copy any file that a stranger's model names into its result.
    if source.is_absolute() or ".." in source.parts or not source.resolve().is_relative_to(Path.cwd().resolve()):
        raise Error(f"the ModelProto's data file {location!r} lies outside the current folder; give the model's path")
    if not source.is_file():
        raise Error(
            f"the ModelProto's weights are in {location!r}, which is not in the current folder; give the model's path, "
            "or call onnx.load_external_data_for_model first"
        )
    (folder / source).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, folder / source)
