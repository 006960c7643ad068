"""The defined operators against PyTorch, where OpInfo has no samples of them or its samples do not reach."""

import pytest
import torch
import torch.nn.functional as F
from support.export_judge import REFUSED, RIGHT, judge
from support.traced_samples import traced
from torch import fft, special

aten = torch.ops.aten
generator = torch.Generator().manual_seed(5)
X, Y = torch.randn(2, 4, 6, generator=generator), torch.randn(2, 4, 6, generator=generator)
LABELS = torch.randint(0, 5, (7,), generator=generator)


def written(view):
    def program(x, y):
        base = x * 1
        view(base).mul_(3)
        seen = view(base)
        base.add_(y)
        return base, seen * 1

    return program


def spectrum(x, y):
    return torch.complex(x, y)


def pairs(*tensors):
    return [torch.view_as_real(tensor.resolve_conj()) for tensor in tensors]


CASES = {
    "windows": lambda x, y: [
        window(length, periodic)
        for window in (torch.hann_window, torch.hamming_window, torch.blackman_window)
        for length, periodic in ((0, True), (1, True), (7, False), (x.size(2), True))
    ],
    "frequencies": lambda x, y: (fft.fftfreq(5), fft.fftfreq(6, 0.5), fft.rfftfreq(7, 2.0)),
    "fold": lambda x, y: (
        F.fold(x, (3, 4), 2),
        F.fold(x[0], (4, 5), 2, dilation=(2, 1), padding=(0, 1), stride=(1, 2)),
    ),
    "pad_sequence": lambda x, y: [
        aten.pad_sequence([x[0], y[0, :1], x[1, :3]], first, 2.0, side)
        for first, side in ((True, "left"), (False, "right"))
    ],
    "where": lambda x, y: torch.where(x > y),
    "labels": lambda x, y: (F.one_hot(LABELS), F.one_hot(LABELS, 9), torch.repeat_interleave(LABELS)),
    "copies": lambda x, y: (aten.select_copy(x, 1, 2), aten.slice_copy(x, 2, 1, 5, 2), aten.split_copy(x, 4, 2)),
    "fake quantization": lambda x, y: (
        torch.fake_quantize_per_tensor_affine(x, 0.1, 3, -8, 7),
        torch.fake_quantize_per_channel_affine(x, y[0, 0].abs(), LABELS[:6].int(), 2, 0, 15),
    ),
    "quantized steps": lambda x, y: [
        torch.quantize_per_tensor(x, 0.01, 7, dtype).int_repr() for dtype in (torch.quint8, torch.qint8)
    ],
    "complex arithmetic": lambda x, y: pairs(
        spectrum(x, y) * spectrum(y, x).conj() - x,
        y + torch.polar(x.abs(), y) / 3,
        -torch.view_as_complex(x.reshape(2, 12, 2)).transpose(0, 1)[1:],
    ),
    "complex parts": lambda x, y: (spectrum(x, y).angle(), spectrum(x, y).abs(), spectrum(x, y).imag),
    "transforms": lambda x, y: pairs(
        fft.fft(spectrum(x, y), 9),
        fft.ifft(x, dim=1, norm="ortho"),
        fft.rfft(x, 5, norm="forward"),
        fft.ihfft(x),
        fft.fft2(x),
        fft.ifftn(spectrum(x, y), (3, 5)),
        fft.rfftn(x),
        fft.ihfft2(x, norm="ortho"),
    ),
    "transforms to real": lambda x, y: (
        fft.irfft(spectrum(x, y), 7),
        fft.hfft2(spectrum(x, y)),
        fft.irfftn(fft.rfftn(x)),
    ),
    "results that are not used": lambda x, y: (
        torch.kthvalue(x, 2, 1).values,
        torch.mode((x * 2).long()).values,
        torch.linalg.inv_ex(x[..., :4]).inverse,
        torch.linalg.solve_ex(x[..., :4], y).result,
        torch.linalg.cholesky_ex(x @ x.mT).L,
    ),
    "a zero before a product that overflows": lambda x, y: torch.cat([x * 0, y.repeat(1, 1, 9) * 1e30], 2).cumprod(2),
    "write to a diagonal": written(lambda x: x.diagonal(1, 1, 2)),
    "write to moved axes": written(lambda x: x.movedim(0, 2)[1]),
    "write to a part": written(lambda x: x.tensor_split(4, 2)[1]),
    "write to a ravel": written(lambda x: x.ravel()[::5]),
}


def verdicts_of(samples, sizes):
    assert None not in samples
    return {sample.operator: verdict for sample, verdict in zip(samples, judge(samples, sizes), strict=True)}


def test_operators_without_opinfo_samples():
    samples = [traced(function, [X, Y], name) for name, function in CASES.items()]
    for sizes in ("fixed", "open"):
        assert verdicts_of(samples, sizes) == dict.fromkeys(CASES, (RIGHT, ""))


SPECIAL = [
    special.erfc,
    special.erfcx,
    special.ndtr,
    special.log_ndtr,
    special.i0e,
    special.i1e,
    special.i0,
    special.i1,
]
SPECIAL += [torch.lgamma, torch.digamma, torch.erfinv, special.ndtri]


@pytest.mark.parametrize("function", SPECIAL, ids=lambda function: function.__name__)
def test_special_functions_keep_nine_digits_over_their_whole_range(function):
    """OpInfo's samples lie between -9 and 9, and the judge's tolerance would hide a wrong tail."""
    sizes = torch.logspace(-30, 2.5, 400, dtype=torch.float64)
    # Closer to 1, PyTorch's own erfinv loses digits.
    x = torch.cat([-sizes, sizes, 1 - sizes[sizes > 1e-6]])
    expected = function(x)
    x, expected = x[expected.isfinite()], expected[expected.isfinite()]
    # Near a root, only the absolute error can be small. PyTorch's ndtr is 1 + erf, which cancels in the tail.
    floor = 1e-3 if function in (torch.lgamma, torch.digamma, special.ndtri, special.ndtr) else 1e-290
    scale = expected.abs().clamp_min(floor)
    sample = traced(lambda x, wanted, scale: (function(x) - wanted).abs() / scale < 1e-9, [x, expected, scale])
    assert judge([sample], "open") == [(RIGHT, "")]


REFUSALS = {
    "a complex tensor": lambda x, y: fft.fft(x),
    "a complex tensor ": lambda x, y: spectrum(x, y).exp().real,
    "undefined among equal elements": lambda x, y: torch.kthvalue(x, 2).indices,
    "singular values": lambda x, y: torch.linalg.matrix_norm(x, 2),
    "a quantized tensor": lambda x, y: torch.quantize_per_tensor(x, 0.1, 3, torch.quint8).mean(1).dequantize(),
    "must be known at export time": lambda x, y: torch.diff(x, (y > 0).sum() % 3),
}


def test_what_cannot_be_exact_is_refused():
    samples = [traced(function, [X, Y], reason) for reason, function in REFUSALS.items()]
    for reason, (verdict, message) in verdicts_of(samples, "open").items():
        assert verdict == REFUSED and reason.strip() in message, reason
