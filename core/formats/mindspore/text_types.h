#pragma once

#include "core/formats/paste/scanner.h"
#include "core/ir/type.h"

namespace graphloupe::mindspore {

/// At `<`: the text of one .ir type, up to its `>`.
std::string_view takeIrType(Scanner& scanner);
/// From `<Tensor[Float32], (1, 2)>` of any release, or from .dat's `Tensor(F32)[1, 2]`. What it does not understand is
/// a type of the kind Other.
Type parseType(std::string_view text);
/// At `(` or `[`: a list of sizes.
Shape takeShape(Scanner& scanner);

/// A type in .ir text, with its angle brackets.
std::string irTypeText(const Type& type);
/// The type of a weight, which a checkpoint knows by `key`.
Type referenceType(Type tensor, std::string_view key);

} // namespace graphloupe::mindspore
