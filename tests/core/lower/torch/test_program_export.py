"""Exports of `.pt2` programs in ONNX Runtime against PyTorch, in training IR and decomposed, at two sizes."""

import random

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from support.export_judge import REFUSED, RIGHT, judge
from support.exported_samples import exported, opinfo_programs, quietly
from support.traced_samples import operators
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop

generator = torch.Generator().manual_seed(14)
X, W = torch.randn(5, 6, generator=generator), torch.randn(6, 6, generator=generator)


def size_arithmetic(x, w):
    rows, columns = x.shape
    part = x[: rows // 2, -(columns % 3 + 2) :] * (rows / columns) + torch.sym_max(rows, 6) ** 2
    return part, torch.arange(-rows, 2 * columns) * torch.sym_float(rows), x.reshape(rows * columns, 1) + w[0]


def parts(x, w):
    y = x * 1
    first, *_ = y.split(x.size(1) // 2 + 1, 1)
    first.neg_()
    return y, x.chunk(2, 0)[1], x.split([1, x.size(0) - 1])[0], w[:1].unbind()[0], x.max(1).indices


def sizes_from_data(x, w):
    count = (x > 0).sum().item()
    torch._check(count >= 1)
    return x[x > 0] * 2, w.new_ones(count)


def branches(x, w):
    def inner(x):
        return torch.cond(x.size(0) > 6, torch.sin, torch.cos, [x]), x.sum()

    return [torch.cond(sign * x.sum() > 0, inner, lambda x: (x * w[0, 0], x.max()), [x]) for sign in (1, -1)]


def repeated(x, w):
    step = lambda count, y: (count + 1, y.tanh() + w[0, 0])  # noqa: E731
    return [while_loop(lambda count, y: count < 3, step, (torch.tensor(start), x.clone())) for start in (0, 3)]


def scanned(x, w):
    return scan(
        lambda total, row: (total * w[0, 0] + row, (total - row).sum()), torch.zeros_like(x[0]), x, reverse=True
    )


def wrapped(x, w):
    with torch.enable_grad():
        y = x.sin()
    with torch.autocast("cpu", torch.float16):
        low = y @ w
        with torch.autocast("cpu", enabled=False):
            high = y @ w
        return low, high.half(), torch.cdist(low, low + 1).half()


def aliases(x, w):
    y = x.absolute().negative().swapdims(0, 1)
    y.divide_(2).subtract_(1)
    return y, torch.concatenate([x, x.arctan()]).multiply(x[0].greater(0)), torch.special.softmax(x, 1), x[0].ger(w[0])


def spectrum(x, w):
    return torch.fft.irfft(torch.fft.rfft(x) * w[0, 0])


def channels_last_pool(x, w):
    image = (x[:, None, :, None] * w[0, :4].reshape(1, 2, 1, 2)).contiguous(memory_format=torch.channels_last)
    return torch.nn.functional.adaptive_avg_pool2d(image, 1)


PROGRAMS = [
    aliases,
    spectrum,
    channels_last_pool,
    size_arithmetic,
    parts,
    sizes_from_data,
    branches,
    repeated,
    scanned,
    wrapped,
]
PROGRAMS.append(lambda x, w: map_rows(lambda row, w: (row * w[0, 0], row.sum()), x, w))


@pytest.mark.parametrize("function", PROGRAMS, ids=lambda function: function.__name__)
def test_a_program_is_right_at_two_sizes(function):
    samples = exported(function, [X, W])
    assert {" training", " training larger"} <= {sample.label for sample in samples}
    assert judge(samples, "open") == [(RIGHT, "")] * len(samples)


def test_a_slice_of_opinfo_is_right_or_refused():
    names = random.Random(14).sample(sorted(operators()), 10)
    samples = [sample for name in names for sample in opinfo_programs(name, "float32", "first", "open", 1)]
    verdicts = judge(samples, "open")
    assert [(s.operator, v) for s, v in zip(samples, verdicts, strict=True) if v[0] not in (RIGHT, REFUSED)] == []
    assert verdicts.count((RIGHT, "")) > len(samples) / 2


class Stateful(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.BatchNorm1d(6)
        self.register_buffer("cache", torch.zeros(4, 6))
        self.register_buffer("place", torch.tensor([0]))
        self.register_buffer("scale", torch.tensor(3.0))

    def forward(self, x, total):
        self.cache.index_copy_(0, self.place, self.norm(x)[:1])
        self.place.add_(1)
        total[1:] += x[0, 1:]
        return x * self.scale + self.cache.sum(0) + self.norm.running_var


@torch.no_grad()
@pytest.mark.parametrize("is_decomposed", [False, True])
def test_state_is_handed_from_run_to_run(graphloupe, tmp_path, is_decomposed):
    module, total = Stateful(), torch.zeros(6)
    with quietly():
        program = torch.export.export(
            module, (X, total.clone()), dynamic_shapes=[{0: torch.export.Dim("n", max=9)}, None]
        )
        torch.export.save(program.run_decompositions() if is_decomposed else program, tmp_path / "net.pt2")
    told = graphloupe("convert", tmp_path / "net.pt2", "-o", tmp_path / "net.onnx", "--verify").stderr
    assert "give the output 'cache.next' as the input 'cache'" in told
    assert "<= 9" in told
    assert onnx.load(tmp_path / "net.onnx").graph.input[0].type.tensor_type.shape.dim[0].dim_param
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    names = [output.name.removesuffix(".next") for output in session.get_outputs()[1:]]
    assert set(names) == {name for name, _ in module.named_buffers()} - {"scale"} | {"total"}
    state = {"total": total.numpy().copy()}
    for rows in (5, 2, 3):
        result, *following = session.run(None, {"x": X[-rows:].numpy(), **state})
        state = dict(zip(names, following, strict=True))
        np.testing.assert_allclose(result, module(X[-rows:], total), rtol=1e-4, atol=1e-5)
        for name, array in state.items():
            np.testing.assert_allclose(array, total if name == "total" else module.get_buffer(name), atol=1e-5)


class Mixed(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(6, 64), torch.nn.GELU(), torch.nn.Linear(64, 6))

    def forward(self, x, count, scale, *, negates):
        with torch.autocast("cpu", torch.bfloat16):
            y = self.layers(x)
        y = y.float()[:count] * scale
        return {"y": -y if negates else y, "rows": x.size(0) + count, "nothing": None}


@torch.no_grad()
def test_numbers_go_in_and_out_and_autocast_is_verified_at_its_precision(graphloupe, tmp_path):
    module, open_size = Mixed(), torch.export.Dim.DYNAMIC
    shapes = {"x": {0: open_size}, "count": open_size, "scale": None, "negates": None}
    with quietly():
        program = torch.export.export(module, (X, 3, 0.5), {"negates": True}, dynamic_shapes=shapes)
        torch.export.save(program, tmp_path / "net.pt2")
    graphloupe("convert", tmp_path / "net.pt2", "-o", tmp_path / "net.onnx", "--verify")
    y, rows = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, {"x": W.numpy(), "count": np.array(4)})
    np.testing.assert_allclose(y, module(W, 4, 0.5, negates=True)["y"], atol=1e-2)
    assert rows == 10
