"""Puts functions, and PyTorch's OpInfo samples, through `torch.export` into what export_judge takes."""

import contextlib
import io
import logging
import warnings

import torch
from support.export_judge import Sample, difference
from support.traced_samples import array_of, opinfo_calls
from torch.utils import _pytree as pytree


class Calling(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *tensors):
        return tuple(leaf for leaf in pytree.tree_leaves(self.function(*tensors)) if leaf is not None)


@contextlib.contextmanager
def quietly():
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()), torch.no_grad():
            yield
    finally:
        logging.disable(logging.NOTSET)


def copies(tensors):
    return tuple(tensor.detach().clone(memory_format=torch.contiguous_format) for tensor in tensors)


def grown(tensor, sizes):
    """Each open axis is two longer. Integers repeat, so that indices stay valid. Floats shrink, so that none repeat."""
    for axis, size in enumerate(sizes):
        if isinstance(size, torch.SymInt) and size.node.expr.free_symbols:
            more = tensor.narrow(axis, 0, 2)
            if tensor.is_floating_point():
                more = more * torch.empty_like(more).uniform_(0.5, 1, generator=torch.Generator().manual_seed(axis))
            tensor = torch.cat([tensor, more], axis)
    return tensor


def results_of(function, program, tensors):
    """None where PyTorch is no judge: it fails, the result is random, or the program does not compute the same."""
    try:
        results = [array_of(result) for result in Calling(function)(*copies(tensors))]
        module = program.module()
        for seed in (1, 2):
            torch.default_generator.manual_seed(seed)
            if any(difference(array_of(a), b) for a, b in zip(module(*copies(tensors)), results, strict=True)):
                return None
    except Exception:
        return None
    return results


def samples_of(function, program, tensors, sizes, operator, label):
    names = program.graph_signature.user_inputs
    shapes = {node.name: node.meta["val"].shape for node in program.graph.find_nodes(op="placeholder")}
    larger = [grown(tensor, shapes[name]) for name, tensor in zip(names, tensors, strict=True)]
    trials = {label: tensors}
    if any(a.shape != b.shape for a, b in zip(larger, tensors, strict=True)):
        trials[f"{label} larger"] = larger
    torch.export.save(program, archive := io.BytesIO())
    for title, inputs in trials.items():
        if not (results := results_of(function, program, inputs)):
            return
        arrays = dict(zip(names, map(array_of, inputs), strict=True))
        yield Sample(operator, title, {sizes: archive.getvalue()}, {}, arrays, results)


def exported(function, tensors, sizes="open", operator="", label=""):
    """The program in training IR and in core ATen, each at the tensors' sizes and, if they are open, at larger ones."""
    samples = []
    open_axes = tuple(dict.fromkeys(range(tensor.dim()), torch.export.Dim.AUTO) for tensor in tensors)
    # What PyTorch cannot export, decompose or save is no sample.
    with quietly(), contextlib.suppress(Exception):
        shapes = {"tensors": open_axes} if sizes == "open" and tensors else None
        program = torch.export.export(Calling(function), copies(tensors), dynamic_shapes=shapes)
        samples += samples_of(function, program, tensors, sizes, operator, f"{label} training")
        core = program.run_decompositions()
        if core.graph_module.code != program.graph_module.code:
            samples += samples_of(function, core, tensors, sizes, operator, f"{label} core")
    return samples


def opinfo_programs(name, dtype_name, which, sizes, most):
    """Of at most so many calls: those with the most elements, since sizes of 0 and 1 are never open."""
    calls = opinfo_calls(name, dtype_name, which)
    calls = sorted(calls, key=lambda call: -sum(tensor.numel() for tensor in call[2]))
    count = min(len(calls), most or len(calls))
    chosen = [calls[index * len(calls) // count] for index in range(count)]
    return [sample for label, *call in chosen for sample in exported(*call, sizes, name, label)]
