#pragma once

#include "core/ir/model.h"

#include <functional>

/// What the writers of .ir text and of MindIR share.
namespace graphloupe::mindspore {

/// What neither format can hold, and the constants other than tensors for which `survives` says no.
std::vector<std::string> commonLosses(const Model& model, const std::function<bool(const Attribute&)>& survives);

/// `'a', 'b', 'c' and 4 more`.
std::string someOf(const std::vector<std::string>& names);

} // namespace graphloupe::mindspore
