"""`reduce`, on planted causes. ONNX's checker and reference, ONNX Runtime and PyTorch judge what it saves."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from support.optimizer_faults import FAULTS, X, is_right_on, outputs_on
from support.planted_causes import command, has, random_graph
from support.saved_models import contents, parse, save_external, shifter

INPUTS = ["--inputs", "in.npz"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    np.savez("in.npz", x=X)
    yield
    assert list((tmp_path / "scratch").glob("graphloupe*")) == []


@pytest.fixture
def reduce(graphloupe):
    def run(model, *options, status=0):
        onnx.save(parse(model) if isinstance(model, str) else model, "m.onnx")
        arguments = ["reduce", "m.onnx", "-o", "out", *INPUTS, *options]
        return graphloupe(*arguments, status=status).stderr if status else graphloupe.json(*arguments)

    return run


def tensors(stem):
    files = sorted(Path("out/test_data_set_0").glob(f"{stem}_*.pb"), key=lambda file: int(file.stem.split("_")[1]))
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in map(onnx.load_tensor, map(str, files))}


def result():
    model, inputs = onnx.load("out/model.onnx"), tensors("input")
    onnx.checker.check_model(model)
    assert list(inputs) == [value.name for value in model.graph.input]
    return model, inputs


def names(model):
    return [node.name or node.output[0] for node in model.graph.node]


def calls():
    return len(Path("calls").read_text())


def assert_inputs_are_real(whole, inputs):
    real = ReferenceEvaluator(whole).run(list(inputs), {"x": X})
    for found, expected in zip(inputs.values(), real, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_planted_causes_are_found(reduce, seed):
    random = np.random.default_rng(seed)
    model = random_graph(random, 300)
    places = {0: [0], 4: [299]}.get(seed) or random.choice(300, [1, 2, 1, 3][seed % 4], replace=False)
    culprits = [f"<{place}>" for place in sorted(places)]
    report = reduce(model, *command(f"! ({has(*culprits)})"))
    small, inputs = result()
    assert names(small) == culprits and report["notes"] == [] and report["finished"]
    assert report["tries"] == calls() <= 30 * len(culprits)
    assert_inputs_are_real(model, inputs)


def test_the_command_gets_a_model_with_inputs_that_run(reduce):
    Path("my check.py").write_text(
        "import pathlib, sys\n"
        "model = pathlib.Path(sys.argv[1].removeprefix('--model='))\n"
        "sys.exit(b'<3>' in model.read_bytes() and (model.parent / 'test_data_set_0/input_0.pb').exists())"
    )
    reduce(random_graph(np.random.default_rng(0), 8), "--check", f'{sys.executable} -S "my check.py" --model={{}}')
    assert names(result()[0]) == ["<3>"]


@pytest.mark.parametrize(
    ("wanted", "other", "options"),
    [
        ("exit 3", "exit 1", []),
        ("kill -SEGV $$", "exit 1", []),
        ("echo no fit; exit 1", "exit 1", ["--message", "fit"]),
    ],
)
def test_another_failure_of_the_command_is_not_followed(reduce, wanted, other, options):
    script = f"if {has('<30>')}; then {wanted}; fi; if {has('<5>')}; then {other}; fi"
    reduce(random_graph(np.random.default_rng(1), 40), *command(script), *options)
    assert names(result()[0]) == ["<30>"]


def test_a_command_that_always_fails_is_suspected(reduce):
    assert "may fail on any model" in reduce(random_graph(np.random.default_rng(1), 9), *command("exit 1"))["notes"][0]


@pytest.mark.parametrize(("symptom", "planted"), [("nan", "Sqrt(below)"), ("inf", "Div(below, zero)")])
def test_the_node_that_spoils_the_output_is_kept(reduce, symptom, planted):
    model = f"""g (float[2, 4] x) => (float[2, 4] y) <float zero = {{0}}, float two = {{2}}> {{
        t = Tanh(x)  below = Sub(t, two)  harmless = {planted}  flag = Greater(harmless, zero)
        masked = Where(flag, harmless, t)  bad = {planted}  later = Add(bad, masked)  y = Neg(later) }}"""
    reduce(model, "--while", symptom)
    small, inputs = result()
    assert names(small) == ["bad"]
    np.testing.assert_allclose(inputs["below"], np.tanh(X) - 2, rtol=1e-6)
    assert getattr(np, f"is{symptom}")(outputs_on(small, inputs)[0]).any()


def test_a_nan_on_a_whole_model_back_end_is_not_traced_to_a_node_that_passes_it_on(reduce):
    model = "g (float[2, 4] x) => (float[2, 4] y) { a = Neg(x)  b = Sqrt(a)  c = Abs(b)  y = Add(c, x) }"
    reduce(model, "--while", "nan", "--backend-b", "ort")
    assert names(result()[0]) == ["b"]


@pytest.mark.parametrize("back_end", ["step", "ort"])
@pytest.mark.parametrize("planted", ["Gather(i, i)", "Div(i, zero)"], ids=["error", "crash"])
def test_a_failed_run_shrinks_to_its_node(reduce, back_end, planted):
    model = f"""g (float[2, 4] x) => (int64[] y) <float big = {{100}}, int64 zero = {{0}}> {{
        a = Mul(x, big)  i = Cast <to = 7> (a)  bad = {planted}  y = Neg(bad) }}"""
    report = reduce(model, "--while", "fails", "--backend-b", back_end)
    small, inputs = result()
    assert names(small) == ["bad"] and report["notes"] == []
    np.testing.assert_array_equal(inputs["i"], (X * 100).astype(np.int64))


@pytest.mark.parametrize("name", ["two quantisations in a row", "a stale value_info", "a clip of doubles"])
def test_a_fault_of_an_optimiser_shrinks_to_its_pattern(reduce, name):
    fault = FAULTS[name]
    report = reduce(fault.model(), "--while", "differs")
    small, inputs = result()
    operators = [node.op_type for node in small.graph.node]
    assert operators[: len(fault.fewest)] == fault.fewest and len(operators) <= len(fault.fewest) + 1
    assert not is_right_on(small, inputs) and report["notes"] == []
    assert all(is_right_on(small, inputs, disabled=cure) for cure in report["cures"]) and report["cures"]
    for saved, expected in zip(tensors("output").values(), outputs_on(small, inputs, "ort:none"), strict=True):
        np.testing.assert_allclose(saved, expected, atol=1e-6)


def test_the_search_goes_on_within_a_loop_and_a_function(reduce):
    model = """g (float[2, 4] x) => (float[2, 4] y) <int64 trips = {6}, float one = {1}, float three = {3}> {
        t = Tanh(x)  start = Add(t, three)
        y = Loop <body = body (int64 i, bool go, float[2, 4] v) => (bool on, float[2, 4] next) {
            on = Identity(go)  root = local.Root(v)  same = Mul(root, root)  next = Sub(same, one) }> (trips, , start) }
        <domain: "local", opset_import: ["": 18]> Root (p) => (r) { q = Identity(p)  s = Sqrt(q)  r = Abs(s) }"""
    reduce(model, "--while", "nan")
    small, inputs = result()
    assert [node.op_type for node in small.graph.node] == ["Sqrt"] and not small.functions
    np.testing.assert_allclose(inputs["q"], np.tanh(X), atol=1e-5)


def test_a_function_that_is_the_entry_becomes_the_model(reduce):
    model = """g (float[2] v) => (float[2] y) { y = local.Root(v) }
        <domain: "local", opset_import: ["": 18]> Root (x) => (r) { q = Neg(x)  s = Sqrt(q)  r = Abs(s) }"""
    assert reduce(model, "--while", "nan", "--entry", "Root")["notes"] == []
    small, inputs = result()
    assert names(small) == ["s"] and (inputs["q"] == -X).all()


def test_values_after_an_operator_that_only_the_vendor_knows_are_generated(reduce):
    model = """g (float[2, 4] x) => (float[2, 4] y) <float[2, 4] b> {
        a = Neg(x)  b = local.Secret(a)  c = Relu(b)  [culprit] d = Erf(c)  y = Neg(d) }"""
    report = reduce(model, *command(f"! {has('culprit')}"))
    assert names(result()[0]) == ["culprit"] and "generated" in report["notes"][0]


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 4)

    def forward(self, x):
        below = torch.tanh(self.linear(x)) - 2
        return torch.log(below.view(x.size(0), -1)).sum() + 1


def test_an_archive_stays_an_archive(graphloupe):
    torch.manual_seed(0)
    network = Network()
    torch.jit.trace(network, torch.tensor(X), check_trace=False).save("m.pt")
    report = graphloupe.json("reduce", "m.pt", "-o", "out", "--while", "nan", *INPUTS)
    assert len(report["nodes"]) == 1 and not any("the saved files" in note for note in report["notes"])
    (given,) = tensors("input").values()
    np.testing.assert_allclose(given, (torch.tanh(network.linear(torch.tensor(X))) - 2).detach(), atol=1e-6)
    assert torch.jit.load("out/model.pt")(torch.tensor(given)).isnan().all()


def test_an_exported_program_stays_one(graphloupe):
    torch.manual_seed(0)
    torch.export.save(torch.export.export(Network(), (torch.tensor(X),)), "m.pt2")
    report = graphloupe.json("reduce", "m.pt2", "-o", "out", "--while", "nan", *INPUTS)
    assert len(report["nodes"]) == 1 and "log" in report["nodes"][0]
    assert not any("the saved files" in note for note in report["notes"])
    (given,) = tensors("input").values()
    assert torch.export.load(report["model"]).module()(torch.tensor(given)).isnan().all()


def test_a_dump_keeps_its_sizes_as_constants_and_its_weights_as_inputs(graphloupe):
    Path("m.txt").write_text(
        "graph(%self : __torch__.Net, %x : Float(2, 4)):\n"
        "  %one : int = prim::Constant[value=1]()\n"
        '  %w : Tensor = prim::GetAttr[name="w"](%self)\n'
        "  %n : int = aten::size(%x, %one)\n"
        "  %t : Tensor = aten::tanh(%x)\n"
        "  %bad : Tensor = aten::add(%t, %w, %n)\n"
        "  %y : Tensor = aten::relu(%bad)\n  return (%y)\n"
    )
    np.savez("w.npz", w=np.float32([1, 2, 3]))
    report = graphloupe.json("reduce", "m.txt", "-o", "out", "--while", "fails", "--weights", "w.npz", *INPUTS)
    assert (report["nodes"], report["notes"]) == (["bad (aten::add)"], [])
    assert tensors("input")["w"].tolist() == [1, 2, 3] and "value=4" in Path(report["model"]).read_text()


def test_ctrl_c_saves_the_smallest_so_far(graphloupe):
    onnx.save(random_graph(np.random.default_rng(2), 64), "m.onnx")
    script = f"if [ $(wc -l < calls) = 5 ]; then echo $$ > pid; mv pid waiting; exec sleep 600; fi; ! {has('<2>')}"
    arguments = [graphloupe.path, "reduce", "m.onnx", "-o", "out", *INPUTS, *command(script)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        while not Path("waiting").exists():
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        assert "so far, 16 of 64" in process.communicate(timeout=60)[0] and process.returncode == -signal.SIGINT
    small, inputs = result()
    assert "<2>" in names(small) and len(small.graph.node) == 16
    assert_inputs_are_real(onnx.load("m.onnx"), inputs)
    assert not Path("/proc", Path("waiting").read_text().strip()).exists()


def test_an_earlier_result_is_neither_mixed_in_nor_deleted(reduce):
    model = "g (float[2, 4] x) => (float[2, 4] y) { a = Neg(x)  b = Abs(x)  [sum] c = Add(a, b)  [last] y = Sin(c) }"
    reduce(model, *command(f"! {has('sum')}"))
    earlier = contents(Path("out/test_data_set_0"))
    reduce(model, *command(f"! {has('last')}"))
    assert list(result()[1]) == ["c"] and contents(Path("out/earlier_data_1")) == earlier


def test_external_weights_come_along_and_the_source_is_never_replaced(graphloupe):
    source = save_external(shifter(np.nan), Path("source/model.onnx"))
    before = contents(source.parent)
    assert "itself" in graphloupe("reduce", source, "-o", "source", "--while", "nan", status=2).stderr
    assert "passes on the NaN of 'w'" in graphloupe("reduce", source, "-o", "out", "--while", "nan").stdout
    assert contents(source.parent) == before
    source.parent.rename("gone")
    assert np.isnan(outputs_on(*result())[0]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--while", "nan"], "computes no NaN"),
        (["--while", "differs"], "no difference on ort"),
        (["--while", "fails"], "does not fail on step"),
        (["--check", "true {}"], "command does not fail"),
        (["--check", "./absent {}"], "cannot start ./absent"),
        (["--check", "false"], "needs {}"),
        (["--check", "false '{}"], "not closed"),
        (["--check", "false {}", "--while", "nan"], "either"),
        (["--while", "slow"], "not 'slow'"),
        (["--while", "nan", "--rtol", "1"], "only with --while differs"),
        (["--check", "false {}", "-o", "in.npz/out"], "in.npz"),
    ],
)
def test_a_refusal_writes_nothing(reduce, options, message):
    assert message in reduce("g (float[2, 4] x) => (float[2, 4] y) { y = Neg(x) }", *options, status=2)
    assert not Path("out").exists()
