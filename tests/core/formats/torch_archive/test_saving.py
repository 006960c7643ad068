"""Saved archives load in PyTorch with their edits in effect."""

import json

import pytest
import torch
from core.run.torch.reference import leaves
from torch import nn
from torch.jit.mobile import _load_for_lite_interpreter

from core.formats.torch_archive import networks


def edit(graphloupe, source, *edits, status=0, options=()):
    script, target = source.with_suffix(".json"), source.with_stem(source.stem + "_edited")
    script.write_text(json.dumps({"version": 1, "edits": edits}))
    return target, graphloupe("edit", source, "--script", script, "-o", target, *options, status=status).stderr


def test_an_unedited_archive_is_saved_byte_for_byte(graphloupe, tmp_path):
    torch.jit.script(networks.twins()[0]).save(tmp_path / "a.pt")
    assert "saved as it is shown" not in graphloupe("convert", tmp_path / "a.pt", "-o", tmp_path / "b.pt").stderr
    assert (tmp_path / "a.pt").read_bytes() == (tmp_path / "b.pt").read_bytes()


def test_an_edited_weight_changes_nothing_else(graphloupe, tmp_path):
    model, x = networks.twins()
    torch.jit.script(model).save(tmp_path / "a.pt", _extra_files={"labels.txt": "cat dog"})
    target, _ = edit(graphloupe, tmp_path / "a.pt", {"op": "set-weight", "value": "blocks.0.conv.bias", "to": 0.25})

    extra = {"labels.txt": ""}
    saved = torch.jit.load(target, _extra_files=extra)
    nn.init.constant_(model.blocks[0].conv.bias, 0.25)
    assert extra["labels.txt"] == b"cat dog"
    torch.testing.assert_close(saved.state_dict(), model.state_dict())
    torch.testing.assert_close(saved.train()(x), model.train()(x))


@pytest.mark.parametrize("traced", [False, True])
def test_an_edit_to_a_submodule_leaves_its_twin_alone(graphloupe, tmp_path, traced):
    model, x = networks.twins()
    (torch.jit.trace(model, x) if traced else torch.jit.script(model)).save(tmp_path / "a.pt")
    second = model.blocks[1](x)
    target, notes = edit(
        graphloupe,
        tmp_path / "a.pt",
        {"op": "set-attribute", "node": "blocks.0.norm.batch_norm", "name": "eps", "to": 2},
        {"op": "insert-node", "operator": "aten::tanh", "value": "blocks.0.norm.batch_norm"},
    )
    assert "saved as it is shown" in notes

    first = model.blocks[0]
    first.norm.eps = 2.0
    y = first.act(first.act(first.norm(first.conv(x)).tanh()) + x)
    saved = torch.jit.load(target)
    torch.testing.assert_close(saved(x), model.head(model.blocks[1](y).mean([2, 3])))
    torch.testing.assert_close(getattr(saved.blocks, "1")(x), second)
    assert saved.state_dict().keys() == model.state_dict().keys()
    # The nodes still lie in their modules.
    graphloupe("run", target, "--input", f"x={json.dumps(x.tolist())}", "--until", "blocks.1.norm.batch_norm")


@pytest.mark.parametrize(("network", "value"), [("stateful", "x"), ("quantized", "input")])
def test_all_kinds_of_code_survive_being_rebuilt(graphloupe, tmp_path, network, value):
    model, x = getattr(networks, network)()
    torch.jit.script(model).save(tmp_path / "a.pt")
    target, _ = edit(graphloupe, tmp_path / "a.pt", {"op": "insert-node", "operator": "aten::neg", "value": value})
    original, saved = torch.jit.load(tmp_path / "a.pt"), torch.jit.load(target)
    with torch.no_grad():
        for _ in range(2):
            torch.testing.assert_close(leaves(saved(x)), leaves(original(-x)))


def test_a_lite_archive_gets_new_bytecode(graphloupe, tmp_path):
    model, x = networks.twins()
    torch.jit.trace(model, x)._save_for_lite_interpreter(str(tmp_path / "a.ptl"))
    target, _ = edit(graphloupe, tmp_path / "a.ptl", {"op": "bypass", "node": "head.linear"})
    torch.testing.assert_close(_load_for_lite_interpreter(str(target))(x), model.features(x))


def test_an_extract_is_an_archive_of_its_own(graphloupe, tmp_path):
    model, x = networks.twins()
    torch.jit.trace(model, x).save(tmp_path / "a.pt")
    cut = {"op": "extract", "inputs": ["blocks.1.conv.convolution"], "outputs": ["blocks.1.norm.batch_norm"]}
    target, _ = edit(graphloupe, tmp_path / "a.pt", cut)
    torch.testing.assert_close(torch.jit.load(target)(x), model.blocks[1].norm(x))


class Writing(nn.Module):
    """Writes through a view, a loop's variable and an `out` argument, and never reads their results."""

    def forward(self, x):
        total, doubled = torch.zeros(3), torch.zeros(3)
        for row in x:
            total += row
        total[1:] = -1.0
        torch.mul(total, 2, out=doubled)
        unused = x.sort()  # noqa: F841
        return doubled + torch.ones(3).exp()


@pytest.mark.parametrize(
    ("change", "gone"),
    [("fold-constants", "aten::exp"), ("remove-dead-nodes", "aten::sort"), ("extract", "aten::sort")],
)
def test_passes_keep_what_is_written_in_place(graphloupe, tmp_path, change, gone):
    torch.jit.script(Writing()).save(tmp_path / "a.pt")
    target, _ = edit(graphloupe, tmp_path / "a.pt", {"op": change})
    assert gone not in graphloupe.json("info", target)["operators"]
    saved, x = torch.jit.load(target), torch.arange(6.0).view(2, 3)
    for _ in range(2):
        torch.testing.assert_close(saved(x), Writing()(x))


@pytest.mark.parametrize(
    "change",
    [{"op": "set-weight", "value": "0.bias", "to": 7}, {"op": "insert-node", "operator": "aten::neg", "output": 0}],
)
def test_an_edited_trace_keeps_the_shapes_of_its_example(graphloupe, tmp_path, change):
    torch.jit.trace(nn.Sequential(nn.Linear(3, 2)), torch.ones(5, 4, 3)).save(tmp_path / "a.pt")
    target, _ = edit(graphloupe, tmp_path / "a.pt", change)
    _, x = torch.jit.load(target, _restore_shapes=True).graph.inputs()
    assert x.type().sizes() == [5, 4, 3]
    assert graphloupe.json("info", target)["inputs"][0]["shape"] == [5, 4, 3]


def test_what_pytorch_could_not_load_is_not_written(graphloupe, tmp_path):
    model, x = networks.twins()
    torch.jit.trace(model, x).save(tmp_path / "a.pt")
    change = {"op": "set-operator", "node": "head.linear", "to": "aten::cat"}
    target, message = edit(graphloupe, tmp_path / "a.pt", change, status=2, options=["--force"])
    assert "head.linear" in message
    assert not target.exists()
