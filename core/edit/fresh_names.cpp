#include "core/edit/fresh_names.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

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

void requireFreeName(const Model& model, GraphId graph, const std::string& name, ValueId except) {
    if (name.empty()) {
        fail("a value needs a name");
    }
    if (std::ranges::count(model.annex.names, name) > 0) {
        fail("the name '{}' is taken by a value in the model's {}", printable(name), model.annex.name);
    }
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Value& other = model[id];
        if (other.name == name && id != except && model.contains(id) &&
            (isWithin(model, graph, other.graph) || isWithin(model, other.graph, graph))) {
            fail("the name '{}' is taken by a value in graph '{}'", printable(name),
                 printable(graphLabel(model, other.graph)));
        }
    }
}

} // namespace graphloupe::edits
