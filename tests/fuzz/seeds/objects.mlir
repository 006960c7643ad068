module {
  func.func private @Net.forward(%self: !torch.nn.Module<"Net">, %x: !torch.tensor) -> !torch.tensor {
    %w = torch.prim.GetAttr %self["w"] : !torch.nn.Module<"Net"> -> !torch.tensor
    %y = torch.prim.CallMethod %self["forward"] (%w) : !torch.nn.Module<"Net">, (!torch.tensor) -> !torch.tensor
    return %y : !torch.tensor
  }
  torch.class_type @Net {
    torch.attr "w" : !torch.tensor
    torch.method "forward", @Net.forward
  }
  %w = torch.tensor.literal(dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>) : !torch.tensor
  %net = torch.nn_module {
    torch.slot "w", %w : !torch.tensor
  } : !torch.nn.Module<"Net">
}
