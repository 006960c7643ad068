"""The files of torch.save, written by PyTorch and read without it."""

import collections
import io
import os
import pickle
import random
import zipfile

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor

DTYPES = [
    *(torch.float32, torch.float64, torch.float16, torch.bfloat16, torch.complex64, torch.complex128, torch.bool),
    *(torch.int8, torch.int16, torch.int32, torch.int64, torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    *(torch.float8_e4m3fn, torch.float8_e4m3fnuz, torch.float8_e5m2, torch.float8_e5m2fnuz),
]


class Marked(torch.Tensor):
    pass


def onnx_dtype(tensor):
    return helper.np_dtype_to_tensor_dtype(np.dtype(str(tensor.dtype).removeprefix("torch.")))


def bits(tensor):
    plain = tensor.detach().to_dense().resolve_conj().resolve_neg().as_subclass(torch.Tensor)
    return torch.empty(plain.numel(), dtype=plain.dtype).copy_(plain.reshape(-1)).view(torch.uint8).numpy().tobytes()


def assert_read_as(graphloupe, folder, path, tensors):
    """Runs a model whose outputs are its inputs."""
    values = [helper.make_tensor_value_info(name, onnx_dtype(tensor), tensor.shape) for name, tensor in tensors.items()]
    onnx.save(helper.make_model(helper.make_graph([], "through", values, values)), folder / "through.onnx")
    graphloupe("run", folder / "through.onnx", "--inputs", path, "--save", f"{folder}/out/")
    for index, (name, tensor) in enumerate(tensors.items()):
        read = numpy_helper.to_array(onnx.load_tensor(folder / f"out/output_{index}.pb"))
        assert (read.shape, read.tobytes()) == (tensor.shape, bits(tensor)), name


def random_views(seed, dtypes):
    """Of one storage for each dtype."""
    chance = random.Random(seed)
    torch.manual_seed(seed)
    views = {}
    for dtype in dtypes:
        storage = (torch.randn(400, dtype=dtype if dtype.is_complex else None) * 9).abs().to(dtype)
        storage = storage + 2j if dtype.is_complex else storage
        for count in range(6):
            sizes = [chance.choice([0, 1, 1, 2, 2, 3, 3, 4, 4]) for _ in range(chance.randrange(5))]
            strides = [chance.randrange(20) for _ in sizes] if count > 1 else torch.empty(sizes).stride()
            views[f"{dtype}.{count}"] = storage.as_strided(sizes, strides, chance.randrange(100))
    return views


def recompressed(contents):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(contents)) as source, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    return packed.getvalue()


@pytest.mark.parametrize(("container", "protocol"), [("zip", 2), ("deflated", 3), ("zip64", 5), ("legacy", 4)])
def test_views_of_every_dtype_keep_their_bits(graphloupe, tmp_path, monkeypatch, container, protocol):
    views = random_views(protocol, DTYPES)
    path = tmp_path / "views.pt"
    torch.save(views, path, pickle_protocol=protocol, _use_new_zipfile_serialization=container != "legacy")
    if container == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    if container in ("deflated", "zip64"):
        path.write_bytes(recompressed(path.read_bytes()))
    assert_read_as(graphloupe, tmp_path, path, views)


@pytest.mark.parametrize("protocol", [2, 5])
def test_other_kinds_of_tensor_keep_their_numbers(graphloupe, tmp_path, protocol):
    torch.manual_seed(0)
    noted = torch.randn(3)
    noted.note = "an attribute"
    parameter = nn.Parameter(torch.randn(2))
    parameter.note = noted
    tensors = {
        "parameter": nn.Parameter(torch.randn(2, 3)),
        "noted": noted,
        "noted parameter": parameter,
        "subclass": torch.randn(4).as_subclass(Marked),
        "conjugate": torch.randn(3, dtype=torch.complex64).conj(),
        "negated": torch.randn(3, dtype=torch.complex128).conj().imag,
        "sparse": torch.randn(3, 4).relu().to_sparse(),
        "channels last": torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
    }
    arrays = {"array": np.arange(6.0).reshape(2, 3) - 200, "fortran": np.arange(6, dtype="i2").reshape(2, 3).T}
    arrays |= {"big-endian": np.array([1.5, -2], ">f4"), "scalar": np.float32(0.1)}
    torch.save(
        collections.OrderedDict(tensors | arrays),
        tmp_path / "kinds.pt",
        pickle_protocol=protocol,
        _use_new_zipfile_serialization=protocol > 2,
    )
    tensors |= {name: torch.tensor(np.array(array, array.dtype.newbyteorder("="))) for name, array in arrays.items()}
    assert_read_as(graphloupe, tmp_path, tmp_path / "kinds.pt", tensors)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: TwoTensor(torch.ones(2, 2), torch.ones(2, 2)), "TwoTensor"),
        (lambda: torch.quantize_per_tensor(torch.ones(2, 2), 0.5, 3, torch.qint8), "per_tensor_affine"),
        (lambda: torch.sparse_coo_tensor([[0, 0], [1, 1]], [1.0, 2.0], (2, 2)), "sparse_coo"),
        (lambda: torch.ones(2, 2).to_sparse_csr(), "sparse_csr"),
        (lambda: torch.ones(2, 2, device="meta"), "meta device"),
    ],
    ids=["wrapper", "quantized", "uncoalesced", "csr", "meta"],
)
def test_a_tensor_that_is_not_its_stored_elements_is_refused(graphloupe, tmp_path, make, reason):
    torch.save({"weight": make(), "bias": torch.ones(2)}, tmp_path / "odd.pt")
    assert {"name": "bias", "dtype": "float32", "shape": [2]} in graphloupe.json("info", tmp_path / "odd.pt")["tensors"]
    (tmp_path / "graph.txt").write_text(
        "graph g (\n %x[FLOAT, 2]\n) initializers (\n %weight[FLOAT, 2x2]\n) {\n %y = Add(%x, %weight)\n return %y\n}"
    )
    refusal = graphloupe(
        "convert", tmp_path / "graph.txt", "-o", tmp_path / "m.onnx", "--weights", tmp_path / "odd.pt", status=2
    )
    assert reason in refusal.stderr


def network(seed=0):
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.Sequential(nn.Flatten(), nn.Linear(12, 2)))
    model(torch.randn(4, 2, 4, 4))
    return model.eval()


def training_checkpoint(key, model):
    optimizer = torch.optim.Adam(model.parameters(), lr=0)
    model(torch.ones(1, 2, 4, 4)).sum().backward()
    optimizer.step()
    others = {"epoch": 3, "loss": torch.tensor(0.5), "rng": {"cpu": torch.get_rng_state()}}
    return {key: model.state_dict(), "optimizer": optimizer.state_dict(), **others}


def prefixed(prefix, model):
    return {prefix + name: tensor for name, tensor in model.state_dict().items()}


def run_with_weights(graphloupe, folder, model, weights, status=0):
    x = torch.randn(1, 2, 4, 4)
    (folder / "graph.txt").write_text(str(torch.jit.trace(model, x).inlined_graph))
    torch.save(x, folder / "x.pt")
    options = ["--weights", weights, "--inputs", folder / "x.pt", "--save", folder / "y.npz"]
    result = graphloupe("run", folder / "graph.txt", *options, status=status)
    if status == 0:
        (y,) = np.load(folder / "y.npz").values()
        np.testing.assert_allclose(y, model(x).detach(), rtol=1e-5, atol=1e-6)
    return result


@pytest.mark.parametrize(
    "saved",
    [
        lambda model: model.state_dict(),
        lambda model: model,
        lambda model: training_checkpoint("state_dict", model),
        lambda model: {"epoch": 1, "state": {"net": prefixed("module._orig_mod.", model)}},
    ],
    ids=["state dict", "module", "checkpoint", "wrapped"],
)
def test_a_checkpoint_gives_a_printed_graph_its_weights(graphloupe, tmp_path, saved):
    model = network()
    torch.save(saved(model), tmp_path / "weights.pth")
    run_with_weights(graphloupe, tmp_path, model, tmp_path / "weights.pth")


def test_a_wrapper_that_the_graph_has_too_stays_in_the_names(graphloupe, tmp_path):
    model = nn.Sequential(collections.OrderedDict(module=network()))
    torch.save(model.state_dict(), tmp_path / "weights.bin")
    run_with_weights(graphloupe, tmp_path, model, tmp_path / "weights.bin")


def test_one_of_several_state_dicts_must_be_chosen(graphloupe, tmp_path):
    path, averaged = tmp_path / "last.pt", network(1)
    torch.save({"model": network().state_dict(), "ema": prefixed("module.", averaged)}, path)
    assert "'model', 'ema'" in run_with_weights(graphloupe, tmp_path, averaged, path, status=2).stderr
    assert "no weights under 'best'" in run_with_weights(graphloupe, tmp_path, averaged, f"{path}:best", 2).stderr
    run_with_weights(graphloupe, tmp_path, averaged, f"{path}:ema")


def test_a_tuple_gives_the_inputs_in_order(graphloupe, tmp_path):
    tensors = {"b": torch.randn(2), "a": torch.randn(2)}
    torch.save(tuple(tensors.values()), tmp_path / "inputs.pt")
    assert_read_as(graphloupe, tmp_path, tmp_path / "inputs.pt", tensors)
    torch.save(tensors["a"], tmp_path / "one.pt")
    refusal = graphloupe("run", tmp_path / "through.onnx", "--inputs", tmp_path / "one.pt", status=2)
    assert "one value without a name" in refusal.stderr


def test_info_lists_a_checkpoint(graphloupe, tmp_path):
    model = network()
    checkpoint = {
        "model": model.state_dict(),
        "epoch": 3,
        "sizes": [1, 2],
        "seen": 2**40,
        "device": torch.device("cpu"),
    }
    checkpoint["itself"] = checkpoint
    torch.save(checkpoint, tmp_path / "last.pt")
    listed = graphloupe.json("info", tmp_path / "last.pt")
    assert listed["format"] == "torch-save"
    assert listed["tensors"] == [
        {"name": name, "dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape)}
        for name, tensor in prefixed("model.", model).items()
    ]
    assert listed["elements"] == sum(tensor.numel() for tensor in model.state_dict().values())
    assert listed["bytes"] == sum(tensor.nbytes for tensor in model.state_dict().values())
    assert [value["text"] for value in listed["values"][:4]] == ["3", "[1, 2]", str(2**40), "cpu"]
    lines = graphloupe("info", tmp_path / "last.pt").stdout.splitlines()
    assert [line.split() for line in lines[2:5]] == [["model"], ["0"], ["weight", "float32[3,2,3,3]"]]
    assert "holds only weights" in graphloupe("run", tmp_path / "last.pt", status=2).stderr


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_no_code_of_a_pickle_runs(graphloupe, tmp_path):
    torch.save({"hook": MakesFolder(tmp_path / "made"), "w": torch.ones(1)}, tmp_path / "w.pt")
    assert len(graphloupe.json("info", tmp_path / "w.pt")["tensors"]) == 1
    assert not (tmp_path / "made").exists()


def doubled(times):
    value = [1]
    for _ in range(times):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (pickle.dumps(doubled(60), 2), "more than 1000000 parts"),
        (b"\x80\x02" + b"]" * 100_000 + b"a" * 99_999 + b".", "nested more than 200"),
        (b"\x80\x04\x8e" + (2**62).to_bytes(8, "little"), "cut short"),
        (b"\x80\x02h\x07.", "has not made"),
    ],
    ids=["repeats", "nesting", "length", "memo"],
)
def test_a_pickle_past_the_limits_is_refused(graphloupe, tmp_path, contents, reason):
    with zipfile.ZipFile(tmp_path / "bad.pt", "w") as archive:
        archive.writestr("bad/data.pkl", contents)
    assert reason in graphloupe("info", tmp_path / "bad.pt", status=2).stderr


def test_a_view_outside_its_storage_or_past_the_limit_is_refused(graphloupe, tmp_path):
    torch.save(torch.ones(8), tmp_path / "whole.pt")
    with zipfile.ZipFile(tmp_path / "whole.pt") as whole, zipfile.ZipFile(tmp_path / "short.pt", "w") as short:
        for name in whole.namelist():
            short.writestr(name, whole.read(name)[: 28 if name.endswith("/data/0") else None])
    assert "outside its 7 stored elements" in graphloupe("info", tmp_path / "short.pt", status=2).stderr
    torch.save(torch.ones(2).expand(2**40, 2), tmp_path / "wide.pt")
    assert "which is the limit" in graphloupe("info", tmp_path / "wide.pt", status=2).stderr
