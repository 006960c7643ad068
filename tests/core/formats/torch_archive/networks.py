"""Modules for the archives that the tests write."""

import enum
import warnings
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 3, 3, padding=1)
        self.norm = nn.BatchNorm2d(3)
        self.act = nn.LeakyReLU(0.1, inplace=True)

    def forward(self, x):
        y = self.act(self.norm(self.conv(x)))
        y += x
        return self.act(y)


class Twins(nn.Module):
    """Its blocks share one class."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(Block(), Block())
        self.head = nn.Linear(3, 2)

    def forward(self, x):
        return self.head(self.features(x))

    @torch.jit.export
    def features(self, x):
        return self.blocks(x).mean([2, 3])


class Mode(enum.Enum):
    ADD = 1
    SUBTRACT = 2


class Summary(NamedTuple):
    mean: Tensor
    steps: int


class Accumulator:
    def __init__(self, start: Tensor):
        self.total = start

    def add(self, x: Tensor):
        self.total = self.total + x


class Stateful(nn.Module):
    """Most of what scripted code can do."""

    history: list[Tensor]

    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 4, batch_first=True)
        self.encoder = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.norm = nn.BatchNorm1d(5)
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.register_buffer("total", torch.zeros(4))
        self.mode, self.steps, self.history = Mode.SUBTRACT, 10, []

    def forward(self, x: Tensor, repeats: int = 2):
        states = self.lstm(x)[0]
        pending = torch.jit.fork(self.first, states)
        with torch.no_grad():
            y = self.norm(self.encoder(self.second(states)))
        sums = Accumulator(torch.jit.wait(pending))
        for _ in range(repeats):
            sums.add(y if self.mode == Mode.ADD else -y)
            self.steps += 1
            self.total.add_(y[0, 0])
            self.history.append(y.max())
        if x.size(0) > 100:
            raise ValueError("too many")
        if x.size(0) > 10:
            warnings.warn("many")  # noqa: B028
        summary = Summary(sums.total.mean(1), self.steps)
        return summary, self.total * 1, torch.stack(self.history), self.norm.running_var


def twins():
    torch.manual_seed(3)
    return Twins().eval(), torch.randn(2, 3, 5, 5)


def stateful():
    """Its batch normalisation is training, and so writes to its statistics."""
    torch.manual_seed(4)
    model = Stateful().eval()
    model.norm.train()
    return model, torch.randn(2, 5, 4)


def quantized():
    torch.manual_seed(5)
    quantization = torch.ao.quantization
    layers = [quantization.QuantStub(), nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(36, 2)]
    model, x = nn.Sequential(*layers, quantization.DeQuantStub()).eval(), torch.randn(2, 3, 5, 5)
    model.qconfig = quantization.get_default_qconfig(torch.backends.quantized.engine)
    model = quantization.prepare(model)
    model(x)
    return quantization.convert(model), x
