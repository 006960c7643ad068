"""Archives with detection, packed sequences, spectra and quantized layers, exported and judged by PyTorch.

Each export is run on inputs other than those that it was traced and exported with. A trace fixes their sizes.
"""

import numpy as np
import onnx
import pytest
import torch
import torchvision
from core.run.torch.reference import assert_same
from support.whole_model import whole_session
from torch import nn
from torch.ao import quantization
from torch.nn.utils import rnn
from torchvision.models import detection

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(3)
    with torch.no_grad(), torch.jit.optimized_execution(False):
        yield


@pytest.fixture
def export(graphloupe, tmp_path):
    """Gives a function that runs the export in ONNX Runtime."""

    def exported(archive, **inputs):
        archive.save(tmp_path / "model.pt")
        np.savez(tmp_path / "inputs.npz", **{name: tensor.numpy() for name, tensor in inputs.items()})
        graphloupe("convert", tmp_path / "model.pt", "-o", tmp_path / "model.onnx", "--inputs", tmp_path / "inputs.npz")
        onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
        session = whole_session(tmp_path / "model.onnx")
        names = [output.name for output in session.get_outputs()]

        def run(*tensors):
            feeds = {name: tensor.numpy() for name, tensor in zip(inputs, tensors, strict=True)}
            return dict(zip(names, session.run(None, feeds), strict=True))

        return run

    return exported


class Regions(nn.Module):
    def forward(self, image, boxes, scores):
        rois = torch.cat([(scores[:, None] > 0.5).float(), boxes], 1)
        kept = [torch.ops.torchvision.nms(boxes, scores, threshold) for threshold in [0.0, 0.3, 0.5, 1.0]]
        pooled = [
            torch.ops.torchvision.roi_align(image, rois, 0.8, 3, 2, ratio, aligned)
            for ratio, aligned in [(-1, False), (2, False), (0, True), (3, True)]
        ]
        return kept[0], kept[1], kept[2], kept[3], pooled[0], pooled[1], pooled[2], pooled[3]


def regions(count):
    """On a coarse grid, so that scores tie, overlaps equal the thresholds, and some boxes are empty or inside out."""
    corners = torch.randint(-2, 9, (count, 2))
    boxes = torch.cat([corners, corners + torch.randint(-1, 7, (count, 2))], 1).float()
    return torch.randn(2, 3, 9, 7), boxes, torch.randint(-3, 9, (count,)) / 8


def test_nms_and_roi_align(export):
    image, boxes, scores = regions(10)
    run = export(torch.jit.script(Regions()), image=image, boxes=boxes, scores=scores)
    for count in (0, 1, 30, 300):
        inputs = regions(count)
        assert_same(run(*inputs), Regions()(*inputs))


class Detector(nn.Module):
    """Faster R-CNN, with a small backbone that gives two levels."""

    class Backbone(nn.Module):
        out_channels = 4

        def __init__(self):
            super().__init__()
            self.fine, self.coarse = nn.Conv2d(3, 4, 4, 4), nn.Conv2d(4, 4, 2, 2)

        def forward(self, x):
            fine = self.fine(x)
            return {"0": fine, "1": self.coarse(fine)}

    def __init__(self):
        super().__init__()
        self.network = detection.FasterRCNN(
            self.Backbone(),
            min_size=64,
            max_size=128,
            rpn_anchor_generator=detection.rpn.AnchorGenerator(((16,), (48,)), ((0.5, 1.0),) * 2),
            rpn_post_nms_top_n_test=30,
            box_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0", "1"], 3, 2, canonical_scale=32, canonical_level=3),
            box_head=detection.faster_rcnn.TwoMLPHead(36, 16),
            box_predictor=detection.faster_rcnn.FastRCNNPredictor(16, 3),
        )
        for parameter in self.network.rpn.parameters():
            nn.init.normal_(parameter, std=0.2)

    def forward(self, image):
        found = self.network([image])
        return found[0]["boxes"], found[0]["labels"], found[0]["scores"]


def test_a_traced_faster_rcnn(export):
    model, image = Detector().eval(), torch.rand(3, 64, 80)
    run = export(torch.jit.trace(model, image, check_trace=False), image=image)
    for other in (torch.rand(3, 64, 80), torch.rand(3, 64, 80) * 3):
        expected = model(other)
        assert len(expected[0]) > 5
        assert_same(run(other), expected)


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 3, num_layers=2, bidirectional=True)
        self.gru = nn.GRU(6, 3, bidirectional=True, bias=False)
        self.plain = nn.RNN(6, 2)

    def forward(self, x, lengths):
        packed = rnn.pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        first, (hidden, cell) = self.lstm(packed)
        second, state = self.gru(first)
        third, last = self.plain(second)
        padded = rnn.pad_packed_sequence(third, batch_first=True, padding_value=-1.0, total_length=9)
        return hidden, cell, state, last, third.data, third.batch_sizes, padded, rnn.pad_packed_sequence(first)


@pytest.mark.parametrize("kind", ["traced", "scripted"])
def test_packed_sequences(export, kind):
    model, x, lengths = Packed().eval(), torch.randn(3, 7, 4), torch.tensor([2, 5, 3])
    archive = torch.jit.trace(model, (x, lengths), check_trace=False) if kind == "traced" else torch.jit.script(model)
    run = export(archive, x=x, lengths=lengths)
    for inputs in ((torch.randn(3, 7, 4), torch.tensor([6, 1, 4])), (torch.randn(3, 7, 4), torch.tensor([2, 2, 1]))):
        assert_same(run(*inputs), model(*inputs))


class Spectra(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("turns", torch.polar(torch.ones(9, 1), torch.rand(9, 1)))

    def forward(self, x):
        short = torch.stft(x, 16, 4, window=torch.hann_window(16), return_complex=True)
        odd = torch.stft(x[0], 15, 7, 10, torch.hamming_window(10), False, "reflect", True, False, True)
        long = torch.stft(x, 400, 160, pad_mode="constant", return_complex=True)
        return short.abs() ** 2, torch.view_as_real(short * self.turns), odd.real, odd.imag, long[..., :-1].abs()


@pytest.mark.parametrize("kind", ["traced", "scripted"])
def test_stft(export, kind):
    model, x = Spectra(), torch.randn(2, 500)
    run = export(torch.jit.trace(model, x, check_trace=False) if kind == "traced" else torch.jit.script(model), x=x)
    other = torch.randn((2, 500) if kind == "traced" else (3, 777))
    assert_same(run(other), model(other))


class Quantizable(nn.Module):
    def __init__(self):
        super().__init__()
        self.enter, self.leave = quantization.QuantStub(), quantization.DeQuantStub()
        self.first = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
        self.second = nn.Conv2d(8, 8, (3, 1), padding=(2, 0), dilation=2, groups=2, bias=False)
        self.sum, self.join = torch.ao.nn.quantized.FloatFunctional(), torch.ao.nn.quantized.FloatFunctional()
        self.line = nn.Conv1d(16, 4, 3, stride=2)
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 5))

    def forward(self, x):
        x = self.first(self.enter(x))
        y = self.sum.add_relu(x, self.second(x))
        line = self.line(self.join.cat([x, y], 1).flatten(2))
        return self.leave(self.head(y)), self.leave(torch.relu(line))


def statically_quantized(weight_observer):
    model = quantization.fuse_modules(Quantizable().eval(), [["first.0", "first.1"], ["head.2", "head.3"]])
    # Without the reduced range, PyTorch's own sums saturate on some processors.
    model.qconfig = quantization.QConfig(quantization.MinMaxObserver.with_args(reduce_range=True), weight_observer)
    prepared = quantization.prepare(model)
    prepared(torch.randn(8, 3, 10, 10))
    return quantization.convert(prepared)


@pytest.mark.skipif("fbgemm" not in torch.backends.quantized.supported_engines, reason="needs PyTorch's x86 engine")
@pytest.mark.parametrize(
    "observer",
    [
        quantization.default_weight_observer,
        quantization.default_per_channel_weight_observer,
        quantization.PerChannelMinMaxObserver.with_args(dtype=torch.qint8),
    ],
    ids=["by tensor", "by channel", "by channel with zero points"],
)
def test_quantized_convolutions_and_linear_layers(export, observer):
    model, x = statically_quantized(observer), torch.randn(5, 3, 14, 10)
    run = export(torch.jit.trace(model, x, check_trace=False), x=x)
    other = torch.randn(5, 3, 14, 10)
    assert_same(run(other), model(other))


@pytest.mark.skipif("fbgemm" not in torch.backends.quantized.supported_engines, reason="needs PyTorch's x86 engine")
def test_dynamically_quantized_linear_layers(export):
    model = quantization.quantize_dynamic(nn.Sequential(nn.Linear(12, 20), nn.Tanh(), nn.Linear(20, 3, bias=False)))
    run = export(torch.jit.script(model), input=torch.randn(2, 3, 12))
    for other in (torch.randn(4, 5, 12), torch.rand(1, 2, 12) + 1, torch.zeros(1, 1, 12), torch.randn(2, 2, 12) * 1e-4):
        assert_same(run(other), model(other))
