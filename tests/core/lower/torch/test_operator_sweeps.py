"""Seeded sweeps of single operators: each export is right in ONNX Runtime, as judged by PyTorch, or refused.

benchmarks/opinfo_sweep.py runs all of PyTorch's samples, of which this takes a slice.
"""

import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support.export_judge import REFUSED, RIGHT, Sample, judge
from support.traced_samples import operators, opinfo_samples, traced, with_elements

NAN, INF = float("nan"), float("inf")


def share_right(samples, allowed=(RIGHT,)):
    """With fixed and with open sizes. A verdict that is not allowed fails the test."""
    verdicts, faults = [], []
    for sizes in ("fixed", "open"):
        for sample, (verdict, reason) in zip(samples, judge(samples, sizes), strict=True):
            verdicts.append(verdict)
            if verdict not in allowed:
                faults.append(f"{verdict}: {sample.operator} {sample.label}, {sizes} sizes: {reason}")
    assert not faults, "\n".join(faults)
    return verdicts.count(RIGHT) / len(verdicts)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "bool"])
def test_a_slice_of_opinfo_is_right_or_refused(dtype):
    # PyTorch leaves the order of equal elements open in these, and the narrower dtypes have many.
    names = sorted(set(operators()) - {"sort", "argsort", "topk"})
    chosen = random.Random(dtype).sample(names, 100 if dtype == "float32" else 50)
    samples = [sample for name in chosen for sample in opinfo_samples(name, dtype, "first")]
    assert share_right(samples, allowed=[RIGHT, REFUSED]) > 0.5


def noise(generator, *sizes, edges=()):
    x = torch.randn(sizes, generator=torch.Generator().manual_seed(generator.randrange(2**32)))
    return with_elements(x, edges, generator) if edges else x


def resizing(generator):
    axes = generator.randint(1, 3)
    modes = ["nearest", "nearest-exact", ["linear", "bilinear", "trilinear"][axes - 1]] + ["bicubic"] * (axes == 2)
    options = {"mode": generator.choice(modes)}
    if generator.random() < 0.5:
        options["size"] = [generator.randint(1, 230 // axes**2 + 20) for _ in range(axes)]
    else:
        options["scale_factor"] = [
            generator.choice([0.5, 0.6, 1.0, 1.03, 1.5, 2.0, 2.02, 2.1, 3.0]) for _ in range(axes)
        ]
    if "nearest" not in options["mode"]:
        options["align_corners"] = generator.random() < 0.4
    x = noise(generator, 1, 2, *(generator.randint(2, 64 // axes) for _ in range(axes)))
    return F.interpolate, [x], options


def antialiasing(generator):
    """Never to a width of 1, where PyTorch's kernel gives one row's result for all."""
    options = {"mode": generator.choice(["bilinear", "bicubic"]), "antialias": True}
    if generator.random() < 0.7:
        options["size"] = [generator.randint(1, 16), generator.randint(2, 16)]
    else:
        options["scale_factor"] = [generator.choice([0.25, 0.5, 1.0, 2.0]) for _ in range(2)]
    return F.interpolate, [noise(generator, 1, 2, generator.randint(4, 13), generator.randint(8, 13))], options


def pooling(generator):
    axes, kernel = generator.randint(1, 3), generator.randint(1, 4)
    options = {
        "kernel_size": kernel,
        "stride": generator.randint(1, 4),
        "padding": [generator.randint(0, kernel // 2) for _ in range(axes)],
    }
    options["ceil_mode"] = generator.random() < 0.7
    kind = generator.choice(["max", "avg"])
    if kind == "max":
        options |= {"dilation": generator.randint(1, 2), "return_indices": generator.random() < 0.5}
    else:
        options["count_include_pad"] = generator.random() < 0.5
        options |= {"divisor_override": 5} if axes > 1 and generator.random() < 0.3 else {}
    edges = generator.choice([(), (NAN,), (-INF,), (NAN, INF, -INF)])
    x = noise(generator, 2, 2, *(generator.randint(4, 9) for _ in range(axes)), edges=edges)
    return getattr(F, f"{kind}_pool{axes}d"), [x], options


def adaptive_pooling(generator):
    x = noise(generator, 2, generator.randint(1, 9), generator.randint(1, 9), edges=generator.choice([(), (NAN, -INF)]))
    return F.adaptive_avg_pool2d, [x], {"output_size": [generator.randint(1, 11), generator.randint(1, 11)]}


def transposed_convolution(generator):
    stride, dilation = ([generator.randint(1, 3) for _ in range(2)] for _ in range(2))
    options = {"stride": stride, "dilation": dilation, "padding": generator.randint(0, 2), "groups": 2}
    options["output_padding"] = [generator.randrange(max(pair)) for pair in zip(stride, dilation, strict=True)]
    tensors = [noise(generator, 1, 4, 5, 6), noise(generator, 4, 1, generator.randint(1, 3), 3), noise(generator, 2)]
    return F.conv_transpose2d, tensors, options


def padding(generator):
    mode = generator.choice(["constant", "reflect", "replicate", "circular"])
    return F.pad, [noise(generator, 2, 5, 6)], {"pad": [generator.randint(-2, 4) for _ in range(4)], "mode": mode}


def spacing(generator):
    """Whole numbers are used as indices, where the last bit of a float decides."""
    end, steps = generator.randint(1, 99), generator.randint(1, 40)
    return lambda x: x[torch.linspace(0, end, steps).long()], [noise(generator, 100)], {}


def along_an_axis(generator):
    name = generator.choice("max min amax amin argmax argmin sort logsumexp sum mean var cumsum softmax".split())
    dtype = generator.choice([torch.float16, torch.float32, torch.float64, torch.int64])
    x = noise(generator, generator.choice([0, 3, 3, 3]), 20, edges=generator.choice([(NAN,), (INF, -INF), (INF, NAN)]))
    x = x.to(dtype) if dtype.is_floating_point else (x.nan_to_num(0, 1, -1) * 2**31).long()
    return getattr(torch, name), [x], {"dim": generator.choice([0, -1])} | ({"stable": True} if name == "sort" else {})


def arithmetic(generator):
    name = generator.choice("floor_divide remainder fmod maximum minimum clamp_min pow mul".split())
    dtype = generator.choice([torch.float32, torch.float64, torch.int64, torch.int16, torch.int8, torch.uint8])
    if dtype.is_floating_point:
        values = torch.tensor([NAN, INF, -INF, 0, 1, -1, 0.1, -2.5, 7], dtype=dtype)
    else:
        values = torch.tensor([1, 2, 3, -3, 39, 127, -128, 2**31, 3_000_000_000, 2**53 + 1]).to(dtype)
        values = values[values != 0]
    return getattr(torch, name), [values[:, None], values], {}


@pytest.mark.parametrize(
    "draw",
    [
        resizing,
        antialiasing,
        pooling,
        adaptive_pooling,
        transposed_convolution,
        padding,
        spacing,
        along_an_axis,
        arithmetic,
    ],
)
def test_drawn_calls_are_right(draw):
    generator = random.Random(0)
    samples = []
    for _ in range(60):
        function, tensors, options = draw(generator)
        label = f"{[(tensor.dtype, list(tensor.shape)) for tensor in tensors]} {options}"
        samples.append(traced(lambda *given: function(*given, **options), tensors, function.__name__, label))  # noqa: B023
    samples = [sample for sample in samples if sample]
    assert len(samples) > 40
    assert share_right(samples) == 1


def test_layers_keep_their_digits():
    large = torch.tensor([[300, 100, -200, 50]]).half()
    shifted = noise(random.Random(0), 3, 16) + 1000
    samples = [
        traced(lambda x: F.rms_norm(x, [4]), [large]),
        traced(lambda x: F.group_norm(x, 2), [large]),
        traced(lambda x: x.std() + x.norm(3), [large]),
        traced(lambda x, weight: F.layer_norm(x, [16], weight), [shifted, torch.ones(16)]),
    ]
    assert share_right(samples) == 1


def printed_sample(text, inputs=None, results=()):
    return Sample("", "", {"fixed": text}, {}, inputs or {}, list(results))


@pytest.mark.parametrize("dtype", ["float64", "bfloat16", "int32", "int16", "int8", "uint8"])
def test_other_dtypes_go_around_the_gaps_of_onnx_and_its_runtime(dtype):
    names = (
        "abs neg sign cos tan erf sinh pow matmul where clamp tril nonzero argmax amax cumsum msort expand eq".split()
    )
    names += [f"nn.functional.{name}" for name in ("relu", "gelu", "linear", "conv1d", "max_pool1d", "pad.constant")]
    samples = [sample for name in names for sample in opinfo_samples(name, dtype, "first")]
    assert share_right(samples, allowed=[RIGHT, REFUSED]) > 0.5


def test_the_quotient_of_an_old_dump_is_the_integer_that_it_declares():
    text = "graph(%a : Long(2), %b : Long(2)):\n  %c : Long(2) = aten::div(%a, %b)\n  return (%c)"
    sample = printed_sample(text, {"a": np.int64([7, -9]), "b": np.int64([2, 2])}, [np.int64([3, -4])])
    assert judge([sample], "fixed") == [(RIGHT, "")]


def test_a_logarithm_keeps_its_base():
    text = "graph(%a : int, %b : int):\n  %c : float = aten::log(%a, %b)\n  %d : int = aten::Int(%c)\n  return (%d)"
    assert judge([printed_sample(text, {"a": np.array(9), "b": np.array(2)}, [np.array(3)])], "fixed") == [(RIGHT, "")]


@pytest.mark.parametrize(
    ("node", "argument"),
    [
        ("aten::zeros_like(%x, %none, %one, %none, %none, %none)", "the argument 'layout'"),
        ("aten::sum[dim=[0], keepdim=1, dtype=7](%x, %none)", "the argument 'dtype'"),
        ("aten::relu(%x, %one)", "input 1"),
    ],
)
def test_an_argument_that_a_rule_does_not_read_stops_the_export(node, argument):
    text = f"""graph(%x : Float(2)):
      %none : NoneType = prim::Constant()
      %one : int = prim::Constant[value=1]()
      %y : Tensor = {node}
      return (%y)"""
    [(verdict, reason)] = judge([printed_sample(text)], "fixed")
    assert verdict == REFUSED and f"does not take {argument} into account" in reason
