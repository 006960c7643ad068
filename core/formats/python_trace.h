#pragma once

#include <string>
#include <string_view>

/// What PyTorch notes of where in Python a node came from.
namespace graphloupe {

/// The innermost frame of a stack trace that is not PyTorch's own, as `model.py:12 in forward: x = self.fc(x)`. Where
/// all are PyTorch's, as in a bare `nn.Sequential`, the innermost in `torch.nn`; else nothing.
std::string usersLine(std::string_view stackTrace);

/// Whether this entry of a module stack only stands in for one that a pass did not know.
inline bool isPlaceholderScope(std::string_view name) {
    return name.starts_with("_empty_nn_module_stack");
}

} // namespace graphloupe
