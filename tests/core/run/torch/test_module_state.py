"""What an archive's module holds beside its code and numbers: hooks, strides, and memory that weights share."""

import json

import pytest
import torch
from core.run.torch.reference import assert_same, run
from torch import Tensor, nn

X = torch.tensor([0.5, -1.0, 2.0, 4.0])


def saved(module, folder):
    torch.jit.script(module).save(folder / "a.pt")
    return folder / "a.pt"


def edited(graphloupe, source, *edits):
    script, target = source.with_suffix(".json"), source.with_stem("b")
    script.write_text(json.dumps({"version": 1, "edits": edits}))
    return target, graphloupe("edit", source, "--script", script, "-o", target).stderr


def swap(module, inputs: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    return inputs[1] * 3, inputs[0]


def watch(module, inputs: tuple[Tensor, Tensor]) -> None:
    inputs[1].add_(1)


def shift(module, inputs: tuple[Tensor, Tensor], output: Tensor) -> Tensor:
    return output + inputs[0] * module.gain


def clip(module, inputs: tuple[Tensor, Tensor], output: Tensor) -> Tensor | None:
    return output.clamp(max=5) if bool(output.sum() > 0) else None


class Hooked(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("gain", torch.tensor([2.0]))
        self.register_forward_pre_hook(swap)
        self.register_forward_pre_hook(watch)
        self.register_forward_hook(shift)
        self.register_forward_hook(clip)

    def forward(self, a, b):
        return a - b * self.gain.exp()


def test_the_root_modules_hooks_run_once_also_after_an_edit(graphloupe, tmp_path):
    path = saved(Hooked(), tmp_path)
    target, notes = edited(graphloupe, path, {"op": "fold-constants"})
    assert "hooks become part of 'forward'" in notes
    for a in (X, -X):
        expected = Hooked()(a.clone(), X.flip(0))
        assert_same(run(graphloupe, path, {"a": a, "b": X.flip(0)})[0], expected)
        torch.testing.assert_close(torch.jit.load(target)(a.clone(), X.flip(0)), expected)


class Cache(nn.Module):
    """Writes through a buffer, an attribute that it also assigns to, and a list."""

    def __init__(self):
        super().__init__()
        memory = torch.arange(12.0).view(3, 4)
        self.register_buffer("memory", memory)
        self.register_buffer("column", memory[:, 1])
        self.register_buffer("last", memory[2])
        self.inner = nn.Identity()
        self.inner.register_buffer("spread", memory[0, 1].expand(2))
        self.rows = [memory[0], memory[1]]

    def forward(self, x):
        before = self.column * 1
        self.memory.mul_(2)
        self.last += x
        self.rows[0].sub_(x)
        return before, self.column.exp2(), self.inner.spread, self.memory + torch.ones(1).exp()


def test_weights_see_each_others_writes(graphloupe, tmp_path):
    path = saved(Cache(), tmp_path)
    for options in ([], ["--memory", "1"]):
        assert_same(run(graphloupe, path, {"x": X}, *options)[0], Cache()(X))


class Window(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("cache", torch.zeros(2, 4))
        self.register_buffer("keys", self.cache[0])

    def forward(self, x):
        self.cache.add_(x)
        return self.keys * 1


def test_weights_that_see_each_others_writes_are_not_exported(graphloupe, tmp_path):
    report = graphloupe("convert", saved(Window(), tmp_path), "-o", tmp_path / "m.onnx", "--no-verify", status=1)
    assert "memory that it shares" in report.stderr


@pytest.mark.parametrize(
    "change", [{"op": "fold-constants"}, {"op": "extract"}, {"op": "set-weight", "value": "column", "to": -3}]
)
def test_weights_still_share_their_memory_after_an_edit(graphloupe, tmp_path, change):
    target, _ = edited(graphloupe, saved(Cache(), tmp_path), change)
    module, reference = torch.jit.load(target), Cache()
    if change["op"] == "set-weight":
        reference.column.fill_(-3)
    for _ in range(2):
        torch.testing.assert_close(module(X), reference(X))


class Layouts(nn.Module):
    def __init__(self):
        super().__init__()
        self.turned = nn.Parameter(torch.arange(12.0).view(3, 4).t())
        self.register_buffer("part", torch.arange(20.0)[6:14:2])
        self.register_buffer("gaps", torch.arange(8.0)[::2])
        self.register_buffer("plain", torch.arange(8.0).view(2, 4))

    def forward(self, x):
        count = x.size(0)
        return (
            self.turned.as_strided([count], [2]),
            self.part.as_strided([count], [1]),
            self.part.storage_offset(),
            self.gaps.contiguous().add_(x) + self.gaps,
            self.plain[1].as_strided([count], [1], 2),
            (self.plain.t() * 2 + count).stride(),
        )


def test_weights_keep_their_strides(graphloupe, tmp_path):
    path, reference = saved(Layouts(), tmp_path), Layouts()
    assert_same(run(graphloupe, path, {"x": X})[0], reference(X))

    numbers = torch.arange(12.0).view(4, 3) * 10
    reference.turned.data.copy_(numbers)
    change = {"op": "set-weight", "value": "turned", "to": numbers.tolist()}
    target, _ = edited(graphloupe, path, change, {"op": "fold-constants"})
    torch.testing.assert_close(torch.jit.load(target)(X), reference(X))


def test_an_edit_that_parts_two_weights_says_so(graphloupe, tmp_path):
    module = nn.Sequential(nn.Linear(4, 3, bias=False), nn.Linear(3, 4, bias=False))
    module[1].weight = nn.Parameter(module[0].weight.detach().t())
    path = saved(module, tmp_path)
    graphloupe("convert", path, "-o", tmp_path / "m.onnx", "--input", f"input={X.tolist()}", "--no-verify")
    _, notes = edited(graphloupe, path, {"op": "set-weight", "value": "1.weight", "to": 1})
    assert "'1.weight' no longer shares its memory" in notes


class Knobs(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("gain", torch.ones(4))
        self.register_buffer("bias", torch.zeros(4))
        self.register_buffer("fixed", torch.ones(4))
        self.steps = [1.0]

    @torch.jit.export
    def turn(self, to):
        self.gain[1:].copy_(to[1:])
        self.bias = to * 2
        self.steps.append(2.0)

    def forward(self, x):
        return x * self.gain.exp() + self.bias.sin() + self.fixed.cos() + torch.tensor(self.steps).sum()


@pytest.mark.parametrize("nested", [False, True])
def test_what_another_method_writes_is_not_folded(graphloupe, tmp_path, nested):
    reference = nn.Sequential(Knobs()) if nested else Knobs()
    target, _ = edited(graphloupe, saved(reference, tmp_path), {"op": "fold-constants"})
    module = torch.jit.load(target)
    assert "aten::cos" not in str(module.inlined_graph)
    for each in (module, reference):
        (getattr(each, "0") if nested else each).turn(X)
    torch.testing.assert_close(module(X), reference(X))
