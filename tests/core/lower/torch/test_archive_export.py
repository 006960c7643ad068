"""Exports of TorchScript archives, checked by ONNX and run in ONNX Runtime against PyTorch."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
import torchvision
from core.run.torch.reference import assert_same
from torch import nn


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 3, num_layers=2, bidirectional=True, batch_first=True)
        self.gru = nn.GRU(4, 3, num_layers=2)
        self.tanh = nn.RNN(4, 3, bidirectional=True, bias=False)
        self.relu = nn.RNN(4, 3, nonlinearity="relu")
        self.lstm_cell, self.gru_cell = nn.LSTMCell(4, 4), nn.GRUCell(4, 4, bias=False)
        self.tanh_cell, self.relu_cell = nn.RNNCell(4, 4), nn.RNNCell(4, 4, nonlinearity="relu")

    def forward(self, x):
        a, b, c = x[:, 0], x[:, 1], x[:, 2]
        cells = self.lstm_cell(a, (b, c)), self.gru_cell(a, b), self.tanh_cell(a, b), self.relu_cell(a, b)
        return self.lstm(x), self.gru(x), self.tanh(x), self.relu(x), cells


class Attention(nn.Module):
    def forward(self, x):
        query, key, value = x, x[:, :, :3] * 2, x[:, :, 1:4].cos()
        allowed = x[0, 0, :, :3] > 0
        allowed = torch.cat([allowed[:1] & ~allowed[:1], allowed[1:]])
        return (
            F.scaled_dot_product_attention(query, key, value),
            F.scaled_dot_product_attention(query, key, value, is_causal=True, scale=0.3),
            F.scaled_dot_product_attention(query, key, value, allowed),
            F.scaled_dot_product_attention(query, key, value, x[0, 1, :, :3]),
            F.scaled_dot_product_attention(query, key[:, :2], value[:, :2], enable_gqa=True),
            torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(query, query * 2, query.cos(), 0.0, True),
        )


class Fused(nn.Module):
    """The operators of the fast path of PyTorch's transformer layers."""

    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.5)

    def forward(self, x):
        layer, attention = self.layer, self.layer.self_attn
        heads = (4, 2, attention.in_proj_weight, attention.in_proj_bias, *attention.out_proj.parameters())
        rest = [p for part in (layer.norm1, layer.norm2, layer.linear1, layer.linear2) for p in part.parameters()]
        padding = torch.arange(x.size(1)).expand(x.size(0), -1) > 2
        return (
            torch._native_multi_head_attention(x, x * 2, x.cos(), *heads),
            torch._native_multi_head_attention(x, x, x, *heads, padding, True, False, 1),
            torch._transformer_encoder_layer_fwd(x, *heads, False, False, 1e-5, *rest),
            torch._transformer_encoder_layer_fwd(x, *heads, True, True, 1e-5, *rest, padding, 1),
        )


def old_interpolate(x, recompute: bool | None):
    """What earlier versions of PyTorch compiled `F.interpolate` to."""
    return torch.ops.aten.__interpolate(x, None, 1.7, "bilinear", False, recompute)


class Resampling(nn.Module):
    def forward(self, x):
        grid = F.affine_grid(x[:, 0, :2, :3], [x.size(0), 1, 4, 5], align_corners=False)
        return (
            F.interpolate(x, scale_factor=2.0),
            F.interpolate(x, size=[3, 11]),
            F.interpolate(x[0], size=8),
            F.interpolate(x.unsqueeze(0), scale_factor=[1.0, 2.0, 0.5]),
            F.interpolate(x, scale_factor=1.7, mode="bilinear"),
            F.interpolate(x, scale_factor=1.7, mode="bilinear", recompute_scale_factor=False),
            F.interpolate(x, scale_factor=1.7, mode="bilinear", align_corners=True),
            F.interpolate(x, size=[1, 4], mode="bilinear"),
            F.interpolate(x, size=[7, 9], mode="bicubic"),
            F.interpolate(x[0], size=9, mode="linear"),
            F.interpolate(x.unsqueeze(0), size=[3, 4, 9], mode="trilinear", align_corners=True),
            old_interpolate(x, None),
            old_interpolate(x, False),
            F.grid_sample(x, grid, align_corners=False),
            F.grid_sample(x, grid, "nearest", "border", align_corners=True),
            F.grid_sample(x, grid * 0.3, "bicubic", "reflection", align_corners=False),
        )


class Smoothing(nn.Module):
    def forward(self, x):
        return (
            F.interpolate(x, size=[7, 5], mode="nearest-exact"),
            F.interpolate(x, size=[3, 4], mode="bilinear", antialias=True),
            F.interpolate(x, size=[3, 4], mode="bicubic", antialias=True),
        )


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True)
        self.layers = nn.TransformerEncoder(layer, 2, nn.LayerNorm(4), enable_nested_tensor=False)

    def forward(self, x):
        return self.layers(x)


def small_resnet():
    return torchvision.models.ResNet(torchvision.models.resnet.Bottleneck, [1, 1, 1, 1], 5, width_per_group=2)


def small_mobilenet():
    return torchvision.models.MobileNetV2(5, inverted_residual_setting=[[1, 8, 1, 1], [2, 8, 2, 2]])


BOTH = ["traced", "scripted"]
CASES = [
    (Recurrent, (2, 5, 4), BOTH),
    (Attention, (2, 4, 5, 4), ["traced"]),
    (Fused, (2, 5, 4), ["traced"]),
    (Resampling, (2, 2, 5, 6), BOTH),
    (Smoothing, (2, 2, 5, 6), ["traced"]),
    (Encoder, (2, 5, 4), BOTH),
    (small_resnet, (1, 3, 32, 32), ["traced"]),
    (small_mobilenet, (1, 3, 32, 32), ["scripted"]),
]


@pytest.mark.parametrize(
    ("network", "shape", "kind"), [(n, shape, kind) for n, shape, kinds in CASES for kind in kinds]
)
def test_an_export_gives_what_its_archive_gives(graphloupe, tmp_path, network, shape, kind):
    torch.manual_seed(6)
    model, x = network().eval().requires_grad_(False), torch.randn(shape)
    archive = torch.jit.trace(model, x, check_trace=False) if kind == "traced" else torch.jit.script(model)
    archive.save(tmp_path / "model.pt")
    np.save(tmp_path / "x.npy", x.numpy())

    graphloupe("convert", tmp_path / "model.pt", "-o", tmp_path / "model.onnx", "--input", f"x={tmp_path / 'x.npy'}")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    results = zip(session.get_outputs(), session.run(None, {"x": x.numpy()}), strict=True)
    assert_same({output.name: array for output, array in results}, archive(x))
