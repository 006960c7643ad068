#pragma once

#include "core/edit/declared_types.h"
#include "core/edit/edit.h"
#include "core/edit/selectors.h"

namespace graphloupe::edits {

class Editor;

/// What lasts from one entry of a script to the next.
struct ScriptState {
    const EditContext& context;
    Progress& progress;
    DeclaredTypes types;
    Editor& editor;
    EditEffects effects;
    std::vector<AppliedPass> passes;
    /// Of the entry that is being applied.
    std::size_t position = 0;
    /// What deleted nodes have read. The constants among these go at the end, unless an edit has used them again.
    std::vector<ValueId> leftOperands;
};

/// One entry of a script, with the model that it is being applied to. A key that is missing or of the wrong kind is
/// an Error.
class Entry {
public:
    Entry(Model& target, const nlohmann::json& fields, ScriptState& state);

    Model& model;
    ScriptState& script;
    Editor& editor;
    /// It has built the model anew, so ids mean other things.
    bool hasRenumbered = false;
    const EditContext& context;
    Progress& progress;

    /// The one that `"graph"` names, or else the entry graph.
    GraphId graph() const { return scope_ ? scope_ : model.entry; }
    Selectors& selectors() { return selectors_; }

    /// Whether an element that has been looked up was named by its id.
    bool usesIds() const;

    bool has(const char* key) const;
    /// Absent or null.
    bool lacks(const char* key) const;
    const nlohmann::json& at(const char* key) const;
    const nlohmann::json& list(const char* key) const;
    std::string text(const char* key) const;
    std::string textOr(const char* key, std::string fallback = {}) const;
    std::size_t count(const char* key) const;
    bool flag(const char* key) const;
    /// A literal, or `{"file": "w.npy"}` with an optional `"name"` of an array in that file.
    Datum datum(const char* key, const Type& wanted) const;

    ValueId value(const char* key = "value");
    std::vector<ValueId> values(const char* key);
    NodeId node(const char* key = "node");
    /// Of `"nodes"`, or of `"node"`.
    std::vector<NodeId> nodes();
    /// The input slot of `node` that `"input"` gives, by number or by the operator's name for it.
    std::size_t inputSlot(NodeId node) const;

private:
    const nlohmann::json& fields_;
    GraphId scope_;
    Selectors selectors_;
};

/// Refuses a key that is not among `keys`, since a misspelt one would otherwise do nothing.
void requireKnownKeys(const nlohmann::json& fields, const std::vector<std::string_view>& keys);
std::string textFromJson(const nlohmann::json& text);
nlohmann::json textToJson(std::string_view text);

} // namespace graphloupe::edits
