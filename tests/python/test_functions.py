"""`run`, `compare` of graphs, `show` and the rewrites, against NumPy, PyTorch and ONNX Runtime."""

import copy
import json
import os
import signal
import subprocess
import sys
import time
import types
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import graphloupe
import ml_dtypes
import numpy as np
import onnx
import onnx_ir
import onnxruntime
import psutil
import pytest
import torch
from onnx import numpy_helper

RANDOM = np.random.default_rng(0)
X, W = RANDOM.standard_normal((2, 32), np.float32), RANDOM.standard_normal((32, 32), np.float32)
HOSTILE = "<script>alert(1)</script>&\"'\x1b[2J"


def parsed(text, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def layer(activation="Relu", w=W):
    body = f"h = MatMul(x, w) i = Identity(h) y = {activation}(i)"
    return parsed(f"g (float[2, 32] x) => (float[2, 32] y) {{ {body} }}", w=w)


def in_onnx_runtime(path, **inputs):
    return onnxruntime.InferenceSession(os.fspath(path)).run(None, inputs)[0]


def assert_close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "inputs", [{"x": X}, (X,), X, torch.tensor(X.T.copy(), requires_grad=True).T, {"x": X.tolist()}, X.astype(">f4")]
)
def test_forms_of_inputs(inputs):
    outputs = graphloupe.run(layer(), inputs)
    assert list(outputs) == ["y"]
    assert_close(outputs["y"], np.maximum(X @ W, 0))


def test_all_values_and_paths_that_look_like_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(layer(), "--all")
    np.savez("-x.npz", x=X)
    values = graphloupe.run("--all", Path("-x.npz"), all=True)
    assert sorted(values) == ["h", "i", "y"]
    assert_close(values["h"], X @ W)


def test_kinds_of_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "3").touch()
    kinds = {"n": "int64", "s": "string[2]", "b": "bfloat16[2]", "t": "bfloat16[2]", "f": "float[2]"}
    inputs = ", ".join(f"{kind} {name}" for name, kind in kinds.items())
    outputs = ", ".join(f"{kind} {name}2" for name, kind in kinds.items())
    body = " ".join(f"{name}2 = Identity({name})" for name in kinds) + " c = ConcatFromSequence <axis = 0> (q)"
    model = parsed(f"g ({inputs}, seq(float[N]) q) => ({outputs}, float[M] c) {{ {body} }}")
    halves = [1.5, -(2.0**100)]
    texts = np.array(["ä", "b c"], object)
    given = (
        3,
        texts,
        np.array(halves, ml_dtypes.bfloat16),
        torch.tensor(halves).bfloat16(),
        [-np.inf, 2],
        [W[0], W[1]],
    )
    values = {name: array.tolist() for name, array in graphloupe.run(model, given).items()}
    assert values == {"n2": 3, "s2": list(texts), "b2": halves, "t2": halves, "f2": [-np.inf, 2], "c": [*W[:2].flat]}


def test_torch_objects():
    torch.manual_seed(0)
    module, x = torch.nn.Linear(3, 2), torch.randn(4, 3)
    (y,) = graphloupe.run(torch.export.export(module, (x,)), {"input": x}).values()
    assert_close(y, module(x).detach())
    program = torch.onnx.ONNXProgram(onnx_ir.from_proto(layer()), None)
    assert_close(graphloupe.run(program, X)["y"], np.maximum(X @ W, 0))
    with pytest.raises(TypeError, match="torch.export.export"):
        graphloupe.run(module, (x,))


def test_messages_become_exceptions_and_warnings(tmp_path, monkeypatch):
    with pytest.raises(graphloupe.Error, match="absent.onnx"):
        graphloupe.run(tmp_path / "absent.onnx")
    with pytest.raises(graphloupe.Error, match="no input named 'z'; it has 'x'"):
        graphloupe.run(layer(), {"z": X})
    with pytest.raises(graphloupe.Error, match="2 inputs were given by position"):
        graphloupe.compare(layer(), layer(), (X, X))
    with pytest.raises(graphloupe.Error, match="Unknown option 'sead'"):
        graphloupe.run(layer(), X, sead=1)
    with pytest.raises(graphloupe.ModelError, match="Sqrt") as stop:
        graphloupe.run(layer("Sqrt"), X, all=True, break_on="nan")
    assert_close(stop.value.values["h"], X @ W)
    with pytest.warns(graphloupe.ModelWarning, match="generated from seed 4") as caught:
        graphloupe.run(layer(), seed=4)
    assert caught[0].filename == __file__
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(graphloupe.Error, match="not on PATH"):
        graphloupe.run(layer())


def test_a_message_that_is_too_large_for_one_file(monkeypatch):
    monkeypatch.setattr("graphloupe._onnx.LARGEST_MESSAGE", 1000)
    model = layer()
    assert_close(graphloupe.run(model, X)["y"], np.maximum(X @ W, 0))
    assert model == layer()


def test_external_weights(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    model = layer()
    onnx.external_data_helper.convert_model_to_external_data(model, location="w.bin")
    for _ in ("before its save", "after it"):
        before = copy.deepcopy(model)
        assert_close(graphloupe.run(model, X)["y"], np.maximum(X @ W, 0))
        assert model == before
        onnx.save(model, "model.onnx")
    assert_close(in_onnx_runtime(graphloupe.simplify(model, "elsewhere/out.onnx"), x=X), np.maximum(X @ W, 0))
    monkeypatch.chdir("elsewhere")
    with pytest.raises(graphloupe.Error, match="'w.bin', which is not in the current folder"):
        graphloupe.run(model, X)
    model.graph.initializer[0].external_data[0].value = "../w.bin"
    with pytest.raises(graphloupe.Error, match="outside the current folder"):
        graphloupe.run(model, X)


def test_a_report_has_the_keys_of_the_json(tmp_path):
    onnx.save(layer(), tmp_path / "a.onnx")
    onnx.save(layer("Sqrt"), tmp_path / "b.onnx")
    report = graphloupe.compare(tmp_path / "a.onnx", layer("Sqrt"))
    words = ["graphloupe", "compare", tmp_path / "a.onnx", tmp_path / "b.onnx", "--run", "--json"]
    assert set(report.to_dict()) == {"notes", *json.loads(subprocess.run(words, capture_output=True).stdout)}
    assert (report.verdict, report.first_divergence.b, report.runs.a.values) == ("different", "y", 3)
    assert report.first_divergence.max_abs_error == np.inf
    assert not report
    assert graphloupe.compare(layer(), inputs=X, backend_b="ort")
    assert [change.op for change in graphloupe.compare(layer(), layer("Abs"), run=False).changed] == ["Abs"]
    np.savez(tmp_path / "recorded.npz", y=np.maximum(X @ W, 0))
    assert graphloupe.compare(tmp_path / "recorded.npz", layer(), (X,))


def test_only_nans_are_no_pass():
    report = graphloupe.compare(layer(), layer(), X * np.nan)
    assert report.verdict == "nothing-shown"
    assert not report
    assert "all NaN" in repr(report)


def with_hostile_names(model):
    model.graph.name = model.graph.node[-1].name = model.graph.node[-1].output[0] = model.graph.output[0].name = HOSTILE
    return model


def test_text_from_a_model_stays_text():
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    a, b = with_hostile_names(layer()), with_hostile_names(layer("Abs"))
    for report in (graphloupe.compare(a, b, X), graphloupe.compare(a, b, run=False)):
        parser.feed(report._repr_html_())
        assert "\x1b" not in repr(report)
    assert tags == {"div", "strong", "details", "summary", "table", "tr", "th", "td"}
    assert sum("<script>alert(1)</script>&\"'" in text for text in texts) >= 3
    drawing = ElementTree.fromstring(graphloupe.render(a, names=True)._repr_svg_())
    assert not any("script" in element.tag for element in drawing.iter())
    assert "<script>" in "".join(drawing.itertext())


@pytest.mark.parametrize("shell", [None, object(), types.SimpleNamespace(kernel=1)])
def test_show_draws_in_a_notebook_and_opens_the_window_elsewhere(shell, monkeypatch):
    shown = []
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=shown.append))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    if hasattr(shell, "kernel"):
        graphloupe.show(layer())
        assert "MatMul" in shown[0]._repr_svg_()
    else:
        with pytest.raises(graphloupe.Error, match="no display"):
            graphloupe.show(layer())


def test_the_window_shows_an_object(tmp_path):
    graphloupe.show(layer(), screenshot=tmp_path / "window.png")
    assert (tmp_path / "window.png").read_bytes().startswith(b"\x89PNG")


def test_rewrites(tmp_path):
    out, expected = tmp_path / "out.onnx", np.maximum(X @ W, 0)
    saved = graphloupe.simplify(layer(), out, X, growth=1)
    assert [node.op_type for node in onnx.load(saved).graph.node] == ["MatMul", "Relu"]
    assert "simplify" in saved.log
    assert onnx.load(graphloupe.convert_opset(saved, out, 13)).opset_import[0].version == 13
    assert_close(in_onnx_runtime(graphloupe.make_batch_dynamic(out, out), x=W), np.maximum(W @ W, 0))
    assert onnx.load(graphloupe.set_dimension(out, out, "x", 0, 5)).graph.output[
        0
    ].type == onnx.helper.make_tensor_type_proto(1, [5, 32])
    half = graphloupe.convert_precision(layer(), out, "float16", {"x": X}, io=True)
    assert_close(in_onnx_runtime(half, x=X.astype(np.float16)), expected, 2e-2)
    assert onnx.load(graphloupe.convert(layer(), tmp_path / "out.json")) == layer()


def test_edits_hold_arrays_and_models(tmp_path):
    before = parsed("g (float[2, 32] p) => (float[2, 32] q) { q = Neg(p) }")
    edits = [
        {"op": "set-weight", "value": "w", "to": W.T},
        {"op": "set-attribute", "node": "y", "name": "alpha", "to": np.float32(0.5)},
        {"op": "merge", "file": before, "connect": {"q": "x"}},
    ]
    saved = graphloupe.edit(layer("LeakyRelu"), tmp_path / "out.onnx", edits)
    assert_close(in_onnx_runtime(saved, p=X), np.maximum(-X @ W.T, -X @ W.T / 2))
    with pytest.raises(graphloupe.Error, match="^the model has no node named 'absent'"):
        graphloupe.edit(layer(), tmp_path / "never.onnx", {"op": "bypass", "node": "absent"})
    assert not (tmp_path / "never.onnx").exists()


def test_a_rewrite_that_is_not_verified_warns(tmp_path):
    with pytest.warns(graphloupe.ModelWarning, match="(?i)not verified"):
        graphloupe.simplify(layer(), tmp_path / "out.onnx", X * np.nan)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to Python", "from the terminal"])
def test_ctrl_c_ends_the_program(send, tmp_path):
    body = "b (int64 i, bool c, float u) => (bool d, float v) { d = Identity(c) v = Sin(u) }"
    endless = parsed(f"g (int64 n, float x) => (float y) {{ y = Loop <body = {body}> (n, , x) }}")
    onnx.save(endless, tmp_path / "endless.onnx")
    script = "import graphloupe; graphloupe.run('endless.onnx', {'n': 10**15, 'x': 1})"
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {script}"
    variables = os.environ | {"PYTHONPATH": str(Path(graphloupe.__file__).parents[1])}
    with psutil.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, env=variables, stderr=subprocess.PIPE, start_new_session=True
    ) as python:
        while len(started := python.children(recursive=True)) < 2:
            assert python.poll() is None
            time.sleep(0.02)
        send(python.pid, signal.SIGINT)
        assert python.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
    deadline = time.monotonic() + 60
    while any(each.info["status"] != "zombie" for each in psutil.process_iter(["status"]) if each in started):
        assert time.monotonic() < deadline
        time.sleep(0.02)
