"""Cases for the operators that work element by element, reduce or multiply."""

import numpy as np
from onnx import helper
from support.onnx_sweep.draw import DTYPES, draws, is_float


@draws(
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Cos Cosh Erf Exp Floor HardSwish IsNaN Log Mish Neg Not "
    "Reciprocal Relu Round Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Tan Tanh "
    "Celu Elu Gelu HardSigmoid IsInf LeakyRelu Selu Shrink Swish ThresholdedRelu"
)
def unary(d):
    # Older opsets allow these for integers, and do not say how to round.
    dtype = np.float32 if d.op in ("Erf", "Shrink") and not is_float(d.dtype) else d.dtype
    return d.case(
        d.values(d.shape(), dtype, extremes=True),
        **{name: d.maybe(d.pick(0.25, 1.5)) for name in ("alpha", "beta", "gamma", "bias", "lambd")},
        approximate=d.maybe("tanh"),
        detect_negative=d.flag(),
        detect_positive=d.flag(),
    )


def operands(d, count):
    shape = d.shape()
    return [d.values(d.broadcasting_to(shape), extremes=d.op not in ("Sum", "Mean")) for _ in range(count)]


@draws("Add And BitwiseAnd BitwiseOr BitwiseXor Equal Greater GreaterOrEqual Less LessOrEqual Mul Or Sub Xor")
def binary(d):
    return d.case(*operands(d, 2))


@draws("Max Mean Min Sum")
def variadic(d):
    return d.case(*operands(d, d.between(1, 3)))


@draws("Div Mod")
def division(d):
    a, b = operands(d, 2)
    if not is_float(d.dtype):
        # Neither a division by zero nor a quotient that overflows has a value.
        b[b == 0] = 3
        a[a == np.iinfo(d.dtype).min] += 1
    return d.case(a, b, fmod=1 if is_float(d.dtype) else d.flag())


@draws("Pow")
def power(d):
    shape = d.shape()
    exponent_dtype = d.dtype_of(1) if d.opset >= 12 else d.dtype
    if is_float(d.dtype):
        exponents = d.values if is_float(exponent_dtype) else d.plain
        return d.case(d.values(shape, extremes=True), exponents(d.broadcasting_to(shape), exponent_dtype))
    # Powers that fit the dtype, though not a double.
    highest = 22 if d.dtype == np.int64 and not is_float(exponent_dtype) else 10
    return d.case(d.plain(shape), d.random.integers(0, highest + 1, d.broadcasting_to(shape)).astype(exponent_dtype))


@draws("BitShift")
def shift(d):
    shape = d.shape()
    amounts = d.random.integers(0, 8 * d.dtype.itemsize, d.broadcasting_to(shape)).astype(d.dtype)
    return d.case(d.values(shape, extremes=True), amounts, direction=d.pick("LEFT", "RIGHT"))


@draws("PRelu")
def prelu(d):
    shape = d.shape()
    return d.case(d.values(shape), d.values(d.broadcasting_to(shape)))


@draws("Clip")
def clip(d):
    bounds = [d.maybe(d.values([])) for _ in range(2)]
    bounds = [None if bound is None or bound != bound else bound for bound in bounds]
    x = d.values(d.shape(), extremes=True)
    if is_float(d.dtype) and any(bound is None for bound in bounds):
        # For a bound that is left out, the text takes the largest finite number, and the function body infinity.
        x[np.isinf(x)] = 1
    return d.case(x, *bounds)


@draws("Where")
def where(d):
    shape, dtype = d.shape(), d.dtype_of(1)
    return d.case(d.plain(shape), *(d.values(d.broadcasting_to(shape), dtype, extremes=True) for _ in range(2)))


@draws("Cast CastLike")
def cast(d):
    to = d.dtype_of(0)
    x = d.values(d.shape(), extremes=True)
    if is_float(d.dtype) and to.kind in "iu":
        # A float outside the integer's range has no value.
        inside = (x.astype(np.float64) > np.iinfo(to).min) & (x.astype(np.float64) < np.iinfo(to).max)
        x = np.where(inside, x, np.ones_like(x))
    return d.case(x, to=helper.np_dtype_to_tensor_dtype(to), target_type=np.zeros(1, to))


@draws(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare"
)
def reduction(d):
    shape = d.shape()
    rounds = d.op in ("ReduceL2", "ReduceLogSum", "ReduceLogSumExp")
    dtype = DTYPES["tensor(float)"] if rounds and not is_float(d.dtype) else d.dtype
    x = d.values(shape, dtype, extremes=d.op in ("ReduceMax", "ReduceMin"))
    if d.op == "ReduceLogSum":
        x = np.abs(x)
    if d.op == "ReduceMean" and not is_float(dtype):
        # The sum must fit.
        x = np.asarray(x // 4096 if np.abs(x.astype(np.float64)).sum() > np.iinfo(dtype).max else x)
    axes = d.axes(shape) if shape and d.between(0, 3) else None
    return d.case(x, axes=axes, keepdims=d.flag(), noop_with_empty_axes=d.maybe(d.flag()))


@draws("ArgMax ArgMin")
def position(d):
    shape = d.shape(1)
    axis = d.axis(shape)
    shape[axis] = max(shape[axis], 1)
    return d.case(d.values(shape, extremes=True), axis=axis, keepdims=d.flag(), select_last_index=d.flag())


@draws("TopK")
def top(d):
    shape = d.shape(1)
    axis = d.axis(shape)
    k = d.between(min(1, shape[axis]), shape[axis])
    return d.case(d.values(shape, extremes=True), [k], axis=axis, largest=d.flag(), outputs=2)


@draws("Hardmax LogSoftmax Softmax LpNormalization")
def along_axis(d):
    shape = d.shape(1)
    return d.case(d.values(shape), axis=d.axis(shape), p=d.between(1, 2))


@draws("CumSum")
def running_sum(d):
    shape = d.shape(1)
    return d.case(d.values(shape), d.axis(shape), exclusive=d.flag(), reverse=d.flag())


@draws("MatMul")
def product(d):
    *batch, rows, inner, columns = d.shape(3, 5)
    a = d.pick([inner], *[[*d.broadcasting_to(batch), rows, inner]] * 3)
    b = d.pick([inner], *[[*d.broadcasting_to(batch), inner, columns]] * 3)
    return d.case(d.values(a), d.values(b))


@draws("Gemm")
def gemm(d):
    rows, inner, columns = d.shape(3, 3)
    flips = {"transA": d.flag(), "transB": d.flag()}
    a = d.values([inner, rows] if flips["transA"] else [rows, inner])
    b = d.values([columns, inner] if flips["transB"] else [inner, columns])
    c = d.maybe(d.values(d.broadcasting_to([rows, columns])))
    factors = {name: d.maybe(d.pick(0.5, 2.0)) for name in ("alpha", "beta") if is_float(d.dtype)}
    return d.case(a, b, c, **flips, **factors)


@draws("Einsum")
def einsum(d):
    equation = d.pick("ij,jk->ik", "ij->ji", "ii->i", "ij->", "bij,bkj->bik", "i,j", "...ij,...jk", "ij,ij->i", "kj,ji")
    sizes = dict(zip("bijk.", d.shape(5, 5), strict=True))
    terms = equation.split("->")[0].replace("...", ".").split(",")
    return d.case(*(d.values([sizes[letter] for letter in term]) for term in terms), equation=equation)


@draws("Det")
def determinant(d):
    size = d.between(1, 3)
    return d.case(d.plain([*d.shape(0, 2), size, size]))


@draws("Range")
def arange(d):
    start = d.pick(0, -3, 2**53 + 1 if d.dtype == np.int64 else 100)
    delta = d.pick(1, 3, -2, 0.25 if is_float(d.dtype) else 7)
    return d.case(*(np.array(number, d.dtype) for number in (start, start + d.between(-20, 20), delta)))


@draws("DFT")
def transform(d):
    inverse, onesided = d.flag(), d.flag()
    shape = [d.batch(), *(d.pick(2, 3, 5, 8, 12) for _ in range(d.between(1, 2)))]
    parts = 1 + inverse if onesided else d.between(1, 2)
    axis = d.between(1, len(shape) - 1) - d.flag() * (len(shape) + 1)
    x = d.plain([*shape, parts])
    return d.case(x, dft_length=d.maybe(d.between(2, 14)), axis=axis, inverse=inverse, onesided=onesided)


@draws("STFT")
def short_time_transform(d):
    length, onesided = d.pick(4, 6, 8), d.flag()
    signal = d.plain([d.between(1, 2), d.between(8, 20), 1 if onesided else d.between(1, 2)])
    return d.case(signal, d.between(1, 4), d.maybe(d.plain([length])), length, onesided=onesided)


@draws("BlackmanWindow HammingWindow HannWindow")
def window(d):
    return d.case(np.array(d.between(2, 20), d.dtype), periodic=d.flag())


@draws("QuantizeLinear DequantizeLinear")
def quantization(d):
    shape, dtype = d.shape(1), d.pick(np.int8, np.uint8, *[np.int16, np.uint16] * (d.opset >= 21))
    axis = d.axis(shape)
    per_axis = [shape[axis]] if d.opset >= 13 and d.flag() else []
    scale = np.asarray(2.0 ** d.random.integers(-4, 2, per_axis), np.float32)
    x = d.values(shape, np.float32 if d.op == "QuantizeLinear" else dtype, extremes=True)
    # No integer stands for NaN.
    return d.case(np.where(x == x, x, np.ones_like(x)), scale, d.plain(per_axis, dtype), axis=axis)


@draws("DynamicQuantizeLinear")
def dynamic_quantization(d):
    return d.case(d.plain([size or 1 for size in d.shape(1)]), outputs=3)


def quantized(d, shape, dtype):
    return d.random.integers(0, 256, shape).astype(dtype)


def with_quantization(d, a, b):
    """The operands of a QLinear operator. Scales that are powers of two leave no doubt about the rounding."""
    dtypes = d.pick((np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8))
    first, second, result = (quantized(d, [], dtype) for dtype in (*dtypes, dtypes[0]))
    a, b = quantized(d, a, dtypes[0]), quantized(d, b, dtypes[1])
    return a, np.float32(0.5), first, b, np.float32(0.25), second, np.float32(64), result


@draws("QLinearMatMul")
def quantized_product(d):
    rows, inner, columns = d.shape(3, 3)
    return d.case(*with_quantization(d, [rows, inner], [inner, columns]))


@draws("MatMulInteger")
def integer_product(d):
    (rows, inner, columns), other = d.shape(3, 3), d.dtype_of(1)
    a, b = quantized(d, [rows, inner], d.dtype), quantized(d, [inner, columns], other)
    return d.case(a, b, d.maybe(quantized(d, [], d.dtype)), d.maybe(quantized(d, d.pick([], [columns]), other)))
