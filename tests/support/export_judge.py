"""Exports graphs through benchmarks/export_probe.cpp, and judges each file by PyTorch's results.

It does not import PyTorch, so judging samples from a cache is cheap.
"""

import json
import multiprocessing
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.reference
from support.onnx_probe import PROGRAM
from support.whole_model import whole_session

RIGHT, WRONG, REFUSED = "right", "wrong", "refused"
# Relative and absolute. The first is that of the program's own verification.
TOLERANCE, HALF_TOLERANCE = (1e-3, 1e-5), (1e-2, 1e-3)
PATIENCE_IN_SECONDS = 60
BFLOAT16, FLOAT32 = onnx.TensorProto.BFLOAT16, onnx.TensorProto.FLOAT


@dataclass
class Sample:
    operator: str
    label: str
    #: The printed graph, under "fixed" with every type as traced, and under "open" with only what an archive tells.
    #: Of `torch.export` it is the bytes of a `.pt2` file.
    graphs: dict[str, str | bytes]
    weights: dict[str, np.ndarray]
    inputs: dict[str, np.ndarray]
    results: list[np.ndarray]


def difference(actual, expected, is_half=False):
    """None where dtypes and shapes are equal, and each element is close for its size or its tensor's median size."""
    actual = np.asarray(actual)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{list(actual.shape)} instead of {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "biu":
        agrees = actual == expected
    else:
        relative, absolute = HALF_TOLERANCE if is_half or expected.itemsize == 2 else TOLERANCE
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        actual, expected = actual.astype(wide), expected.astype(wide)
        finite = np.isfinite(expected)
        median = np.median(np.abs(expected[finite])) if finite.any() else 0
        with np.errstate(invalid="ignore"):
            close = np.abs(actual - expected) <= relative * np.maximum(np.abs(expected), median) + absolute
        agrees = np.where(finite, close, (actual == expected) | (np.isnan(actual) & np.isnan(expected)))
    if agrees.all():
        return None
    return f"{np.sum(~agrees)} of {agrees.size} differ: {actual[~agrees][:3]} instead of {expected[~agrees][:3]}"


def run_in_runtime(model, inputs):
    """ONNX Runtime takes no bfloat16 from Python, and hands none back, so those go through float32."""
    inputs, narrow_results = dict(inputs), []
    for value in model.graph.input:
        if value.type.tensor_type.elem_type == BFLOAT16:
            wide = f"{value.name} as float32"
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [wide], [value.name], to=BFLOAT16))
            inputs[wide] = inputs.pop(value.name).astype(np.float32)
            value.name, value.type.tensor_type.elem_type = wide, FLOAT32
    for index, value in enumerate(model.graph.output):
        if value.type.tensor_type.elem_type == BFLOAT16:
            wide = f"{value.name} as float32"
            model.graph.node.append(onnx.helper.make_node("Cast", [value.name], [wide], to=FLOAT32))
            narrow_results.append(index)
            value.name, value.type.tensor_type.elem_type = wide, FLOAT32
    results = whole_session(model.SerializeToString()).run(None, inputs)
    for index in narrow_results:
        results[index] = results[index].astype(onnx.helper.tensor_dtype_to_np_dtype(BFLOAT16))
    return results


def run_in_reference(model, inputs):
    with warnings.catch_warnings(action="ignore"):
        return onnx.reference.ReferenceEvaluator(model).run(None, inputs)


def fault_of(path, sample, run):
    try:
        model = onnx.load(path)
        onnx.checker.check_model(model, full_check=True)
        results = run(model, {value.name: sample.inputs[value.name] for value in model.graph.input})
        # The last outputs are what the inputs that change in place have become.
        results = results[: sum(not value.name.endswith(".next") for value in model.graph.output)]
    except Exception as error:
        return " ".join(str(error).split())[-300:] or repr(error)
    if len(results) != len(sample.results):
        return f"{len(results)} results instead of {len(sample.results)}"
    is_half = any(array.dtype == np.float16 for array in sample.inputs.values())
    faults = (difference(*pair, is_half) for pair in zip(results, sample.results, strict=True))
    return next((f"result {index}: {fault}" for index, fault in enumerate(faults) if fault), None)


def write_source(stem, sample, sizes):
    graph = sample.graphs[sizes]
    path = Path(f"{stem}.txt" if isinstance(graph, str) else f"{stem}.pt2")
    path.write_bytes(graph.encode() if isinstance(graph, str) else graph)
    Path(f"{stem}.npz").unlink(missing_ok=True)
    if sample.weights:
        np.savez(f"{stem}.npz", **sample.weights)
    return path


def send_verdicts(connection, samples, sizes, run, stem):
    command = [PROGRAM.with_name("export_probe")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as probe:
        for sample in samples:
            print(write_source(stem, sample, sizes), file=probe.stdin, flush=True)
            if not (answer := probe.stdout.readline()):
                return connection.send((WRONG, "the export crashes"))
            refusal = json.loads(answer)
            fault = None if refusal else fault_of(f"{stem}.onnx", sample, run)
            connection.send((REFUSED, refusal) if refusal else (WRONG, fault) if fault else (RIGHT, ""))


def judge(samples, sizes, run=run_in_runtime, stem=None):
    """A verdict and its reason for each sample. The last one's files stay at `stem`, if that is given."""
    assert PROGRAM.with_name("export_probe").exists(), "build it first: ./dev build export_probe"
    verdicts = []
    context = multiprocessing.get_context("fork")
    memory = Path("/dev/shm")  # A save waits for the disk.
    with tempfile.TemporaryDirectory(dir=memory if memory.is_dir() else None) as folder:
        # A kernel may kill its process, or never end. A new process then goes on with the next sample.
        while len(verdicts) < len(samples):
            receiver, sender = context.Pipe(duplex=False)
            arguments = (sender, samples[len(verdicts) :], sizes, run, stem or f"{folder}/sample")
            process = context.Process(target=send_verdicts, args=arguments)
            process.start()
            sender.close()
            try:
                while receiver.poll(PATIENCE_IN_SECONDS):
                    verdicts.append(receiver.recv())
                process.kill()
            except EOFError:
                pass
            process.join()
            if process.exitcode != 0 and len(verdicts) < len(samples):
                verdicts.append((WRONG, f"the run crashes or hangs (exit code {process.exitcode})"))
    return verdicts
