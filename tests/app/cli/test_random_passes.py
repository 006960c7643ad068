"""Seeded sequences of passes on generated and corpus models, with ONNX Runtime as the judge of what is written.

The passes verify themselves, so a failed verification fails the test too: either the pass or the verdict is wrong.
RANDOM_PASSES sets the number of seeds.
"""

import os
import random
import re
import subprocess

import numpy as np
import onnx
import pytest
from support.whole_model import relative_error, whole_session

SEEDS = range(int(os.environ.get("RANDOM_PASSES", 16)))
WIDTH = 8
CORPUS = [
    "conv_qdq_external_ini.onnx",
    "if_three_levels_outer_scope.onnx",
    "local_functions_nested_if.onnx",
    "opset_listed_twice.onnx",
    "qdq_conv_int4.onnx",
    "subgraph_shadows_outer_name.onnx",
]
# Each gives $o, of rows of WIDTH floats, from $a and $b. Every other $name is new for each use.
LAYERS = [
    "$o = Tanh($a)",
    "$o = Identity($a)",
    "$o = Softmax <axis = -1> ($a)",
    "$dead = Exp($b)  $o = Sub($a, $b)",
    "$p = Relu($a)  $q = Relu($a)  $o = Add($p, $q)",
    "$t = Transpose(matrix)  $m = MatMul($a, $t)  $o = Add($m, row)",
    "$p = Transpose($a)  $q = Transpose($p)  $o = Mul($q, one)",
    "$p = Cast <to = 11> ($a)  $o = Cast <to = 1> ($p)",
    "$s = Shape($b)  $n = Gather($s, first)  $t = Concat <axis = 0> ($n, width)  $o = Reshape($a, $t)",
    "$f = Reshape($a, flat)  $g = Sigmoid($f)  $o = Reshape($g, rows)",
    "$p = Slice($a, first, half, last)  $q = Slice($b, half, width, last)  $o = Concat <axis = 1> ($q, $p)",
    "$m = MatMul($a, matrix)  $o = BatchNormalization($m, row, row, row, row)",
    "$o = LayerNormalization <epsilon = 0.1> ($a, row, row)",
    "$d = Div($a, root)  $e = Erf($d)  $p = Add($e, one)  $m = Mul($a, $p)  $o = Mul($m, point5)",
    "$o = local.Swish($a)",
    *(
        f"$o = If ({condition}) <then_branch = $yes () => (float[?, ?] $t) {{ $k = Mul(row, row)  $t = Mul($a, $k) }},"
        " else_branch = $no () => (float[?, ?] $e) { $e = local.Swish($b) }>"
        for condition in ("always", "flag")
    ),
    "$o = Loop(twice, always, $a) <body = $body (int64 $i, bool $c, float[?, ?] $v) => (bool $d, float[?, ?] $w)"
    " { $d = Identity($c)  $h = Mul(point5, one)  $m = Mul($v, $h)  $w = Add($m, $b) }>",
]


def generated(chance):
    numbers = np.random.default_rng(chance.getrandbits(32))
    batch = chance.choice(["N", 2])
    values, lines = ["x"], []
    for index in range(chance.randint(4, 9)):
        names = {"a": values[-1], "b": chance.choice(values)}
        for word in re.split(r"(\$\w+)", chance.choice(LAYERS) + "\n"):
            lines.append(names.get(word[1:], f"{word[1:]}{index}") if word.startswith("$") else word)
        values.append(f"o{index}")
    opsets = 'opset_import: ["" : 17, "local" : 1]'
    model = onnx.parser.parse_model(f"""<ir_version: 9, {opsets}>
        g (float[{batch}, {WIDTH}] x, bool flag) => (float[{batch}, {WIDTH}] y) {{
            {"".join(lines)} y = Neg({values[-1]}) }}
        <domain: "local", {opsets}> Swish (u) => (v) {{ s = Sigmoid(u)  v = Mul(u, s) }}""")
    weights = {
        "matrix": numbers.standard_normal((WIDTH, WIDTH), np.float32) / 3,
        "row": numbers.uniform(0.5, 1.5, WIDTH).astype(np.float32),
        "rows": np.int64([-1 if batch == "N" else batch, WIDTH]),
        "always": np.array(True),
        "twice": np.array(2, np.int64),
        **{name: np.array(number, np.float32) for name, number in dict(one=1, point5=0.5, root=2**0.5).items()},
        **{name: np.int64([n]) for name, n in dict(first=0, last=1, half=WIDTH // 2, width=WIDTH, flat=-1).items()},
    }
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


@pytest.fixture(scope="module")
def passes(graphloupe):
    """Those in the catalog that are meant to keep the numbers."""
    listed = graphloupe("edit", "--help").stdout.split("Passes, as")[1]
    return [
        name for name in re.findall(r"^  (\S+)", listed, re.MULTILINE) if name not in ("replace", "make-batch-dynamic")
    ]


def drawn_edit(chance, passes, first_input):
    name = chance.choice(passes)
    keys = {
        "convert-opset": f"to={chance.choice([11, 13, 15, 17, 18, 20, 21])}",
        "convert-precision": f"to={chance.choice(['float16', 'float32'])}",
        "set-dimension": f"value='{first_input}' axis=0 to=batch",
    }
    return f"{name} {keys.get(name, '')}"


def drawn_inputs(session, numbers, size, flag):
    dtypes = {"float": np.float32, "double": np.float64, "float16": np.float16}
    inputs = {}
    for port in session.get_inputs():
        shape = [dim if isinstance(dim, int) else size for dim in port.shape]
        dtype = re.search(r"tensor\((\w+)", port.type)[1]
        if dtype in dtypes:
            inputs[port.name] = np.asarray(numbers.standard_normal(shape), dtypes[dtype])
        else:
            inputs[port.name] = np.full(shape, flag, dtype)
    return inputs


def check_sequence(graphloupe, passes, chance, source, out, open_source=None):
    """`open_source` is the same network with any batch, where there is one."""
    reference = whole_session(str(source))
    first_input = next((port.name for port in reference.get_inputs() if port.shape), None)
    choices = [name for name in passes if first_input or name != "set-dimension"]
    edits = [drawn_edit(chance, choices, first_input) for _ in range(chance.randint(2, 4))]
    while edits:
        words = [word for edit in edits for word in ("--do", edit)]
        result = subprocess.run([graphloupe.path, "edit", source, "-o", out, *words], capture_output=True, text=True)
        if result.returncode != 2:
            break
        # Only a pass with a target may refuse, and the others go on without it.
        refused = edits.pop(int(found[1]) - 1 if (found := re.search(r"edit (\d+) \(", result.stderr)) else 0)
        assert "to=" in refused and not out.exists(), result.stderr
    if not edits:
        return
    assert result.returncode == 0, (edits, result.stderr)

    edited = whole_session(str(out))
    if open_source and any(edit.startswith("set-dimension") for edit in edits):
        reference = whole_session(open_source.SerializeToString())
    assert [port.name for port in edited.get_outputs()] == [port.name for port in reference.get_outputs()]
    numbers = np.random.default_rng(chance.getrandbits(32))
    limit = 5e-2 if any("float16" in edit for edit in edits) else 1e-4
    for size, flag in ((1, True), (3, False), (5, True)):
        inputs = drawn_inputs(reference, numbers, size, flag)
        for got, expected in zip(edited.run(None, inputs), reference.run(None, inputs), strict=True):
            assert relative_error(got, expected) <= limit, (edits, size, flag)


def with_any_batch(model):
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    for port in (opened.graph.input[0], opened.graph.output[0]):
        port.type.tensor_type.shape.dim[0].dim_param = "N"
    rows = next(weight for weight in opened.graph.initializer if weight.name == "rows")
    rows.CopyFrom(onnx.numpy_helper.from_array(np.int64([-1, WIDTH]), "rows"))
    return opened


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_models(graphloupe, passes, tmp_path, seed):
    chance = random.Random(seed)
    model, out = generated(chance), tmp_path / "out.onnx"
    onnx.save(model, tmp_path / "in.onnx")
    check_sequence(graphloupe, passes, chance, tmp_path / "in.onnx", out, with_any_batch(model))
    if out.exists():
        onnx.checker.check_model(out, full_check=True)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) * 3 // 8])
def test_corpus_models(graphloupe, passes, shared, tmp_path, seed):
    source = shared / "corpus/onnx" / CORPUS[seed % len(CORPUS)]
    check_sequence(graphloupe, passes, random.Random(seed), source, tmp_path / "out.onnx")
