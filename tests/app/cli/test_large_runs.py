"""Runs that take another way once a list, a node or an input file is large. Times are in benchmarks/run_growth.py."""

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from support import growing_runs
from support.growing_runs import saved, vector
from support.whole_model import relative_error

X = np.array([1.5, -2], np.float32)


def outputs(graphloupe, model, *options):
    graphloupe("run", model, *options, "--threads", 1, "--save", model.with_name("out.npz"))
    return dict(np.load(model.with_name("out.npz")))


@pytest.mark.parametrize("memory", ["1G", "1K"])
@pytest.mark.parametrize("make", [growing_runs.torch_list_loop, growing_runs.onnx_sequence_loop])
def test_a_loop_appends(graphloupe, tmp_path, make, memory):
    got = outputs(graphloupe, make(tmp_path, 700), "--input", f"x={X.tolist()}", "--memory", memory)
    np.testing.assert_array_equal(got["y"], np.arange(700, dtype=np.float32)[:, None] * X)


def changes_a_long_list(x: torch.Tensor, choices: list[int]):
    items = [x * float(index) for index in range(70)]
    view = items[3][:1]
    for choice in choices:
        if choice == 0:
            items[5].add_(1)
        elif choice == 1:
            view.mul_(2)
        elif choice == 2:
            items[7] = items[-1] + 1
        elif choice == 3:
            items.pop()
        elif choice == 4:
            items.insert(1, items[2] - 1)
        elif choice == 5:
            items += [items[-1] * 0.5, x]
        items.append(items[-2].clone().add_(1))
    return items


@pytest.mark.parametrize("last", range(7))
def test_a_long_torch_list_shows_each_kind_of_write(graphloupe, tmp_path, last):
    choices = [*np.random.default_rng(last).integers(0, 12, 20).tolist(), last, 6]
    (tmp_path / "graph.txt").write_text(str(torch.jit.script(changes_a_long_list).graph))
    got = outputs(graphloupe, tmp_path / "graph.txt", f"--input=x.1={X.tolist()}", f"--input=choices.1={choices}")
    expected = changes_a_long_list(torch.from_numpy(X), choices)
    np.testing.assert_array_equal(np.stack(list(got.values())), torch.stack(expected).numpy())


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("op", ["Concat", "Max", "Mean", "Min", "Sum"])
def test_a_node_with_many_inputs(graphloupe, tmp_path, op, dtype):
    random = np.random.default_rng(0)
    arrays = {f"x{i}": random.uniform(1, 2, (3, random.choice([1, 4]))).astype(dtype) for i in range(257 + 255 + 1)}
    arrays["x300"][1, 0] = np.nan
    for index, array in enumerate(arrays.values()):
        onnx.save_tensor(numpy_helper.from_array(array), tmp_path / f"input_{index}.pb")
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    node = helper.make_node(op, list(arrays), ["y"], **({"axis": -1} if op == "Concat" else {}))
    inputs = [vector(name, array.shape, code) for name, array in arrays.items()]
    model = saved(tmp_path / "m.onnx", [node], inputs, [vector("y", None, code)])
    got = outputs(graphloupe, model, "--inputs", tmp_path)["y"]
    stacked = np.stack(np.broadcast_arrays(*arrays.values())).astype(np.float64)
    expected = np.concatenate(list(arrays.values()), -1) if op == "Concat" else getattr(np, op.lower())(stacked, 0)
    assert got.dtype == dtype
    np.testing.assert_allclose(got, expected, rtol=6e-4 if dtype == np.float16 else 1e-5)


def test_an_empty_input_of_another_shape_is_refused(graphloupe, tmp_path):
    join = helper.make_node("Concat", ["a", "b"], ["y"], axis=0)
    model = saved(tmp_path / "m.onnx", [join], [vector("a", (2, 0)), vector("b", (1, 3))], [vector("y", None)])
    assert "must have the same shape" in graphloupe("run", model, status=1).stderr


WRITERS = {
    "x.npy": np.save,
    "big_endian.npy": lambda path, x: np.save(path, x.astype(">f4")),
    "x.npz": lambda path, x: np.savez(path, x=x),
    "x.pb": lambda path, x: onnx.save_tensor(numpy_helper.from_array(x, "x"), path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_large_input_file_is_read_right_or_refused(graphloupe, tmp_path, name):
    x = np.random.default_rng(0).standard_normal(5 << 20, np.float32)
    WRITERS[name](tmp_path / name, x)
    model = saved(
        tmp_path / "m.onnx", [helper.make_node("Neg", ["x"], ["y"])], [vector("x", ("n",))], [vector("y", None)]
    )
    np.testing.assert_array_equal(outputs(graphloupe, model, "--input", f"x={tmp_path / name}")["y"], -x)

    data = bytearray((tmp_path / name).read_bytes())
    data[1000] ^= 1
    (tmp_path / name).write_bytes(data if name == "x.npz" else data[:-8])
    assert f"cannot read {tmp_path / name}" in graphloupe("run", model, f"--input=x={tmp_path / name}", status=2).stderr


@pytest.mark.parametrize("padding", range(4))
def test_weights_at_any_offset_in_their_file(graphloupe, tmp_path, padding):
    random = np.random.default_rng(0)
    shapes = {"table": (300, 64), "small": (64, 300), "packed": (300, 300), "other": (200, 300), "added": (200, 200)}
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    nodes = [
        helper.make_node("Gather", ["table", "x"], ["a"], "n" * (1 + padding)),
        helper.make_node("MatMul", ["a", "small"], ["b"]),
        helper.make_node("MatMul", ["b", "packed"], ["c"]),
        helper.make_node("Gemm", ["c", "other"], ["d"], transB=1),
        helper.make_node("Add", ["d", "added"], ["y"]),
    ]
    path = saved(tmp_path / "m.onnx", nodes, [vector("x", (1,), onnx.TensorProto.INT64)], [vector("y", None)])
    model = onnx.load(path)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    onnx.save(model, path)
    expected = weights["table"][[7]] @ weights["small"] @ weights["packed"] @ weights["other"].T + weights["added"]
    assert relative_error(outputs(graphloupe, path, "--input", "x=[7]")["y"], expected) < 1e-5
    np.testing.assert_array_equal(outputs(graphloupe, path, "--until", "packed")["packed"], weights["packed"])
