"""Runs a model."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ._inputs import Inputs, input_flags
from ._models import Model, declared_inputs, model_file
from ._program import Arrays, ModelError, Option, Outcome, Scratch, call, flags, scratch_files, warn


def run(model: Model, inputs: Inputs = None, all: bool = False, **options: Option) -> Arrays:
    """Gives the outputs by name, and with `all` every value that the model computes.

    `inputs` is a dict by name, a tuple by position, or a file. Those that are left out are generated.
    """
    with scratch_files() as scratch:
        path = model_file(model, scratch)
        given = input_flags(inputs, lambda: list(declared_inputs(path, options)), scratch)
        outcome, values = run_file(path, given, {**options, "all": all}, scratch)
    if outcome.status != 0:
        error = outcome.error()
        if isinstance(error, ModelError):
            error.values = values
        raise error
    warn(outcome.messages)
    return values


def run_file(path: Path, given: list[str], options: Mapping[str, Option], scratch: Scratch) -> tuple[Outcome, Arrays]:
    saved = scratch.path("values.npz")
    outcome = call(["run", path, *given, *flags(options), f"--save={saved}", "--json"], fine=(0, 1))
    if not saved.exists():
        return outcome, {}
    with np.load(saved) as archive:
        return outcome, dict(archive)


def output_names(outcome: Outcome) -> list[str]:
    return [output["name"] for output in json.loads(outcome.output)["outputs"]]
