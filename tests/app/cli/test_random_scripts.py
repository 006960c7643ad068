"""Seeded edit scripts, saved in place and elsewhere among backups and siblings.

Every other file stays as it was, and what is written passes ONNX's full check and gives, in ONNX Runtime with all its
optimisations, the numbers that stepping gives. RANDOM_SCRIPTS sets the number of seeds.
"""

import json
import os
import random
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from support.saved_models import contents

SEEDS = range(int(os.environ.get("RANDOM_SCRIPTS", 12)))
SAVES = 3
WIDTH = 16
UNARY = ["Relu", "Neg", "Tanh", "Sigmoid", "Abs", "Identity", "Softmax"]
CORPUS = [
    "conv_qdq_external_ini.onnx",
    "local_functions_nested_if.onnx",
    "opset_listed_twice.onnx",
    "qdq_conv_int4.onnx",
]


def generated(chance):
    """Rows of WIDTH floats through layers, branches and shape arithmetic, with every value's shape declared."""
    numbers = np.random.default_rng(chance.getrandbits(32))
    weights = {"first": np.int64([0]), "width": np.int64([WIDTH]), "yes": np.array(True)}
    values, lines = ["x"], []
    for index in range(chance.randint(5, 10)):
        out, a, b = f"v{index}", chance.choice(values[-2:]), chance.choice(values)
        weights[f"w{index}"] = numbers.standard_normal((WIDTH, WIDTH), np.float32) / 4
        branch = f"{{}}{index} () => (float[2, {WIDTH}] {{}}{index}) {{{{ {{}}{index} = {{}}({a}) }}}}"
        lines.append(
            chance.choice(
                [
                    f"{out} = {chance.choice(UNARY)}({a})",
                    f"{out} = Add({a}, {b})",
                    f"{out} = MatMul({a}, w{index})",
                    f"u{index} = Transpose(w{index})  {out} = MatMul({a}, u{index})",
                    f"{out} = local.Swish({a})",
                    f"s{index} = Shape({b})  n{index} = Gather(s{index}, first)  "
                    f"t{index} = Concat <axis = 0> (n{index}, width)  {out} = Reshape({a}, t{index})",
                    f"{out} = If(yes) <then_branch = {branch.format('then', 'p', 'p', 'Neg')}, "
                    f"else_branch = {branch.format('else', 'q', 'q', 'Abs')}>",
                ]
            )
        )
        values.append(out)
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 18, "local": 1]>
        g (float[2, {WIDTH}] x) => (float[2, {WIDTH}] {values[-1]}) {{ {"  ".join(lines)} }}
        <domain: "local", opset_import: ["": 18]> Swish (p) => (q) {{ s = Sigmoid(p)  q = Mul(p, s) }}""")
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def random_edit(chance, model, is_generated):
    """Rewiring stays among values like the input, since no check could tell what a Reshape means by another shape."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {value.name: value.type.tensor_type for value in [*graph.value_info, *graph.output]}
    result = chance.choice([node.output[0] for node in graph.node] or [graph.output[0].name])
    edits = [
        {"op": "rename", "value": result, "to": f"renamed{chance.getrandbits(20)}"},
        {"op": "insert-node", "operator": "Identity", "value": result},
        {"op": "delete", "node": result},
        {"op": "add-output", "value": result},
        {"op": "extract", "outputs": [result]},
        {"op": "convert-opset", "to": chance.randint(16, 21)},
        *({"op": op} for op in ("remove-dead-nodes", "fold-constants", "inline-functions", "update-shapes")),
    ]
    floats = [weight.name for weight in graph.initializer if weight.data_type == onnx.TensorProto.FLOAT]
    if floats:
        edits += 2 * [{"op": "set-weight", "value": chance.choice(floats), "to": chance.choice([0.125, 0.25])}]
    rows = [name for name, declared in types.items() if graph.input and declared == graph.input[0].type.tensor_type]
    if rows:
        row = chance.choice(rows)
        edits += [
            {"op": "insert-node", "operator": chance.choice(UNARY), "value": row},
            {"op": "set-operator", "node": row, "to": chance.choice(UNARY)},
            {"op": "bypass", "node": row},
            {"op": "rewire", "node": row, "input": 0, "to": chance.choice(rows)},
        ]
    if is_generated and graph.input:
        edits += 4 * [{"op": "set-shape", "value": "x", "to": [chance.choice(["batch", None, 3]), WIDTH]}]
    return chance.choice(edits)


def assert_is_valid_and_steps_alike(graphloupe, path, scratch):
    onnx.checker.check_model(path, full_check=True)
    # At the default level, but for the fusion into integer kernels. That takes a bias's scale for the product of the
    # other two, which an edit of one scale makes untrue.
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    session = onnxruntime.InferenceSession(path, options)
    numbers = np.random.default_rng(0)
    inputs = {}
    for value in onnx.load(path).graph.input:
        declared = value.type.tensor_type
        sizes = [dim.dim_value or 5 for dim in declared.shape.dim]
        inputs[value.name] = np.asarray(numbers.uniform(0, 2, sizes)).astype(
            helper.tensor_dtype_to_np_dtype(declared.elem_type)
        )
    onnxruntime.InferenceSession(path).run(None, inputs)
    np.savez(scratch / "in.npz", **inputs)
    graphloupe("run", path, "--inputs", scratch / "in.npz", "--save", scratch / "out.npz")
    stepped = np.load(scratch / "out.npz")
    for output, expected in zip(session.get_outputs(), session.run(None, inputs), strict=True):
        np.testing.assert_allclose(stepped[output.name], expected, rtol=1e-4, atol=1e-5, strict=True)


def edit_and_save(graphloupe, chance, source, scratch):
    """Goes on until SAVES scripts have been written."""
    folder = source.parent
    (folder / "elsewhere").mkdir()
    for decoy in (
        "other.onnx.data",
        f"{source.name}.20240131.data",
        f"{source.name}.0123abcd.data",
        "elsewhere/m.onnx.data",
    ):
        (folder / decoy).write_text(decoy)
    saves = 0
    for attempt in range(20 * SAVES):
        shutil.copy(source, folder / f"backup{attempt}.bak")
        target = chance.choice([source, source, folder / "other.onnx", folder / "elsewhere/m.onnx"])
        model = onnx.load(source)
        script = json.dumps(
            {
                "version": 1,
                "edits": [random_edit(chance, model, source.name == "m.onnx") for _ in range(chance.randint(1, 3))],
            }
        )
        before = contents(folder)
        result = subprocess.run(
            [graphloupe.path, "edit", source, "--script", "-", "-o", target],
            input=script,
            capture_output=True,
            text=True,
        )
        print(source.name, script, result.stderr)
        after = contents(folder)
        if result.returncode != 0:
            assert result.returncode in (1, 2) and "nothing was written" in result.stderr and after == before
            continue
        assert {name for name in before if after.get(name) != before[name]} <= {target.relative_to(folder).as_posix()}
        assert_is_valid_and_steps_alike(graphloupe, target, scratch)
        if (saves := saves + 1) == SAVES:
            return
    pytest.fail("nearly every script was refused")


@pytest.mark.parametrize("seed", SEEDS)
def test_on_generated_models(graphloupe, tmp_path, seed):
    chance = random.Random(seed)
    source = tmp_path / "models/m.onnx"
    source.parent.mkdir()
    onnx.save(generated(chance), source, save_as_external_data=True, location="m.onnx.data", size_threshold=100)
    edit_and_save(graphloupe, chance, source, tmp_path)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) * 2 // 3])
def test_on_public_models(graphloupe, shared, tmp_path, seed):
    original = shared / "corpus/onnx" / CORPUS[seed % len(CORPUS)]
    (tmp_path / "models").mkdir()
    for path in original.parent.glob(f"{original.stem}.*"):
        shutil.copyfile(path, tmp_path / "models" / path.name)
    edit_and_save(graphloupe, random.Random(seed), tmp_path / "models" / original.name, tmp_path)
