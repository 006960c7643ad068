#include "core/workflows/profile/profile_rows.h"

#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/layout/group_tree.h"

#include <map>
#include <ranges>
#include <unordered_set>

namespace graphloupe {
namespace {

ProfileRow rowOfNode(const Model& model, const NodeProfile& entry) {
    return {nodeLabel(model, entry.node), entry, 1};
}

void addTo(ProfileRow& row, const ProfileRow& part) {
    row.sum.kernel = row.nodes == 0 || row.sum.kernel == part.sum.kernel ? part.sum.kernel : "several";
    row.nodes += part.nodes;
    row.sum.count += part.sum.count;
    row.sum.seconds += part.sum.seconds;
    row.sum.bytes += part.sum.bytes;
    row.sum.statistics.append(part.sum.statistics);
}

std::vector<ProfileRow> slowestFirst(std::vector<ProfileRow> rows) {
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) { return row.sum.seconds; });
    return rows;
}

class GroupRows {
public:
    GroupRows(const Model& model, const RunProfile& profile, Progress& progress)
        : model_(model), progress_(progress), entries_(model.nodeLimit()) {
        for (const NodeProfile& entry : profile.nodes) {
            if (!model.contains(entry.node)) {
                continue;
            }
            entries_[entry.node.index] = &entry;
            // Also those around it, of which the run may not have left the last iteration yet.
            for (GraphId graph = model[entry.node].graph; graph && graphsRun_.insert(graph).second;) {
                graph = model[graph].owner ? model[model[graph].owner].graph : GraphId();
            }
        }
    }

    ProfileRow ofGraph(GraphId graph) {
        // A tree of groups has a table for all nodes of the model, which may have thousands of small branches.
        constexpr std::size_t mostUngrouped = 30;
        if (graph != model_.entry && model_[graph].nodes.size() <= mostUngrouped) {
            return sumOf(graphLabel(model_, graph), model_[graph].nodes, {});
        }
        ProfileRow row = ofGroup(GroupTree(model_, graph, {}, progress_), GroupTree::root);
        row.name = graphLabel(model_, graph);
        return row;
    }

private:
    ProfileRow ofGroup(const GroupTree& tree, GroupId id) {
        std::vector<NodeId> nodes = tree[id].absorbed;
        std::vector<ProfileRow> groups;
        for (const Member& member : tree[id].members) {
            member.node ? nodes.push_back(member.node) : groups.push_back(ofGroup(tree, member.group));
        }
        return sumOf(tree[id].label, nodes, std::move(groups));
    }

    ProfileRow sumOf(std::string name, const std::vector<NodeId>& nodes, std::vector<ProfileRow> parts) {
        for (const NodeId node : nodes) {
            parts.push_back(ofNode(node));
        }
        std::erase_if(parts, [](const ProfileRow& part) { return part.nodes == 0; });
        ProfileRow row{std::move(name)};
        for (const ProfileRow& part : parts) {
            addTo(row, part);
        }
        row.parts = slowestFirst(std::move(parts));
        return row;
    }

    ProfileRow ofNode(NodeId node) {
        const NodeProfile* entry = entries_[node.index];
        ProfileRow row = entry ? rowOfNode(model_, *entry) : ProfileRow{nodeLabel(model_, node), {node}};
        for (const GraphId graph : subgraphs(model_, node)) {
            if (graphsRun_.contains(graph)) {
                const ProfileRow& part = row.parts.emplace_back(ofGraph(graph));
                row.nodes += part.nodes;
                row.sum.seconds += part.sum.seconds;
            }
        }
        if (row.parts.empty()) {
            row.sum.seconds = std::max(row.sum.seconds, row.sum.totalSeconds);
        }
        row.parts = slowestFirst(std::move(row.parts));
        return row;
    }

    const Model& model_;
    Progress& progress_;
    /// By the index of the node; null where it has not run.
    std::vector<const NodeProfile*> entries_;
    std::unordered_set<GraphId> graphsRun_;
};

} // namespace

std::vector<ProfileRow> rowsByNode(const Model& model, const RunProfile& profile) {
    std::vector<ProfileRow> rows;
    for (const NodeProfile& entry : profile.nodes) {
        if (model.contains(entry.node)) {
            rows.push_back(rowOfNode(model, entry));
        }
    }
    return slowestFirst(std::move(rows));
}

std::vector<ProfileRow> rowsByOperator(const Model& model, const RunProfile& profile) {
    std::map<std::string, ProfileRow> sums;
    for (const ProfileRow& row : rowsByNode(model, profile)) {
        const std::string& op = model[row.sum.node].op;
        addTo(sums.try_emplace(op, ProfileRow{op}).first->second, row);
    }
    const auto rows = std::views::values(sums);
    return slowestFirst({rows.begin(), rows.end()});
}

std::vector<ProfileRow> rowsByGroup(const Model& model, const RunProfile& profile, Progress& progress) {
    return profile.nodes.empty() ? std::vector<ProfileRow>()
                                 : GroupRows(model, profile, progress).ofGraph(model.entry).parts;
}

} // namespace graphloupe
