"""Generated inputs must fit the model. ONNX Runtime or the run's own kernels refuse those that do not."""

import warnings

import numpy as np
import onnx
import pytest
import torch
import transformers


def saved(tmp_path, text, symbols=None, **weights):
    """`symbols` gives dimensions names that the textual syntax cannot spell."""
    model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 18]>' + text)
    for dim in (dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim if dim.dim_param):
        dim.dim_param = (symbols or {}).get(dim.dim_param, dim.dim_param)
    for name, shape in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(shape, np.float32), name))
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def shapes(graphloupe, model, *options):
    return {each["name"]: each["shape"] for each in graphloupe.json("run", model, *options)["generated_inputs"]}


MASKED = """g (float[1, sequence_length] fresh, float[1, past_sequence_length] past, float[1, T] mask)
    => (float[1, ?] y) {
    all = Concat<axis = 1>(past, fresh)
    y = Mul(all, mask) }"""


@pytest.mark.parametrize("total", ["past_sequence_length + sequence_length", "total_sequence_length", "T"])
def test_a_mask_covers_the_cache_and_the_new_tokens(graphloupe, tmp_path, total):
    model = saved(tmp_path, MASKED, {"T": total})
    assert shapes(graphloupe, model) == {"fresh": [1, 16], "past": [1, 16], "mask": [1, 32]}
    assert shapes(graphloupe, model, "--dim", "past_sequence_length=0", "--input", "fresh=[[1, 2]]")["mask"] == [1, 2]
    for options, length in ((["--input", "mask=[[1, 1, 1]]"], 3), (["--dim", f"{total}=20"], 20)):
        found = shapes(graphloupe, model, *options)
        assert found["fresh"][1] + found["past"][1] == length


def test_formulas_are_evaluated_and_names_are_not(graphloupe, tmp_path):
    text = "g (float[A] a, float[B] b, float[C] c, float[D] d) => (float[?] y) { y = Concat<axis = 0>(a, b, c, d) }"
    model = saved(tmp_path, text, {"A": "2*s0 + 1", "B": "s0 - 2", "C": "batch-size", "D": "size (any)"})
    assert shapes(graphloupe, model) == {"a": [7], "b": [1], "c": [1], "d": [1]}
    assert shapes(graphloupe, model, "--dim", "s0=5", "--dim", "batch-size=4") == {
        "a": [11],
        "b": [3],
        "c": [4],
        "d": [1],
    }


@pytest.mark.parametrize(
    "signature, body, weights",
    [
        ("float[n, k] x", "y = MatMul(x, w)", {"w": (7, 3)}),
        ("float[?, ?] x", "r = Relu(x) y = Gemm<transB = 1>(r, w)", {"w": (3, 7)}),
        ("float[b, seq] x, float[b, ?] z", "y = Concat<axis = 0>(x, z)", {}),
        ("float[b, seq] x, float[inner, 2] z", "y = MatMul(x, z)", {}),
        ("float[2, a] x, float[2, 3] z, float[c, 2] v", "j = Concat<axis = 1>(x, z) y = MatMul(j, v)", {}),
        (
            "float[m, n] x, float[p, q] z",
            "a = MatMul(x, w) b = MatMul(a, z) y = MatMul(b, v)",
            {"w": (5, 6), "v": (9, 2)},
        ),
    ],
)
def test_sizes_that_the_graph_forces(graphloupe, tmp_path, signature, body, weights):
    model = saved(tmp_path, f"g ({signature}) => (float[?, ?] y) {{ {body} }}", **weights)
    graphloupe("run", model, "--backend", "ort")


@pytest.mark.parametrize(
    "signature, body",
    [
        ("int64[40] position_ids", "y = Gather(w, position_ids)"),
        ("int64[40] i", "two = Constant<value_int = 2>() j = Add(i, two) y = Gather(w, j)"),
        ("int64[20] i, int64[20] k", "j = Concat<axis = 0>(i, k) y = Gather(w, j)"),
        ("int64[4, 3] i, float[4, 3] u", "y = ScatterElements<axis = 1>(w, i, u)"),
        ("int64[40, 1] i, float[40, 3] u", "y = ScatterND(w, i, u)"),
        ("int64[4] labels", 'l = SoftmaxCrossEntropyLoss<reduction = "none">(w, labels) y = MatMul(l, w)'),
    ],
)
def test_indices_are_in_range(graphloupe, tmp_path, signature, body):
    graphloupe("run", saved(tmp_path, f"g ({signature}) => (y) {{ {body} }}", w=(4, 3)))


def test_torch_indices_are_in_range(graphloupe):
    graph = """graph(%x : Float(9, 3), %i : Long(40), %k : Long(9, 40)):
      %one : int = prim::Constant[value=1]()
      %no : bool = prim::Constant[value=0]()
      %a : Tensor = aten::index_select(%x, %one, %i)
      %b : Tensor = aten::gather(%x, %one, %k, %no)
      return (%a, %b)"""
    assert [each["max"] for each in graphloupe.json("run", "-", stdin=graph)["generated_inputs"][1:]] == [2, 2]


def test_a_failure_names_the_generated_inputs_that_reach_it(graphloupe, tmp_path):
    text = "g (float[5] x, int64[2] shape, float[1] other) => (y, z) { z = Neg(other) y = Reshape(x, shape) }"
    model = saved(tmp_path, text)
    assert "the generated inputs 'x', 'shape' may be the cause" in graphloupe("run", model, status=1).stderr
    assert "may be the cause" in graphloupe("compare", model, model, "--run", status=1).stderr
    converted = graphloupe("edit", model, "--do", "convert-opset to=19", "-o", tmp_path / "out.onnx")
    assert "may be the cause" in converted.stderr
    given = ["--input", "x=1 2 3 4 5", "--input", "shape=2 2"]
    assert "may be the cause" not in graphloupe("run", model, *given, status=1).stderr
    root = saved(tmp_path, "g (float[50] x) => (y) { y = Sqrt(x) }")
    assert "input 'x' may be the cause" in graphloupe("run", root, "--break-on", "nan", status=1).stderr
    unknown = saved(tmp_path, "g (float[5] x) => (y) { y = NoSuchOperator(x) }")
    assert "may be the cause" not in graphloupe("run", unknown, status=1).stderr


class Decoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 1}
        config = transformers.LlamaConfig(vocab_size=50, num_hidden_layers=1, attn_implementation="eager", **sizes)
        self.model = transformers.LlamaForCausalLM(config)

    def forward(self, input_ids, attention_mask, position_ids, key, value):
        cache = transformers.DynamicCache()
        cache.update(key, value, 0)
        # The library's own way to this mask cannot be traced.
        fresh, total = input_ids.shape[1], key.shape[2] + input_ids.shape[1]
        visible = torch.ones(fresh, total).tril(total - fresh) * attention_mask[:, None, None, :]
        result = self.model(input_ids, (visible - 1) * 1e9, position_ids, cache)
        return result.logits, cache.layers[0].keys, cache.layers[0].values


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    path = tmp_path_factory.mktemp("decoder") / "decoder.onnx"
    torch.manual_seed(0)
    ids, past = torch.ones(2, 3, dtype=torch.long), torch.randn(2, 1, 4, 8)
    axes = {"input_ids": {1: "S"}, "attention_mask": {1: "T"}, "position_ids": {1: "S"}}
    axes |= {"past_key_values.0.key": {2: "P"}, "past_key_values.0.value": {2: "P"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Decoder().eval(),
            (ids, torch.ones(2, 7, dtype=torch.long), ids.cumsum(1), past, past.clone()),
            path,
            input_names=list(axes),
            dynamic_axes={name: {0: "batch_size", **open_axes} for name, open_axes in axes.items()},
            dynamo=False,
        )
    return onnx.load(path)


@pytest.mark.parametrize(
    "fresh, past, total",
    [
        ("sequence_length", "past_sequence_length", "past_sequence_length + sequence_length"),
        ("sequence_length", "past_sequence_length", "total_sequence_length"),
        ("seq", "cache_len", "mask_len"),
        ("s0", "s1", "s2"),
    ],
)
def test_a_llama_with_a_cache_runs_with_no_options(graphloupe, tmp_path, decoder, fresh, past, total):
    model = onnx.ModelProto()
    model.CopyFrom(decoder)
    for dim in (dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim if dim.dim_param):
        dim.dim_param = {"S": fresh, "P": past, "T": total}.get(dim.dim_param, dim.dim_param)
    onnx.save(model, tmp_path / "decoder.onnx")
    report = graphloupe.json("run", tmp_path / "decoder.onnx")
    assert report["generated_inputs"][1]["shape"][1] == report["outputs"][1]["shape"][2]
    graphloupe("compare", tmp_path / "decoder.onnx", "--run", "--backend-b", "ort")
