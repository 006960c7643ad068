"""An opset conversion converts the functions that nothing calls, or refuses."""

import onnx
import pytest
from support.saved_models import edit, parse


@pytest.mark.parametrize(
    ("body", "status"), [("q = ReduceMean <axes = [0]> (p)", 0), ("q = ReduceMean <axes: ints = @along> (p)", 2)]
)
def test_an_unused_function_is_converted_unless_that_takes_a_call(graphloupe, tmp_path, body, status):
    text = f"""g (float[2] x) => (float[2] y) {{ y = Neg(x) }}
        <domain: "local", opset_import: ["": 17]> F <along> (p) => (q) {{ {body} }}"""
    onnx.save(parse(text, opset=17), tmp_path / "m.onnx")
    result = edit(
        graphloupe, tmp_path / "m.onnx", tmp_path / "m.onnx", {"op": "convert-opset", "to": 21}, status=status
    )
    saved = onnx.load(tmp_path / "m.onnx")
    onnx.checker.check_model(saved, full_check=True)
    assert [function.name for function in saved.functions] == ["F"]
    assert saved.opset_import[0].version == (17 if status else 21)
    assert ("ReduceMean" in result.stderr) == bool(status)
