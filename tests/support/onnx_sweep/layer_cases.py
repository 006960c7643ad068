"""Cases for the layers of networks: windows, normalisations, resampling, recurrence, attention and losses."""

import numpy as np
from support.onnx_sweep.arithmetic_cases import quantized, with_quantization
from support.onnx_sweep.draw import draws, is_float


def sliding(d):
    """The spatial sizes of an input, and the attributes of a window that fits it."""
    rank = d.pick(1, 2, 2, 3)
    kernel = d.between(1, 3, rank)
    dilations = d.maybe(d.between(1, 2, rank)) if "dilations" in d.schema.attributes else None
    extents = [(size - 1) * step + 1 for size, step in zip(kernel, dilations or [1] * rank, strict=True)]
    auto_pad = d.pick(None, None, None, "SAME_UPPER", "SAME_LOWER", "VALID")
    pads = None if auto_pad else [d.between(0, size - 1) for size in kernel * 2]
    window = {"kernel_shape": kernel, "strides": d.maybe(d.between(1, 3, rank)), "dilations": dilations}
    return [extent + d.between(0, 4) for extent in extents], window | {"auto_pad": auto_pad, "pads": pads}


@draws("AveragePool LpPool MaxPool")
def pool(d):
    sizes, window = sliding(d)
    options = {"ceil_mode": d.flag(), "count_include_pad": d.flag(), "p": d.between(1, 3), "storage_order": d.flag()}
    outputs = d.between(1, 2) if d.op == "MaxPool" else 1
    return d.case(d.values([d.batch(), d.between(1, 2), *sizes]), **window, **options, outputs=outputs)


@draws("GlobalAveragePool GlobalLpPool GlobalMaxPool")
def global_pool(d):
    return d.case(d.values([d.batch(), 2, *d.between(1, 6, d.between(1, 3))]), p=d.between(1, 3))


@draws("MaxUnpool")
def unpool(d):
    shape, kernel = [1, 2, *d.between(1, 3, 2)], d.between(1, 3, 2)
    full = [1, 2, shape[2] * kernel[0], shape[3] * kernel[1]]
    places = d.random.permutation(np.prod(full))[: np.prod(shape)].reshape(shape)
    return d.case(d.values(shape), places, d.maybe(full), kernel_shape=kernel, strides=kernel)


@draws("Conv ConvInteger QLinearConv")
def convolution(d):
    (sizes, window), group = sliding(d), d.between(1, 2)
    inputs, outputs = d.between(1, 2, 2)
    shape, filters = [d.batch(), inputs * group, *sizes], [outputs * group, inputs, *window["kernel_shape"]]
    if d.op == "Conv":
        return d.case(d.values(shape), d.plain(filters), d.maybe(d.values(filters[:1])), **window, group=group)
    if d.op == "QLinearConv":
        return d.case(*with_quantization(d, shape, filters), **window, group=group)
    other = d.dtype_of(1)
    zeros = d.maybe(quantized(d, [], d.dtype)), d.maybe(quantized(d, d.pick([], filters[:1]), other))
    return d.case(quantized(d, shape, d.dtype), quantized(d, filters, other), *zeros, **window, group=group)


@draws("ConvTranspose")
def transposed_convolution(d):
    (sizes, window), group = sliding(d), d.between(1, 2)
    inputs, outputs = d.between(1, 2, 2)
    x, w = d.values([d.batch(), inputs * group, *sizes]), d.plain([inputs * group, outputs, *window["kernel_shape"]])
    extra = d.maybe([d.between(0, stride - 1) for stride in window["strides"] or [1] * len(sizes)])
    return d.case(x, w, d.maybe(d.plain([outputs * group])), **window, group=group, output_padding=extra)


@draws("Col2Im")
def columns_to_image(d):
    block, strides, dilations = d.between(1, 2, 2), d.between(1, 2, 2), d.between(1, 2, 2)
    image, pads = d.between(3, 5, 2), d.between(0, 1, 4)
    counts = (np.add(image, pads[:2]) + pads[2:] - np.multiply(dilations, np.subtract(block, 1)) - 1) // strides + 1
    x = d.values([d.between(1, 2), 2 * np.prod(block), np.prod(counts)], np.float32)
    return d.case(x, image, block, strides=strides, dilations=dilations, pads=pads)


@draws("BatchNormalization InstanceNormalization GroupNormalization")
def by_channel(d):
    channels = d.pick(2, 4)
    x = d.values([d.batch(), channels, *d.between(3, 6, d.between(1, 2))])
    statistics = [d.plain([channels]), np.abs(d.plain([channels]))] if d.op == "BatchNormalization" else []
    return d.case(x, d.plain([channels]), d.plain([channels]), *statistics, epsilon=d.maybe(0.01), num_groups=2)


@draws("LayerNormalization RMSNormalization")
def by_layer(d):
    shape = [*d.shape(0, 2), d.pick(5, 8, 19)]
    axis = d.axis(shape)
    scale = d.plain(d.broadcasting_to(shape[axis:]))
    return d.case(d.values(shape), scale, B=d.maybe(d.plain(scale.shape)), axis=axis, epsilon=d.maybe(0.01))


@draws("LRN MeanVarianceNormalization")
def across_channels(d):
    x = d.values([d.batch(), d.between(1, 5), *d.between(2, 4, 2)])
    return d.case(x, size=d.between(1, 5), alpha=0.5, bias=d.maybe(2.0), axes=d.pick(None, [2, 3], [1, 2, 3], [-1, -2]))


@draws("Resize")
def resize(d):
    shape = [1, d.between(1, 2), *d.between(1, 7, 2)]
    mode = d.pick("nearest", "linear", "cubic") if is_float(d.dtype) else "nearest"
    transforms = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    transform = d.pick(*transforms, *["half_pixel_symmetric"] * (d.opset >= 19))
    axes = d.pick(None, [2, 3], [-1, -2]) if d.opset >= 18 else None
    kept = [] if axes else shape[:2]
    crops = transform == "tf_crop_and_resize"
    roi = [0] * len(kept) + [0.125, -0.25] + [1] * len(kept) + [0.75, 1.125] if crops else []
    scales = [1] * len(kept) + [d.pick(0.5, 0.75, 1, 1.25, 2, 3) if min(shape[2:]) > 1 else 2 for _ in range(2)]
    sizes = kept + d.between(1, 9, 2) if crops or d.flag() else None
    # Which neighbours with a weight of zero are read, and so pass on a NaN, is not said.
    x = d.values(shape) if mode == "nearest" else d.plain(shape)
    needs_all = d.opset < 13
    return d.case(
        x,
        np.float32(roi) if roi or needs_all else None,
        np.float32([] if sizes else scales) if needs_all or not sizes else None,
        sizes,
        mode=mode,
        coordinate_transformation_mode=transform,
        nearest_mode=d.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        exclude_outside=d.flag() if mode == "cubic" else None,
        antialias=d.flag() if mode != "nearest" else None,
        keep_aspect_ratio_policy=d.pick(None, "not_larger", "not_smaller") if axes and sizes else None,
        extrapolation_value=d.maybe(1.0),
        axes=axes,
    )


@draws("GridSample")
def grid_sample(d):
    rank, dtype = d.pick(2, 2, 3 if d.opset >= 20 else 2), d.pick(np.float32, np.float32, np.float64, np.float16)
    modes = ["linear", "nearest", "cubic"] if d.opset >= 20 else ["bilinear", "nearest", "bicubic"]
    x, grid = d.plain([1, 2, *d.between(2, 4, rank)], dtype), d.plain([1, *d.between(1, 3, rank), rank], dtype)
    padding = d.pick("zeros", "border", "reflection")
    return d.case(x, grid, mode=d.pick(*modes[: 5 - rank]), padding_mode=padding, align_corners=d.flag())


@draws("AffineGrid")
def affine_grid(d):
    rank = d.between(2, 3)
    return d.case(d.plain([2, rank, rank + 1]), [2, 1, *d.between(2, 4, rank)], align_corners=d.flag())


@draws("RoiAlign")
def roi_align(d):
    corners = np.sort(d.random.uniform(-1, 7, [3, 2, 2]), 1).reshape(3, 4).astype(d.dtype)
    return d.case(
        d.plain([2, 2, 6, 5]),
        corners,
        d.between(0, 1, 3),
        mode=d.pick("avg", "max"),
        output_height=d.between(1, 3),
        output_width=d.between(1, 3),
        sampling_ratio=d.between(0, 2),
        coordinate_transformation_mode=d.pick("half_pixel", "output_half_pixel") if d.opset >= 16 else None,
    )


@draws("NonMaxSuppression")
def suppression(d):
    count = d.between(1, 8)
    boxes, scores = np.abs(d.plain([2, count, 4])), d.plain([2, 2, count])
    limits = [d.pick(0, 2, 2**40)], np.float32([0.2]), d.maybe(np.float32([0]))
    return d.case(boxes, scores, *limits, center_point_box=d.flag())


@draws("GRU LSTM RNN")
def recurrent(d):
    gates, hidden = {"RNN": 1, "GRU": 3, "LSTM": 4}[d.op], d.between(1, 3)
    steps, batch, width = d.between(1, 3, 3)
    direction = d.pick("forward", "reverse", "bidirectional")
    ways = 1 + (direction == "bidirectional")
    weights = d.plain([ways, gates * hidden, width]), d.plain([ways, gates * hidden, hidden])
    return d.case(
        d.values([steps, batch, width]),
        *weights,
        d.maybe(d.plain([ways, 2 * gates * hidden])),
        initial_h=d.maybe(d.plain([ways, batch, hidden])),
        hidden_size=hidden,
        direction=direction,
        sequence_lens=d.maybe(np.int32(d.between(1, steps, batch))),
        P=d.maybe(d.plain([ways, 3 * hidden])),
        clip=d.pick(None, None, 0.5),
        linear_before_reset=d.flag(),
        outputs=3 if d.op == "LSTM" else 2,
    )


@draws("Attention")
def attention(d):
    batch, shared, queries, keys = d.between(1, 2), d.between(1, 2), d.between(1, 4), d.between(1, 4)
    heads, past = shared * d.between(1, 2), d.pick(0, 0, 2)
    q, k, v = d.values([batch, heads, queries, 4]), d.plain([batch, shared, keys, 4]), d.plain([batch, shared, keys, 3])
    counts = {}
    if d.flag():
        q, k, v = (x.transpose(0, 2, 1, 3).reshape(batch, x.shape[2], -1) for x in (q, k, v))
        counts = {"q_num_heads": heads, "kv_num_heads": shared}
    mask_shape = [*d.pick([], [1, 1], [batch, 1], [batch, heads]), queries, past + keys]
    mask = d.pick(None, d.plain(mask_shape, bool), d.values(mask_shape))
    cache = [d.plain([batch, shared, past, 4]), d.plain([batch, shared, past, 3])] if past else []
    options = {"is_causal": d.flag(), "softcap": d.maybe(2.0), "scale": d.maybe(0.3)}
    outputs = d.pick(3, 4) if past else 1
    if not past and mask is not None and mask.ndim == 4 and len(mask) == batch:
        options["nonpad_kv_seqlen"] = d.maybe(d.between(1, keys, batch))
    return d.case(q, k, v, mask, *cache, **counts, **options, qk_matmul_output_mode=d.between(0, 3), outputs=outputs)


@draws("RotaryEmbedding")
def rotary(d):
    batch, steps, turned = d.between(1, 2), d.between(1, 3), d.pick(4, 8)
    positions = d.maybe(d.random.integers(0, 5, [batch, steps]))
    table = [batch, steps, turned // 2] if positions is None else [5, turned // 2]
    x = d.values(d.pick([batch, 2, steps, 8], [batch, steps, 16]))
    options = {"interleaved": d.flag(), "rotary_embedding_dim": turned, "num_heads": 2}
    return d.case(x, d.plain(table), d.plain(table), positions, **options)


@draws("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d):
    batch, classes, rest = d.between(1, 3), d.between(2, 4), d.between(1, 3, d.between(0, 2))
    labels, weights = d.random.integers(0, classes, [batch, *rest]), d.maybe(np.abs(d.plain([classes])))
    options = {"reduction": d.pick("none", "sum", "mean"), "ignore_index": d.maybe(1)}
    return d.case(d.values([batch, classes, *rest]), labels, weights, **options)
