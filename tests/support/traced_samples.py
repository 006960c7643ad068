"""Traces functions, and PyTorch's OpInfo samples, into what export_judge takes."""

import functools
import itertools
import random
import re
import sys
import types
import unittest
import warnings

import ml_dtypes
import torch
from support.export_judge import Sample, difference
from torch.utils import _pytree as pytree

EDGE_SAMPLES = 6


@functools.cache
def operators():
    """By name, without those whose results are uninitialised memory."""
    # PyTorch's tests import this package only for a base class.
    sys.modules.setdefault("expecttest", types.ModuleType("expecttest")).TestCase = unittest.TestCase
    from torch.testing._internal.common_methods_invocations import op_db

    return {info.full_name: info for info in op_db if "empty" not in info.name}


def array_of(tensor):
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:
        return tensor.float().numpy().astype(ml_dtypes.bfloat16)
    return (tensor.cfloat() if tensor.dtype == torch.complex32 else tensor).numpy().copy()


def printed(graph):
    """The text, and the tensor constants of rank 1 or more. PyTorch's printer rounds those, or leaves them out."""
    text, weights = re.sub(r" # [^\n]*", "", str(graph)), {}
    for node in graph.findAllNodes("prim::Constant"):
        if node.hasAttribute("value") and node.kindOf("value") == "t":
            name, tensor = node.output().debugName(), node.t("value")
            value = "<Tensor>"
            if tensor.dim() == 0 and not tensor.is_complex():
                value = f"{{{tensor.item() + 0 if tensor.dtype == torch.bool else tensor.item()}}}"
            else:
                weights[name] = array_of(tensor)
            pattern = rf"(%{re.escape(name)} : [^\n]*? = prim::Constant\[value=).*?\]\(\)"
            text = re.sub(pattern, rf"\g<1>{value}]()", text, count=1, flags=re.DOTALL)
    return text, weights


def with_open_sizes(text):
    """What an archive and example inputs tell: the dtypes and ranks of inputs and outputs, and no other tensor's."""
    tensor_type = r"\b([A-Z]\w+)\(((?:\d+, )*)(?:strides=\[[^]]*\], )?requires_grad=\d, device=cpu\)"

    def opened(match):
        return f"{match[1]}({'*, ' * match[2].count(',')}device=cpu)"

    header, body = text.split("):\n", 1)
    lines = [re.sub(tensor_type, opened, f"{header}):")]
    for line in body.splitlines():
        is_whole = "prim::Constant" in line
        lines.append(line if is_whole else re.sub(tensor_type, opened if "TupleConstruct" in line else "Tensor", line))
    return "\n".join(lines) + "\n"


def traced(function, tensors, operator="", label=""):
    """None where PyTorch is no judge: it fails, the result is random, or the trace does not compute the same."""

    def flat(*arguments):
        return tuple(leaf for leaf in pytree.tree_leaves(function(*arguments)) if leaf is not None)

    def copies():
        return tuple(tensor.detach().clone(memory_format=torch.contiguous_format) for tensor in tensors)

    try:
        with warnings.catch_warnings(action="ignore"), torch.jit.optimized_execution(False), torch.no_grad():
            results = [array_of(result) for result in flat(*copies())]
            trace = torch.jit.trace(flat, copies(), check_trace=False)
            for seed in (1, 2):
                torch.default_generator.manual_seed(seed)
                again = pytree.tree_leaves(trace(*copies()))
                if not results or any(difference(array_of(a), b) for a, b in zip(again, results, strict=True)):
                    return None
            inputs = {f"x{index}": array_of(tensor) for index, tensor in enumerate(copies())}
            graph = trace.inlined_graph.copy()
    except Exception:
        return None
    for value, name in zip(graph.inputs(), inputs, strict=True):
        value.setDebugName(name)
    text, weights = printed(graph)
    return Sample(operator, label, {"fixed": text, "open": with_open_sizes(text)}, weights, inputs, results)


def with_elements(tensor, values, generator):
    """With each value at some places, in about a quarter of all."""
    changed = tensor.clone(memory_format=torch.contiguous_format)
    for index, place in enumerate(generator.sample(range(tensor.numel()), (tensor.numel() + 3) // 4)):
        changed.view(-1)[place] = values[index % len(values)]
    return changed


def edge_variants(tensors, dtype, generator):
    """The tensors with NaN, infinities, zeros and ties, or large integers, and with an empty first or last axis."""
    if dtype.is_floating_point:
        edges = {"nan": [torch.nan], "inf": [-torch.inf, torch.inf], "ties": [0, 1, -1, 0.5]}
    else:
        edges = {"ties": [0, 1, -1], "large": [3_000_000_001, -(2**31) - 5, 2**53 + 1]} if dtype == torch.int64 else {}
    # Integers after the first tensor may be indices, which not all of PyTorch's kernels check.
    count = len(tensors) if dtype.is_floating_point else 1
    for name, values in edges.items():
        changed = [with_elements(t, values, generator) if t.dtype == dtype else t for t in tensors[:count]]
        yield name, changed + tensors[count:]
    for name, axis in (("empty first", 0), ("empty last", -1)):
        size = tensors[0].size(axis) if tensors[0].dim() else None
        if size:
            yield name, [t.narrow(axis, 0, 0) if t.dim() and t.size(axis) == size else t for t in tensors]


def as_function(info, sample):
    """A function of all the sample's tensors, and those."""
    leaves, structure = pytree.tree_flatten((sample.input, sample.args, sample.kwargs))

    def function(*tensors):
        given = iter(tensors)
        filled = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        first, arguments, keywords = pytree.tree_unflatten(filled, structure)
        return info.op(first, *arguments, **keywords)

    return function, [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]


def opinfo_calls(name, dtype_name, which):
    """Labels, functions and their tensors.

    `which` is "first", "all", or "edges" for the edge_variants of a few samples. The same on every call.
    """
    info, dtype = operators()[name], getattr(torch, dtype_name)
    if dtype not in info.supported_dtypes("cpu"):
        return []
    with warnings.catch_warnings(action="ignore"):
        torch.manual_seed(0)
        given = itertools.islice(info.sample_inputs("cpu", dtype), 1 if which == "first" else None)
        calls = [(str(index), *as_function(info, sample)) for index, sample in enumerate(given)]
    if which == "edges":
        generator = random.Random(name)
        calls = [call for call in calls if call[2] and all(t.layout == torch.strided for t in call[2])]
        calls = [
            (f"{label} {edge}", function, changed)
            for label, function, tensors in generator.sample(calls, min(len(calls), EDGE_SAMPLES))
            for edge, changed in edge_variants(tensors, dtype, generator)
        ]
    return [(f"{dtype_name} {label}", function, tensors) for label, function, tensors in calls]


def opinfo_samples(name, dtype_name, which):
    calls = opinfo_calls(name, dtype_name, which)
    samples = (traced(function, tensors, name, label) for label, function, tensors in calls)
    return [sample for sample in samples if sample]
