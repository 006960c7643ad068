#include "core/edit/fresh_names.h"

#include <fmt/format.h>

namespace graphloupe::edits {

FreshNames::FreshNames(const Model& model) : values_(model.valueLimit()), nodes_(model.nodeLimit()) {
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value)) {
            values_.try_emplace(model[value].name);
        }
    }
    for (const std::string& name : model.annex.names) {
        values_.try_emplace(name);
    }
    for (NodeId node{0}; node.index < model.nodeLimit(); ++node.index) {
        if (model.contains(node)) {
            nodes_.try_emplace(model[node].name);
        }
    }
}

std::string FreshNames::take(Taken& taken, const std::string& wanted) {
    std::string name = wanted;
    while (!name.empty() && !taken.try_emplace(name).second) {
        name = fmt::format("{}_{}", wanted, ++taken[wanted]);
    }
    return name;
}

} // namespace graphloupe::edits
