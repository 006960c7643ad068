"""What a .pt2 archive holds beside its nodes: samples, rules for sizes, weights, other programs; and older layouts."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from core.formats.torch_export.programs import Function
from core.formats.torch_export.releases.write import Net as ReleasedNet
from core.run.torch.reference import assert_same, run
from torch import nn
from torch.export import Dim
from torch.export.pt2_archive._package import package_pt2

from core.formats.torch_export import programs

RELEASES = sorted((Path(__file__).parent / "releases").glob("*.pt2"))


def saved(program, folder, name="model.pt2", **options):
    torch.export.save(program, folder / name, **options)
    return folder / name


def rewritten(path, changes):
    """A copy in which the records whose names end as the keys are replaced, or left out for None."""
    target = path.with_stem("changed")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in source.namelist():
            change = next((change for ending, change in changes.items() if name.endswith(ending)), lambda data: data)
            if change is not None:
                copy.writestr(name, change(source.read(name)))
    return target


def results(graphloupe, path, *options):
    graphloupe("run", path, "--save", path.with_suffix(".npz"), *options)
    return dict(np.load(path.with_suffix(".npz")))


def refusal(graphloupe, path, inputs):
    np.savez(path.with_suffix(".npz"), **inputs)
    return graphloupe("run", path, "--inputs", path.with_suffix(".npz"), status=2).stderr


def test_the_samples_are_the_default_inputs(graphloupe, tmp_path):
    path = saved(programs.exported("nested_inputs"), tmp_path)
    assert_same(results(graphloupe, path), programs.program("nested_inputs").eager(programs.EXPORTED_BATCH))
    assert "taken from the model's own samples" in graphloupe("run", path).stderr
    assert "generated from seed 1" in graphloupe("run", path, "--seed", 1).stderr
    assert "mode='tanh', scale=1.5, unused=None" in graphloupe("info", path).stdout
    assert "no input named 'scale'" in graphloupe("run", path, "--input", "scale=2", status=2).stderr


@pytest.fixture(scope="module")
def derived_sizes(tmp_path_factory):
    module = Function.of(lambda self, x, y: x.repeat(2) + y[1:])
    count = Dim("count", min=3, max=9)
    shapes = {"x": {0: count}, "y": {0: 2 * count + 1}}
    program = torch.export.export(module, (torch.randn(4), torch.randn(9)), dynamic_shapes=shapes)
    return program, saved(program, tmp_path_factory.mktemp("derived"))


def test_sizes_follow_from_each_other(graphloupe, derived_sizes):
    _, path = derived_sizes
    first, second = (given["shape"][0] for given in graphloupe.json("info", path)["inputs"])
    assert second == f"2*{first} + 1"
    assert [array.shape for array in results(graphloupe, path, "--dim", f"{first}=7").values()] == [(14,)]
    assert [array.shape for array in results(graphloupe, path, "--input", f"y={[0.5] * 11}").values()] == [(10,)]


@pytest.mark.parametrize("sizes", [(3, 7), (9, 19), (2, 5), (10, 21), (4, 11), (4, 10)])
@pytest.mark.parametrize("is_printed", [False, True])
def test_a_run_refuses_just_the_sizes_that_pytorch_refuses(graphloupe, derived_sizes, sizes, is_printed):
    program, path = derived_sizes
    if is_printed:
        path = path.with_suffix(".txt")
        path.write_text(str(program))
    inputs = {"x": torch.randn(sizes[0]), "y": torch.randn(sizes[1])}
    try:
        expected = program.module()(*inputs.values())
    except AssertionError:
        message = refusal(graphloupe, path, inputs)
        assert "was made for inputs with" in message or "is declared as" in message
    else:
        assert_same(run(graphloupe, path, inputs)[0], expected)


def test_a_guard_on_a_size_is_kept(graphloupe, tmp_path):
    module = Function.of(lambda self, batch: batch["x"] + 1 if batch["x"].shape[0] % 3 == 0 else batch["x"])
    program = torch.export.export(module, ({"x": torch.zeros(6)},), dynamic_shapes=({"x": {0: Dim.AUTO}},))
    path = saved(program, tmp_path)
    assert_same(run(graphloupe, path, {"batch_x": torch.zeros(9)})[0], torch.ones(9))
    assert "%3 == 0" in refusal(graphloupe, path, {"batch_x": torch.zeros(7)})


def test_a_fixed_size_is_enforced(graphloupe, tmp_path):
    # At any other size, this graph would still divide by 4.
    path = saved(torch.export.export(Function.of(lambda self, x: x.sum() / len(x)), (torch.ones(4),)), tmp_path)
    assert "is declared as float32[4]" in graphloupe("run", path, "--input", "x=[1, 1]", status=2).stderr


def test_weights_keep_their_strides_and_shared_memory(graphloupe, tmp_path):
    def forward(self, x):
        self.whole.add_(x)
        return self.part * 1, self.turned.t().view(-1), self.part.as_strided((2,), (1,), 0) * 1

    def module():
        whole = torch.arange(6.0)
        return Function.of(forward, whole=whole, part=whole[2:5], turned=torch.arange(6.0).reshape(2, 3).t())

    x = torch.randn(6)
    path = saved(torch.export.export(module(), (x,)), tmp_path)
    assert_same(run(graphloupe, path, {"x": x})[0], torch.export.load(path).module()(x))


@pytest.mark.parametrize("is_printed", [False, True])
def test_an_input_gets_the_layout_that_it_was_exported_with(graphloupe, tmp_path, is_printed):
    module = Function.of(lambda self, x: x.permute(0, 2, 3, 1).view(-1) + x.as_strided((1,), (1,), 1))
    x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    program = torch.export.export(module, (x,))
    path = tmp_path / "paste.txt" if is_printed else saved(program, tmp_path)
    if is_printed:
        path.write_text(program.graph_module.print_readable(print_output=False, include_stride=True))
    assert_same(run(graphloupe, path, {"x": x.contiguous()})[0], module(x))


def test_an_unedited_archive_is_saved_byte_for_byte(graphloupe, tmp_path):
    path = saved(programs.exported("branches"), tmp_path, extra_files={"labels.txt": "cat dog"})
    assert graphloupe("convert", path, "-o", tmp_path / "copy.pt2").stderr == ""
    assert (tmp_path / "copy.pt2").read_bytes() == path.read_bytes()


def test_nodes_have_their_modules_and_lines(graphloupe, tmp_path):
    path = saved(programs.exported("mixture_of_experts"), tmp_path)
    shown = graphloupe("info", path, "--node", "linear_2").stdout
    assert "experts.1" in shown
    assert "in forward: mixed.index_add_(0, rows" in shown


def test_each_program_of_an_archive_opens_and_the_others_survive_an_edit(graphloupe, tmp_path):
    x = torch.randn(2, 4)
    layers = {name: nn.Linear(4, 2) for name in ("encoder", "model")}
    path = tmp_path / "both.pt2"
    package_pt2(str(path), exported_programs={name: torch.export.export(layer, (x,)) for name, layer in layers.items()})
    assert graphloupe.json("info", path)["dump_titles"] == ["model", "encoder"]
    assert_same(results(graphloupe, path, "--dump", 2), layers["encoder"](x))

    script = tmp_path / "edits.json"
    script.write_text(json.dumps({"version": 1, "edits": [{"op": "set-weight", "value": "bias", "to": 0}]}))
    graphloupe("edit", path, "--entry", "encoder", "--script", script, "-o", path)
    assert_same(results(graphloupe, path, "--entry", "encoder"), x @ layers["encoder"].weight.T)
    torch.testing.assert_close(torch.export.load(path).module()(x), layers["model"](x))


@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.stem)
def test_what_earlier_releases_of_pytorch_wrote(graphloupe, tmp_path, archive):
    x = torch.randn(5, 4, generator=torch.Generator().manual_seed(0))
    expected = ReleasedNet()(x)
    path, text, weights = tmp_path / "old.pt2", tmp_path / "old.txt", tmp_path / "weights.pt"
    path.write_bytes(archive.read_bytes())
    text.write_bytes(archive.with_suffix(".txt").read_bytes())
    torch.save(ReleasedNet().state_dict(), weights)
    (name,) = (given["name"] for given in graphloupe.json("info", path)["inputs"])
    assert_same(run(graphloupe, path, {name: x})[0], expected)
    assert_same(run(graphloupe, text, {name: x}, "--weights", weights)[0], expected)
    assert "<= 64" in refusal(graphloupe, text, {name: torch.zeros(65, 4)})

    script = tmp_path / "edits.json"
    script.write_text(json.dumps({"version": 1, "edits": [{"op": "rename", "value": name, "to": "pixels"}]}))
    graphloupe("edit", path, "--script", script, "-o", tmp_path / "new.pt2")
    torch.testing.assert_close(torch.export.load(tmp_path / "new.pt2").module()(x), expected)


def test_the_shared_llama(graphloupe, shared, tmp_path):
    folder = shared / "torch_export"
    path = tmp_path / "llama.pt2"
    path.symlink_to(folder / "llama.pt2")
    ids = torch.from_numpy(np.load(folder / "llama.in.npy"))
    assert_same(run(graphloupe, path, {"x": ids})[0], torch.from_numpy(np.load(folder / "llama.out.npy")))
    assert "0 added, 0 removed" in graphloupe("compare", path, folder / "llama_printed.txt", status=1).stdout


class Announces:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def linear(tmp_path):
    return saved(torch.export.export(nn.Linear(4, 2), (torch.ones(1, 4),)), tmp_path)


def test_no_pickle_runs(graphloupe, linear, tmp_path):
    torch.save(((Announces(tmp_path / "ran"),), {}), tmp_path / "samples.pt", pickle_protocol=pickle.HIGHEST_PROTOCOL)
    path = rewritten(linear, {"sample_inputs/model.pt": lambda _: (tmp_path / "samples.pt").read_bytes()})
    assert "generated from seed" in graphloupe("run", path).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.json": lambda data: data[: len(data) // 2]}, "not valid JSON"),
        ({"model.json": lambda data: data.replace(b'"nodes"', b'"knots"')}, "does not fit PyTorch's schema"),
        ({"models/model.json": None}, "holds no exported program"),
        ({"byteorder": lambda _: b"big"}, "big-endian"),
    ],
)
def test_a_damaged_archive_is_refused_with_the_cause(graphloupe, linear, changes, cause):
    assert cause in graphloupe("info", rewritten(linear, changes), status=2).stderr


@pytest.mark.parametrize("change", [None, lambda data: data[:8], lambda _: b""])
def test_a_weight_that_is_absent_or_cut_short_is_a_problem(graphloupe, linear, change):
    assert "weight '" in graphloupe("check", rewritten(linear, {"weight_0": change}), status=1).stderr


def test_an_archive_of_compiled_code_says_so(graphloupe, linear):
    path = rewritten(linear, {"models/model.json": None})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("model/data/aotinductor/model/kernel.wrapper.so", b"\x7fELF")
    assert "only compiled code" in graphloupe("info", path, status=2).stderr
