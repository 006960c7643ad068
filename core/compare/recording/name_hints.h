#pragma once

#include "core/compare/recording/recording.h"
#include "core/ir/model.h"

namespace graphloupe {

/// What a recorded tensor's name says of it.
struct NameHint {
    enum class Strength : std::uint8_t {
        Guess, ///< A number, a module, or a name mangled unlike the others: the content has to agree.
        Mangled,
        Exact,
        Given, ///< By the user.
    };

    /// Several where their names differ only in what the mangling drops.
    std::vector<ValueId> values;
    Strength strength = Strength::Guess;
    /// A module took or gave it, so it has its value's very shape, and an export may have fused that value away.
    bool isOfModule = false;

    static auto fields(auto& self) { return std::tie(self.values, self.strength, self.isOfModule); }
};

/// One for each tensor. A tool mangles all names alike, so the same number of words is dropped from the front and the
/// end of each: as many as make the most names those of values or nodes.
std::vector<NameHint> nameHints(const Model& model, const Recording& recording);

/// The tensors among the entry graph's outputs, with tuples taken apart.
std::vector<ValueId> outputTensors(const Model& model);

} // namespace graphloupe
