#include "core/layout/disjoint_sets.h"
#include "core/layout/flow.h"

#include <queue>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

namespace graphloupe::grouping {
namespace {

constexpr Index deepestScope = 24;

std::optional<std::string_view> scopePath(const Node& node) {
    if (!node.scope.empty()) {
        return node.scope;
    }
    const std::size_t slash = node.name.rfind('/');
    return slash == std::string::npos ? std::nullopt : std::optional(std::string_view(node.name).substr(0, slash));
}

class ScopeTable {
public:
    explicit ScopeTable(Scopes& scopes) : scopes_(scopes) {}

    Index intern(std::string_view path) {
        const auto [entry, isNew] = paths_.try_emplace(path, 0);
        if (isNew) {
            for (const auto level : std::views::split(path, '/')) {
                entry->second = child(entry->second, {level.begin(), level.end()});
            }
        }
        return entry->second;
    }

private:
    Index child(Index parent, std::string_view name) {
        if (constexpr std::string_view traced = "__module."; name.starts_with(traced)) {
            name.remove_prefix(traced.size());
        }
        if (name.empty() || scopes_.all[parent].depth == deepestScope) {
            return parent;
        }
        const auto [entry, isNew] = children_.try_emplace({parent, name}, scopes_.all.size());
        if (isNew) {
            const bool isIndex = parent != 0 && name.find_first_not_of("0123456789") == std::string_view::npos;
            std::string label = isIndex ? scopes_.all[parent].name + "." + std::string(name) : std::string(name);
            scopes_.all.push_back({std::move(label), parent, scopes_.all[parent].depth + 1});
        }
        return entry->second;
    }

    Scopes& scopes_;
    std::unordered_map<std::string_view, Index> paths_;
    std::map<std::pair<Index, std::string_view>, Index> children_;
};

void adoptScopeless(const Flow& flow, Scopes& scopes) {
    const auto join = [&](Index a, Index b) { return a == none ? b : b == none ? a : scopes.common(a, b); };
    std::vector<Index> before = scopes.ofNode;
    std::vector<Index> after = scopes.ofNode;
    for (Index node = 0; node < flow.size(); ++node) {
        for (const Index source : flow.sourcesOf(node)) {
            if (source != none && scopes.ofNode[node] == none) {
                before[node] = join(before[node], before[source]);
            }
        }
    }
    for (Index node = flow.size(); node-- > 0;) {
        for (const Index source : flow.sourcesOf(node)) {
            if (source != none && scopes.ofNode[source] == none) {
                after[source] = join(after[source], after[node]);
            }
        }
    }
    for (Index node = 0; node < flow.size(); ++node) {
        const Index scope = join(before[node], after[node]);
        scopes.ofNode[node] = scope == none ? 0 : scope;
    }
}

void hoistShared(const Flow& flow, Scopes& scopes) {
    std::vector<std::vector<Index>> users(flow.size());
    for (Index node = 0; node < flow.size(); ++node) {
        for (const Index source : flow.sourcesOf(node)) {
            if (source != none && scopes.ofNode[source] != 0) {
                users[source].push_back(scopes.ofNode[node]);
            }
        }
    }
    for (Index node = 0; node < flow.size(); ++node) {
        Index outer = scopes.ofNode[node];
        for (const Index user : users[node]) {
            outer = scopes.common(outer, user);
        }
        const Index home = scopes.below(outer, scopes.ofNode[node]);
        if (home == none || users[node].size() < 3) {
            continue;
        }
        std::set<Index> sharers;
        for (const Index user : users[node]) {
            sharers.insert(scopes.below(outer, user));
        }
        const auto isAtHome = [&](Index source) {
            return source != none && scopes.common(home, scopes.ofNode[source]) == home;
        };
        if (sharers.size() >= 3 && sharers.contains(home) && std::ranges::none_of(flow.sourcesOf(node), isAtHome)) {
            scopes.ofNode[node] = outer;
        }
    }
}

/// In a large model with scopes, the loose nodes before the first of them would take up the whole first picture.
void gatherPreparation(const Flow& flow, Scopes& scopes) {
    if (flow.size() <= 200) {
        return;
    }
    const Index top = std::accumulate(scopes.ofNode.begin(), scopes.ofNode.end(), scopes.ofNode.front(),
                                      [&](Index a, Index b) { return scopes.common(a, b); });
    std::vector<bool> prepares(flow.size());
    for (Index node = 0; node < flow.size(); ++node) {
        prepares[node] = scopes.ofNode[node] == top && std::ranges::all_of(flow.sourcesOf(node), [&](Index source) {
                             return source == none || prepares[source];
                         });
    }
    if (const auto count = std::ranges::count(prepares, true); count >= 8 && count <= flow.size() / 5) {
        for (Index node = 0; node < flow.size(); ++node) {
            scopes.ofNode[node] = prepares[node] ? static_cast<Index>(scopes.all.size()) : scopes.ofNode[node];
        }
        scopes.all.push_back({"input preparation", top, scopes.all[top].depth + 1});
    }
}

void gatherShapeArithmetic(const Flow& flow, Scopes& scopes) {
    constexpr Index fewest = 4;
    DisjointSets pieces(flow.size());
    for (Index node = 0; node < flow.size(); ++node) {
        for (const Index source : flow.sourcesOf(node)) {
            if (source != none && flow.computesShapes[node] && flow.computesShapes[source] &&
                scopes.ofNode[node] == scopes.ofNode[source]) {
                pieces.join(node, source);
            }
        }
    }
    std::vector<Index> sizes(flow.size());
    for (Index node = 0; node < flow.size(); ++node) {
        ++sizes[pieces.leaderOf(node)];
    }
    for (Index node = 0; node < flow.size(); ++node) {
        if (sizes[node] >= fewest) {
            const Index outer = std::exchange(scopes.ofNode[node], scopes.all.size());
            scopes.all.push_back({"", outer, scopes.all[outer].depth + 1, true});
        } else if (sizes[pieces.leaderOf(node)] >= fewest) {
            scopes.ofNode[node] = scopes.ofNode[pieces.leaderOf(node)];
        }
    }
}

/// Kahn's algorithm on the labels, which takes a part of a label whenever no whole one is ready.
class PartSorter {
public:
    PartSorter(const Flow& flow, std::span<const Index> nodes, std::span<const Index> labels,
               const std::vector<Index>& local)
        : nodes_(nodes), labels_(labels), users_(nodes.size()), waitingFor_(nodes.size()), taken_(nodes.size()),
          byLabel_(std::ranges::max(labels) + 1) {
        for (Index node = 0; node < nodes.size(); ++node) {
            byLabel_[labels[node]].nodes.push_back(node);
            for (const Index source : flow.sourcesOf(nodes[node])) {
                // An edge that closes a cycle comes from a later node, and does not count.
                if (source != none && local[source] < node) {
                    users_[local[source]].push_back(node);
                    ++waitingFor_[node];
                    byLabel_[labels[node]].waitingFor += labels[local[source]] != labels[node] ? 1 : 0;
                }
            }
        }
        for (Index label = 0; label < byLabel_.size(); ++label) {
            if (byLabel_[label].waitingFor == 0) {
                ready_.push(label);
            }
        }
    }

    std::vector<std::vector<Index>> sort() {
        std::vector<std::vector<Index>> parts;
        for (Index earliest = 0; earliest < nodes_.size();) {
            if (taken_[earliest]) {
                ++earliest;
                continue;
            }
            const Index label = ready_.empty() ? labels_[earliest] : ready_.top();
            if (!ready_.empty()) {
                ready_.pop();
            }
            if (std::vector<Index> part = takeReady(label); !part.empty()) {
                parts.push_back(std::move(part));
            }
        }
        return parts;
    }

private:
    struct Label {
        std::vector<Index> nodes;
        std::size_t next = 0;
        std::size_t waitingFor = 0;
    };

    std::vector<Index> takeReady(Index index) {
        Label& label = byLabel_[index];
        std::vector<Index> part;
        // Looking only so far ahead keeps two interleaved scopes from taking quadratic time.
        int patience = 256;
        for (std::size_t i = label.next; i < label.nodes.size() && patience > 0; ++i) {
            const Index node = label.nodes[i];
            if (waitingFor_[node] > 0) {
                --patience;
            } else if (!taken_[node]) {
                take(node);
                part.push_back(nodes_[node]);
            }
            label.next += i == label.next && taken_[node] ? 1 : 0;
        }
        return part;
    }

    void take(Index node) {
        taken_[node] = true;
        for (const Index user : users_[node]) {
            --waitingFor_[user];
            if (labels_[user] != labels_[node] && --byLabel_[labels_[user]].waitingFor == 0) {
                ready_.push(labels_[user]);
            }
        }
    }

    std::span<const Index> nodes_;
    std::span<const Index> labels_;
    std::vector<std::vector<Index>> users_;
    std::vector<Index> waitingFor_;
    std::vector<bool> taken_;
    std::vector<Label> byLabel_;
    std::priority_queue<Index, std::vector<Index>, std::greater<>> ready_;
};

} // namespace

Index Scopes::common(Index a, Index b) const {
    while (a != b) {
        Index& deeper = all[a].depth > all[b].depth ? a : b;
        deeper = all[deeper].parent;
    }
    return a;
}

Index Scopes::below(Index outer, Index inner) const {
    if (inner == outer) {
        return none;
    }
    while (all[inner].parent != outer) {
        inner = all[inner].parent;
    }
    return inner;
}

Scopes findScopes(const Model& model, const Flow& flow) {
    Scopes scopes;
    ScopeTable table(scopes);
    for (const NodeId node : flow.nodes) {
        const std::optional<std::string_view> path = scopePath(model[node]);
        // Only in an archive does the lack of a scope say that the node is the root module's.
        scopes.ofNode.push_back(path ? table.intern(*path) : formatInfo(model.format).holdsModule ? 0 : none);
    }
    adoptScopeless(flow, scopes);
    hoistShared(flow, scopes);
    gatherPreparation(flow, scopes);
    gatherShapeArithmetic(flow, scopes);
    return scopes;
}

std::vector<std::vector<Index>> orderedParts(const Flow& flow, std::span<const Index> nodes,
                                             std::span<const Index> labels, std::vector<Index>& scratch) {
    for (Index i = 0; i < nodes.size(); ++i) {
        scratch[nodes[i]] = i;
    }
    PartSorter sorter(flow, nodes, labels, scratch);
    for (const Index node : nodes) {
        scratch[node] = none;
    }
    return sorter.sort();
}

} // namespace graphloupe::grouping
