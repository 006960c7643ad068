"""Opening and running TorchScript archives."""

import subprocess
import zipfile

import pytest
import torch
from core.run.torch.reference import assert_same, run
from torch import Tensor, nn

from core.formats.torch_archive import networks

WRITERS = {
    "traced": lambda model, x, path: torch.jit.trace(model, x).save(path),
    "scripted": lambda model, _, path: torch.jit.script(model).save(path),
    "frozen": lambda model, _, path: torch.jit.freeze(torch.jit.script(model)).save(path),
    "flatbuffer": lambda model, _, path: torch.jit.save_jit_module_to_flatbuffer(torch.jit.script(model), path),
    "lite": lambda model, _, path: torch.jit.script(model)._save_for_lite_interpreter(str(path)),
}


@pytest.mark.parametrize(
    ("network", "writer"),
    [("twins", writer) for writer in WRITERS] + [("stateful", "scripted"), ("quantized", "traced")],
)
def test_an_archive_gives_what_pytorch_gives(graphloupe, tmp_path, network, writer):
    model, x = getattr(networks, network)()
    path = tmp_path / "model.pt"
    WRITERS[writer](model, x, path)
    loaded = torch.jit.load(path)
    arrays, _ = run(graphloupe, path, {loaded.forward.schema.arguments[1].name: x})
    with torch.no_grad():
        assert_same(arrays, loaded(x))


def test_every_method_can_be_the_entry(graphloupe, tmp_path):
    model, x = networks.twins()
    path = tmp_path / "model.pt"
    torch.jit.script(model).save(path)
    assert_same(run(graphloupe, path, {"x": x}, "--entry", "features")[0], model.features(x))
    assert_same(run(graphloupe, path, {"x": x}, "--entry", "blocks.1.forward")[0], model.blocks[1](x))


def test_a_trace_shows_one_node_for_each_operator(graphloupe, tmp_path):
    model, x = networks.twins()
    path = tmp_path / "model.pt"
    torch.jit.trace(nn.Sequential(model.blocks, nn.Flatten()), x).save(path)
    result = subprocess.run([graphloupe.path, "info", "-"], input=path.read_bytes(), capture_output=True, check=True)
    assert b"aten::batch_norm" in result.stdout
    report = graphloupe.json("info", path)
    assert report["inputs"][0]["shape"] == [2, 3, 5, 5]
    assert report["operators"] == {
        "aten::_convolution": 2,
        "aten::batch_norm": 2,
        "aten::leaky_relu_": 4,
        "aten::add_": 2,
        "aten::flatten": 1,
    }


def test_files_without_a_readable_module_are_refused_with_the_reason(graphloupe, tmp_path):
    def refusal(name):
        return graphloupe("check", tmp_path / name, status=2).stderr

    model, _ = networks.twins()
    torch.save(model.state_dict(), tmp_path / "zip.pt")
    torch.save(model.state_dict(), tmp_path / "pickle.pt", _use_new_zipfile_serialization=False)
    with zipfile.ZipFile(tmp_path / "old.pt", "w") as old:
        old.writestr("old/model.json", "{}")
    (tmp_path / "cut.pt").write_bytes(torch.jit.script(model).save_to_buffer()[:2000])
    torch.jit.script(model).save(tmp_path / "whole.pt")
    with zipfile.ZipFile(tmp_path / "whole.pt") as whole, zipfile.ZipFile(tmp_path / "short.pt", "w") as short:
        for name in whole.namelist():
            short.writestr(name, whole.read(name)[: 8 if name.endswith("/data/0") else None])

    assert "is cut short" in refusal("short.pt")
    assert "holds only weights" in refusal("zip.pt")
    assert "holds only weights" in refusal("pickle.pt")
    assert "no longer reads" in refusal("old.pt")
    assert "cut short" in refusal("cut.pt")


class WritesInForward(nn.Module):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def forward(self, x: Tensor):
        torch.save(x, self.path)
        return x

    @torch.jit.export
    def mapped(self, x: Tensor):
        return torch.from_file(self.path, True, 4) + x


class WritesOnLoad(WritesInForward):
    @torch.jit.export
    def __getstate__(self):
        return self.path, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[str, bool]):
        self.path, self.training = state
        torch.save(torch.ones(1), self.path)


def test_the_code_of_an_archive_writes_no_file(graphloupe, tmp_path):
    target = tmp_path / "written"
    torch.jit.script(WritesInForward(str(target))).save(tmp_path / "forward.pt")
    torch.jit.script(WritesOnLoad(str(target))).save(tmp_path / "load.pt")

    for entry, op in (("forward", "aten::save"), ("mapped", "aten::from_file")):
        report = graphloupe.json("run", tmp_path / "forward.pt", "--entry", entry, "--input", "x=[1]", status=1)
        assert report["at"]["op"] == op
        assert "may not touch files" in report["at"]["message"]
    assert "may not touch files" in graphloupe("info", tmp_path / "load.pt", status=2).stderr
    assert not target.exists()

    torch.jit.load(tmp_path / "load.pt")
    assert target.exists(), "PyTorch itself does write it"


def test_the_archives_of_the_corpus(graphloupe, shared, tmp_path):
    folder = shared / "corpus/torchscript"
    assert "no longer reads" in graphloupe("info", folder / "archive_2019_05_model_json.pt", status=2).stderr
    cases = [
        ("archive_2019_10_android.pt", "eqTensor", [torch.ones(2)]),
        ("archive_2020_div_v3.pt", "forward", [torch.tensor([7, -7]), torch.tensor([2, 2])]),
        ("archive_2021_lite_bytecode.pt", "forward", [torch.ones(2)]),
        ("archive_exported_methods.pt", "predict", [torch.ones(10)]),
        ("archive_linear_relu.pt", "forward", [torch.ones(2, 10)]),
    ]
    for name, entry, inputs in cases:
        path = tmp_path / name
        path.symlink_to(folder / name)
        method = getattr(torch.jit.load(path), entry)
        names = [argument.name for argument in method.schema.arguments[1:]]
        arrays, _ = run(graphloupe, path, dict(zip(names, inputs, strict=True)), "--entry", entry)
        assert_same(arrays, method(*inputs))
