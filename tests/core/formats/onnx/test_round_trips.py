"""An unedited save equals its source, as judged by the onnx package."""

import csv

import numpy as np
import onnx
import pytest
from google.protobuf import json_format, text_format
from onnx import TensorProto, helper, numpy_helper
from support.onnx_probe import TEST_DATA, probe_each

UNKNOWN_FIELD = b"\xa2\x06\x03new"


def corpus(shared):
    with open(shared / "corpus/onnx/INDEX.tsv") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["nodes"] != "-"]
    return {shared / "corpus/onnx" / row["file"]: int(row["nodes"]) for row in rows}


def load(path):
    """With external data put in, since only its location may differ."""
    if path.suffix in (".onnxtext", ".onnxtxt") and "=>" in path.read_text():
        lines = [line for line in path.read_text().split("\n") if not line.startswith("//")]
        return onnx.parser.parse_model("\n".join(lines))
    if path.suffix == ".json":
        return json_format.Parse(path.read_text(), onnx.ModelProto())
    if path.suffix != ".onnx":
        return text_format.Parse(path.read_text(), onnx.ModelProto())
    return onnx.load(path, load_external_data="missing" not in path.name)


def convert(sources, folder, extension):
    folder.mkdir()
    targets = [folder / f"{i}_{source.stem}{extension}" for i, source in enumerate(sources)]
    losses = probe_each("convert", [f"{a}\t{b}" for a, b in zip(sources, targets, strict=True)], folder)
    return targets, losses


def in_one_spelling(message):
    """Without what the textual syntax is free to change: empty fields, and the field that holds a tensor's data."""
    if isinstance(message, TensorProto) and message.data_type != TensorProto.STRING:
        message.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(message), message.name))
    for field, value in message.ListFields():
        if value == "" or value == onnx.TypeProto():
            message.ClearField(field.name)
        elif field.message_type:
            for item in value if field.is_repeated else [value]:
                in_one_spelling(item)
    return message


def serialised(model):
    return model.SerializeToString(deterministic=True)


def test_every_model_of_the_onnx_package_round_trips(tmp_path):
    sources = sorted(TEST_DATA.glob("*/*/model.onnx"))
    assert len(sources) >= 1765
    targets, losses = convert(sources, tmp_path / "saved", ".onnx")
    assert not any(losses)
    pairs = zip(sources, targets, strict=True)
    assert [a.parent.name for a, b in pairs if serialised(load(a)) != serialised(load(b))] == []


@pytest.mark.parametrize("extension", [".textproto", ".json", ".onnxtxt"])
def test_text_encodings_are_exact_unless_a_loss_is_told(tmp_path, extension):
    sources = sorted(TEST_DATA.glob("node/*/model.onnx"))[::3]
    texts, losses = convert(sources, tmp_path / "text", extension)
    again, _ = convert(texts, tmp_path / "again", ".onnx")
    spell = in_one_spelling if extension == ".onnxtxt" else lambda model: model
    assert sum(map(bool, losses)) < len(sources) / 20
    for source, text, binary, told in zip(sources, texts, again, losses, strict=True):
        if not told:
            expected = serialised(spell(load(source)))
            assert serialised(spell(load(text))) == expected, source
            assert serialised(spell(load(binary))) == expected, source


def test_the_corpus_opens_with_its_node_counts(graphloupe, shared):
    for path, nodes in corpus(shared).items():
        report = graphloupe.json("info", path)
        assert report["nodes"] == nodes, path
        assert not [problem for problem in report["diagnostics"] if "cannot read" in problem["message"]], path


@pytest.mark.parametrize("extension", [".onnx", ".textproto", ".json", ".onnxtxt"])
def test_the_corpus_round_trips(shared, tmp_path, extension):
    sources = list(corpus(shared))
    saved, losses = convert(sources, tmp_path / "saved", extension)
    again, _ = convert(saved, tmp_path / "again", ".onnx")
    for source, result, told in zip(sources, again, losses, strict=True):
        if extension != ".onnxtxt":
            assert load(result) == load(source), source
        elif not told and "ir1" not in source.name:
            assert in_one_spelling(load(result)) == in_one_spelling(load(source)), source


def odd_model():
    """Every way in which a file can differ from what a writer would choose by itself."""
    wide = np.arange(600)
    weights = [
        helper.make_tensor("typed", TensorProto.FLOAT, [600], wide),
        helper.make_tensor("typed_ints", TensorProto.INT64, [600], wide),
        TensorProto(name="sign_extended", data_type=TensorProto.FLOAT16, dims=[2], int32_data=[-17408, 15360]),
        TensorProto(name="both", data_type=1, dims=[600], raw_data=bytes(2400), float_data=wide, doc_string="d"),
        TensorProto(name="too_short", data_type=1, dims=[5], raw_data=b"1234"),
        TensorProto(name="future", data_type=99, dims=[1], int32_data=[7]),
        TensorProto(name="empty", data_type=1, dims=[0], raw_data=b"", data_location=TensorProto.DEFAULT),
        numpy_helper.from_array(wide, "typed"),
    ]
    node = helper.make_node("Odd", ["x", "", "nowhere"], ["y", "", "y"], name="", domain="odd", doc_string="text")
    node.attribute.extend(
        [
            onnx.AttributeProto(name="no_value", type=onnx.AttributeProto.INT),
            onnx.AttributeProto(name="no_type", f=0.1),
            onnx.AttributeProto(name="none", type=onnx.AttributeProto.FLOATS, doc_string=""),
            onnx.AttributeProto(name="two", type=onnx.AttributeProto.INT, i=1, t=weights[0]),
            helper.make_attribute("tensors", weights[:2]),
            helper.make_attribute("graphs", [helper.make_graph([], "", [], [onnx.ValueInfoProto(name="x")])] * 2),
            helper.make_attribute("type", helper.make_tensor_type_proto(1, [-1, "n", None], ["A", "B", "C"])),
        ]
    )
    node.metadata_props.add(key="only_key")
    infos = [helper.make_tensor_value_info(name, 1, [i]) for i, name in enumerate(["y", "gone", "x", "y", "typed"])]
    graph = helper.make_graph([node], "g", infos[2:3], [infos[3], infos[0]], weights, value_info=infos)
    graph.quantization_annotation.add(tensor_name="x").quant_parameter_tensor_names.add(
        key="SCALE_TENSOR", value="both"
    )
    model = onnx.ModelProto(
        ir_version=10, graph=graph, producer_name="", opset_import=[{"version": 18}, {"domain": "odd"}]
    )
    model.training_info.add().update_binding.add(key="both", value="next")
    graph = model.graph
    for part in (model, graph, graph.node[0], graph.node[0].attribute[1], graph.initializer[0], graph.input[0].type):
        part.MergeFromString(UNKNOWN_FIELD)
    return model


def test_oddities_and_unknown_fields_survive(graphloupe, tmp_path):
    onnx.save(odd_model(), tmp_path / "odd.onnx")
    graphloupe("convert", tmp_path / "odd.onnx", "-o", tmp_path / "saved.onnx")
    assert serialised(onnx.load(tmp_path / "saved.onnx")) == serialised(odd_model())


def test_a_rename_reaches_every_mention_and_nothing_else(graphloupe, tmp_path):
    onnx.save(odd_model(), tmp_path / "odd.onnx")
    edits = '[{"op": "rename", "value": "x", "to": "q"}, {"op": "rename", "value": "both", "to": "BOTH"}]'
    (tmp_path / "edits.json").write_text(f'{{"version": 1, "edits": {edits}}}')
    graphloupe("edit", tmp_path / "odd.onnx", "--script", tmp_path / "edits.json", "-o", tmp_path / "saved.onnx")
    expected = serialised(odd_model()).replace(b"\n\x01x", b"\n\x01q").replace(b"\x04both", b"\x04BOTH")
    assert serialised(onnx.load(tmp_path / "saved.onnx")) == expected


def test_losses_are_told_before_a_text_is_written(graphloupe, tmp_path):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 18]> g (float[2] x) => (float[2] y) {y = Neg(x)}'
    )
    model.graph.node[0].doc_string = "negates"
    model.MergeFromString(UNKNOWN_FIELD)
    onnx.save(model, tmp_path / "in.onnx")
    syntax = graphloupe("convert", tmp_path / "in.onnx", "-o", tmp_path / "out.onnxtxt").stderr
    assert "doc_string of 1 NodeProto" in syntax and "unknown" in syntax
    as_json = graphloupe("convert", tmp_path / "in.onnx", "-o", tmp_path / "out.json").stderr
    assert "unknown" in as_json and "doc_string" not in as_json


@pytest.mark.parametrize("extension", [".textproto", ".json", ".onnxtxt"])
def test_floats_and_strings_are_exact_in_text(graphloupe, tmp_path, extension):
    floats = np.random.default_rng(0).integers(0, 0x7F000000, 3000, dtype=np.uint32).view(np.float32)
    floats[:4] = -0.0, np.inf, -np.inf, np.nan
    text = 'a "quoted" \\ # // line\nand \u201cmore\u201d\u00a0\u00e9'
    node = helper.make_node(
        "Op", ["w:0/float"], ["float"], "n/1", domain="a.b", f=1e-5, s=text, fs=floats[:50].tolist()
    )
    graph = helper.make_graph([node], "g", [], [helper.make_tensor_value_info("float", 1, ["a b"])])
    graph.initializer.append(numpy_helper.from_array(floats, "w:0/float"))
    onnx.save(helper.make_model(graph, doc_string=text), tmp_path / "in.onnx")
    assert graphloupe("convert", tmp_path / "in.onnx", "-o", tmp_path / f"out{extension}").stderr == ""
    graphloupe("convert", tmp_path / f"out{extension}", "-o", tmp_path / "back.onnx")
    original, back = (serialised(in_one_spelling(onnx.load(tmp_path / name))) for name in ("in.onnx", "back.onnx"))
    assert back == original
