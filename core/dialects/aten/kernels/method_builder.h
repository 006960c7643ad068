#pragma once

#include "core/dialects/aten/kernels/archive.h"

namespace graphloupe::libtorch {

/// What the methods of one archive are built from.
struct Rebuilding {
    Archive& archive;
    const FlatArchive& original;
    const Model& edited;
    /// The paths of the constants that are attributes of the archive's modules.
    std::unordered_map<ValueId, std::string> attributes;
};

/// The graph as a new method of the root module. Each stretch of nodes in a submodule's scope becomes a new method of
/// that submodule, so that the groups are there again when the archive is next opened. No existing method is changed,
/// since other submodules may share its class.
void addMethod(const Rebuilding& rebuilding, GraphId graph, const std::string& name);

} // namespace graphloupe::libtorch
