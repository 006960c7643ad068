"""Raw files, tables, literals and pasted edits, against what NumPy, PyTorch and Python write."""

import io
import json
import struct
import zipfile

import numpy as np
import onnx
import pytest
import torch
from onnx import helper

RANDOM = np.random.default_rng(0)
# Eighths, which every printer writes exactly.
ARRAYS = [
    np.float32(RANDOM.integers(-80, 80, (2, 3)) / 8),
    np.float32([1, np.nan, -np.inf, 0.5, -0.0]),
    np.float32([[1e10, 0.5], [2, 0.25]]),
    np.float64(RANDOM.integers(-80, 80, (2, 3, 40)) / 8),
    np.float16([[0.5], [-2]]),
    RANDOM.integers(-(2**40), 2**40, (3, 2)),
    np.uint8([0, 255]),
    RANDOM.random((2, 2)) > 0.5,
    np.array(2.5, np.float32),
]


def model_for(path, arrays, shapes=None):
    """Its outputs are its inputs, `x0` and so on."""
    values = [
        helper.make_tensor_value_info(f"x{index}", helper.np_dtype_to_tensor_dtype(array.dtype), shape)
        for index, (array, shape) in enumerate(zip(arrays, shapes or [array.shape for array in arrays], strict=True))
    ]
    onnx.save(helper.make_model(helper.make_graph([], "through", values, values)), path / "model.onnx")
    return path / "model.onnx"


def assert_read_as(graphloupe, path, arrays, *options, shapes=None):
    graphloupe("run", model_for(path, arrays, shapes), *options, "--save", path / "OUT.NPZ")
    with np.load(path / "OUT.NPZ") as saved:
        for index, array in enumerate(arrays):
            np.testing.assert_array_equal(saved[f"x{index}"], array, strict=True)


def inputs(sources):
    return [word for index, source in enumerate(sources) for word in ("--input", f"x{index}={source}")]


def written(path, contents):
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


PRINTERS = {
    "str": str,
    "repr": repr,
    "tolist": lambda array: str(array.tolist()),
    "json": lambda array: json.dumps(array.tolist()),
    "list of rows": lambda array: repr(list(array)) if array.ndim else repr(array[()]),
    "torch": lambda array: repr(torch.from_numpy(array)),
    "parameter": lambda array: repr(torch.nn.Parameter(torch.from_numpy(array), array.dtype.kind == "f")),
    "with grad_fn": lambda array: repr(torch.tensor(array, requires_grad=array.dtype.kind == "f").clone()),
}


@pytest.mark.parametrize("printer", PRINTERS)
def test_printed_arrays_as_literals_and_as_files(graphloupe, tmp_path, printer):
    texts = [PRINTERS[printer](array) for array in ARRAYS]
    assert_read_as(graphloupe, tmp_path, ARRAYS, *inputs(texts))
    files = [written(tmp_path / f"{index}.txt", text + "\n") for index, text in enumerate(texts)]
    assert_read_as(graphloupe, tmp_path, ARRAYS, *inputs(files))


def test_empty_arrays_and_strings_as_they_are_printed(graphloupe, tmp_path):
    empty = np.zeros((0, 3), np.float32)
    assert_read_as(graphloupe, tmp_path, [empty] * 2, *inputs([repr(empty), repr(torch.from_numpy(empty))]))
    words = np.array(["it's", "a, b"])
    model = model_for(tmp_path, [words.astype(object)] * 2)
    graphloupe("run", model, *inputs([str(words), repr(words)]), "--save", tmp_path / "out.npz")
    assert [list(array) for array in np.load(tmp_path / "out.npz").values()] == [list(words)] * 2


@pytest.mark.parametrize("printer", [str, repr, lambda array: repr(torch.from_numpy(array))])
def test_an_abbreviated_array_is_refused(graphloupe, tmp_path, printer):
    array = np.zeros((100, 100), np.float32)
    model = model_for(tmp_path, [array], [("n", "m")])
    assert "shortened with '...'" in graphloupe("run", model, *inputs([printer(array)]), status=2).stderr


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": ","},
        {"delimiter": "\t", "newline": "\r\n"},
        {"delimiter": ";", "header": "a;b", "comments": ""},
    ]
    + [{"header": "made on day 3, twice", "footer": "2 rows"}, {"delimiter": ", ", "encoding": "utf-16"}],
)
def test_what_savetxt_writes(graphloupe, tmp_path, options):
    arrays = [*ARRAYS[:-1], RANDOM.standard_normal((4, 3)), RANDOM.standard_normal((1, 5)).astype(np.float32)]
    files = [tmp_path / f"{index}.{'CSV' if index % 2 else 'txt'}" for index in range(len(arrays))]
    for file, array in zip(files, arrays, strict=True):
        np.savetxt(file, array.reshape(-1, array.shape[-1]) if array.ndim > 2 else array, **options)
    assert_read_as(graphloupe, tmp_path, arrays, *inputs(files))


def test_tables_of_spreadsheets_and_data_frames(graphloupe, tmp_path):
    tables = [
        ",0,1\n0,1.5,-2.0\n1,0.25,4.0\n",
        ",a,b\nfirst,1.5,-2.0\nsecond,0.25,4.0\n",
        "0,1\n1.5,-2.0\n0.25,4.0\n",
        '\ufeffsep=;\r\nTitle;;\r\n;;\r\n"1,5";-2;\r\n0,25;4;\r\n;;\r\n',
        "```csv\n1.5,-2\n0.25,4\n```\n",
        "1.5,\u22122,0.25,4",
    ]
    files = [written(tmp_path / f"{index}.csv", table) for index, table in enumerate(tables)]
    assert_read_as(graphloupe, tmp_path, [np.float32([[1.5, -2], [0.25, 4]])] * len(files), *inputs(files))


@pytest.mark.parametrize(
    "name, contents, shape, message",
    [
        ("x.csv", "1,2\n3,4\n5,6\n", (2, 3), "3 rows of 2 numbers"),
        ("x.csv", "1,2\n3\n", ("n", 2), "line 2: it has 1 values"),
        ("x.csv", "1,2,3\n4,,6\n", (2, 3), "line 2: a cell is empty"),
        ("x.csv", "#DIV/0!,2\n3,4\n", ("n", 2), "'#DIV/0!' is not a plain number"),
        ("x.txt", "NA 2\n3 4\n", ("n", 2), "'NA' is not a plain number"),
        ("x.csv", "1,2\n,\n3,4\n", ("n", 2), "only empty cells"),
        ("x.csv", "1,234;5\n", (2,), "thousands separator"),
        ("x.csv", "0,1\n1.5,2.5\n", ("n", 2), "names of the columns"),
        ("x.txt", "1\n2\n3\n", ("batch", "seq"), "--dim"),
        ("x.json", "[1, 2,\n oops]", (3,), "line 2, column 2"),
        ("x.bin", bytes(48), (2, 3), "another dtype"),
        ("x.raw", bytes(28), ("n", 3), "a multiple of 3"),
        ("x.raw", bytes(24), None, "dtype and rank are declared"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(graphloupe, tmp_path, name, contents, shape, message):
    model = model_for(tmp_path, [np.zeros(1, np.float32)], [shape])
    assert message in graphloupe("run", model, *inputs([written(tmp_path / name, contents)]), status=2).stderr


def test_raw_files_take_the_declared_type_whatever_they_begin_with(graphloupe, tmp_path):
    like_safetensors, like_bitmap = np.int64([5, ord("{"), 7, 9]), np.frombuffer(b"BM" + bytes(62), np.uint8)
    arrays = [*ARRAYS[:-1], like_safetensors, like_bitmap, np.zeros(4, np.float32)]
    files = [written(tmp_path / f"{n}.{'RAW' if n % 2 else 'bin'}", array.tobytes()) for n, array in enumerate(arrays)]
    assert_read_as(graphloupe, tmp_path, arrays, *inputs(files))
    opened = [(f"n{index}", *array.shape[1:]) for index, array in enumerate(arrays)]
    assert_read_as(graphloupe, tmp_path, arrays, *inputs(files), shapes=opened)
    assert_read_as(graphloupe, tmp_path, arrays[:1], *inputs(files[:1]), "--dim", "a=2", shapes=[("a", "b")])


def test_a_bin_file_with_a_header_is_read_by_it(graphloupe, tmp_path):
    torch.save(torch.from_numpy(ARRAYS[0]), tmp_path / "saved.bin")
    proto = written(tmp_path / "proto.bin", onnx.numpy_helper.from_array(ARRAYS[0]).SerializeToString())
    assert_read_as(
        graphloupe, tmp_path, ARRAYS[:1] * 2, *inputs([tmp_path / "saved.bin", proto]), shapes=[("n", 3)] * 2
    )


def test_inputs_without_names_go_in_order(graphloupe, tmp_path):
    array = ARRAYS[4]
    np.savez(tmp_path / "one.npz", array)
    np.savetxt(tmp_path / "one.csv", array)
    written(tmp_path / "one.bin", array.tobytes())
    written(tmp_path / "one.json", json.dumps(array.tolist()))
    for extension in ("npz", "csv", "bin", "json"):
        assert_read_as(graphloupe, tmp_path, [array], "--inputs", tmp_path / f"one.{extension}")
    np.savez(tmp_path / "all.npz", *ARRAYS)
    assert_read_as(graphloupe, tmp_path, ARRAYS, "--inputs", tmp_path / "all.npz")
    refused = graphloupe("run", tmp_path / "model.onnx", "--inputs", tmp_path / "one.bin", status=2)
    assert "--input NAME=FILE" in refused.stderr


def test_a_dict_gives_inputs_by_name(graphloupe, tmp_path):
    named = {f"x{index}": array for index, array in enumerate(ARRAYS)}
    as_json = written(tmp_path / "in.json", json.dumps({name: array.tolist() for name, array in named.items()}))
    printed = written(tmp_path / "in.txt", repr({name: torch.from_numpy(array) for name, array in named.items()}))
    for file in (as_json, printed):
        assert_read_as(graphloupe, tmp_path, ARRAYS, "--inputs", file)


def test_a_folder_of_raw_samples(graphloupe, tmp_path):
    (tmp_path / "samples").mkdir()
    for name in ("a.raw", "b.RAW", "input_list.txt"):
        written(tmp_path / "samples" / name, ARRAYS[0].tobytes())
    model = tmp_path / "neg.txt"
    model.write_text('<ir_version: 9, opset_import: ["" : 18]> g (float[2,3] x) => (float[2,3] y) { y = Neg(x) }')
    report = graphloupe.json("compare", model, model, "--run", "--inputs", tmp_path / "samples")
    assert report["samples"] == 2


def test_a_compressed_array_of_zeros_may_pass_the_usual_limit(graphloupe, tmp_path):
    size = 2**30 + 2**24
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (size,)})
    with (
        zipfile.ZipFile(tmp_path / "zeros.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("cache.npy", "w") as entry,
    ):
        entry.write(header.getvalue())
        for _ in range(size // 2**24):
            entry.write(bytes(2**24))
    assert (tmp_path / "zeros.npz").stat().st_size * 100 < size
    assert "cache" in graphloupe("info", tmp_path / "zeros.npz").stdout


def test_an_unknown_safetensors_dtype_spoils_only_its_tensor(graphloupe, tmp_path):
    header = json.dumps(
        {
            "x0": {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]},
            "x1": {"dtype": "F6_E2M3", "shape": [4], "data_offsets": [2, 5]},
        }
    ).encode()
    file = written(tmp_path / "in.safetensors", struct.pack("<Q", len(header)) + header + bytes([0, 255, 1, 2, 3]))
    assert_read_as(graphloupe, tmp_path, [np.uint8([0, 255])], "--inputs", file)
    assert "x1" in graphloupe("info", file).stdout
    model = model_for(tmp_path, [np.uint8([0, 255])] * 2)
    assert "'F6_E2M3' is not supported" in graphloupe("run", model, "--inputs", file, status=2).stderr


def curly(text):
    return "".join(part + "“”"[index % 2] for index, part in enumerate(text.split('"')))[:-1]


SCRIPT = '{"version": 1, "edits": [\n  {"op": "rename", "value": "x0", "to": "it’s new"}\n]}'


@pytest.mark.parametrize(
    "option, text, name",
    [
        ("--script", curly(SCRIPT), "it’s new"),
        ("--script", SCRIPT.replace(": ", ":\xa0\u200b"), "it’s new"),
        ("--script", f"Try this:\n\n```json\n{curly(SCRIPT)}\n```\nIt's done.", "it’s new"),
        ("--script", "```\n" + SCRIPT.replace("it’s new", "a\xa0“b”") + "\n```", "a\xa0“b”"),
        ("--do", "rename\xa0value=x0 to=“a b”", "a b"),
        ("--do", "‘rename value=x0 to=b’", "b"),
        ("--do", 'rename value=x0 to="“a”\xa0b"', "“a”\xa0b"),
    ],
)
def test_pasted_edits(graphloupe, tmp_path, option, text, name):
    given = written(tmp_path / "edits.json", text) if option == "--script" else text
    graphloupe("edit", model_for(tmp_path, ARRAYS[:1]), option, given, "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.input[0].name == name
