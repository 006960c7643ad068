"""Dumps and edit scripts as editors save them, against the clean files."""

import codecs
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SEEDS = Path(__file__).parents[2] / "fuzz/seeds"
SAVED_AS = {".onnxtext": ".onnx", ".prototxt": ".onnx", ".json": ".onnx", ".dat": ".ir"}
SCRIPT = {
    "version": 1,
    "edits": [{"op": "add-weight", "name": "вес", "to": {"dtype": "float32", "data": [0.25, 1234.5]}}],
}


def windows(text):
    return text.replace("\n", "\r\n")


def untidy(text):
    return re.sub(r"(?m)^ +", "\t", text).replace("\n", " \t \n")


VARIANTS = {
    "crlf": lambda text: windows(text).encode(),
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16le": lambda text: codecs.BOM_UTF16_LE + windows(text).encode("utf-16-le"),
    "utf-16be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "tabs and trailing spaces": lambda text: untidy(text).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture(params=["net.onnxtext", "net.prototxt", "net.json", "net.txt", "net.mlir", "net.ir", "net.dat"])
def dump(request, graphloupe, tmp_path):
    if (SEEDS / request.param).exists():
        return SEEDS / request.param
    graphloupe("convert", SEEDS / "net.onnxtext", "-o", tmp_path / request.param)
    return tmp_path / request.param


@pytest.fixture
def edited(graphloupe, dump, tmp_path):
    """What `info` says of the dump, and the bytes that it is saved as after the script."""

    def run(encode=str.encode, folder="clean"):
        model = tmp_path / folder / (folder + dump.suffix)
        model.parent.mkdir()
        model.write_bytes(encode(dump.read_text("utf-8")))
        script = model.with_name(folder + ".edits")
        script.write_bytes(encode(json.dumps(SCRIPT, indent=2, ensure_ascii=False) + "\n"))
        saved = model.with_name(f"{folder} 2{SAVED_AS.get(dump.suffix, dump.suffix)}")
        graphloupe("edit", model, "--script", script, "-o", saved)
        info = graphloupe.json("info", model)
        return [info[key] for key in ["format", "nodes", "inputs", "outputs", "diagnostics"]], saved.read_bytes()

    return run


def test_the_way_a_text_was_saved_makes_no_difference(edited):
    clean = edited()
    for name, encode in VARIANTS.items():
        assert edited(encode, f"modèle 模型 {name}") == clean, name


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """The environment of a locale that writes 0,25."""
    folder = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"]
    if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode != 0:
        pytest.skip("localedef cannot make a German locale here")
    environment = {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output([shutil.which("locale"), "decimal_point"], env=environment) == b",\n"
    return environment


def test_a_decimal_comma_locale_makes_no_difference(graphloupe, edited, dump, german, monkeypatch, tmp_path):
    def results(folder):
        files = [edited(folder=folder)]
        for name in ["a.svg", "a.dot"] + (["a.onnxtext", "a.prototxt", "a.json"] if dump.suffix == ".onnxtext" else []):
            graphloupe("render" if name in ("a.svg", "a.dot") else "convert", dump, "-o", tmp_path / folder / name)
            files.append((tmp_path / folder / name).read_bytes())
        return files

    clean = results("clean")
    for key, value in german.items():
        monkeypatch.setenv(key, value)
    assert results("german") == clean
