"""Compares two models."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ._inputs import Inputs, input_flags
from ._models import Model, declared_inputs, is_eager, model_file
from ._program import Error, Option, call, flags, scratch_files
from ._report import Report

if TYPE_CHECKING:
    import torch


def compare(
    a: "Model | torch.nn.Module",
    b: "Model | torch.nn.Module | None" = None,
    inputs: Inputs = None,
    *,
    run: bool = True,
    **options: Option,
) -> Report:
    """Runs both on the same inputs, and finds where they first differ. A difference raises nothing: see `verdict`.

    One of them may be an eager `nn.Module`; then `first_divergence.module` names the first module that differs.
    Without `b`, `a` runs on two back ends: give `backend_b`. With `run=False` only the structure is compared.
    """
    with scratch_files() as scratch:
        if is_eager(a) or is_eager(b):
            module, export, side = (a, b, "b") if is_eager(a) else (b, a, "a")
            if export is None or is_eager(export) or not run:
                raise TypeError("an eager nn.Module has no graph, so it is compared only by a run, and with an export")
            from ._module_comparison import compare_module

            path = model_file(export, scratch)
            return Report(compare_module(module, path, side, inputs, options, options_of(side, options), scratch))
        paths = [model_file(model, scratch) for model in (a, b) if model is not None]
        given = input_flags(inputs, lambda: names_of_inputs(paths, options), scratch)
        outcome = call(["compare", *paths, *given, *flags({**options, "run": run}), "--json"], fine=(0, 1))
    if not outcome.output:
        raise outcome.error()
    return Report({**json.loads(outcome.output), "notes": outcome.messages})


def options_of(side: str, options: Mapping[str, Option]) -> dict[str, Option]:
    """Those that hold for a run of that side alone."""
    own = {key: options.get(f"{key}_{side}") for key in ("dump", "entry", "backend")}
    return own | {key: options.get(key) for key in ("weights", "seed", "widen", "memory", "threads")}


def names_of_inputs(paths: list[Path], options: Mapping[str, Option]) -> list[str]:
    """A's, unless that is a recording."""
    try:
        return list(declared_inputs(paths[0], options_of("a", options)))
    except Error as error:
        try:
            return list(declared_inputs(paths[-1], options_of("b", options)))
        except Error:
            raise error from None
