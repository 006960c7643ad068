#pragma once

#include "core/ir/model.h"

/// What the residues of a model from a TorchScript archive hold. That of the model is the entry that was asked for.
namespace graphloupe {

/// A constant that is a module's attribute has its path as its residue: `self.layer1.0.weight`.
constexpr std::string_view rootPath = "self";
/// The residue of a constant that stands where the code will never look, as after raising an exception.
constexpr std::string_view uninitializedMark = "uninitialized";

/// Gives each method a digest of its code as its residue.
void markAsUnedited(Model& model);
/// Whether the code differs from that in the archive. The values of attributes and the names of results do not count.
bool isEditedMethod(const Model& model, GraphId method);

} // namespace graphloupe
