"""Small stand-ins for the files that the manual's commands name, with the names that those use inside them."""

import shutil
from collections import OrderedDict
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import save_file

ROOT = Path(__file__).resolve().parents[2]
IMAGE = np.linspace(-1, 1, 48, dtype=np.float32).reshape(1, 3, 4, 4)

PADDED_POOL = """<ir_version: 9, opset_import: ["": 18]>
pool (float[1, 1, 4] x) => (float[1, 1, 5] y) <int64[6] pads = {0, 0, 1, 0, 0, 1}> {
    above = Exp(x)  below = Neg(above)  padded = Pad(below, pads)
    pooled = MaxPool <kernel_shape = [2]> (padded)  y = Neg(pooled) }"""

ONNX = """<ir_version: 8, opset_import: ["": 17]>
model (float[batch,3,4,4] x, float k) => (float[batch,3,4,4] y) {
  ["/layers.0/mlp/Mul"] hidden = Mul(x, k)
  [leaky] active = LeakyRelu(hidden)
  [dropout] kept = Dropout(active)
  y = Tanh(kept)
}"""

EMBEDDING = """<ir_version: 8, opset_import: ["": 17]>
embedding (int64[1,4] ids) => (float[1,4] y) <float[3] table = {1, 2, 3}> { y = Gather(table, ids) }"""

TORCHSCRIPT = """graph(%x.1 : Tensor):
  %w : Float(4) = prim::Constant[value=<Tensor>]()
  %y : Tensor = aten::mul(%x.1, %w)
  return (%y)
"""

MINDSPORE = """# IR entry: @net
%para1_x : <Tensor[Float32], (1, 3, 4, 4)>
%para2_w : <Ref[Tensor[Float32]], (4), ref_key=:w> : has_default = Tensor(shape=[4], dtype=Float32, value=[1 2 3 4])
subgraph @net() {
  %0(y) = Mul(%para1_x, %para2_w)
  Return(%0)
}
"""


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        block = OrderedDict(conv1=torch.nn.Conv2d(3, 2, 1), bn1=torch.nn.BatchNorm2d(2))
        self.layer1 = torch.nn.Sequential(torch.nn.Sequential(block))

    def forward(self, x):
        return self.layer1(x).relu()

    def encode(self, x):
        return self.layer1(x)


class Classifier(torch.nn.Module):
    def __init__(self, eps):
        super().__init__()
        torch.manual_seed(0)
        self.embed = torch.nn.Linear(32, 64)
        self.norm = torch.nn.LayerNorm(64, eps=eps)
        self.up = torch.nn.Linear(64, 128)
        self.down = torch.nn.Linear(128, 64)
        self.head = torch.nn.Linear(64, 10)

    def forward(self, features):
        hidden = self.embed(features)
        hidden = hidden + self.down(torch.nn.functional.gelu(self.up(self.norm(hidden))))
        return self.head(hidden.view(hidden.size(0), 4, -1).mean(1).repeat(1, 4))


def write_classifiers(folder):
    """A program, an export of it whose layer norm has another epsilon, and that export in int8."""
    features = torch.linspace(-2, 2, 64).sin().reshape(2, 32)
    torch.export.save(torch.export.export(Classifier(1e-5).eval(), (features,)), folder / "classifier.pt2")
    names = {"input_names": ["features"], "output_names": ["logits"]}
    torch.onnx.export(Classifier(1e-2).eval(), (features,), folder / "classifier.onnx", dynamo=False, **names)
    quantize_dynamic(folder / "classifier.onnx", folder / "classifier_int8.onnx")


def checkpoint(name, array):
    """MindSpore's: a protobuf message of one tensor."""

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    tensor = bytes([1 << 3, array.size]) + field(2, b"Float32") + field(3, array.tobytes())
    return field(1, field(1, name.encode()) + field(2, tensor))


def write_for_jobs(folder):
    shutil.copy(ROOT / "resources/examples/keyword_spotter.onnx", folder)
    onnx.save(onnx.parser.parse_model(PADDED_POOL), folder / "pool.onnx")
    onnx.save(onnx.parser.parse_model(EMBEDDING), folder / "fixed.onnx")
    for name in ("model.onnx", "original.onnx", "changed.onnx"):
        onnx.save(onnx.parser.parse_model(ONNX), folder / name)
    for name in ("x.npy", "image.npy"):
        np.save(folder / name, IMAGE)
    (folder / "samples").mkdir()
    np.savez(folder / "samples/first.npz", x=IMAGE, k=np.float32(2))
    (folder / "device_dump").mkdir()
    for name, array in {"x": IMAGE, "k": np.float32(2), "hidden": IMAGE * 2}.items():
        array.tofile(folder / "device_dump" / f"{name}.raw")
    write_classifiers(folder)


def write_all(folder, graphloupe):
    write_for_jobs(folder)
    torch.manual_seed(0)
    traced = torch.jit.trace_module(Network().eval(), dict.fromkeys(["forward", "encode"], torch.from_numpy(IMAGE)))
    for name in ("model.pt", "resnet50.pt", "traced.pt"):
        traced.save(folder / name)
    graphloupe("convert", folder / "model.pt", "-o", folder / "export.onnx")
    network = Network().eval()
    program = torch.export.export(network, (torch.from_numpy(IMAGE),))
    torch.export.save(program, folder / "net.pt2")
    graphloupe("convert", folder / "net.pt2", "-o", folder / "exported.onnx")
    (folder / "paste.txt").write_text(str(program))
    torch.save(network.state_dict(), folder / "state_dict.pt")
    (folder / "dump.txt").write_text(TORCHSCRIPT)
    (folder / "passes.log").write_text(TORCHSCRIPT * 4)
    weight = np.ones(4, np.float32)
    save_file({"w": weight}, folder / "net.safetensors")

    for name in ("net.ir", "04_optimize_0042.ir"):
        (folder / name).write_text(MINDSPORE)
    graphloupe("convert", folder / "net.ir", "-o", folder / "net.mindir")
    (folder / "net.ckpt").write_bytes(checkpoint("w", weight))
