"""What the nodes of PyTorch's exporter say of their place in Python."""

import onnx
import pytest
from onnx import helper

PLACEHOLDER = "_empty_nn_module_stack_from_metadata_hook"
NET = 'File "/home/me/torch/net.py", line 8, in forward\n    return self.fc(x)\n'
LINEAR = (
    '  File "C:\\env\\site-packages\\torch\\nn\\modules\\linear.py", line 134, in forward\n    return F.linear(x)\n'
)
PASS = 'File "torch/fx/passes/runtime_assert.py", line 24, in insert_deferred_runtime_asserts\n'


def described(graphloupe, path, metadata):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 18]> g (float x) => (float y) { y = Neg(x) }')
    helper.set_metadata_props(model.graph.node[0], metadata)
    onnx.save(model, path)
    graphloupe("convert", path, "-o", path.with_name("saved.onnx"), "--no-verify")
    assert onnx.load(path.with_name("saved.onnx")) == model
    return graphloupe.json("info", path, "--node", "y")


@pytest.mark.parametrize(
    ("trace", "line"),
    [
        (NET + LINEAR, "/home/me/torch/net.py:8 in forward: return self.fc(x)"),
        (NET + '  File "block.py", line 3, in act\n' + PASS, "block.py:3 in act"),
        (LINEAR + PASS, "C:\\env\\site-packages\\torch\\nn\\modules\\linear.py:134 in forward: return F.linear(x)"),
        (PASS, ""),
    ],
)
def test_a_node_shows_the_innermost_line_that_is_the_users(graphloupe, tmp_path, trace, line):
    assert described(graphloupe, tmp_path / "m.onnx", {"pkg.torch.onnx.stack_trace": trace})["origin"] == line


def test_a_placeholder_is_no_scope(graphloupe, tmp_path):
    namespace = f"{PLACEHOLDER}: {PLACEHOLDER}/sym_size_int_10: aten.sym_size.int"
    assert described(graphloupe, tmp_path / "m.onnx", {"namespace": namespace})["scope"] == ""
