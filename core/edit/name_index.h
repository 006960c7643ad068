#pragma once

#include "core/edit/fresh_names.h"

#include <set>

namespace graphloupe::edits {

/// The nodes or the values of a changing model, by name. It notices additions and removals by itself.
template <typename Element>
class NameTable {
public:
    /// In the order of their ids. Nothing has the empty name.
    std::vector<Id<Element>> named(const Model& model, const std::string& name);
    /// With the lowest suffix that is free, so that the name does not depend on which edits share a script.
    std::string freeName(const Model& model, const std::string& wanted);
    void rename(Model& model, Id<Element> element, std::string name);
    /// Lets `freeName` try this name again.
    void release(const std::string& name);
    void releaseAll() { suffixes_.clear(); }

private:
    void addNewElements(const Model& model);
    bool isTaken(const Model& model, const std::string& name);

    /// Of one stem. All before `next` are taken, except perhaps the `released` ones.
    struct Suffixes {
        std::int64_t next = 1;
        std::set<std::int64_t> released;
    };

    /// By the hash of the name, which spares a copy of it.
    std::unordered_multimap<std::size_t, Id<Element>> elements_;
    std::uint32_t knownIds_ = 0;
    std::unordered_map<std::string, Suffixes> suffixes_;
};

/// Finds and gives out names from one edit to the next, without walking the model again. Renaming must go through it,
/// and a name that it gives out stays free until an element has it.
class NameIndex final : public NameSupply {
public:
    explicit NameIndex(const Model& model) : model_(&model) {}

    const Model& model() const { return *model_; }
    std::vector<ValueId> valuesNamed(const std::string& name) { return values_.named(*model_, name); }
    std::vector<NodeId> nodesNamed(const std::string& name) { return nodes_.named(*model_, name); }

    std::string forValue(const std::string& wanted) override { return values_.freeName(*model_, wanted); }
    std::string forNode(const std::string& wanted) override { return nodes_.freeName(*model_, wanted); }
    /// Refuses a name that a value of `graph` would share with one that it can see or that can see it.
    void requireFree(GraphId graph, const std::string& name, ValueId except = {});

private:
    friend class Editor;

    const Model* model_;
    NameTable<Value> values_;
    NameTable<Node> nodes_;
};

} // namespace graphloupe::edits
