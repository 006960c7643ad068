"""Exported programs of many architectures run, save and export as their eager models compute, at another batch size."""

import json
import os

import onnxruntime
import pytest
import torch
from core.formats.torch_export.programs import OTHER_BATCH
from core.run.torch.reference import assert_same, run
from torch.utils import _pytree as pytree

from core.formats.torch_export import programs

# Decomposing takes three times as long as exporting, so tests/benchmarks/exported_programs.py does it for all.
DECOMPOSED = ["unet", "static_cache", "mixture_of_experts", "branches", "while_loop", "map_and_scan", "mutations"]
CASES = [(name, False) for name in programs.BUILDERS] + [
    (name, True) for name in (programs.BUILDERS if "DECOMPOSE_ALL" in os.environ else DECOMPOSED)
]


class Case:
    def __init__(self, name, decomposed, folder):
        self.program, self.exported = programs.program(name), programs.exported(name, decomposed)
        self.inputs = self.program.named_inputs(self.exported, OTHER_BATCH)
        self.expected = self.program.eager(OTHER_BATCH)
        self.archive = folder / "model.pt2"
        torch.export.save(self.exported, self.archive)


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case[0] + "_decomposed" * case[1])
def case(request, tmp_path_factory):
    return Case(*request.param, tmp_path_factory.mktemp("program"))


def test_the_archive_runs(graphloupe, case):
    assert "0 errors, 0 warnings" in graphloupe("check", case.archive).stdout
    assert_same(run(graphloupe, case.archive, case.inputs)[0], case.expected)


def test_the_printed_program_runs_and_has_the_archives_nodes(graphloupe, case):
    text, weights = case.archive.with_suffix(".txt"), case.archive.with_suffix(".npz")
    text.write_text(str(case.exported))
    programs.save_weights(case.exported, weights)
    assert_same(run(graphloupe, text, case.inputs, "--weights", weights)[0], case.expected)

    reprinted = text.with_stem("reprinted")
    graphloupe("convert", case.archive, "-o", reprinted)
    facts = [graphloupe.json("info", path) for path in (case.archive, text, reprinted)]
    for key in ("nodes", "graphs", "inputs", "outputs"):
        assert facts[0][key] == facts[1][key] == facts[2][key]


def test_a_rewritten_archive_runs_in_pytorch(graphloupe, case):
    script, saved = case.archive.with_suffix(".json"), case.archive.with_stem("saved")
    rename = {"op": "rename", "value": next(iter(case.inputs)), "to": "renamed"}
    script.write_text(json.dumps({"version": 1, "edits": [rename]}))
    assert graphloupe("edit", case.archive, "--script", script, "-o", saved).stderr == ""

    loaded = torch.export.load(saved)
    assert "renamed" in loaded.graph_signature.user_inputs
    torch.testing.assert_close(loaded.state_dict, dict(case.exported.state_dict))
    results = loaded.module()(**case.program.inputs(OTHER_BATCH))
    torch.testing.assert_close(pytree.tree_leaves(results), case.expected)


def test_the_export_runs_in_onnx_runtime(graphloupe, case):
    target = case.archive.with_suffix(".onnx")
    assert "not verified" not in graphloupe("convert", case.archive, "-o", target).stderr
    session = onnxruntime.InferenceSession(target, providers=["CPUExecutionProvider"])
    results = session.run(None, {name: tensor.numpy() for name, tensor in case.inputs.items()})
    assert_same(dict(enumerate(results[: len(case.expected)])), case.expected)
