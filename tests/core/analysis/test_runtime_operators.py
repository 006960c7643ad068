"""Types past ONNX Runtime's own operators, against those that it really gives."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support.onnx_probe import evaluate, probe
from support.opset_sweep import in_runtime
from support.saved_models import edit

SIZES = {"b": 2, "s": 3, "p": 5, "t": 8, "h": 9}
SCALE, ZERO = np.float32(0.5), np.uint8(1)
Q = [SCALE, ZERO]


def given(*shape, dtype=np.float32):
    """An input of the model, where an array stands for a weight."""
    return shape, dtype


def codes(*shape):
    return given(*shape, dtype=np.uint8)


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


STATES = given("b", "s", 32)
CACHE = given("b", 2, "p", 8)
LENGTHS = [np.array([7, 7], np.int32), np.int32(8)]
GROUPS = {"num_heads": 4, "kv_num_heads": 2}
WINDOW = {"kernel_shape": [2, 3], "strides": [2, 1]}
CASES = [
    (
        "MatMulNBits",
        [STATES, ones(6, 2, 8, dtype=np.uint8), ones(12)],
        1,
        {"K": 32, "N": 6, "bits": 4, "block_size": 16},
    ),
    (
        "MatMulBnb4",
        [STATES, ones(96, dtype=np.uint8), ones(12)],
        1,
        {"K": 32, "N": 6, "block_size": 16, "quant_type": 1},
    ),
    (
        "GatherBlockQuantized",
        [ones(7, 16, dtype=np.uint8), given("b", "s", dtype=np.int64), ones(7, 2)],
        1,
        {"block_size": 16},
    ),
    ("Attention", [STATES, ones(32, 48), ones(48), None, given(2, "b", 2, "p", 8)], 2, {"num_heads": 2}),
    ("Attention", [STATES, ones(32, 48), ones(48)], 2, {"num_heads": 2}),
    ("Attention", [STATES, ones(32, 40), ones(40)], 1, {"num_heads": 2, "qkv_hidden_sizes": [16, 16, 8]}),
    ("QAttention", [codes("b", "s", 16), ones(16, 48, dtype=np.uint8), ones(48), SCALE, SCALE], 1, {"num_heads": 2}),
    ("MultiHeadAttention", [STATES, given("b", "t", 32), given("b", "t", 16)], 1, {"num_heads": 2}),
    ("MultiHeadAttention", [given("b", "s", 16), CACHE, CACHE], 1, {"num_heads": 2}),
    ("MultiHeadAttention", [*[given("b", "s", 16)] * 3, None, None, None, CACHE, CACHE], 3, {"num_heads": 2}),
    ("MultiHeadAttention", [STATES] * 3, 3, {"num_heads": 2}),
    (
        "GroupQueryAttention",
        [STATES, *[given("b", "s", 16)] * 2, None, None, np.array([2, 2], np.int32), np.int32(3)],
        3,
        GROUPS,
    ),
    (
        "GroupQueryAttention",
        [given("b", 1, 64), None, None, CACHE, CACHE, np.array([5, 5], np.int32), np.int32(6)],
        3,
        GROUPS,
    ),
    ("GroupQueryAttention", [given("b", 1, 64), None, None, *[given("b", 2, "h", 8)] * 2, *LENGTHS], 3, GROUPS),
    ("RotaryEmbedding", [STATES, given("b", "s", dtype=np.int64), ones(9, 4), ones(9, 4)], 1, {}),
    ("SkipLayerNormalization", [STATES, STATES, ones(32)], [0, 3], {}),
    ("SkipSimplifiedLayerNormalization", [STATES, STATES, ones(32)], [0, 3], {}),
    (
        "EmbedLayerNormalization",
        [given("b", "s", dtype=np.int32), None, ones(7, 4), ones(9, 4), None, ones(4), ones(4)],
        3,
        {},
    ),
    ("FastGelu", [STATES], 1, {}),
    ("BiasGelu", [STATES, ones(32)], 1, {}),
    ("FusedMatMul", [given("b", 4, "s"), ones(6, 4)], 1, {"transA": 1, "transB": 1}),
    ("FusedMatMul", [given("s", "b", 4), given("p", "b", 4)], 1, {"transBatchA": 1, "transBatchB": 1, "transB": 1}),
    ("FusedGemm", [given("b", 4), ones(6, 4)], 1, {"transB": 1, "activation": "Relu"}),
    ("FusedConv", [given("b", 3, "h", "t"), ones(4, 3, 2, 3)], 1, {**WINDOW, "activation": "Relu"}),
    ("DynamicQuantizeMatMul", [STATES, ones(32, 6, dtype=np.uint8), *Q], 1, {}),
    ("MatMulIntegerToFloat", [codes("b", "s", 4), ones(4, 6, dtype=np.uint8), SCALE, SCALE], 1, {}),
    ("QGemm", [codes("b", 4), *Q, ones(6, 4, dtype=np.uint8), *Q, None, *Q], 1, {"transB": 1}),
    ("QGemm", [codes("b", 4), *Q, ones(4, 6, dtype=np.uint8), *Q], 1, {}),
    ("QLinearAdd", [codes("b", 1), *Q, codes("s"), *Q, *Q], 1, {}),
    ("QLinearWhere", [given("p", 1, 1, dtype=bool), codes("b", 1), *Q, codes("s"), *Q, *Q], 1, {}),
    ("QLinearConcat", [*Q, codes("b", "s"), *Q, codes("b", "p"), *Q], 1, {"axis": -1}),
    ("QLinearSigmoid", [codes("b", "s"), *Q, *Q], 1, {}),
    ("QLinearAveragePool", [codes("b", "h", "t", 3), *Q, *Q], 1, {**WINDOW, "channels_last": 1}),
    ("QLinearGlobalAveragePool", [codes("b", 3, "h", "t"), *Q, *Q], 1, {}),
    ("QLinearConv", [codes("b", "h", "t", 3), *Q, ones(4, 3, 2, 3, dtype=np.uint8), *Q, *Q], 1, {"channels_last": 1}),
    ("NhwcMaxPool", [codes("b", "h", "t", 3)], 1, WINDOW),
    ("QuantizeLinear", [STATES, SCALE, np.int16(0)], 1, {}),
    ("DequantizeLinear", [codes("b", "s"), *Q], 1, {}),
    (
        "DynamicQuantizeLSTM",
        [
            given("s", "b", 4),
            ones(1, 4, 8, dtype=np.uint8),
            ones(1, 2, 8, dtype=np.uint8),
            *[None] * 5,
            *[ones(1), ones(1, dtype=np.uint8)] * 2,
        ],
        3,
        {"hidden_size": 2},
    ),
]


def single_node(op, operands, results, attributes):
    graph = helper.make_graph([], "g", [], [onnx.ValueInfoProto(name=name) for name in results if name])
    names = ["" if operand is None else f"x{slot}" for slot, operand in enumerate(operands)]
    graph.node.append(helper.make_node(op, names, results, domain="com.microsoft", **attributes))
    feeds = {}
    for name, operand in zip(names, operands, strict=True):
        if isinstance(operand, tuple):
            feeds[name] = np.ones([SIZES.get(size, size) for size in operand[0]], operand[1])
            code = helper.np_dtype_to_tensor_dtype(feeds[name].dtype)
            graph.input.append(helper.make_tensor_value_info(name, code, operand[0]))
        elif name:
            graph.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), feeds


@pytest.mark.parametrize(("op", "operands", "slots", "attributes"), CASES, ids=[case[0] for case in CASES])
def test_each_result_has_the_type_of_a_run(tmp_path, op, operands, slots, attributes):
    slots = range(slots) if isinstance(slots, int) else slots
    results = [f"y{slot}" if slot in slots else "" for slot in range(max(slots) + 1)]
    model, feeds = single_node(op, operands, results, attributes)
    onnx.save(model, tmp_path / "m.onnx")
    values = probe("shapes", tmp_path / "m.onnx")["values"]
    for slot, real in zip(slots, in_runtime(model, feeds), strict=True):
        inferred = values[f"y{slot}"]
        assert inferred["dtype"] == real.dtype.name
        assert tuple(evaluate(dim, SIZES) for dim in inferred["shape"]) == real.shape


def test_a_language_model_passes_the_check_and_can_be_cut_anywhere(graphloupe, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (float[b, s, 32] x, int32[b] lengths, int64[b, t] mask) => (float[b, s, 32] y) <int64 one = {1}> {
            shape = Shape(mask)  length = Gather(shape, one)  total = Cast <to = 6> (length)
            normal = SimplifiedLayerNormalization(x, gamma)
            qkv = com.microsoft.MatMulNBits <K = 32, N = 64, bits = 4, block_size = 16> (normal, packed, scales)
            mixed, keys, values = com.microsoft.GroupQueryAttention <num_heads = 4, kv_num_heads = 2> (
                qkv, , , , , lengths, total)
            again, , , sum = com.microsoft.SkipSimplifiedLayerNormalization(mixed, x, gamma)
            y = Mul(again, sum) }""")
    weights = {"gamma": ones(32), "packed": ones(64, 2, 8, dtype=np.uint8), "scales": ones(128)}
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    source, part = tmp_path / "m.onnx", tmp_path / "part.onnx"
    onnx.save(model, source)
    graphloupe("check", source)
    for name, shape in {"qkv": ["b", "s", 64], "keys": ["b", 2, "t", 8], "sum": ["b", "s", 32]}.items():
        edit(graphloupe, source, part, {"op": "extract", "inputs": ["normal"], "outputs": [name]})
        graphloupe("check", part)
        dims = onnx.load(part).graph.output[0].type.tensor_type.shape.dim
        assert [dim.dim_param or dim.dim_value for dim in dims] == shape
    graphloupe("convert", source, "--opset", 14, "--no-verify", "-o", part)
    assert [node.op_type for node in onnx.load(part).graph.node] == [node.op_type for node in model.graph.node]
