"""Calls an eager module, and records what its submodules take and give."""

import copy
import dataclasses
import weakref
from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.utils import _pytree


@dataclass
class Recorded:
    tensor: torch.Tensor
    #: The module that took or gave it, as in `named_modules`, and at which of its calls.
    at: str
    call: int
    is_input: bool
    #: Its place among the arguments or results: `[0]['logits']`.
    item: str
    #: The module whose code computed it. For an input that is the caller.
    module: str
    module_call: int


@dataclass
class Recording:
    #: In the order in which they were computed, each once.
    tensors: list[Recorded]
    #: The keys that lead to each part of the result, and its position in `tensors`.
    outputs: list[tuple[tuple[Any, ...], int]]
    calls: Counter[str]


def leaves(value: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """All that is no container, each with the keys that lead to it."""
    if isinstance(value, Mapping):
        items = list(value.items())
    elif isinstance(value, tuple | list):
        items = list(enumerate(value))
    elif dataclasses.is_dataclass(value):
        items = [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    else:
        # Libraries tell torch.export how to take their own classes apart, such as a KV cache.
        parts = _pytree.tree_leaves(value)
        if len(parts) == 1 and parts[0] is value:
            yield keys, value
            return
        items = list(enumerate(parts))
    for key, item in items:
        yield from leaves(item, (*keys, key))


def is_dense(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.layout == torch.strided and not (value.is_nested or value.is_meta)


def plain_copy(tensor: torch.Tensor) -> torch.Tensor:
    """Contiguous, on the CPU, and safe from in-place operators."""
    source = tensor.detach().dequantize() if tensor.is_quantized else tensor.detach().to_dense()
    return torch.empty(source.shape, dtype=source.dtype, device="cpu").copy_(source)


def have_same_bits(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Both are plain copies."""
    is_alike = a.dtype == b.dtype and a.shape == b.shape
    return is_alike and bool(torch.equal(a.reshape(-1).view(torch.uint8), b.reshape(-1).view(torch.uint8)))


class Recorder:
    def __init__(self) -> None:
        self.recording = Recording([], [], Counter({"": 1}))
        self.running = [("", 0)]
        #: By id: the tensor, what it held when it was last seen, and its position in the recording.
        self.seen: dict[int, tuple[weakref.ref[torch.Tensor], torch.Tensor, int | None]] = {}

    def ignore(self, value: Any) -> None:
        for _, tensor in leaves(value):
            if is_dense(tensor):
                self.seen[id(tensor)] = (weakref.ref(tensor), plain_copy(tensor), None)

    def enter(self, name: str, _: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.running.append((name, self.recording.calls[name]))
        self.recording.calls[name] += 1
        self.record_all(args[0] if len(args) == 1 and not kwargs else {**dict(enumerate(args)), **kwargs}, True)

    def leave(self, _module: torch.nn.Module, _args: object, result: Any) -> None:
        self.record_all(result, False)
        self.running.pop()

    def finish(self, result: Any) -> Recording:
        for keys, leaf in leaves(result):
            if isinstance(leaf, torch.Tensor | int | float):
                tensor = torch.as_tensor(leaf)
                position = self.record(tensor, keys, False)
                if position is None or position in (taken for _, taken in self.recording.outputs):
                    position = self.append(plain_copy(tensor), keys, False)
                self.recording.outputs.append((keys, position))
        return self.recording

    def record_all(self, value: Any, is_input: bool) -> None:
        for keys, tensor in leaves(value):
            if is_dense(tensor) and not isinstance(tensor, torch.nn.Parameter):
                self.record(tensor, keys, is_input)

    def record(self, tensor: torch.Tensor, keys: tuple[Any, ...], is_input: bool) -> int | None:
        """A tensor that is only handed on belongs to the module that computed it, or last wrote to it."""
        content = plain_copy(tensor)
        known = self.seen.get(id(tensor))
        if known is None or known[0]() is not tensor or not have_same_bits(known[1], content):
            known = self.seen[id(tensor)] = (weakref.ref(tensor), content, self.append(content, keys, is_input))
        return known[2]

    def append(self, content: torch.Tensor, keys: tuple[Any, ...], is_input: bool) -> int:
        item = "".join(f"[{key!r}]" for key in keys)
        owner = self.running[-2 if is_input else -1]
        self.recording.tensors.append(Recorded(content, *self.running[-1], is_input, item, *owner))
        return len(self.recording.tensors) - 1


@contextmanager
def restored(root: torch.nn.Module) -> Iterator[None]:
    """Undoes what a call does to a module: its mode, attributes, buffers and hooks."""
    modules = list(root.modules())
    attributes = [(vars(module), dict(vars(module))) for module in modules]
    held = [value for _, saved in attributes for value in saved.values()]
    lists = [(value, list(value)) for value in held if type(value) is list]
    tables = [(value, copy.copy(value)) for value in held if type(value) in (dict, OrderedDict, set)]
    # To copy all parameters would double the memory, and in PyTorch's own modules only max_norm writes to one.
    written = [*root.buffers(), *(value for value in held if not isinstance(value, torch.nn.Parameter))]
    written += [module.weight for module in modules if isinstance(vars(module).get("max_norm"), int | float)]
    contents = [(tensor, plain_copy(tensor)) for tensor in written if is_dense(tensor) and not tensor.is_quantized]
    try:
        yield
    finally:
        for table, saved in [*attributes, *tables]:
            table.clear()
            table.update(saved)
        for items, before in lists:
            items[:] = before
        for tensor, content in contents:
            if not have_same_bits(plain_copy(tensor), content):
                tensor.data = tensor.data if tensor.shape == content.shape else tensor.new_empty(content.shape)
                tensor.data.copy_(content)


@contextmanager
def evaluating(root: torch.nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in root.modules()]
    # What torch.export gives back keeps the mode that it was exported in, and refuses to switch.
    with suppress(NotImplementedError):
        if any(training for _, training in modes):
            root.eval()
    try:
        yield
    finally:
        # Some modules do more in `train` than set the flag, such as merging weights. Parents come first.
        for module, training in modes:
            if module.training != training:
                module.train(training)


def record_call(root: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Recording:
    recorder = Recorder()
    recorder.ignore((args, kwargs))
    with ExitStack() as stack:
        for context in (torch.no_grad(), restored(root), evaluating(root)):
            stack.enter_context(context)
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        # The fused transformer calls no submodules, and unlike any export gives zeros at padded positions.
        stack.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
        torch.backends.mha.set_fastpath_enabled(False)
        for name, module in root.named_modules():
            if name and not isinstance(module, torch.jit.ScriptModule):
                stack.enter_context(module.register_forward_pre_hook(partial(recorder.enter, name), with_kwargs=True))
                stack.enter_context(module.register_forward_hook(recorder.leave, always_call=True))
        return recorder.finish(root(*args, **kwargs))
