#pragma once

#include "core/ir/model.h"

#include <tuple>

/// What the residues of a model from a TorchScript archive hold. That of the model is the entry that was asked for.
namespace graphloupe {

/// A constant that is a module's attribute has its path as its residue: `self.layer1.0.weight`.
constexpr std::string_view rootPath = "self";
/// The residue of a constant that stands where the code will never look, as after raising an exception.
constexpr std::string_view uninitializedMark = "uninitialized";

/// Among the model's properties, where `forward` is shown with the hooks of the root module.
constexpr std::string_view hooksProperty = "hooks";

/// What the graph of one method does not tell of a constant. It follows the path in the constant's residue.
struct WeightNote {
    /// Its memory is written to by another method or through another weight, or the code looks at its strides.
    bool mustStay = false;
    /// Another tensor of the module lies in the same storage.
    bool sharesMemory = false;
    /// It shares memory that is written to.
    bool isLinked = false;
    /// Its method would give other results with just a row-major copy of it.
    bool needsItsMemory = false;
    /// The residue that its tensor was read with, which is for the Torch module to understand.
    std::string layout;

    static auto fields(auto& self) {
        return std::tie(self.mustStay, self.sharesMemory, self.isLinked, self.needsItsMemory, self.layout);
    }
    bool operator==(const WeightNote&) const = default;
};

void addWeightNote(Value& constant, const WeightNote& note);
/// An empty one for any value that has none, of whatever format.
WeightNote weightNoteOf(const Value& value);
/// Empty unless the constant is a module's attribute.
std::string attributePathOf(const Value& constant);

/// Gives each method a digest of its code as its residue.
void markAsUnedited(Model& model);
/// Whether the code differs from that in the archive. The values of attributes and the names of results do not count.
bool isEditedMethod(const Model& model, GraphId method);

} // namespace graphloupe
