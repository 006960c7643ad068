"""Every operator that PyTorch tags as core has a rule, and those that only decompositions call give its numbers."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support.export_judge import REFUSED, RIGHT, Sample, judge
from support.exported_samples import exported
from support.traced_samples import traced

aten, prims = torch.ops.aten, torch.ops.prims
generator = torch.Generator().manual_seed(14)
X, Y = torch.randn(2, 4, 6, 5, generator=generator), torch.randn(2, 4, 6, 5, generator=generator)

# ONNX can express every core operator. Were there one that it cannot, it would stand here with the reason.
INEXPRESSIBLE = {}


def core_operators():
    for schema in torch._C._jit_get_all_schemas():
        space, name = schema.name.split("::")
        packet = getattr(aten, name, None) if space == "aten" else None
        if torch.Tag.core in getattr(getattr(packet, schema.overload_name or "default", None), "tags", []):
            yield schema.name


def test_every_core_operator_has_a_rule():
    """The refusal of a graph lists all its operators without a rule. One that is not core shows that it does."""
    names = {*core_operators(), "aten::linalg_eig"}
    assert len(names) > 150
    nodes = "".join(f"  %y{index} : Tensor = {name}(%x)\n" for index, name in enumerate(sorted(names)))
    sample = Sample("", "", {"fixed": f"graph(%x : Float(2)):\n{nodes}  return (%y0)\n"}, {}, {}, [])
    [(verdict, reason)] = judge([sample], "fixed")
    assert verdict == REFUSED
    assert set(reason.split("there is no rule for: ")[1].split(", ")) == {*INEXPRESSIBLE, "aten::linalg_eig"}


def like(shape, x):
    """Numbers from x, in any shape."""
    return x.flatten().repeat(8)[: int(np.prod(shape))].reshape(shape)


def convolution_gradients(stride, padding, dilation, transposed, extra, groups, axes=2):
    def gradients(x, y):
        x = x if axes == 2 else x[..., 0]
        weight = like([4, 3, *[3, 2][:axes]] if transposed else [6, 4 // groups, *[3, 2][:axes]], y)
        settings = [stride, padding, dilation, transposed, extra, groups]
        result = aten.convolution(x, weight, None, *settings)
        return aten.convolution_backward(result.sin(), x, weight, [result.shape[1]], *settings, [True] * 3)

    return gradients


def layer_norm_gradients(x, y):
    _, mean, rstd = aten.native_layer_norm(x, [6, 5], y[0, 0], y[0, 1], 1e-5)
    return aten.native_layer_norm_backward(y, x, [6, 5], mean, rstd, y[0, 0], y[0, 1], [True] * 3)


def group_norm_gradients(x, y):
    weight = y[0, :, 0, 0].clone()
    _, mean, rstd = aten.native_group_norm(x, weight, weight, 2, 4, 30, 2, 1e-5)
    return aten.native_group_norm_backward(y, x, mean, rstd, weight, 2, 4, 30, 2, [True] * 3)


def average_pool_gradients(x, y):
    settings = [([3, 2], [2], [1], True, True, None), ([3], [], [1, 0], False, False, None)]
    settings += [([2, 3], [2, 1], [1], True, False, 5), ([3], [2], [0], True, False, None)]
    return [aten.avg_pool2d_backward(aten.avg_pool2d(y, *each), x, *each) for each in settings]


def max_pool_gradient(x, y):
    values, places = aten.max_pool2d_with_indices(x, [3], [1], [1])
    return aten.max_pool2d_with_indices_backward(values * y, x, [3], [1], [1], [1], False, places)


def normalised(call):
    """With what the running statistics have become."""

    def program(x, y):
        mean, variance = y[0, :, 0, 0].clone(), y[1, :, 0, 0].abs()
        return call(x, y[0, :, 1, 0], y[0, :, 2, 0], mean, variance), mean * 1, variance * 1

    return program


def spectra(x, y):
    half = aten._fft_r2c(x, [1, 3], 1, True)
    results = [half, aten._fft_r2c(x, [2], 2, False), aten._fft_c2c(half, [0, 2], 2, False)]
    return [*map(torch.view_as_real, results), aten._fft_c2r(half, [1, 3], 0, 5), aten._fft_c2r(half, [3], 2, 4)]


def shifts(x, y):
    numbers, bits = (x * 2**40).long(), (y * 40).long()
    return [shift(numbers.to(t), bits.to(t)) for shift in (aten.__lshift__, aten.__rshift__) for t in INTEGERS]


def strided_view_sees_a_write(x, y):
    base = x.clone()
    view = base[1, 2:].as_strided([3, 4], [2, 7])
    base.add_(y)
    return view * 1, base[1].as_strided([2, 2], [1, 3], 4) * 1, aten.as_strided_scatter(base, y[0, 0, 0], [5], [3], 2)


INTEGERS = [torch.int64, torch.int32, torch.uint8]
CASES = {
    "embedding_dense_backward": lambda x, y: [
        aten.embedding_dense_backward(x, (y[..., 0].abs() * 3).long() % 7, 9, padding, by_count)
        for padding, by_count in ((-1, False), (1, True))
    ],
    "_adaptive_avg_pool2d_backward": lambda x, y: aten._adaptive_avg_pool2d_backward(like([2, 4, 4, 7], y), x),
    "avg_pool2d_backward": average_pool_gradients,
    "max_pool2d_with_indices_backward": max_pool_gradient,
    "_adaptive_avg_pool3d": lambda x, y: aten._adaptive_avg_pool3d(x, [3, 4, 2]),
    "pads of three axes": lambda x, y: [
        pad(x, [1, 2, 0, 3, 2, 1]) for pad in (aten.reflection_pad3d, aten.replication_pad3d)
    ],
    "distances": lambda x, y: [aten._cdist_forward(x, y, 3.0, None), aten._pdist_forward(x[0, 0], 2.0)],
    "batch_norm": normalised(lambda *tensors: aten.batch_norm(*tensors, True, 0.3, 1e-5, False)),
    "instance_norm": normalised(lambda *tensors: aten.instance_norm(*tensors, True, 0.3, 1e-5, False)),
    "_native_batch_norm_legit": normalised(lambda *tensors: aten._native_batch_norm_legit(*tensors, True, 0.3, 1e-5)),
    "_native_batch_norm_legit_functional": normalised(
        lambda *tensors: aten._native_batch_norm_legit_functional(*tensors, True, 0.3, 1e-5)
    ),
    "_native_batch_norm_legit without statistics": lambda x, y: aten._native_batch_norm_legit(
        x, None, None, True, 0.1, 1e-5
    ),
    "_batch_norm_with_update": normalised(lambda *tensors: aten._batch_norm_with_update(*tensors, 0.3, 1e-5)),
    "native_dropout": lambda x, y: [aten.native_dropout(x, 0.5, False), aten.native_dropout(x, 1.0, True)],
    "an empty batch beside a matrix": lambda x, y: [
        y[0, 0].T @ x[:0],
        x[:, :0] @ y[0, 0].mT[None],
        y[0, 0, 0] @ x[:0].mT,
    ],
    "a batch of empty matrices": lambda x, y: y[0, 0, :, :0] @ x[0, :, :0],
    "a NaN stays in its channel": lambda x, y: F.interpolate(
        torch.cat([x[0], x[0, :, :1] * torch.nan], 1), 9, mode="linear"
    ),
    "an empty axis": lambda x, y: [F.adaptive_avg_pool1d(x[0, ..., :0], 1), F.pixel_unshuffle(x[:0, ..., :4], 2)],
    "randperm": lambda x, y: aten.randperm(9).sort().values + x[0, 0, 0, 0],
    "transforms": spectra,
    "shifts": shifts,
    "as_strided": strided_view_sees_a_write,
    "_weight_norm": lambda x, y: [aten._weight_norm(x, y[:, :1, :1, :1], 0), aten._weight_norm(x, y[:1, :1, :, :1], 2)],
    "_trilinear": lambda x, y: aten._trilinear(x[0, 0], y[0, :, :5], x[1, 0], [1, 3], [0], [1, 2], [2, 3]),
}


@pytest.mark.parametrize("sizes", ["fixed", "open"])
def test_the_operators_of_decompositions(sizes):
    samples = {name: traced(function, [X, Y], name) for name, function in CASES.items()}
    assert [name for name, sample in samples.items() if not sample] == []
    assert dict(zip(CASES, judge(list(samples.values()), sizes), strict=True)) == dict.fromkeys(CASES, (RIGHT, ""))


# A trace cannot hold these calls.
PROGRAMS = {
    "convolution_backward": convolution_gradients([2, 1], [1, 2], [1, 2], False, [0], 2),
    "convolution_backward with rows left over": convolution_gradients([4], [0], [1], False, [0], 1),
    "convolution_backward along one axis": convolution_gradients([2], [3], [2], False, [0], 2, axes=1),
    "convolution_backward, transposed": convolution_gradients([2, 3], [1, 0], [2, 1], True, [1, 2], 2),
    "native_layer_norm_backward": layer_norm_gradients,
    "native_group_norm_backward": group_norm_gradients,
    "prims": lambda x, y: [
        prims.split_dim(prims.collapse(x, 1, 2), 1, 3),
        prims.transpose(prims.rev(prims.view_of(x), [0, 2]), [3, 1, 0, 2]),
        prims.reshape(prims.cat([x, y], 1), [16, 30]),
        prims.iota(4, start=3, step=-2, dtype=torch.int32, device="cpu", requires_grad=False),
        prims.sum(x, [1, 3]),
        prims.var(x, [2], 0.0),
    ],
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_operators_that_only_programs_have(name):
    samples = exported(PROGRAMS[name], [X, Y], "fixed")
    assert samples
    assert judge(samples, "fixed") == [(RIGHT, "")] * len(samples)


def written(write):
    def program(x):
        y = x.clone()
        write(y)
        return y

    return traced(program, [X])


def test_a_write_is_exported_only_if_it_reads_nothing_that_it_has_written():
    apart = [
        lambda y: y[:, 2].add_(y[:, 0]),
        lambda y: y[0].mul_(y[-1]),
        lambda y: y[..., 2:4].sub_(y[..., :2]),
        lambda y: y[..., :-1].div_(y[..., -1:]),
        lambda y: y.chunk(2, 1)[0].add_(y.chunk(2, 1)[1]),
        lambda y: y[:, 1:].mul_(y[:, 1:]),
        lambda y: y.add_(y),
        lambda y: y[:, 1:].add_(y[:, :-1].clone()),
    ]
    assert judge([written(write) for write in apart], "open") == [(RIGHT, "")] * len(apart)
    overlapping = [
        lambda y: y[:, 1:].add_(y[:, :-1]),
        lambda y: y[..., 1:].copy_(y[..., :-1]),
        lambda y: y[:, :2].div_(y[:, :1]),
        lambda y: y[:, :, :5].add_(y[:, :, :5].mT),
    ]
    for verdict, reason in judge([written(write) for write in overlapping], "open"):
        assert verdict == REFUSED and "elements that it also reads" in reason


def test_strides_that_are_not_known_are_refused():
    sample = traced(lambda x: F.conv2d(x, x[:, :, :2, :2]).as_strided([3], [2]), [X])
    [(verdict, reason)] = judge([sample], "open")
    assert verdict == REFUSED and "the memory layout of its operand" in reason
