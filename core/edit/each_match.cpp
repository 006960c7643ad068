#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/bulk_operations.h"
#include "core/edit/editor.h"
#include "core/edit/node_patterns.h"
#include "core/edit/operations.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

namespace graphloupe::edits {
namespace {

nlohmann::json idSelector(std::uint32_t index) {
    return nlohmann::json::object({{"id", index}});
}

void aimAt(const Model& model, NodeId node, nlohmann::json& fields) {
    if (fields.at("op") != "insert-node" || fields.contains("input")) {
        fields["node"] = idSelector(node.index);
    } else if (!model[node].outputs.empty() && model[node].outputs[0]) {
        fields["value"] = idSelector(model[node].outputs[0].index);
    } else {
        fail("it has no output to insert a node after");
    }
}

} // namespace

void applyToEachMatch(Entry& entry, const nlohmann::json& fields, const std::function<void(Entry&)>& apply) {
    for (const char* key : {"node", "nodes", "value", "output"}) {
        if (entry.has(key)) {
            fail(R"("select" and "{}" cannot be used together)", key);
        }
    }
    Model& model = entry.model;
    std::vector<NodeId> nodes = selectedNodes(entry, entry.at("select"));
    if (entry.text("op") == "remove-attribute") {
        const std::string name = entry.text("name");
        std::erase_if(nodes, [&](NodeId node) { return !model[node].findAttribute(name); });
        if (nodes.empty()) {
            fail("none of the selected nodes has the attribute '{}'", printable(name));
        }
    }

    if (entry.text("op") == "bypass") {
        return bypassEach(entry, nodes);
    }
    nlohmann::json ofOne = fields;
    ofOne.erase("select");
    if (entry.text("op") == "delete") {
        ofOne["nodes"] = nlohmann::json::array();
        for (const NodeId node : nodes) {
            ofOne["nodes"].push_back(idSelector(node.index));
        }
        Entry all(model, ofOne, entry.script);
        return apply(all);
    }
    for (const NodeId node : nodes) {
        entry.progress.throwIfCancelled();
        // It may have gone with an earlier match.
        if (!model.contains(node)) {
            continue;
        }
        const std::string label = nodeLabel(model, node);
        try {
            aimAt(model, node, ofOne);
            Entry one(model, ofOne, entry.script);
            apply(one);
            entry.editor.types.finishEdit();
        } catch (const Error& error) {
            fail("at node '{}': {}", printable(label), error.what());
        }
    }
}

} // namespace graphloupe::edits
