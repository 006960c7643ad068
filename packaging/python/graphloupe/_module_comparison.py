"""Compares an eager module with its export. The program finds the module's tensors among the export's values."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._eager import Recording, record_call
from ._inputs import Inputs, as_numpy, named_input_flags
from ._models import declared_inputs
from ._module_inputs import call_arguments, export_inputs
from ._program import Arrays, Error, Option, Scratch, call, flags
from ._run import output_names, run_file


@dataclass
class OutputCheck:
    """What the program cannot know from a recording: which tensors are the outputs, and that their shapes matter."""

    #: The export's value for a position in the recording.
    partners: dict[int, str] = field(default_factory=dict)
    findings: list[dict[str, str]] = field(default_factory=list)

    def add(self, kind: str, output: str, what: str) -> None:
        self.findings.append({"output": output, "kind": kind, "message": f"output '{output}' {what}"})


def compare_module(
    module: torch.nn.Module,
    export: Path,
    export_side: str,
    inputs: Inputs,
    options: Mapping[str, Option],
    run_options: Mapping[str, Option],
    scratch: Scratch,
) -> dict[str, Any]:
    # Hooks would make torch.compile compile again.
    module = getattr(module, "_orig_mod", module)
    declared = declared_inputs(export, run_options)
    with torch.inference_mode(False):
        args, kwargs = call_arguments(module, inputs, list(declared))
        given = named_input_flags(export_inputs(module, args, kwargs, declared), scratch)
        recording = record_call(module, args, kwargs)
    if not recording.outputs:
        raise Error("the module's result holds no tensor, so there is nothing to compare")

    outcome, arrays = run_file(export, given, run_options, scratch)
    check = OutputCheck()
    if outcome.status == 0:
        check = check_outputs(recording, output_names(outcome), arrays, set(declared), options)

    names = [
        f"{each.at} (module {'input' if each.is_input else 'output'} {position})"
        for position, each in enumerate(recording.tensors)
    ]
    recorded = scratch.path("modules.pt")
    torch.save({name: each.tensor for name, each in zip(names, recording.tensors, strict=True)}, recorded)
    order = 1 if export_side == "b" else -1
    pairs = ["--pair=" + "=".join([names[position], value][::order]) for position, value in check.partners.items()]
    outcome = call(["compare", *[recorded, export][::order], *given, *pairs, *flags(options), "--json"], fine=(0, 1))
    if not outcome.output:
        raise outcome.error()

    report: dict[str, Any] = json.loads(outcome.output)
    name_modules(report, recording, names)
    add_findings(report, check.findings)
    report["notes"] = outcome.messages
    if module.training:
        report["notes"].append("note: the module is in training mode, and was compared in eval mode")
    return report


def check_outputs(
    recording: Recording, names: list[str], arrays: Arrays, inputs: set[str], options: Mapping[str, Option]
) -> OutputCheck:
    check = OutputCheck()
    # The items of a tuple are saved as NAME.0, NAME.1.
    parts = [
        key for name in names for key in ([name] if name in arrays else [k for k in arrays if k.startswith(f"{name}.")])
    ]
    partners = pair_outputs(recording, parts, arrays)
    for (keys, position), name in zip(recording.outputs, partners, strict=True):
        recorded = recording.tensors[position]
        if name is None:
            check.add("missing", ".".join(map(str, keys)) or "output", "of the module is missing from the export")
            continue
        parts.remove(name)
        expected, actual = as_numpy(recorded.tensor), arrays[name]
        if expected.shape != actual.shape:
            check.add("shape", name, f"has the shape {expected.shape} in the module, and {actual.shape} in the export")
        is_computed = name in names and name not in inputs and name not in check.partners.values()
        if is_computed and (expected.dtype.kind == "f") == (actual.dtype.kind == "f"):
            check.partners[position] = name
        if expected.shape == actual.shape:
            if not np.isfinite(expected).any() and not np.isfinite(actual).any():
                check.add("nothing-shown", name, "is all NaN, infinite or empty in both")
            if position not in check.partners and not are_close(expected, actual, recorded.tensor.dtype, options):
                check.add("values", name, "differs")
    for name in parts:
        check.add("extra", name, "is only in the export")
    return check


def pair_outputs(recording: Recording, names: list[str], arrays: Arrays) -> list[str | None]:
    """By name, or else by position. Where one side has more, each takes the next of its shape."""
    own = [".".join(map(str, keys)) if keys and isinstance(keys[0], str) else None for keys, _ in recording.outputs]
    if len(own) == len(names) and not set(own) <= set(names):
        return list(names)
    partners = [name if name in names else None for name in own]
    free = [name for name in names if name not in partners]
    for index, (_, position) in enumerate(recording.outputs):
        shape = tuple(recording.tensors[position].tensor.shape)
        if partners[index] is None and (found := next((n for n in free if arrays[n].shape == shape), None)):
            partners[index] = found
            free.remove(found)
    return partners


def are_close(expected: NDArray[Any], actual: NDArray[Any], dtype: torch.dtype, options: Mapping[str, Any]) -> bool:
    """For an output that is no node's result, such as a tuple's item. The tolerances are those of a verification."""
    usual = {torch.float16: (2e-2, 1e-3), torch.bfloat16: (1e-1, 1e-2)}.get(dtype, (1e-3, 1e-5))
    relative, absolute = (
        default if options.get(key) is None else float(options[key])
        for key, default in zip(("rtol", "atol"), usual, strict=True)
    )
    sizes = np.abs(expected[np.isfinite(expected) & (expected != 0)]) if expected.dtype.kind in "fc" else []
    if len(sizes) == 0:
        return bool(np.allclose(actual, expected, 0, absolute, equal_nan=True))
    return bool(np.allclose(actual, expected, relative, absolute + relative * np.median(sizes), equal_nan=True))


def name_modules(report: dict[str, Any], recording: Recording, names: list[str]) -> None:
    """Puts the report in terms of modules, and in the order in which those ran."""
    side = report["recorded"]["side"]
    positions = {name: position for position, name in enumerate(names)}
    labels = [label_of(recording, position) for position in range(len(names))]
    pairs = sorted((pair for pair in report["pairs"] if pair[side] in positions), key=lambda p: positions[p[side]])
    diverging = [pair for pair in pairs if not pair["within_tolerance"] and not pair["doubtful"]]
    if first := min(diverging, key=lambda pair: pair["cause"] == "inherited", default=None):
        position = positions[first[side]]
        paired = {positions[tensor["name"]] for tensor in report["recorded"]["tensors"] if tensor["value"] is not None}
        start = max((earlier + 1 for earlier in paired if earlier < position), default=0)
        unpaired = [each.module for each in recording.tensors[start:position]]
        first["unpaired_before"] = [
            name for name in dict.fromkeys(unpaired) if name != recording.tensors[position].module
        ]
        report["first_divergence"] = first
    for pair in [*pairs, *report.get("ranking", [])]:
        if (position := positions.get(pair[side], -1)) >= 0:
            recorded = recording.tensors[position]
            pair.update({side: labels[position], "module": recorded.module, "module_call": recorded.module_call})
    for tensor in report["recorded"]["tensors"]:
        tensor["name"] = labels[positions[tensor["name"]]]
    report["pairs"] = pairs
    report["recorded"]["notes"] = []


def label_of(recording: Recording, position: int) -> str:
    """`encoder.lstm[1][0]`, `relu (call 1)`, `input of fc`."""
    each = recording.tensors[position]
    label = f"{'input of ' if each.is_input else ''}{each.at or 'output'}{each.item}"
    return f"{label} (call {each.call})" if recording.calls[each.at] > 1 else label


def add_findings(report: dict[str, Any], findings: list[dict[str, str]]) -> None:
    known = {(finding["output"], finding["kind"]) for finding in report["outputs"]}
    findings = [finding for finding in findings if (finding["output"], finding["kind"]) not in known]
    report["outputs"] += findings
    report["doubts"] += [finding["message"] for finding in findings if finding["kind"] == "nothing-shown"]
    if not report["pairs"]:
        report["doubts"].append("no tensor of the module was compared")
    if any(finding["kind"] in ("missing", "shape", "values") for finding in findings):
        report["verdict"] = "different"
    elif report["verdict"] == "same" and report["doubts"]:
        report["verdict"] = "nothing-shown"
    report["differs"] = report["verdict"] != "same"
