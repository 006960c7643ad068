#include "core/analysis/graph_titles.h"

#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe {

std::string_view branchName(const Model& model, GraphId graph) {
    const NodeId owner = model[graph].owner;
    if (!owner || traitsOf(model, model[owner]).commonName != "if") {
        return {};
    }
    const std::vector<GraphId> branches = subgraphs(model, owner);
    const auto holder = std::ranges::find(model[owner].attributes, Datum::ofGraph(graph), &Attribute::value);
    if (branches.size() != 2 || holder == model[owner].attributes.end()) {
        return {};
    }
    // Attributes that say which branch they are may come in either order.
    for (const std::string_view name : {"then", "else"}) {
        if (holder->name.starts_with(name)) {
            return name;
        }
    }
    return graph == branches.front() ? "then" : "else";
}

std::string graphTitle(const Model& model, GraphId graph) {
    const std::string_view branch = branchName(model, graph);
    return branch.empty() ? graphLabel(model, graph) : std::string(branch);
}

} // namespace graphloupe
