"""Every MindSpore rule, stepped and exported, against NumPy and PyTorch. All cases share one graph and one run."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from core.lower.mindspore_text import Graph

rng = np.random.default_rng(0)
torch.manual_seed(0)
T = torch.from_numpy
CASES = []


def floats(*shape):
    return np.asarray(rng.standard_normal(shape), np.float32)


def ints(values):
    return np.array(values, np.int32)


def case(op, operands, expected, **attributes):
    """A list as `expected` holds the leading results of a tuple."""
    CASES.append((op, operands, attributes, expected))


x, y, row = floats(2, 3, 4), floats(2, 3, 4), floats(4)
positive = np.abs(x) + 0.5
image = floats(2, 4, 7, 8)
channels = floats(4)
i, j = ints([7, -7, 7, -7, 6]), ints([2, 2, -2, -2, 6])


def nhwc(array):
    return np.ascontiguousarray(np.asarray(array).transpose(0, 2, 3, 1))


def structure():
    for op in ["StopGradient", "TensorMove", "Identity"]:
        case(op, [x], x)
    case("Constant", [], ints([1, 2]), value="Tensor(shape=[2], dtype=Int32, value=[1 2])")
    case("Depend", [x, y], x)
    case("Load", [x, "U"], x)
    case("MakeTuple", [x, y], [x, y])
    case("MakeList", [x, y], [x, y])
    case("TupleGetItem", [[x, y], 1], y)
    case("ListGetItem", [[x, y], -2], x)
    case("Switch", [np.array(False), x, y], y)
    case("Switch", [True, x, y], x)
    case("SwitchLayer", [ints(-1), [x, y, positive]], positive)
    case("Cond", [np.array([2.0], np.float32), False], True)
    case("Shape", [x], [2, 3, 4])
    case("TensorShape", [x], np.array([2, 3, 4], np.int64))
    case("Rank", [x], 3)
    case("TupleToTensor", [(1, 2), "Float32"], np.array([1, 2], np.float32))
    case("ScalarToTensor", [2.5, 42], np.array(2.5, np.float16))
    case("TensorToScalar", [ints([5])], 5)
    numbers = {"Add": -5, "Sub": -9, "Mul": -14, "FloorDiv": -4, "Mod": 1}
    for op, expected in (numbers | {"Lt": True, "Le": True, "Gt": False, "Ge": False, "Eq": False}).items():
        case("Scalar" + op, [-7, 2], expected)
        case("Scalar" + op, [np.array(-7), 2], expected)


def elementwise():
    big = x * 4
    unary = {"ReLU": F.relu, "ReLU6": F.relu6, "Sigmoid": torch.sigmoid, "Tanh": torch.tanh, "Abs": torch.abs}
    unary |= {"Neg": torch.neg, "Exp": torch.exp, "Square": torch.square, "Erf": torch.erf, "Floor": torch.floor}
    unary |= {"Ceil": torch.ceil, "Sin": torch.sin, "Cos": torch.cos, "Softplus": F.softplus, "SiLU": F.silu}
    unary |= {"HSigmoid": F.hardsigmoid, "HSwish": F.hardswish, "ZerosLike": torch.zeros_like}
    unary |= {"OnesLike": torch.ones_like, "GeLU": lambda t: F.gelu(t, approximate="tanh")}
    for op, function in unary.items():
        case(op, [big], function(T(big)))
    for op in ["Log", "Sqrt", "Rsqrt", "Reciprocal"]:
        case(op, [positive], getattr(torch, op.lower())(T(positive)))
    case("ReLUV2", [x], [np.maximum(x, 0), (x > 0).astype(np.uint8)])
    case("PReLU", [image, channels], F.prelu(T(image), T(channels)))
    case("Softmax", [x], T(x).softmax(-1))
    case("PrimFunc_Softmax", [x, (1,)], T(x).softmax(1))
    case("LogSoftmax", [x], T(x).log_softmax(0), axis=0)
    binary = {"Add": np.add, "TensorAdd": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
    binary |= {"RealDiv": np.divide, "Maximum": np.maximum, "Minimum": np.minimum}
    for op, function in (binary | {"FloorDiv": np.floor_divide, "FloorMod": np.mod}).items():
        case(op, [x, row], function(x, row))
    compare = {"Equal": np.equal, "NotEqual": np.not_equal, "Less": np.less, "LessEqual": np.less_equal}
    compare |= {"Greater": np.greater, "GreaterEqual": np.greater_equal}
    for op, function in (compare | {"FloorDiv": np.floor_divide, "FloorMod": np.mod}).items():
        case(op, [i, j], function(i, j))
    case("Pow", [positive, y], positive**y)
    case("S-Prim-Mul", [i, 0.5], (i * 0.5).astype(np.float32))
    case("PrimFunc_AddExt", [x, y, 3], x + 3 * y)
    case("PrimFunc_SubExt", [x, y, 0.5], x - 0.5 * y)
    case("LogicalAnd", [x > 0, y > 0], (x > 0) & (y > 0))
    case("LogicalOr", [x > 0, y > 0], (x > 0) | (y > 0))
    case("LogicalNot", [x > 0], x <= 0)
    case("AddN", [[i, j, i]], i + j + i)
    case("Select", [x > y, x, y], np.maximum(x, y))
    case("Cast", [big, "Int32"], big.astype(np.int32))
    case("PrimFunc_Cast", [i - 6, 30], i != 6)
    case("Cast", [x], x.astype(np.float16), dst_type="F16")


def windows():
    w, grouped, t = floats(6, 4, 3, 2), floats(6, 2, 3, 3), T(image)
    case("Conv2D", [image, w], F.conv2d(t, T(w), stride=(2, 1)), stride=(1, 1, 2, 1), pad_mode=2)
    padded = F.conv2d(F.pad(t, (3, 4, 1, 2)), T(grouped), groups=2, dilation=2)
    case("Conv2D", [image, grouped], padded, pad_mode="pad", pad=(1, 2, 3, 4), group=2, dilation=(1, 1, 2, 2))
    same = F.conv2d(F.pad(t, (0, 1, 1, 1)), T(grouped), groups=2, stride=2)
    case("Conv2D", [image, grouped], same, pad_mode='"SAME"', stride=(1, 1, 2, 2), group=2)
    case("Conv2D", [nhwc(image), nhwc(w)], nhwc(F.conv2d(t, T(w))), format="NHWC")
    back = floats(4, 5, 3, 3)
    transposed = F.conv_transpose2d(t, T(back), stride=2, padding=1, output_padding=(1, 0))
    case("Conv2DTranspose", [image, back, (2, 5, 14, 15)], transposed, stride=(1, 1, 2, 2), pad_mode=0, pad=1)
    cropped = F.conv_transpose2d(t, T(back), stride=2)[:, :, :14, :16]
    case("Conv2DBackpropInput", [image, back, (2, 5, 14, 16)], cropped, stride=2, pad_mode="same")
    window = {"kernel_size": (1, 1, 3, 2), "strides": (1, 1, 2, 3)}
    case("MaxPool", [image], F.max_pool2d(t, (3, 2), (2, 3)), pad_mode="VALID", **window)
    case("MaxPool", [image], F.max_pool2d(t, (3, 2), (2, 3), (1, 0)), pad_mode="SAME", **window)
    case("MaxPool", [nhwc(image)], nhwc(F.max_pool2d(t, (3, 2), (2, 3))), format="NHWC", **window)
    case("PrimFunc_AvgPool", [image, (3, 3), (1, 1), 1, 0], F.avg_pool2d(t, 3, 1, 1, count_include_pad=False))
    values, places = F.max_pool2d(t, 2, 2, return_indices=True)
    places = (places + torch.arange(4).view(4, 1, 1) * 56).int()
    case("MaxPoolWithArgmax", [image], [values, places], kernel_size=(1, 2, 2, 1), strides=(1, 2, 2, 1))
    case("ResizeNearestNeighbor", [image], F.interpolate(t, (14, 5)), size=(14, 5))
    case("PrimFunc_ResizeNearestNeighbor", [image, (5, 3), False, True], F.interpolate(t, (5, 3), mode="nearest-exact"))
    case("ResizeBilinearV2", [image, (9, 11)], F.interpolate(t, (9, 11), mode="bilinear"), half_pixel_centers=True)
    aligned = F.interpolate(t, (9, 11), mode="bilinear", align_corners=True)
    case("ResizeBilinearV2", [image, ints([9, 11])], aligned, align_corners=True)


@torch.no_grad()
def lstm(layers, directions, sums_biases):
    module = torch.nn.LSTM(4, 5, layers, bidirectional=directions == 2)
    state = floats(layers * directions, 3, 5), floats(layers * directions, 3, 5)
    out, (h, c) = module(T(x), tuple(map(T, state)))
    parts = [p.flatten() for name, p in module.named_parameters() if name.startswith("weight")]
    biases = [p for name, p in module.named_parameters() if name.startswith("bias")]
    flat = torch.cat(parts + ([sum(biases)] if sums_biases else biases)).view(-1, 1, 1).numpy()
    sizes = {"input_size": 4, "hidden_size": 5, "num_layers": layers, "bidirectional": directions == 2}
    case("LSTM", [x, *state, flat], [out, h, c], **sizes)


def layers():
    a, b, t = floats(3, 4), floats(5, 4), T(image)
    case("BiasAdd", [image, channels], image + channels[:, None, None])
    case("PrimFunc_BiasAdd", [nhwc(image), channels, 1], nhwc(image) + channels)
    case("MatMul", [a, b], a @ b.T, transpose_b=True)
    case("PrimFunc_MatMul", [a, a, True, False], a.T @ a)
    case("BatchMatMul", [x, y], x.transpose(0, 2, 1) @ y, transpose_a=True)
    case("Dense", [x, b, b[:, 0].copy()], x @ b.T + b[:, 0])
    case("Dense", [x, b, None], x @ b.T)
    scale, bias, mean, variance = floats(4), floats(4), floats(4), np.abs(floats(4))
    state = [scale, bias, mean, variance]
    normed = F.batch_norm(t, T(mean), T(variance), T(scale), T(bias), eps=0.125)
    case("BatchNorm", [image, *state], [normed], epsilon=0.125)
    case("PrimFunc_BatchNorm", [nhwc(image), *state, False, 0.125, 0.1, 1], [nhwc(normed)])
    case("BatchNorm", [image, *state], [F.batch_norm(t, None, None, T(scale), T(bias), True)], is_training=True)
    moments = [x.mean(-1, keepdims=True), x.var(-1, keepdims=True)]
    expected = [F.layer_norm(T(x), [4], T(scale), T(bias), 1e-7), *moments]
    case("LayerNorm", [x, scale, bias], expected, begin_norm_axis=-1, begin_params_axis=-1)
    case(
        "PrimFunc_LayerNorm", [x, scale, bias, 1, 2, 0.5], [F.layer_norm(T(x), [3, 4], eps=0.5).numpy() * scale + bias]
    )
    inverse = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + np.float32(1e-6))
    case("RmsNorm", [x, scale], [F.rms_norm(T(x), [4], T(scale), 1e-6), inverse])
    case("Dropout", [x, "U"], [x, np.ones_like(x)], keep_prob=1.0)
    lstm(1, 1, sums_biases=True)
    lstm(2, 2, sums_biases=False)
    labels = ints([3, 0, 1])
    hot, logits = np.eye(4, dtype=np.float32)[labels], T(a).clone().requires_grad_()
    loss = F.cross_entropy(logits, T(labels).long(), reduction="none")
    loss.mean().backward()
    case("SparseSoftmaxCrossEntropyWithLogits", [a, labels], loss.mean().detach())
    case("SparseSoftmaxCrossEntropyWithLogits", [a, labels], logits.grad, is_grad=True)
    case("SoftmaxCrossEntropyWithLogits", [a, hot], [loss.detach(), logits.grad * 3])


def shapes():
    case("Reshape", [x, (4, -1)], x.reshape(4, -1))
    case("Reshape", [x, [ints(6), 4]], x.reshape(6, 4))
    case("Reshape", [x[:0], (3, 0)], x[:0].reshape(3, 0))
    case("Flatten", [x], x.reshape(2, 12))
    case("ExpandDims", [x, -1], x[..., None])
    case("Squeeze", [x[:1, :, :1]], x[0, :, 0], axis=())
    case("PrimFunc_Squeeze", [x[:1, :, :1], (-1,)], x[:1, :, 0])
    case("Transpose", [x, (-1, 0, 1)], x.transpose(2, 0, 1))
    case("PrimFunc_Concat", [[x, y], 1], np.concatenate([x, y], 1))
    case("Concat", [x, y, x], np.concatenate([x, y, x], 2), axis=2)
    case("Stack", [[x, y]], np.stack([x, y], -1), axis=-1)
    case("Split", [x], np.split(x, 2, 2), axis=2, output_num=2)
    picks = ints([[2, 0], [1, 1]])
    case("Gather", [x, picks, 1], x[:, picks])
    case("PrimFunc_Gather", [x, picks, 2, 1], np.stack([x[n][:, picks[n]] for n in range(2)]))
    case("GatherD", [x[0], 1, picks], np.take_along_axis(x[0, :2], picks, 1))
    case("GatherNd", [x, picks % 2], x[[0, 1], [0, 1]])
    case("StridedSlice", [x, (1, 0, 3), (2, 3, 0), (1, 2, -1)], x[1:2, 0:3:2, 3:0:-1])
    case(
        "StridedSlice",
        [x, (0, -1, 0), (1, 0, 2), (1, 1, -1)],
        x[:, -1, ::-1],
        begin_mask=5,
        end_mask=5,
        shrink_axis_mask=2,
    )
    case(
        "PrimFunc_StridedSlice",
        [image, (1, 0, 0, 2, 0), (2, 0, 0, 5, 0), (1,) * 5, 0, 0, 4, 18, 1],
        image[1, None, ..., 2:5, None],
    )
    case("StridedSlice", [x, ints([0, 1]), ints([1, 3]), (1, 1)], x[:1, 1:3])
    case("Slice", [x, (1, 0, 1), (1, -1, 2)], x[1:, :, 1:3])
    case("Slice", [x, ints([0, 1, 1]), ints([-1, 1, 2])], x[:, 1:2, 1:3])
    case("Tile", [x, (2, 1, 1, 2)], np.tile(x, (2, 1, 1, 2)))
    case("Tile", [x, (2,)], np.tile(x, 2))
    case("BroadcastTo", [x[:, :1]], np.broadcast_to(x[:, :1], (5, 2, 3, 4)), shape=(5, -1, 3, -1))
    case("Pad", [x], np.pad(x, ((0, 1), (2, 0), (3, 4))), paddings=((0, 1), (2, 0), (3, 4)))
    on, off, classes = np.array(2, np.float32), np.array(-1, np.float32), ints([0, 2, -1, 3])
    hot = np.where(classes[:, None] == np.arange(3), on, off)
    case("OneHot", [classes, 3, on, off], hot)
    case("PrimFunc_OneHot", [classes, 3, on, off, 0], hot.T)


def reductions():
    for op in ["Sum", "Mean", "Max", "Min", "Prod"]:
        function = getattr(np, op.lower())
        case("Reduce" + op, [x, ()], function(x))
        case("Reduce" + op, [x, (0, -1)], function(x, (0, -1), keepdims=True), keep_dims=True)
    case("PrimFunc_ReduceSum", [x, 1, False, False], x.sum(1))
    case("PrimFunc_ReduceSum", [x, (), False, True], x)
    case("Argmax", [x], x.argmax(-1).astype(np.int32))
    case("PrimFunc_Argmin", [x, 1, 35], x.argmin(1))
    case("ArgMaxWithValue", [x], [x.argmax(0).astype(np.int32), x.max(0)])
    lowest = [x.argmin(1, keepdims=True).astype(np.int32), x.min(1, keepdims=True)]
    case("ArgMinWithValue", [x], lowest, axis=1, keep_dims=True)


for group in [structure, elementwise, windows, layers, shapes, reductions]:
    group()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The graph of all cases, its inputs, and the name of its result."""
    folder = tmp_path_factory.mktemp("rules")
    graph = Graph()
    result = graph.add("MakeTuple", *[graph.add(op, *operands, **attributes) for op, operands, attributes, _ in CASES])
    (folder / "net.ir").write_text(graph.text(result))
    np.savez(folder / "inputs.npz", **graph.inputs)
    return folder, graph.inputs, result[1:]


@pytest.fixture(scope="module")
def stepped(graphloupe, source):
    folder = source[0]
    graphloupe("run", folder / "net.ir", "--inputs", folder / "inputs.npz", "--save", folder / "outputs.npz")
    return dict(np.load(folder / "outputs.npz"))


@pytest.fixture(scope="module")
def exported(graphloupe, source):
    folder, inputs, _ = source
    graphloupe("convert", folder / "net.ir", "-o", folder / "net.onnx", "--inputs", folder / "inputs.npz")
    onnx.checker.check_model(folder / "net.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "net.onnx")
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


def check(results, name, expected):
    if isinstance(expected, list):
        for index, item in enumerate(expected):
            check(results, f"{name}.{index}", item)
        return
    actual, wanted = results[name], np.asarray(expected)
    assert actual.shape == wanted.shape
    assert isinstance(expected, int) or actual.dtype == wanted.dtype
    np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("way", ["stepped", "exported"])
@pytest.mark.parametrize("index", range(len(CASES)), ids=[entry[0] for entry in CASES])
def test_rule(request, source, way, index):
    check(request.getfixturevalue(way), f"{source[2]}.{index}", CASES[index][3])


def test_every_documented_primitive_has_a_case():
    page = (Path(__file__).parents[3] / "docs/formats/mindspore.md").read_text()
    table = page.split("### Primitives")[1].split("\n\n")[1]
    documented = set(re.findall(r"`(\w+)`", table))
    with_own_tests = {"Partial", "UpdateState", "Assign", "AssignAdd", "AssignSub"}
    assert documented - with_own_tests == {re.sub("^(PrimFunc_|S-Prim-)", "", entry[0]) for entry in CASES}
