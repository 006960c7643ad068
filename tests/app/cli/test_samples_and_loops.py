"""`compare` over many samples, iterations and calls, and its ranking of layers."""

import csv

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.saved_models import parse

CLIPPED = "g (float[4] x) => (float[4] y) <float top = {100}> { n = Neg(x) m = Min(n, top) y = Abs(m) }"
LOOP = """g (float[2] x) => (float[2] y) <int64 trips = {6}, bool yes = {1}, float top = {100}, float two = {2}> {
    y = Loop(trips, yes, x) <body = step (int64 i, bool go, float[2] h) => (bool on, float[2] next) {
        on = Identity(go)  doubled = Mul(h, two)  kept = Min(doubled, top)  next = Abs(kept) }> }"""
CALLS = """g (float[2] x) => (float[2] y) { u = local.f(x)  v = local.f(u)  w = local.f(v)  y = Tanh(w) }
    <domain: "local", opset_import: ["" : 18]>
    f (p) => (q) { top = Constant <value = float {100}> ()
        doubled = Add(p, p)  kept = Min(doubled, top)  q = Abs(kept) }"""


@pytest.fixture
def files(tmp_path):
    def write(a, b):
        onnx.save(parse(a), tmp_path / "a.onnx")
        onnx.save(parse(b), tmp_path / "b.onnx")
        return tmp_path / "a.onnx", tmp_path / "b.onnx"

    return write


def diverging(report):
    return [pair["b"] for pair in report["pairs"] if pair["cause"]]


def test_a_fault_in_a_loop_is_found_in_its_iteration(graphloupe, files):
    arguments = ["compare", *files(LOOP, LOOP.replace("{100}", "{10}")), "--run", "--input", "x=[1, 0.5]"]
    report = graphloupe.json(*arguments, status=1)
    first = report["first_divergence"]
    # 1 is doubled to 16 in the fourth iteration.
    assert (first["b"], first["iteration"], first["times_compared"], first["max_abs_error"]) == ("kept", 3, 6, 6)
    assert diverging(report) == ["kept", "next", "doubled", "y"]
    assert "at kept (Min), in iteration 3" in graphloupe(*arguments, status=1).stdout
    assert diverging(graphloupe.json(*arguments, "--isolate", status=1)) == ["kept"]


def test_a_difference_that_is_gone_by_the_last_iteration_is_found(graphloupe, files):
    to_the_top = LOOP.replace("{6}", "{9}").replace("float two", "float three = {3}, float two")
    arguments = [
        "compare",
        *files(to_the_top, to_the_top.replace("Abs(kept)", "Max(kept, three)")),
        "--input",
        "x=[1, 1]",
    ]
    graphloupe(*arguments, "--outputs-only")
    first = graphloupe.json(*arguments, "--run", status=1)["first_divergence"]
    assert (first["b"], first["iteration"]) == ("next", 0)


def test_a_fault_in_a_function_is_found_in_its_call(graphloupe, files):
    arguments = ["compare", *files(CALLS, CALLS.replace("{100}", "{3}")), "--run", "--input", "x=[1, 0.5]"]
    first = graphloupe.json(*arguments, status=1)["first_divergence"]
    assert (first["b"], first["call"], first["times_compared"]) == ("kept", 1, 3)
    assert diverging(graphloupe.json(*arguments, "--isolate", status=1)) == ["kept"]


def test_float16_in_a_loop_is_judged_at_each_iteration(graphloupe, files):
    def growth(trips, dtype, code):
        return f"""g (float[64] x) => (float[64] y) <int64 trips = {{{trips}}}, bool yes = {{1}}, float k = {{1.7}}> {{
            start = Cast <to = {code}> (x)  factor = Cast <to = {code}> (k)
            end = Loop(trips, yes, start)
                <body = step (int64 i, bool go, {dtype}[64] h) => (bool on, {dtype}[64] next) {{
                on = Identity(go)  grown = Mul(h, factor)  next = Neg(grown) }}>
            y = Cast <to = 1> (end) }}"""

    def compare(trips, status):
        both = files(growth(trips, "float", 1), growth(trips, "float16", 10))
        return graphloupe.json(
            "compare", *both, "--run", "--input", f"x={np.linspace(0.5, 1, 64).tolist()}", status=status
        )

    assert compare(15, status=0)["pairs"][-1]["max_rel_error"] > 1e-3
    report = compare(30, status=1)
    first = report["first_divergence"]
    assert (first["b"], first["cause"], first["iteration"]) == ("grown", "overflow", int(np.log(65504) / np.log(1.7)))


def write_npz(folder, name, x):
    np.savez(folder / f"{name}.npz", x=x)


def write_npy(folder, name, x):
    np.save(folder / f"{name}.npy", x)


def write_data_set(folder, name, x):
    (folder / name).mkdir()
    (folder / name / "input_0.pb").write_bytes(numpy_helper.from_array(x).SerializeToString())


@pytest.mark.parametrize("write", [write_npz, write_npy, write_data_set])
def test_a_folder_of_samples_shows_what_only_some_of_them_do(graphloupe, files, tmp_path, write):
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples" / "notes.txt").write_text("no sample")
    for name, size in {"s1": 1, "s2": 12, "s3": 2, "s10": 50}.items():
        write(tmp_path / "samples", name, np.full(4, -size, np.float32))
    arguments = ["compare", *files(CLIPPED, CLIPPED.replace("100", "10")), "--run", "--inputs", tmp_path / "samples"]
    report = graphloupe.json(*arguments, status=1)
    first = report["first_divergence"]
    assert (report["samples"], first["b"], first["diverging_samples"], first["max_abs_error"]) == (4, "m", 2, 2)
    assert first["sample"].startswith("s2")
    assert first["mean_snr_db"] == pytest.approx(-10 * np.log10(((2 / 12) ** 2 + (40 / 50) ** 2) / 4))
    graphloupe(*arguments, "--samples", "1")


def test_generated_samples_are_those_of_the_seeds(graphloupe, files):
    both = files(CLIPPED, CLIPPED.replace("100", "0.9"))
    report = graphloupe.json("compare", *both, "--samples", "5", "--seed", "3", status=1)
    first = report["first_divergence"]
    again = graphloupe.json("compare", *both, "--run", "--seed", first["sample"].split()[1], status=1)
    assert again["first_divergence"]["max_abs_error"] == first["max_abs_error"]
    assert 0 < first["diverging_samples"] < report["samples"] == 5


def test_samples_that_cannot_serve_are_refused(graphloupe, files, tmp_path):
    both = files(CLIPPED, CLIPPED)
    assert (
        "would be the same"
        in graphloupe("compare", *both, "--samples", "3", "--input", "x=[1, 2, 3, 4]", status=2).stderr
    )
    (tmp_path / "samples").mkdir()
    write_npy(tmp_path / "samples", "good", np.zeros(4, np.float32))
    write_npy(tmp_path / "samples", "too_long", np.zeros(5, np.float32))
    assert "too_long.npy" in graphloupe("compare", *both, "--run", "--inputs", tmp_path / "samples", status=2).stderr
    assert "folder of samples" in graphloupe("run", both[0], "--inputs", tmp_path / "samples", status=2).stderr


def test_layers_rank_by_their_cost_at_the_output_and_not_by_their_own_error(graphloupe, files, tmp_path):
    def network(small, large):
        return f"""g (float[3] x) => (float[3] y) <float s = {{{small}}}, float l = {{{large}}}> {{
            minor = Mul(x, s)  major = Mul(x, l)  sum = Add(minor, major)  y = Sinh(sum) }}"""

    x = np.array([0.5, -1, 2])
    arguments = ["compare", *files(network(0.01, 1.0), network(0.02, 1.05)), "--rank", "--input", f"x={x.tolist()}"]
    ranking = graphloupe.json(*arguments, "--csv", tmp_path / "out.csv", status=1)["ranking"]

    def cost(factor):
        return pytest.approx(
            np.linalg.norm(np.sinh(x * factor) - np.sinh(x * 1.01)) / np.linalg.norm(np.sinh(x * 1.01)), 1e-3
        )

    assert [(layer["b"], layer["cost"]) for layer in ranking] == [("major", cost(1.06)), ("minor", cost(1.02))]
    assert ranking[0]["snr_db"] > ranking[1]["snr_db"]
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert {row["b"]: float(row["cost"]) for row in rows if row["cost"]} == {"major": cost(1.06), "minor": cost(1.02)}
    assert "#" * 30 + "  major, at major (Mul)" in graphloupe(*arguments, status=1).stdout
    assert "cannot rank layers" in graphloupe(*arguments, "--backend-b", "ort", status=2).stderr
