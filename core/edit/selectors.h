#pragma once

#include "core/ir/model.h"

#include <nlohmann/json_fwd.hpp>

namespace graphloupe::edits {

class NameIndex;

/// How a script names the elements of a model: by name wherever that is unambiguous, so that the script also fits the
/// next export, and otherwise as `{"id": N}`.
class Selectors {
public:
    /// Names are looked for in `scope` and the graphs around it; without one, in the entry graph and then everywhere.
    Selectors(NameIndex& names, GraphId scope);
    /// For a model that does not change meanwhile.
    Selectors(const Model& model, GraphId scope);

    ValueId value(const nlohmann::json& selector);
    NodeId node(const nlohmann::json& selector);
    static GraphId graph(const Model& model, const nlohmann::json& selector);

    bool hasSeenId() const { return hasSeenId_; }

    nlohmann::json of(ValueId value);
    nlohmann::json of(NodeId node);
    static nlohmann::json of(const Model& model, GraphId graph);

private:
    /// In the scope and the graphs around it.
    ValueId valueInScope(const std::string& name);
    NodeId nodeInScope(const std::string& name);

    std::shared_ptr<NameIndex> ownNames_;
    NameIndex& names_;
    const Model& model_;
    GraphId scope_;
    bool hasSeenId_ = false;
};

} // namespace graphloupe::edits
