#pragma once

#include "core/ir/model.h"

#include <nlohmann/json_fwd.hpp>

#include <unordered_map>

namespace graphloupe::edits {

/// How a script names the elements of a model: by name wherever that is unambiguous, so that the script also fits the
/// next export, and otherwise as `{"id": N}`. Lookups see the names as they were at the first lookup in each graph.
class Selectors {
public:
    /// Names are looked for in `scope` and the graphs around it; without one, in the entry graph and then everywhere.
    Selectors(const Model& model, GraphId scope) : model_(model), scope_(scope) {}

    ValueId value(const nlohmann::json& selector);
    NodeId node(const nlohmann::json& selector);
    static GraphId graph(const Model& model, const nlohmann::json& selector);

    bool hasSeenId() const { return hasSeenId_; }

    nlohmann::json of(ValueId value);
    nlohmann::json of(NodeId node);
    static nlohmann::json of(const Model& model, GraphId graph);

private:
    struct Names {
        std::unordered_map<std::string, ValueId> values;
        std::unordered_map<std::string, NodeId> nodes;
    };

    template <typename Element>
    Id<Element> find(const std::string& name, std::unordered_map<std::string, Id<Element>> Names::* table);
    const Names& namesIn(GraphId graph);

    const Model& model_;
    GraphId scope_;
    bool hasSeenId_ = false;
    std::unordered_map<GraphId, Names> names_;
};

} // namespace graphloupe::edits
