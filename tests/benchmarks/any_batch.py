"""Exports architectures at a fixed batch, opens it, and holds the result against the eager model at another.

Usage: any_batch.py PROGRAM FOLDER [--dynamo]

Each is also converted to float16, and run in ONNX Runtime at its default level. Exports in FOLDER are used again.
"""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch.utils import _pytree as pytree

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "core/formats/torch_export"))
import programs

NAMES = "resnet mobilenet efficientnet densenet convnext vit swin unet bert roberta t5 whisper mixture_of_experts lstm"
OTHER_BATCH = 5


def edited(program, source, edit):
    """The path of the result, or nothing where it is refused."""
    target = source.with_suffix(f".{edit['op']}.onnx")
    script = json.dumps({"version": 1, "edits": [edit]})
    command = [program, "edit", source, "--script", "-", "-o", target]
    return None if subprocess.run(command, input=script, text=True, stdout=sys.stderr).returncode else target


def verdict(path, module, inputs, tolerance):
    if path is None:
        return "refused"
    try:
        session = onnxruntime.InferenceSession(path)
        outputs = session.run(None, {port.name: inputs[port.name].numpy() for port in session.get_inputs()})
    except Exception as error:
        return f"FAILS: {str(error).splitlines()[0]}"
    expected = [leaf.detach().numpy() for leaf in pytree.tree_leaves(module(**inputs))]
    pairs = zip(outputs, expected, strict=True)
    is_right = all(a.shape == b.shape and np.abs(a - b).max() <= tolerance * np.abs(b).max() for a, b in pairs)
    return "right" if is_right else "WRONG"


def export(module, inputs, path, dynamo):
    with warnings.catch_warnings(action="ignore"):
        options = {"input_names": list(inputs), "opset_version": 18, "dynamo": dynamo, "verbose": False}
        torch.onnx.export(module, tuple(inputs.values()), path, **options)


def main(program, folder, dynamo):
    folder.mkdir(parents=True, exist_ok=True)
    print("| Model | Exported at batch | At batch 5 | In float16 |\n| --- | --- | --- | --- |")
    for name in NAMES.split():
        module, inputs = programs.program(name).module, programs.program(name).inputs(OTHER_BATCH)
        for batch in (1, 2):
            source = folder / f"{name}_{batch}.onnx"
            part = {key: tensor[:batch] for key, tensor in inputs.items()}
            try:
                if not source.exists():
                    export(module, part, source, dynamo)
            except Exception as error:
                print(f"| {name} | {batch} | PyTorch cannot export it: {type(error).__name__} | |")
                continue
            if verdict(source, module, part, 1e-4) != "right":
                print(f"| {name} | {batch} | PyTorch's export is wrong | |")
                continue
            opened = verdict(edited(program, source, {"op": "make-batch-dynamic"}), module, inputs, 1e-4)
            halving = {"op": "convert-precision", "to": "float16"}
            half = verdict(edited(program, source, halving), module, part, 1e-2) if batch == 2 else ""
            print(f"| {name} | {batch} | {opened} | {half} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), "--dynamo" in sys.argv)
