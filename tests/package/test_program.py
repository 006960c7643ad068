"""The packaged program does each of its jobs with nothing but glibc around it."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from PIL import Image

EXAMPLE = "keyword_spotter.onnx"
SPECTROGRAM = np.random.default_rng(0).normal(size=(2, 12, 20)).astype(np.float32)


def edit(packaged, source, target, *edits):
    (packaged.work / "edits.json").write_text(json.dumps({"version": 1, "edits": edits}))
    packaged("edit", source, "--script", "edits.json", "-o", target)


def in_onnx_runtime(path):
    return onnxruntime.InferenceSession(path).run(None, {"spectrogram": SPECTROGRAM})[0]


def colours(path):
    return len(set(Image.open(path).convert("RGB").get_flattened_data()))


def test_onnx_is_run_edited_and_saved(packaged):
    assert packaged.json("run", EXAMPLE, "--break-on", "nan", status=1)["at"]["op"] == "LayerNormalization"
    edit(packaged, EXAMPLE, "repaired.onnx", {"op": "set-attribute", "node": "normed", "name": "epsilon", "to": 1e-5})
    np.save(packaged.work / "x.npy", SPECTROGRAM)
    assert packaged("run", "repaired.onnx", "--input", "spectrogram=x.npy", "--save", "y.npz").stderr == ""
    expected = in_onnx_runtime(packaged.work / "repaired.onnx")
    np.testing.assert_allclose(np.load(packaged.work / "y.npz")["keyword"], expected, rtol=1e-4, equal_nan=False)


def test_torchscript_is_run_edited_saved_and_exported(packaged):
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.GELU(), torch.nn.Linear(62, 5)).eval()
    x = torch.randn(2, 3, 64, 64)
    torch.jit.trace(module, x).save(packaged.work / "net.pt")
    np.savez(packaged.work / "x.npz", input=x.numpy())
    assert packaged("run", "net.pt", "--inputs", "x.npz", "--save", "y.npz").stderr == ""
    (result,) = np.load(packaged.work / "y.npz").values()
    np.testing.assert_allclose(result, module(x).detach(), atol=1e-5)

    edit(packaged, "net.pt", "edited.pt", {"op": "set-weight", "value": "2.bias", "to": 7})
    assert torch.jit.load(packaged.work / "edited.pt").state_dict()["2.bias"].tolist() == [7] * 5
    packaged("convert", "edited.pt", "-o", "net.onnx", "--verify")


@pytest.mark.parametrize("extension", ["png", "jpg", "gif", "webp"])
def test_images_are_inputs(packaged, extension):
    text = '<ir_version: 8, opset_import: ["": 17]> g (float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Relu(x) }'
    (packaged.work / "relu.txt").write_text(text)
    Image.new("RGB", (8, 8), (255, 0, 0)).save(packaged.work / f"red.{extension}")
    mean = packaged.json("run", "relu.txt", "--input", f"x=red.{extension}")["outputs"][0]["mean"]
    assert mean == pytest.approx(1 / 3, abs=0.02)


def test_pictures_have_the_packaged_font(packaged):
    for extension in ("svg", "png", "pdf", "dot"):
        assert packaged("render", EXAMPLE, "--expand-all", "-o", f"out.{extension}", HOME="/tmp").stderr == ""
    assert "LayerNormalization" in (packaged.work / "out.svg").read_text()
    assert b"/BaseFont /Ubuntu" in (packaged.work / "out.pdf").read_bytes().replace(b"QAAAAA+", b"")
    assert colours(packaged.work / "out.png") > 100


def test_window_without_a_display(packaged):
    packaged(EXAMPLE, "--screenshot", "window.png")
    assert colours(packaged.work / "window.png") > 100


def test_a_stray_library_path_is_ignored(packaged):
    for name in ("libQt6Core.so.6", "libstdc++.so.6", "libonnxruntime.so.1"):
        (packaged.work / name).write_text("not a library")
    assert packaged.json("run", EXAMPLE, LD_LIBRARY_PATH="/tmp/work")["status"] == "finished"


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_window_on_x11_takes_keys_and_saves(packaged):
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"]
    with running(server, stdout=subprocess.PIPE, text=True) as xvfb:
        number = xvfb.stdout.readline().strip()
        socket = f"/tmp/.X11-unix/X{number}"

        def xdotool(*arguments):
            variables = os.environ | {"DISPLAY": f":{number}"}
            return subprocess.run(["xdotool", *arguments], env=variables, capture_output=True, text=True).stdout

        def title_has(text):
            return text in xdotool("search", "--onlyvisible", "--name", "keyword_spotter", "getwindowname")

        mounts = ["--bind", socket, socket]
        with running(packaged.command(EXAMPLE, mounts=mounts, DISPLAY=f":{number}", HOME="/tmp")) as window:
            wait_until(lambda: title_has(EXAMPLE))
            xdotool("search", "--onlyvisible", "--name", "keyword_spotter", "windowfocus", "--sync")
            for step in (["key", "ctrl+f"], ["type", "op:Tanh"], ["key", "Return"], ["key", "ctrl+shift+b"]):
                time.sleep(2)
                xdotool(*step)
            wait_until(lambda: title_has("*"))
            xdotool("key", "ctrl+s")
            wait_until(lambda: not title_has("*"))
            xdotool("key", "ctrl+q")
            assert window.wait(60) == 0
    operators = [node.op_type for node in onnx.load(packaged.work / EXAMPLE).graph.node]
    assert operators[:2] == ["MatMul", "Pad"]


def test_window_on_wayland(packaged):
    compositor = ["weston", "--backend=headless-backend.so", "--socket=wayland", "--no-config", "--log=/dev/null"]
    with running(compositor, env={"XDG_RUNTIME_DIR": packaged.work, "PATH": os.environ["PATH"]}):
        wait_until((packaged.work / "wayland").exists)
        result = packaged(
            EXAMPLE, "--screenshot", "window.png", XDG_RUNTIME_DIR="/tmp/work", WAYLAND_DISPLAY="wayland", HOME="/tmp"
        )
    assert result.stderr == ""
    assert colours(packaged.work / "window.png") > 100
