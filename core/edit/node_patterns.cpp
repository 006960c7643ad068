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

std::vector<NodeId> nodesOfPatterns(const Entry& entry, const nlohmann::json& patterns) {
    requireKnownKeys(patterns, {"op", "domain", "name", "scope"});
    const auto patternFor = [&](const char* key) { return patterns.contains(key) ? textFromJson(patterns[key]) : "*"; };
    std::vector<NodeId> found =
        nodesMatching(entry.model, {patternFor("op"), patternFor("domain"), patternFor("name"), patternFor("scope")},
                      entry.has("graph") ? entry.graph() : GraphId());
    if (found.empty()) {
        fail("no node matches {}", printable(jsonText(patterns, -1)));
    }
    return found;
}

std::vector<NodeId> nodesOfItem(Entry& entry, const nlohmann::json& selector) {
    if (selector.is_string() && textFromJson(selector).find('*') != std::string::npos) {
        return nodesOfPatterns(entry, nlohmann::json::object({{"name", selector}}));
    }
    if (selector.is_object() && !selector.contains("id")) {
        return nodesOfPatterns(entry, selector);
    }
    return {entry.selectors().node(selector)};
}

} // namespace

std::vector<NodeId> nodesMatching(const Model& model, const NodePattern& pattern, GraphId within) {
    std::vector<NodeId> found;
    for (const GraphId graph : within ? graphTree(model, within) : model.graphs()) {
        std::ranges::copy_if(model[graph].nodes, std::back_inserter(found), [&](NodeId id) {
            const Node& node = model[id];
            return matchWildcards(pattern.op, node.op) && matchWildcards(pattern.domain, node.domain) &&
                   matchWildcards(pattern.scope, node.scope) && matchWildcards(pattern.name, nodeLabel(model, id));
        });
    }
    return found;
}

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
