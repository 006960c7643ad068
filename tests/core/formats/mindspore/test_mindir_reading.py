"""What MindSpore's own exports hold and our writer never emits, written byte by byte."""

import numpy as np
import pytest
from support.wire_format import field, mindir

FLOAT32, INT32, INT64, FLOAT64 = 1, 6, 7, 11


def node(name, op, *inputs):
    return field(1, b"".join(field(1, each) for each in inputs) + field(2, name) + field(3, name) + field(4, op))


def vector_input(name):
    return field(5, field(1, name) + field(2, field(1, 2) + field(2, FLOAT32)))


def output(name):
    return field(6, field(1, name))


def output_of(graphloupe, folder, model, *options):
    (folder / "net.mindir").write_bytes(model)
    graphloupe("run", folder / "net.mindir", *options, "--save", folder / "out.npz")
    (result,) = np.load(folder / "out.npz").values()
    return result


@pytest.mark.parametrize(
    ("code", "dtype", "data"),
    [
        (FLOAT32, "float32", field(9, np.array([3, -4], "<f4").tobytes())),
        (FLOAT32, "float32", field(3, np.array([3, -4], "<f4").tobytes())),
        (FLOAT64, "float64", field(10, np.array([3, -4], "<f8").tobytes())),
        (INT32, "int32", field(4, 3) + field(4, -4)),
        (INT64, "int64", field(6, 3) + field(6, -4)),
    ],
    ids=["raw_data", "float_data", "double_data", "int32_data", "int64_data"],
)
def test_a_weight_is_read_from_each_of_its_fields(graphloupe, tmp_path, code, dtype, data):
    weight = field(3, field(1, 2) + field(2, code) + field(7, "net:w") + data)
    result = output_of(graphloupe, tmp_path, mindir(weight + output("net:w")))
    assert (result.dtype, result.tolist()) == (dtype, [3, -4])


def test_a_graph_calls_one_that_is_defined_after_it(graphloupe, tmp_path):
    main = vector_input("x") + node("once", "REF::square", "x") + node("twice", "REF::square", "once") + output("twice")
    square = field(2, "square") + vector_input("a") + node("product", "Mul", "a", "a") + output("product")
    result = output_of(graphloupe, tmp_path, mindir(main) + field(8, square), "--input", "x=[2, -3]")
    assert result.tolist() == [16, 81]


def test_the_output_of_release_1_1_is_its_last_node(graphloupe, tmp_path):
    graph = vector_input("x") + node("minus", "Neg", "x") + node("positive", "ReLU", "minus") + output("unrelated")
    model = field(1, "0.1.0") + field(7, field(2, "net") + graph)
    assert output_of(graphloupe, tmp_path, model, "--input", "x=[2, -3]").tolist() == [0, 3]
