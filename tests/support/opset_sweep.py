"""Converts ONNX's own tests through benchmarks/opset_probe.cpp, and judges each by its recorded result."""

import json
import subprocess
import warnings

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from support.onnx_probe import PROGRAM


def convert_each(requests):
    """For each (source, opset, target): None, or the refusal."""
    lines = "".join(json.dumps([str(source), opset, str(target)]) + "\n" for source, opset, target in requests)
    result = subprocess.run([PROGRAM.with_name("opset_probe")], input=lines, capture_output=True, text=True)
    answers = result.stdout.splitlines()
    assert result.returncode == 0, f"{requests[len(answers)]}: {result.stderr}"
    return [json.loads(answer) for answer in answers]


def in_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def in_reference(model, feeds):
    with warnings.catch_warnings(action="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def recorded(folder, kind, infos):
    readers = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }
    values = {}
    for slot, info in enumerate(infos):
        message, read = readers[info.type.WhichOneof("value")]
        values[info.name] = read(message.FromString((folder / f"test_data_set_0/{kind}_{slot}.pb").read_bytes()))
    return values


def agree(actual, expected):
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(agree, actual, expected))
    if expected is None or actual is None:
        return actual is expected
    actual = np.asarray(actual)
    if actual.shape != expected.shape or "float" not in expected.dtype.name:
        return np.array_equal(actual, expected)
    rtol = 1e-3 if expected.itemsize > 2 else 1e-2
    return actual.dtype == expected.dtype and np.allclose(
        actual.astype(float), expected.astype(float), rtol=rtol, atol=rtol / 100, equal_nan=True
    )


def objection(model):
    try:
        return onnx.checker.check_model(model, full_check=True)
    except Exception as error:
        return str(error)


class Case:
    """With `frozen`, each small input after the first is a weight, as axes and sizes are in real models."""

    def __init__(self, folder, frozen):
        self.name = folder.name
        self.model = onnx.load(folder / "model.onnx")
        graph = self.model.graph
        weights = {weight.name for weight in graph.initializer}
        self.feeds = recorded(folder, "input", [info for info in graph.input if info.name not in weights])
        self.expected = list(recorded(folder, "output", graph.output).values())
        for info in list(graph.input)[1:] if frozen and self.model.ir_version > 3 else []:
            if info.type.HasField("tensor_type") and info.name in self.feeds and self.feeds[info.name].size <= 8:
                graph.initializer.append(numpy_helper.from_array(self.feeds.pop(info.name), info.name))
                graph.input.remove(info)

    def passes_in(self, run, model):
        """None where it does not run."""
        try:
            return agree(list(run(model, self.feeds)), self.expected)
        except Exception:
            return None

    def judge(self, converted, opset):
        """`kept`, `unjudged` where neither runner passes the original either, or the fault."""
        if {entry.version for entry in converted.opset_import if entry.domain in ("", "ai.onnx")} - {opset}:
            return "has another opset"
        if (problem := objection(converted)) and not objection(self.model):
            return f"is invalid: {problem}"
        in_ort = self.passes_in(in_runtime, converted)
        if in_ort is False and self.passes_in(in_runtime, self.model):
            return "differs in ONNX Runtime"
        if in_ort or self.passes_in(in_reference, converted):
            return "kept"
        passed_before = self.passes_in(in_runtime, self.model) or self.passes_in(in_reference, self.model)
        return "differs or does not run" if passed_before else "unjudged"


def operators_in(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators_in(attribute.g)


def sweep(folders, opsets, frozen, scratch):
    """Gives (test, opset, verdict, refusal), where the verdict is `refused` or one of Case.judge."""
    cases = [Case(folder, frozen) for folder in folders]
    for case in cases:
        onnx.save(case.model, scratch / f"{case.name}.onnx")
    jobs = [(case, opset, scratch / f"{case.name}.{opset}.onnx") for case in cases for opset in opsets]
    refusals = convert_each([(scratch / f"{case.name}.onnx", opset, target) for case, opset, target in jobs])
    for (case, opset, target), refusal in zip(jobs, refusals, strict=True):
        if refusal is None:
            verdict = case.judge(onnx.load(target), opset)
        else:
            is_named = any(f"({op})" in refusal for op in operators_in(case.model.graph))
            verdict = "refused" if is_named else "is refused without an operator's name"
        yield case.name, opset, verdict, refusal
