"""Steps through seeded cases of ONNX's operators, many to a model, and judges values and shapes."""

import json
import math
import subprocess
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import onnx
from support.onnx_sweep import arithmetic_cases, layer_cases, layout_cases  # noqa: F401
from support.onnx_sweep.draw import GENERATORS, Case, Draw, model_of
from support.onnx_sweep.expected import Expected

MOST_IN_A_MODEL = 150


@dataclass
class Verdict:
    case: Case
    has_reference: bool
    kernel: str = ""
    # Each of these is empty where all is well.
    failure: str = ""
    wrong_value: str = ""
    wrong_shape: str = ""

    @property
    def lacks_kernel(self):
        return self.failure.startswith("there is no kernel")

    @property
    def fault(self):
        return self.wrong_value or self.wrong_shape or ("" if self.lacks_kernel else self.failure)


def draw_cases(numbers, operators=None):
    return [GENERATORS[op](Draw(op, number)) for op in operators or sorted(GENERATORS) for number in numbers]


def sweep(program, cases, folder):
    """A verdict for each case."""
    verdicts = []
    for _, group in groupby(sorted(cases, key=lambda case: case.opset), key=lambda case: case.opset):
        waiting = list(group)
        while waiting:
            judged = _judge_until_failure(program, waiting[:MOST_IN_A_MODEL], folder)
            verdicts += judged
            waiting = waiting[len(judged) :]
    return verdicts


def _report(program, *arguments):
    done = subprocess.run([program, *map(str, arguments), "--json"], capture_output=True, text=True, timeout=600)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def _judge_until_failure(program, cases, folder):
    prefixes = [f"{case.op}_{case.number}_" for case in cases]
    path = folder / "sweep.onnx"
    model = model_of(cases, prefixes)
    onnx.save(model, path)
    # A run that fails writes over no file.
    (folder / "sweep.npz").unlink(missing_ok=True)
    run = _report(program, "run", path, "--threads", 1, "--save", folder / "sweep.npz")
    computed = {output["name"]: output for output in run["outputs"]}
    shown = {output["name"]: output for output in _report(program, "info", path)["outputs"]}
    diagnostics = _report(program, "check", path)["diagnostics"]
    # The outputs have no types, so that the shapes shown are inferred ones.
    problems = {found["node"]: found["message"] for found in diagnostics if "declares no type" not in found["message"]}
    sizes = _open_sizes(model)
    onnx.save(model, path)
    in_symbols = {output["name"]: output for output in _report(program, "info", path)["outputs"]}
    verdicts = []
    values = dict(np.load(folder / "sweep.npz")) if computed else {}
    for case, prefix in zip(cases, prefixes, strict=True):
        expected = Expected(case)
        verdict = Verdict(case, bool(expected.results), wrong_shape=problems.get(prefix, ""))
        verdicts.append(verdict)
        if run["status"] == "failed" and run["at"]["node"] == prefix:
            verdict.failure = run["at"]["message"]
            break
        for slot, name in enumerate(case.output_names(prefix)):
            verdict.kernel = computed[name]["kernel"]
            for inferred in (shown[name], in_symbols[name]):
                verdict.wrong_shape = verdict.wrong_shape or _contradiction(inferred, computed[name], sizes)
            if expected.results and not verdict.wrong_value:
                verdict.wrong_value = expected.mismatch(slot, computed[name]["dtype"], values[name])
    return verdicts


def _open_sizes(model):
    """Makes the first operand of each node an input with named dimensions, and gives their sizes."""
    sizes = {}
    for tensor in [tensor for tensor in model.graph.initializer if tensor.name.endswith("x0")]:
        # A named dimension is taken to be at least 1.
        named = {f"{tensor.name}_{axis}": size for axis, size in enumerate(tensor.dims)}
        shape = [name if size else 0 for name, size in named.items()]
        model.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, shape))
        model.graph.initializer.remove(tensor)
        sizes |= named
    return sizes


def _contradiction(shown, computed, sizes):
    shape = computed["shape"] if shown["shape"] is None else shown["shape"]
    agrees = len(shape) == len(computed["shape"]) and all(
        size is None or eval(str(size), {"floor": math.floor}, sizes) == real
        for size, real in zip(shape, computed["shape"], strict=True)
    )
    if agrees and shown["dtype"] in (None, computed["dtype"]):
        return ""
    return f"shown as {shown['dtype']}{shape}, but runs to {computed['dtype']}{computed['shape']}"
