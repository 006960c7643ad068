#include "core/edit/node_patterns.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/wildcards.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

#include <unordered_set>

namespace graphloupe::edits {
namespace {

std::vector<NodeId> nodesMatching(const Entry& entry, const nlohmann::json& patterns) {
    requireKnownKeys(patterns, {"op", "domain", "name", "scope"});
    const auto patternFor = [&](const char* key) { return patterns.contains(key) ? textFromJson(patterns[key]) : "*"; };
    const std::string op = patternFor("op");
    const std::string domain = patternFor("domain");
    const std::string name = patternFor("name");
    const std::string scope = patternFor("scope");

    const Model& model = entry.model;
    std::vector<NodeId> found;
    for (const GraphId graph : entry.has("graph") ? graphTree(model, entry.graph()) : model.graphs()) {
        std::ranges::copy_if(model[graph].nodes, std::back_inserter(found), [&](NodeId id) {
            const Node& node = model[id];
            return matchWildcards(op, node.op) && matchWildcards(domain, node.domain) &&
                   matchWildcards(scope, node.scope) && matchWildcards(name, nodeLabel(model, id));
        });
    }
    if (found.empty()) {
        fail("no node matches {}", printable(jsonText(patterns, -1)));
    }
    return found;
}

std::vector<NodeId> nodesOfItem(Entry& entry, const nlohmann::json& selector) {
    if (selector.is_string() && textFromJson(selector).find('*') != std::string::npos) {
        return nodesMatching(entry, nlohmann::json::object({{"name", selector}}));
    }
    if (selector.is_object() && !selector.contains("id")) {
        return nodesMatching(entry, selector);
    }
    return {entry.selectors().node(selector)};
}

} // namespace

std::vector<NodeId> selectedNodes(Entry& entry, const nlohmann::json& selector) {
    if (!selector.is_array()) {
        return nodesOfItem(entry, selector);
    }
    std::vector<NodeId> found;
    std::unordered_set<NodeId> seen;
    for (const nlohmann::json& item : selector) {
        std::ranges::copy_if(nodesOfItem(entry, item), std::back_inserter(found),
                             [&](NodeId node) { return seen.insert(node).second; });
    }
    return found;
}

} // namespace graphloupe::edits
