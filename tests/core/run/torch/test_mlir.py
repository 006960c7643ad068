"""Runs of torch-MLIR."""

import numpy as np
import pytest
import torch
from core.run.torch.reference import run

MODULE = """
module {
  util.global private @scale = dense<[2.0, 3.0]> : tensor<2xf32>
  func.func @main(%x: !torch.vtensor<[2,2],f32>, %state: !torch.tensor<[2,2],f32>) -> (!torch.vtensor<[4],f64>, !torch.vtensor<[2,2],f32>, !torch.vtensor<[2,2],f32>) {
    %int0 = torch.constant.int 0
    %int1 = torch.constant.int 1
    %int3 = torch.constant.int 3
    %int4 = torch.constant.int 4
    %int7 = torch.constant.int 7
    %true = torch.constant.bool true
    %old = torch.copy.to_vtensor %state : !torch.vtensor<[2,2],f32>
    %last = torch.prim.Loop %int3, %true, init(%x) {
    ^bb0(%i: !torch.int, %carried: !torch.vtensor<[2,2],f32>):
      %is1 = torch.aten.eq.int %i, %int1 : !torch.int, !torch.int -> !torch.bool
      %next = torch.prim.If %is1 -> (!torch.vtensor<[2,2],f32>) {
        %a = func.call @scaled(%carried) : (!torch.vtensor<[2,2],f32>) -> !torch.vtensor<[2,2],f32>
        torch.prim.If.yield %a : !torch.vtensor<[2,2],f32>
      } else {
        %b = torch.aten.add.Scalar %carried, %i, %int1 : !torch.vtensor<[2,2],f32>, !torch.int, !torch.int -> !torch.vtensor<[2,2],f32>
        torch.prim.If.yield %b : !torch.vtensor<[2,2],f32>
      }
      torch.prim.Loop.condition %true, iter(%next : !torch.vtensor<[2,2],f32>)
    } : (!torch.int, !torch.bool, !torch.vtensor<[2,2],f32>) -> !torch.vtensor<[2,2],f32>
    torch.overwrite.tensor.contents %last overwrites %state : !torch.vtensor<[2,2],f32>, !torch.tensor<[2,2],f32>
    %new = torch.copy.to_vtensor %state : !torch.vtensor<[2,2],f32>
    %turned = torch.aten.transpose.int %last, %int0, %int1 : !torch.vtensor<[2,2],f32>, !torch.int, !torch.int -> !torch.vtensor<[2,2],f32>
    %sizes = torch.prim.ListConstruct %int4 : (!torch.int) -> !torch.list<int>
    %flat = torch.aten.view %turned, %sizes : !torch.vtensor<[2,2],f32>, !torch.list<int> -> !torch.vtensor<[4],f32>
    %wide = torch.prims.convert_element_type %flat, %int7 : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f64>
    return %wide, %old, %new : !torch.vtensor<[4],f64>, !torch.vtensor<[2,2],f32>, !torch.vtensor<[2,2],f32>
  }
  func.func private @scaled(%y: !torch.vtensor<[2,2],f32>) -> !torch.vtensor<[2,2],f32> {
    %0 = util.global.load @scale : tensor<2xf32>
    %1 = torch_c.from_builtin_tensor %0 : tensor<2xf32> -> !torch.vtensor<[2],f32>
    %2 = torch.shape.calculate {
      %3 = torch.aten.mul.Tensor %y, %1 : !torch.vtensor<[2,2],f32>, !torch.vtensor<[2],f32> -> !torch.vtensor<[2,2],f32>
      torch.shape.calculate.yield %3 : !torch.vtensor<[2,2],f32>
    } shapes {
      %3 = torch.aten.size %y : !torch.vtensor<[2,2],f32> -> !torch.list<int>
      torch.shape.calculate.yield.shapes %3 : !torch.list<int>
    } : !torch.vtensor<[2,2],f32>
    return %2 : !torch.vtensor<[2,2],f32>
  }
}
"""  # noqa: E501

IMPORTED = """
func.func @main(%c: !torch.vtensor<[],i1>, %x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %none = torch.constant.none
  %top = torch.vtensor.literal(dense<1.0> : tensor<f32>) : !torch.vtensor<[],f32>
  %y = torch.operator "onnx.If"(%c) : (!torch.vtensor<[],i1>) -> !torch.vtensor<[2],f32> {
    %1 = torch.operator "onnx.LeakyRelu"(%x) {torch.onnx.alpha = 5.000000e-01 : f32} : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32>
    torch.operator_terminator %1 : !torch.vtensor<[2],f32>
  }, {
    %1 = torch.operator "onnx.Clip"(%x, %none, %top) : (!torch.vtensor<[2],f32>, !torch.none, !torch.vtensor<[],f32>) -> !torch.vtensor<[2],f32>
    %2 = torch.aten.neg %1 : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
    torch.operator_terminator %2 : !torch.vtensor<[2],f32>
  }
  return %y : !torch.vtensor<[2],f32>
}
"""  # noqa: E501


def test_control_flow_calls_globals_and_mutable_tensors(graphloupe, tmp_path):
    path = tmp_path / "module.mlir"
    path.write_text(MODULE)
    x, state = torch.tensor([[1.0, 2], [3, 4]]), torch.ones(2, 2)
    arrays, _ = run(graphloupe, path, {"x": x, "state": state})
    last = x * torch.tensor([2, 3]) + 2
    assert arrays["wide"].dtype == np.float64
    assert arrays["wide"].tolist() == last.t().flatten().tolist()
    assert arrays["old"].tolist() == state.tolist()
    assert arrays["new"].tolist() == last.tolist()


@pytest.mark.parametrize(("condition", "expected"), [(True, [2, -1]), (False, [-1, 3])])
def test_onnx_operators_mix_with_torch_operators(graphloupe, tmp_path, condition, expected):
    path = tmp_path / "imported.mlir"
    path.write_text(IMPORTED)
    arrays, _ = run(graphloupe, path, {"c": torch.tensor(condition), "x": torch.tensor([-2.0, 3])})
    assert arrays["y"].tolist() == expected


def test_the_pass_dump_leads_to_its_compiler_bug(graphloupe, shared, tmp_path):
    saved = tmp_path / "all.npz"
    report = graphloupe.json("run", shared / "samples/torch_mlir_pass_dump.txt", "--all", "--save", saved, status=1)
    assert (report["status"], report["at"]["op"], report["at"]["inputs"]) == ("failed", "torch.runtime.assert", ["97"])
    arrays = np.load(saved)
    assert arrays["84"].shape == (1, 256, 1, 1)
    assert arrays["48"].shape == (1, 1, 256)
    np.testing.assert_allclose(arrays["48"].flat[:4], [0.1592, 0.8316, 0.7869, 0.5198], atol=1e-4)
    assert arrays["48"].sum() == pytest.approx(135.878, abs=1e-2)
