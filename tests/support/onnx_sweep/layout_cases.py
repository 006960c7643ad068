"""Cases for the operators that select and rearrange elements."""

import math

import numpy as np
from onnx import numpy_helper
from support.onnx_sweep.draw import draws, is_float

FAR = 2**63 - 1


@draws("Identity NonZero Size Shape")
def whole(d):
    return d.case(d.values(d.shape(1)), start=d.maybe(d.between(-6, 6)), end=d.maybe(d.between(-6, 6)))


@draws("Flatten")
def flatten(d):
    shape = d.shape()
    return d.case(d.values(shape), axis=d.between(-len(shape), len(shape)))


@draws("Reshape")
def reshape(d):
    shape = d.shape(1)
    target = d.random.permutation([*shape, 1]).tolist()
    if 0 in shape:
        return d.case(d.values(shape), target if d.opset >= 14 else shape, allowzero=1)
    target[d.axis(target)] = -1
    return d.case(d.values(shape), d.pick(target, [0, -1], [math.prod(shape)]))


@draws("Squeeze")
def squeeze(d):
    shape = d.shape(1)
    axes = d.axes(shape)
    for axis in axes:
        shape[axis] = 1
    return d.case(d.values(shape), axes=d.maybe(axes))


@draws("Unsqueeze")
def unsqueeze(d):
    shape = d.shape(1)
    axes = d.axes(shape)
    return d.case(d.values(np.delete(shape, axes).tolist()), axes=axes)


@draws("Transpose")
def transpose(d):
    shape = d.shape(1)
    return d.case(d.values(shape), perm=d.maybe(d.random.permutation(len(shape)).tolist()))


@draws("Concat")
def concat(d):
    shape = d.shape(1)
    axis = d.axis(shape)
    return d.case(*(d.values(resized(shape, axis, d.between(0, 3))) for _ in range(d.between(1, 3))), axis=axis)


def resized(shape, axis, size):
    shape = list(shape)
    shape[axis] = size
    return shape


@draws("Split")
def split(d):
    shape, parts = d.shape(1), d.between(1, 3)
    axis = d.axis(shape)
    if d.flag():
        sizes = d.between(0, 3, parts)
        return d.case(d.values(resized(shape, axis, sum(sizes))), split=sizes, axis=axis, outputs=parts)
    length = parts * d.between(2, 4) - (d.between(0, parts - 1) if d.opset >= 18 else 0)
    return d.case(d.values(resized(shape, axis, length)), num_outputs=parts, axis=axis, outputs=parts)


@draws("Slice")
def slices(d):
    shape = d.shape(1)
    axes = d.axes(shape)
    starts, ends = ([d.pick(*d.between(-6, 6, 6), FAR, -FAR - 1, 2**31 - 1, -50) for _ in axes] for _ in range(2))
    return d.case(d.values(shape), starts, ends, axes, d.maybe([d.pick(1, 2, -1, -3, 2**31) for _ in axes]))


@draws("Expand")
def expand(d):
    shape = d.shape()
    return d.case(d.values(d.broadcasting_to(shape)), d.broadcasting_to(shape))


@draws("Tile")
def tile(d):
    shape = d.shape(1, 3)
    return d.case(d.values(shape), d.between(0 if d.flavour == "empty" else 1, 3, len(shape)))


@draws("Pad")
def pad(d):
    shape = d.shape(1, 3)
    mode = "constant" if 0 in shape else d.pick("constant", "edge", "reflect", *["wrap"] * (d.opset >= 19))
    axes = d.maybe(d.axes(shape)) if d.opset >= 18 else None
    sizes = [shape[axis] for axis in axes or range(len(shape))]
    crops = mode == "constant" and d.flag()
    pads = [d.between(-(size // 2) if crops else 0, 5) for size in sizes * 2]
    return d.case(d.values(shape), pads, d.maybe(d.values([])), axes, mode=mode)


@draws("CenterCropPad")
def center(d):
    shape = d.shape(1, 3)
    axes = d.axes(shape)
    return d.case(d.values(shape), d.between(1, 6, len(axes)), axes=axes)


def indices(d, length, shape):
    return d.random.integers(-length, length, shape).astype(d.dtype_of(1))


@draws("Gather")
def gather(d):
    shape = d.shape(1, 3)
    axis = d.axis(shape)
    shape[axis] = max(shape[axis], 1)
    return d.case(d.values(shape), indices(d, shape[axis], d.shape(0, 2)), axis=axis)


@draws("GatherElements")
def gather_elements(d):
    shape = d.shape(1, 3)
    axis = d.axis(shape)
    picked = resized(shape, axis, d.between(0, 4))
    shape[axis] = max(shape[axis], 1)
    return d.case(d.values(shape), indices(d, shape[axis], picked), axis=axis)


@draws("GatherND")
def gather_nd(d):
    batch = d.between(1, 3, d.flag() if d.opset >= 12 else 0)
    indexed, count = d.between(1, 4, d.between(1, 2)), d.shape(0, 2)
    places = np.stack([indices(d, length, batch + count) for length in indexed], -1)
    return d.case(d.values(batch + indexed + d.shape(0, 1)), places, batch_dims=len(batch))


def scatter_reduction(d):
    choices = ["add", "mul"] * (d.opset >= 16) + ["max", "min"] * (d.opset >= 18)
    return d.pick(None, *choices) if d.dtype != bool else None


@draws("ScatterElements")
def scatter_elements(d):
    shape, reduction = d.shape(1, 3), scatter_reduction(d)
    axis = d.axis(shape)
    # Without a reduction, no place may be written twice.
    places = d.random.random(shape).argsort(axis).take(range(d.between(0, shape[axis])), axis)
    places = places // 2 if reduction else places - shape[axis] * d.flag()
    return d.case(d.values(shape), places, d.values(places.shape), axis=axis, reduction=reduction)


@draws("ScatterND")
def scatter_nd(d):
    length, rest, reduction = d.between(1, 5), d.shape(0, 2), scatter_reduction(d)
    places = d.random.permutation(length)[: d.between(0, length), None]
    places = places // 2 if reduction else places - length * d.flag()
    return d.case(d.values([length, *rest]), places, d.values([len(places), *rest]), reduction=reduction)


@draws("Compress")
def compress(d):
    shape = d.shape(1, 3)
    axis = d.maybe(d.axis(shape))
    length = math.prod(shape) if axis is None else shape[axis]
    return d.case(d.values(shape), d.plain([d.between(length // 2, length)], bool), axis=axis)


@draws("OneHot")
def one_hot(d):
    shape, dtype = d.shape(1, 2), d.pick(np.int64, np.int32, np.float32)
    places = d.random.integers(-6, 7, shape).astype(dtype)
    depth = np.array(d.between(1, 5), d.pick(np.int64, dtype))
    return d.case(places, depth, d.values([2], d.dtype_of(2)), axis=d.axis([*shape, 1]))


@draws("Trilu")
def triangle(d):
    return d.case(d.values(d.shape(2)), d.maybe(d.between(-5, 5)), upper=d.flag())


@draws("EyeLike")
def eye(d):
    return d.case(d.values(d.shape(2, 2)), k=d.between(-5, 5))


@draws("ConstantOfShape")
def filled(d):
    value = d.values([1], d.pick(np.float32, np.float16, np.int64, np.uint8, bool), extremes=True)
    return d.case(d.shape(), value=d.maybe(numpy_helper.from_array(value)))


@draws("DepthToSpace SpaceToDepth")
def blocks(d):
    block = d.between(1, 3)
    channels, height, width = d.between(1, 3, 3)
    sizes = (
        [channels * block**2, height, width] if d.op == "DepthToSpace" else [channels, height * block, width * block]
    )
    return d.case(d.values([d.batch(), *sizes]), blocksize=block, mode=d.pick("DCR", "CRD"))


@draws("ReverseSequence")
def reverse(d):
    shape, time = d.shape(2, 3), d.flag()
    lengths = d.between(min(1, shape[time]), shape[time], shape[1 - time])
    return d.case(d.values(shape), lengths, time_axis=time, batch_axis=1 - time)


@draws("Unique")
def unique(d):
    shape = d.shape(1, 2)
    x = d.values(shape)
    # Whether two NaNs are one value is not said.
    x = np.where(x == x, np.round(x.astype(np.float32)).astype(x.dtype), np.ones_like(x)) if is_float(d.dtype) else x
    return d.case(x, axis=d.maybe(d.axis(shape)), sorted=d.flag(), outputs=4)


@draws("Dropout")
def dropout(d):
    return d.case(d.values(d.shape()), outputs=d.between(1, 2) if d.opset >= 12 else 1)
