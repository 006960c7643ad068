#pragma once

#include "core/analysis/shapes.h"

namespace graphloupe {

/// A node, a value or a top-level graph: exactly one of the ids names something.
struct SearchHit {
    NodeId node;
    ValueId value;
    GraphId graph;

    bool operator==(const SearchHit&) const = default;
};

/// The searchable text of a model. Any thread may search it.
class SearchIndex {
public:
    /// Without `shapes`, declared types are searched.
    SearchIndex(const Model& model, const InferredShapes* shapes, Progress& progress = Progress::unwatched());
    ~SearchIndex();

    /// What matches every word of the query: exact matches first, then nodes before values, in the model's order.
    ///
    /// A word is looked for in names, scopes and operators, or after `name:`, `op:`, `attr:`, `dtype:` or `shape:` in
    /// that field alone. It matches as plain text, or as a regular expression if it has one of `^$*+?[](){}|\`. Case
    /// is ignored. Throws an Error where nothing matches and a word is a broken regular expression.
    std::vector<SearchHit> find(std::string_view query, Progress& progress = Progress::unwatched()) const;

private:
    struct Tables;
    std::unique_ptr<Tables> tables_;
};

} // namespace graphloupe
