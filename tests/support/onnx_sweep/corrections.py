"""The operators that onnx.reference gets wrong, computed from the specification's text.

Each takes a case and its inputs, and gives the outputs, or NotImplemented where the reference serves.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from onnx.reference import ReferenceEvaluator
from support.onnx_sweep.draw import is_float, model_of

CORRECTIONS = {}


def by_reference(case):
    """None where the reference fails."""
    try:
        return tuple(ReferenceEvaluator(model_of([case], [""])).run(None, {}))
    except Exception:
        return None


def corrects(operators):
    def register(function):
        CORRECTIONS.update(dict.fromkeys(operators.split(), function))
        return function

    return register


def windows_along(case, axis, size, kernel):
    """For each window, the positions that it reads within the padded input. Those of the padding are out of range."""
    given, rank = case.attributes, case.inputs[0].ndim - 2
    stride, step = given.get("strides", [1] * rank)[axis], given.get("dilations", [1] * rank)[axis]
    extent, auto_pad = (kernel - 1) * step + 1, given.get("auto_pad", "")
    before, after = given.get("pads", [0] * 2 * rank)[axis::rank]
    if auto_pad.startswith("SAME"):
        padding = max(0, (math.ceil(size / stride) - 1) * stride + extent - size)
        before = (padding + (auto_pad == "SAME_LOWER")) // 2
        after = padding - before
    rounded = math.ceil if given.get("ceil_mode") and not auto_pad else math.floor
    starts = [i * stride - before for i in range(rounded((size + before + after - extent) / stride) + 1)]
    starts = [start for start in starts if start < size]
    return [[at for at in range(start, start + extent, step) if at < size + after] for start in starts]


@corrects("AveragePool LpPool MaxPool")
def pool(case, x):
    """The reference pads with NaN, and so drops the NaNs of the input. It also misplaces dilated and SAME windows."""
    kernel, sizes = case.attributes["kernel_shape"], x.shape[2:]
    windows = [windows_along(case, axis, size, kernel[axis]) for axis, size in enumerate(sizes)]
    y = np.zeros([*x.shape[:2], *map(len, windows)])
    places = np.zeros(y.shape, np.int64)
    numbering = np.arange(math.prod(sizes)).reshape(sizes, order="CF"[case.attributes.get("storage_order", 0)])
    for index in np.ndindex(y.shape):
        padded = [along[i] for along, i in zip(windows, index[2:], strict=True)]
        inside = np.ix_(*([at for at in along if 0 <= at < size] for along, size in zip(padded, sizes, strict=True)))
        taken = x[index[:2]][inside].astype(np.float64)
        if case.op == "MaxPool":
            y[index] = taken.max()
            places[index] = (index[0] * x.shape[1] + index[1]) * numbering.size + numbering[inside].flat[taken.argmax()]
        elif case.op == "LpPool":
            y[index] = np.linalg.norm(taken.ravel(), case.attributes["p"])
        else:
            y[index] = taken.sum() / (
                math.prod(map(len, padded)) if case.attributes["count_include_pad"] else taken.size
            )
    return y, places


@corrects("Conv ConvInteger")
def convolution(case, x, w, *others):
    """The reference pads with VALID, shifts some SAME windows, and multiplies what lies between dilated taps by 0."""
    x, w, (bias, zero) = x.astype(np.float64), w.astype(np.float64), [*others, None, None][:2]
    if case.op == "ConvInteger":
        x, bias = x - (0 if bias is None else bias), None
        w = w - (0 if zero is None else zero.reshape(-1, *[1] * (w.ndim - 1)))
    windows = [windows_along(case, axis, size, w.shape[axis + 2]) for axis, size in enumerate(x.shape[2:])]
    margin, filters_each = 8, len(w) // case.attributes["group"]
    padded = np.pad(x, [(0, 0)] * 2 + [(margin, margin)] * len(windows))
    y = np.zeros([len(x), len(w), *map(len, windows)])
    for image, channel, *place in np.ndindex(y.shape):
        read = channel // filters_each * w.shape[1] + np.arange(w.shape[1])
        taps = np.ix_(read, *(np.add(along[i], margin) for along, i in zip(windows, place, strict=True)))
        y[image, channel, *place] = (padded[image][taps] * w[channel]).sum() + (0 if bias is None else bias[channel])
    return y


@corrects("QLinearConv")
def quantized_convolution(case, x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero):
    """The reference has the faults of its Conv."""
    sums = convolution(replace(case, op="ConvInteger"), x, w, x_zero, w_zero)
    return saturated(np.rint(sums * x_scale * w_scale / y_scale) + y_zero, y_zero.dtype)


@corrects("QLinearMatMul")
def quantized_product(case, a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero):
    """The reference wraps around where it should saturate."""
    sums = (a.astype(np.float64) - a_zero) @ (b.astype(np.float64) - b_zero)
    return saturated(np.rint(sums * a_scale * b_scale / y_scale) + y_zero, y_zero.dtype)


def saturated(numbers, dtype):
    return np.clip(numbers, np.iinfo(dtype).min, np.iinfo(dtype).max)


@corrects("ConvTranspose")
def transposed_convolution(case, x, w, bias=None):
    """The reference fails on groups."""
    given, rank, x = case.attributes, x.ndim - 2, x.astype(np.float64)
    strides, steps = (np.array(given.get(name, [1] * rank)) for name in ("strides", "dilations"))
    reach = (np.array(x.shape[2:]) - 1) * strides + 1
    full = reach + (np.array(w.shape[2:]) - 1) * steps + given.get("output_padding", 0)
    before, after = np.reshape(given.get("pads", [0] * 2 * rank), [2, rank])
    if given.get("auto_pad", "").startswith("SAME"):
        padding = full - x.shape[2:] * strides
        before = padding // 2 if given["auto_pad"] == "SAME_UPPER" else padding - padding // 2
        after = padding - before
    margin = 2
    y = np.zeros([len(x), w.shape[1] * given["group"], *(full + 2 * margin)])
    for source, channel, *tap in np.ndindex(w.shape):
        first = margin + tap * steps
        target = source // (len(w) // given["group"]) * w.shape[1] + channel
        y[:, target, *map(slice, first, first + reach, strides)] += x[:, source] * float(w[source, channel, *tap])
    y = y[:, :, *map(slice, margin + before, margin + full - after)]
    return y if bias is None else y + bias.reshape(-1, *[1] * rank)


@corrects("GRU LSTM RNN")
def recurrent(case, *inputs):
    """The reference only runs forwards, and ignores the lengths and the clip."""
    x, w, r, b, lengths, initial, _, p = [None if v is None else v.astype(np.float64) for v in inputs] + [None] * (
        8 - len(inputs)
    )
    given, (ways, rows, hidden) = case.attributes, r.shape
    limit = given.get("clip", np.inf)

    def tanh(sums):
        return np.tanh(np.clip(sums, -limit, limit))

    def sigmoid(sums):
        return 1 / (1 + np.exp(-np.clip(sums, -limit, limit)))

    y, (last_h, last_c) = np.zeros([len(x), ways, x.shape[1], hidden]), np.zeros([2, ways, x.shape[1], hidden])
    for way, item in np.ndindex(ways, x.shape[1]):
        h, c = np.zeros(hidden) if initial is None else initial[way, item], np.zeros(hidden)
        fed_bias, kept_bias = np.zeros([2, rows]) if b is None else b[way].reshape(2, rows)
        times = range(len(x) if lengths is None else int(lengths[item]))
        for time in reversed(times) if way or given["direction"] == "reverse" else times:
            fed = (w[way] @ x[time, item] + fed_bias).reshape(-1, hidden)
            kept = (r[way] @ h + kept_bias).reshape(-1, hidden)
            if case.op == "RNN":
                h = tanh(fed[0] + kept[0])
            elif case.op == "GRU":
                update, reset = sigmoid(fed[:2] + kept[:2])
                early = (r[way] @ (reset * h) + kept_bias)[2 * hidden :]
                h = (1 - update) * tanh(
                    fed[2] + (reset * kept[2] if given["linear_before_reset"] else early)
                ) + update * h
            else:
                (i, o, f, g), peep = fed + kept, np.zeros([3, hidden]) if p is None else p[way].reshape(3, hidden)
                c = sigmoid(f + peep[2] * c) * c + sigmoid(i + peep[0] * c) * tanh(g)
                h = sigmoid(o + peep[1] * c) * np.tanh(c)
            y[time, way, item] = h
        last_h[way, item], last_c[way, item] = h, c
    return y, last_h, last_c


@corrects("GlobalLpPool GlobalMaxPool")
def global_pool(case, x):
    """The reference lacks the one, and knows only two spatial axes in the other."""
    axes, p = tuple(range(2, x.ndim)), case.attributes.get("p")
    return (np.abs(x) ** p).sum(axes, keepdims=True) ** (1 / p) if p else x.max(axes, keepdims=True)


@corrects("Hardmax LogSoftmax Softmax")
def softmax(case, x):
    """Before opset 13 these span all axes from `axis` on. The reference's LogSoftmax also underflows."""
    axis = case.attributes["axis"] % x.ndim
    if x.size == 0:
        return x
    rows = x.reshape(*x.shape[:axis], -1) if case.opset < 13 else x
    if case.op == "Hardmax":
        return np.moveaxis(np.eye(rows.shape[axis])[rows.argmax(axis)], -1, axis).reshape(x.shape)
    shifted = rows - rows.max(axis, keepdims=True)
    logarithms = (shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))).reshape(x.shape)
    return logarithms if case.op == "LogSoftmax" else np.exp(logarithms)


@corrects("Softplus Mish")
def softplus(case, x):
    """The reference overflows."""
    return np.logaddexp(x, 0) if case.op == "Softplus" else x * np.tanh(np.logaddexp(x, 0))


@corrects("LpNormalization")
def normalized(case, x):
    """The reference leaves out the absolute value."""
    norm = np.linalg.norm(x.astype(np.float64), case.attributes["p"], case.attributes["axis"], keepdims=True)
    return np.where(norm == 0, 0, x / norm)


@corrects("LRN")
def local_response(case, x):
    """The reference visits as many channels as there are images."""
    size, squares = case.attributes["size"], x.astype(np.float64) ** 2
    sums = [squares[:, max(0, c - (size - 1) // 2) : c + size // 2 + 1].sum(1) for c in range(x.shape[1])]
    return x / (case.attributes.get("bias", 1) + case.attributes["alpha"] / size * np.stack(sums, 1)) ** 0.75


@corrects("BatchNormalization GroupNormalization")
def by_channel(case, x, *parameters):
    """The reference trains before opset 14, and cannot run the function body of the other."""
    scale, bias, *statistics = (v.astype(np.float64).reshape(-1, *[1] * (x.ndim - 2)) for v in parameters)
    x, epsilon = x.astype(np.float64), case.attributes.get("epsilon", 1e-5)
    if statistics or x.size == 0:
        mean, variance = statistics or (0, 1)
        return (x - mean) / np.sqrt(variance + epsilon) * scale + bias
    groups = x.reshape(len(x), case.attributes["num_groups"], -1)
    groups = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + epsilon)
    return groups.reshape(x.shape) * scale + bias


@corrects("Gemm")
def gemm(case, a, b, c=0):
    """The reference takes integers through float64."""
    if is_float(a.dtype):
        return NotImplemented
    return (a.T if case.attributes["transA"] else a) @ (b.T if case.attributes["transB"] else b) + c


@corrects("Softsign")
def softsign(case, x):
    """The reference fails on a scalar."""
    return x / (1 + np.abs(x))


@corrects("MeanVarianceNormalization")
def standardized(case, x):
    """The reference lacks the older opset, and float64."""
    axes, x = tuple(case.attributes.get("axes", [0, 2, 3])), x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / (x.std(axes, keepdims=True) + 1e-9)


@corrects("PRelu")
def prelu(case, x, slope):
    """The reference also multiplies a zero by the slope."""
    return np.where(x < 0, x * slope, x)


@corrects("Mean")
def elementwise_mean(case, *terms):
    """The reference only broadcasts to the first operand."""
    return sum(terms) / len(terms)


@corrects("Gelu")
def gelu(case, x):
    """The reference cannot run its function body."""
    if case.attributes.get("approximate") == "tanh":
        return x * 0.5 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x * 0.5 * (1 + np.vectorize(math.erf, [np.float64])(x / math.sqrt(2)))


@corrects("ReduceLogSumExp")
def log_sum_exp(case, x, axes=None):
    """The reference gives NaN where all terms are -inf."""
    axes = case.attributes.get("axes", axes)
    if axes is None and case.attributes.get("noop_with_empty_axes"):
        return x
    axes = None if axes is None else tuple(axes)
    terms = x.astype(np.float64)
    largest = np.nan_to_num(np.max(terms, axes, keepdims=True, initial=-np.inf), posinf=0, neginf=0)
    sums = np.log(np.sum(np.exp(terms - largest), axes, keepdims=True)) + largest
    return sums if case.attributes["keepdims"] else np.squeeze(sums, axes)


@corrects("ReduceMax")
def largest(case, x, axes=None):
    """The reference takes the largest of no booleans to be true."""
    return np.zeros_like(by_reference(case)[0]) if x.dtype == bool and x.size == 0 else NotImplemented


@corrects("ReduceMean")
def mean(case, x, axes=None):
    """The reference divides integers as floats. The mean of no integers is not said, and we make it 0."""
    axes = case.attributes.get("axes", axes)
    if is_float(x.dtype) or (axes is None and case.attributes.get("noop_with_empty_axes")):
        return NotImplemented
    sums = np.sum(x, None if axes is None else tuple(axes), x.dtype, keepdims=bool(case.attributes["keepdims"]))
    return np.sign(sums) * (np.abs(sums) // max(1, x.size // max(1, sums.size)))


@corrects("QuantizeLinear DequantizeLinear")
def quantization(case, x, scale, zero):
    """The reference overflows int32 before it saturates, and lacks the older opsets."""
    sizes = [1] * x.ndim
    sizes[case.attributes.get("axis", 0)] = scale.size
    scale, offset = scale.reshape(sizes), zero.reshape(sizes).astype(np.float64)
    if case.op == "DequantizeLinear":
        return (x - offset) * scale
    return saturated(np.rint(x / scale) + offset, zero.dtype)


@corrects("Gather GatherElements")
def gather(case, x, indices):
    """The reference loses the shape of an empty result."""
    return (np.take if case.op == "Gather" else np.take_along_axis)(x, indices, case.attributes["axis"])


@corrects("ScatterElements ScatterND")
def scatter(case, x, indices, updates):
    """The reference's max and min drop a NaN."""
    combine = {"max": np.maximum, "min": np.minimum}.get(case.attributes.get("reduction"))
    if not combine:
        return NotImplemented
    places = [indices[:, 0]] if case.op == "ScatterND" else list(np.indices(indices.shape))
    if case.op == "ScatterElements":
        places[case.attributes["axis"]] = indices
    y = x.copy()
    combine.at(y, tuple(places), updates)
    return y


@corrects("OneHot")
def one_hot(case, indices, depth, values):
    """The reference wraps indices that are out of range, and computes with values that it should only copy."""
    depth, indices = int(depth), indices.astype(np.int64)[..., None]
    is_on = (indices == np.arange(depth)) | (indices == np.arange(-depth, 0))
    return np.moveaxis(values[is_on.astype(int)], -1, case.attributes["axis"])


@corrects("Pad")
def pad(case, x, pads, value=None, axes=None):
    """The reference cannot remove elements."""
    amounts = np.zeros([x.ndim, 2], int)
    amounts[range(x.ndim) if axes is None else axes] = pads.reshape(2, -1).T
    x = x[*(slice(max(0, -first), size + min(0, last)) for (first, last), size in zip(amounts, x.shape, strict=True))]
    mode = case.attributes["mode"]
    filler = {"constant_values": np.zeros((), x.dtype) if value is None else value} if mode == "constant" else {}
    return np.pad(x, np.maximum(amounts, 0), mode, **filler)


@corrects("Shape")
def shape(case, x):
    """The reference does not clamp a negative start or end."""
    return np.array(x.shape[case.attributes.get("start") : case.attributes.get("end")], np.int64)


@corrects("Slice")
def sliced(case, x, starts, ends, axes, steps=None):
    """Going backwards from before the first element, the text clamps the start to 0, and NumPy takes nothing."""
    for i, axis in enumerate(axes):
        start = max(int(starts[i]), -x.shape[axis])
        x = x.take(np.arange(x.shape[axis])[start : ends[i] : 1 if steps is None else steps[i]], axis)
    return x


@corrects("Squeeze Unsqueeze")
def ones(case, x, axes=None):
    """Before opset 13, the reference takes the axes one by one."""
    axes = case.attributes.get("axes", axes)
    return (np.squeeze if case.op == "Squeeze" else np.expand_dims)(x, None if axes is None else tuple(axes))


@corrects("Unique")
def unique(case, x):
    """Unsorted, the reference takes the values from the wrong axis."""
    axis = case.attributes.get("axis")
    slices = x.ravel().tolist() if axis is None else [tuple(part.ravel().tolist()) for part in np.moveaxis(x, axis, 0)]
    kinds = (sorted if case.attributes["sorted"] else list)(dict.fromkeys(slices))
    first = np.array([slices.index(kind) for kind in kinds], np.int64)
    return x.take(first, axis), first, [kinds.index(part) for part in slices], [slices.count(kind) for kind in kinds]


@corrects("Attention RoiAlign")
def respelt(case, *inputs):
    """The reference is right on another spelling of the same node."""
    given, inputs, opset = dict(case.attributes), list(inputs), max(case.opset, 22)
    if case.op == "RoiAlign":
        given.setdefault("coordinate_transformation_mode", "output_half_pixel")
    elif case.op == "Attention":
        # With is_causal it multiplies a boolean mask by -inf, and it caps the scores that are shown before the cap.
        if len(inputs) > 3 and inputs[3] is not None and inputs[3].dtype == bool:
            inputs[3] = np.where(inputs[3], 0, -np.inf).astype(inputs[0].dtype)
        if case.outputs == 4 and given["qk_matmul_output_mode"] == 0 and "softcap" in given:
            uncapped = by_reference(replace(case, inputs=inputs, attributes=given | {"softcap": 0.0}))
            return *by_reference(replace(case, inputs=inputs))[:3], uncapped[3]
    return by_reference(replace(case, inputs=inputs, attributes=given, opset=opset))


@corrects("Resize")
def resize(case, x, roi=None, scales=None, sizes=None):
    """The reference uses a fractional length where the text has `length_resized`, which differs with scales. It puts a
    single pytorch_half_pixel at -0.5 for 0, and its rounding tips coordinates between neighbours. These are exact."""
    given, half = case.attributes, Fraction(1, 2)
    axes = [axis % x.ndim for axis in given.get("axes", range(x.ndim))]
    if sizes is None:
        factors = [Fraction(float(scale)) for scale in scales]
    else:
        factors = [Fraction(int(size), x.shape[axis]) for size, axis in zip(sizes, axes, strict=True)]
        if "keep_aspect_ratio_policy" in given:
            factors = [(min if given["keep_aspect_ratio_policy"] == "not_larger" else max)(factors)] * len(axes)
    is_outside = np.zeros([1] * x.ndim, bool)
    for i, (axis, scale) in enumerate(zip(axes, factors, strict=True)):
        length, last = x.shape[axis], x.shape[axis] - 1
        resized = math.floor(length * scale + (0 if sizes is None else half))
        crops = given["coordinate_transformation_mode"] == "tf_crop_and_resize"
        start, end = map(Fraction, roi[i :: len(axes)].tolist()) if crops else (0, 1)
        places = []
        for at in range(resized):
            centered, share = (at + half) / scale - half, Fraction(at, resized - 1) if resized > 1 else None
            choices = {
                "half_pixel": centered,
                "half_pixel_symmetric": centered + length * half * (1 - resized / (length * scale)),
                "pytorch_half_pixel": 0 if share is None else centered,
                "align_corners": (share or 0) * last,
                "asymmetric": at / scale,
                "tf_crop_and_resize": (start + (half if share is None else share) * (end - start)) * last,
            }
            places.append(choices[given["coordinate_transformation_mode"]])
        beyond = np.array([crops and not 0 <= place <= last for place in places], bool)
        is_outside = is_outside | beyond.reshape([-1 if other == axis else 1 for other in range(x.ndim)])
        if given["mode"] == "nearest":
            x = x.take(np.array([min(max(nearest(place, given), 0), last) for place in places], int), axis)
        else:
            weights = np.reshape([interpolation(float(place), length, scale, given) for place in places], [-1, length])
            x = np.moveaxis(np.tensordot(weights, x.astype(np.float64), [1, axis]), 0, axis)
    return np.where(is_outside, np.array(given.get("extrapolation_value", 0)).astype(x.dtype), x)


def nearest(place, given):
    half = Fraction(1, 2)
    rounded = {"round_prefer_floor": math.ceil(place - half), "round_prefer_ceil": math.floor(place + half)}
    return (rounded | {"floor": math.floor(place), "ceil": math.ceil(place)})[given["nearest_mode"]]


def interpolation(place, length, scale, given):
    """The weight of each element of an axis."""
    neighbours = np.arange(-40, length + 40)
    d, a = np.abs(neighbours - place) * (min(1, float(scale)) if given.get("antialias") else 1), -0.75
    cubic = np.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4) * (d < 2))
    weights = cubic if given["mode"] == "cubic" else np.maximum(1 - d, 0)
    if given.get("exclude_outside"):
        weights = weights * (neighbours >= 0) * (neighbours < length)
    return np.bincount(neighbours.clip(0, length - 1), weights / weights.sum())


@corrects("GridSample")
def grid_sample(case, x, grid):
    """The reference has its coordinates in float32. It also clamps them, where PyTorch, to which the text refers,
    repeats the border around the input."""
    given, margin = case.attributes, 20
    if given["mode"] == "nearest":
        return by_reference(replace(case, opset=22))
    mirrored = "reflect" if given["align_corners"] else "symmetric"
    padding = {"zeros": "constant", "border": "edge", "reflection": mirrored}[given["padding_mode"]]
    padded = np.pad(x.astype(np.float64), [(0, 0)] * 2 + [(margin, margin)] * (x.ndim - 2), padding)
    y = np.zeros([*x.shape[:2], *grid.shape[1:-1]])
    for image, *point in np.ndindex(grid.shape[:-1]):
        sample = padded[image]
        for coordinate, length in zip(grid[image, *point].tolist(), x.shape[:1:-1], strict=True):
            place = margin + (length - 1 + coordinate * (length - given["align_corners"])) / 2
            sample = sample @ interpolation(place, length + 2 * margin, 1, {"mode": given["mode"].removeprefix("bi")})
        y[image, :, *point] = sample
    return y
