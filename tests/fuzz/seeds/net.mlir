#place = loc("réseau/网络.py":3:4)
!matrix = !torch.vtensor<[?,2],f32>
module attributes {torch.debug_module_name = "größe"} {
  util.global private @g = dense<"0x0100000002000000"> : tensor<2xi32>
  func.func @net(%x: !matrix, %c: !torch.bool, %s: !torch.list<tuple<int, vtensor>>) -> !matrix {
    %one = torch.constant.int 1
    %alpha = torch.constant.float 2.500000e-01
    %w = torch.vtensor.literal(dense<[1.5, -2.5]> : tensor<2xf32>) : !torch.vtensor<[2],f32>
    %same = torch.vtensor.literal(dense<true> : tensor<4x3xi1>) : !torch.vtensor<[4,3],i1>
    %far = torch.vtensor.literal(dense_resource<blob> : tensor<2xbf16>) : !torch.vtensor<[2],bf16>
    %g = util.global.load @g : tensor<2xi32>
    %a = torch.aten.add.Tensor %x, %w, %one : !matrix, !torch.vtensor<[2],f32>, !torch.int -> !matrix loc(#place)
    %b = torch.aten.leaky_relu %a, %alpha : !matrix, !torch.float -> !matrix
    %two:2 = torch.operator "onnx.Split"(%b) {torch.onnx.axis = 1 : si64} : (!matrix) -> (!matrix, !matrix)
    %f = call @negate(%two#0) : (!matrix) -> !matrix
    %y = torch.prim.If %c -> (!matrix) {
      torch.prim.If.yield %f : !matrix
    } else {
      torch.prim.If.yield %a : !matrix
    }
    return %y : !matrix
  }
  "func.func"() <{function_type = (!matrix) -> !matrix, sym_name = "negate"}> ({
  ^bb0(%u: !matrix):
    %v = "torch.aten.neg"(%u) : (!matrix) -> !matrix
    "func.return"(%v) : (!matrix) -> ()
  }) : () -> ()
}
{-#
  dialect_resources: { builtin: { blob: "0x02000000803F0040" } }
#-}
