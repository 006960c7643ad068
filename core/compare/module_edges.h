#pragma once

#include "core/ir/model.h"

#include <unordered_map>

namespace graphloupe {

/// Whether a tensor is named as what a module took or gave: `layer1.fc (module input 7)`, `layer1 (module output 8)`.
bool isModuleTensorName(std::string_view name);

/// The values that enter and leave each module, as far as the scopes of the entry graph's nodes tell.
class ModuleEdges {
public:
    explicit ModuleEdges(const Model& model);

    /// What a tensor of such a name may be, in the order of the run.
    std::vector<ValueId> candidatesFor(std::string_view name) const;

private:
    /// By the beginning of a tensor's name.
    std::unordered_map<std::string, std::vector<ValueId>> values_;
};

} // namespace graphloupe
