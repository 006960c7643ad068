#pragma once

#include "core/layout/flow.h"
#include "core/layout/group_tree.h"

namespace graphloupe::grouping {

struct Nesting {
    struct Draft {
        Group::Kind kind = Group::Kind::Root;
        std::string label;
        /// Tells it from its siblings: a scope's name, or `@` and the id of its first node.
        std::string key;
        Index repeats = 1;
        std::vector<Item> items;
    };

    /// The root is the last.
    std::vector<Draft> groups;
    /// The nodes that the items' ranges refer to.
    std::vector<Index> order;
    /// By node: the scope that it has to itself, or the root.
    std::vector<Index> ownScope;
};

/// Groups by scope, then gathers repeats, then cuts what is still too large.
Nesting nest(const Model& model, const Flow& flow, const Scopes& scopes, bool findsRepeats, Progress& progress);

} // namespace graphloupe::grouping
