import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

ODD_NAME = '<b>"x" & \\N</b>'


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """80 equal layers of three nodes, after an input whose name looks like markup."""
    nodes, weights, x = [], [], ODD_NAME
    for i in range(80):
        weights.append(numpy_helper.from_array(np.ones((8, 8), np.float32), f"w{i}"))
        for op, inputs in (("MatMul", [x, f"w{i}"]), ("Relu", [f"MatMul{i}"]), ("Add", [f"Relu{i}", x])):
            nodes.append(helper.make_node(op, inputs, [f"{op}{i}"], f"/layers.{i}/{op}"))
        x = f"Add{i}"
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 8])] for name in (ODD_NAME, x)]
    path = tmp_path_factory.mktemp("render") / "model.onnx"
    onnx.save(helper.make_model(helper.make_graph(nodes, "main", *ends, weights)), path)
    return path


def texts_of(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_svg_shows_repeats_folded_or_every_node(graphloupe, model, tmp_path):
    graphloupe("render", model, "-o", tmp_path / "folded.svg")
    assert {ODD_NAME, "layers.0 … 79", "×80", "batch×8"} <= set(texts_of(tmp_path / "folded.svg"))
    for name in ("a.svg", "b.svg"):
        graphloupe("render", model, "-o", tmp_path / name, "--expand-all")
    texts = texts_of(tmp_path / "a.svg")
    assert [texts.count(text) for text in ("MatMul", "Relu", "Add", "8×8")] == [80] * 4
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_png_is_painted_to_its_end(graphloupe, model, tmp_path):
    graphloupe("render", model, "-o", tmp_path / "a.png", "--expand-all", "--scale", 1.5)
    image = Image.open(tmp_path / "a.png").convert("L")
    assert image.height > 32767
    assert image.crop((0, image.height - 80, image.width, image.height)).getextrema()[0] < 100


def test_format_overrides_the_extension(graphloupe, model, tmp_path):
    graphloupe("render", model, "-o", tmp_path / "a.out", "--format", "pdf")
    assert (tmp_path / "a.out").read_bytes().startswith(b"%PDF")
    assert "svg, png, pdf or dot" in graphloupe("render", model, "-o", tmp_path / "a.bmp", status=2).stderr


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not on PATH")
def test_graphviz_reads_the_dot_file(graphloupe, model, tmp_path):
    graphloupe("render", model, "-o", tmp_path / "a.dot", "--expand-all")
    subprocess.run(["dot", "-Tsvg", "-O", tmp_path / "a.dot"], check=True)
    texts = texts_of(tmp_path / "a.dot.svg")
    assert ODD_NAME in texts
    assert texts.count("batch×8") == 80 * 4 + 1


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not on PATH")
@pytest.mark.parametrize("name", ["<b>x", 'a"->b', "=1+1", "&lt;", "{a|b}"])
def test_names_stay_text_in_svg_and_dot(graphloupe, tmp_path, name):
    """As the graph, an input, an operator and a group."""
    nodes = [helper.make_node(name, [name], ["t"], f"/{name}/a"), helper.make_node("Neg", ["t"], ["y"], f"/{name}/b")]
    nodes.append(helper.make_node("Abs", ["y"], ["z"], "/last"))
    ends = [[helper.make_tensor_value_info(end, TensorProto.FLOAT, [2])] for end in (name, "z")]
    onnx.save(helper.make_model(helper.make_graph(nodes, name, *ends)), tmp_path / "m.onnx")
    for picture in ("a.svg", "a.dot"):
        graphloupe("render", tmp_path / "m.onnx", "-o", tmp_path / picture)
    subprocess.run(["dot", "-Tsvg", "-O", tmp_path / "a.dot"], check=True)
    for svg in ("a.svg", "a.dot.svg"):
        assert sum(text.startswith(name) for text in texts_of(tmp_path / svg)) == 3
    assert (tmp_path / "a.dot.svg").read_text().count('class="edge"') == 4
