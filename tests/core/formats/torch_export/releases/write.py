"""Writes the files of this folder: run it here with each release of PyTorch whose layout is to be read."""

from pathlib import Path

import torch
from torch import nn

SCALES = [0.5, 1.5, 2.5]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 3)
        self.fc.weight.data = torch.arange(12.0).reshape(3, 4) / 8 - 0.5
        self.fc.bias.data = torch.tensor([0.25, -1.0, 0.5])
        self.register_buffer("scale", torch.tensor(SCALES))

    def forward(self, x):
        self.scale.add_(1)
        y = (self.fc(x) * self.scale).masked_fill(x[:, :3] > 1, float("-inf"))
        best, where = y.max(1)
        return torch.cat([best.clamp(min=-9), where.to(torch.float32)]).reshape(2, x.shape[0])


if __name__ == "__main__":
    stem = "torch_" + "_".join(torch.__version__.split(".")[:2])
    x = torch.arange(8.0).reshape(2, 4) / 4
    if hasattr(torch.export, "Dim"):
        program = torch.export.export(Net(), (x,), dynamic_shapes={"x": {0: torch.export.Dim("batch", max=64)}})
    else:
        program = torch.export.export(Net(), (x,), constraints=[torch.export.dynamic_dim(x, 0) <= 64])
    # They name the places where PyTorch and this file lie.
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)
    torch.export.save(program, stem + ".pt2")
    Path(stem + ".txt").write_text(str(program))
