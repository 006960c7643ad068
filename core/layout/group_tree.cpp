#include "core/layout/group_tree.h"

#include "core/ir/traversal.h"
#include "core/layout/absorption.h"
#include "core/layout/nesting.h"

#include <algorithm>
#include <ranges>

namespace graphloupe {

using grouping::Index;
using grouping::none;

class GroupTreeBuilder {
public:
    GroupTreeBuilder(GroupTree& tree, const Model& model, const GroupingOptions& options)
        : tree_(tree), model_(model), options_(options) {
        NodeOrder order = executionOrder(model, tree.graph_);
        nodes_ = std::move(order.sorted);
        nodes_.insert(nodes_.end(), order.cyclic.begin(), order.cyclic.end());
        dependences_ = findDependences(model, tree.graph_, nodes_);
        for (const Dependence dependence : dependences_) {
            absorbed_.push_back((dependence == Dependence::Constants && options.absorbConstants) ||
                                (dependence == Dependence::Shapes && options.absorbShapeArithmetic));
        }
        tree_.places_.resize(model.nodeLimit());
    }

    void build(Progress& progress) {
        findHosts();
        makeFlow();
        progress.throwIfCancelled();
        grouping::Scopes scopes;
        if (options_.byScope) {
            scopes = grouping::findScopes(model_, flow_);
        }
        scopes.ofNode.resize(flow_.size());
        grouping::Nesting nesting = grouping::nest(model_, flow_, scopes, options_.byScope, progress);
        for (const Index node : nesting.order) {
            place(flow_.nodes[node]).position = static_cast<std::uint32_t>(tree_.order_.size());
            place(flow_.nodes[node]).caption = nesting.ownScope[node];
            tree_.order_.push_back(flow_.nodes[node]);
        }
        for (grouping::Scopes::Scope& scope : scopes.all) {
            tree_.captions_.push_back(std::move(scope.name));
        }
        makeGroups(nesting);
        placeAbsorbed();
        findBorders();
    }

private:
    GroupTree::Place& place(NodeId node) { return tree_.places_[node.index]; }

    NodeId userOf(const Use& use) const {
        const NodeId node = use.node ? use.node : model_[use.graph].owner;
        return node ? ancestorIn(model_, node, tree_.graph_) : NodeId{};
    }

    /// A node that nothing would show is drawn after all.
    void findHosts() {
        for (const NodeId node : std::views::reverse(nodes_)) {
            NodeId host = absorbed_[node.index] ? firstHostingUser(node) : NodeId{};
            absorbed_[node.index] = static_cast<bool>(host);
            place(node).host = host ? host : node;
        }
        if (!options_.only.empty()) {
            std::vector<bool> wanted(model_.nodeLimit());
            for (const NodeId node : options_.only) {
                if (const NodeId host = tree_.hostOf(node)) {
                    wanted[host.index] = true;
                }
            }
            for (const NodeId node : nodes_) {
                place(node).host = wanted[place(node).host.index] ? place(node).host : NodeId{};
            }
        }
    }

    NodeId firstHostingUser(NodeId node) const {
        for (const ValueId output : model_[node].outputs) {
            for (const Use& use : output ? std::span(model_[output].uses) : std::span<const Use>()) {
                if (const NodeId host = tree_.hostOf(userOf(use))) {
                    return host;
                }
            }
        }
        return {};
    }

    bool isInline(ValueId id) const {
        const Value& value = model_[id];
        return value.constant || (value.producer && absorbed_[value.producer.index]);
    }

    void findOperands(NodeId id) {
        const Node& node = model_[id];
        std::vector<GroupTree::Operand>& operands = tree_.operands_;
        place(id).firstOperand = static_cast<std::uint32_t>(operands.size());
        bool mayCapture = !subgraphs(model_, id).empty() || (node.callee && model_[node.callee].parent);
        for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot) {
            if (const ValueId input = node.inputs[slot]; input && !isInline(input)) {
                operands.push_back({input, slot});
            } else if (input && model_[input].constant) {
                mayCapture |= model_[input].constant->is(Datum::Kind::Graph);
            }
        }
        for (const ValueId value : mayCapture ? dependencies(model_, id) : std::vector<ValueId>()) {
            if (!isInline(value) && std::ranges::find(node.inputs, value) == node.inputs.end()) {
                operands.push_back({value, GroupTree::Operand::captured});
            }
        }
        place(id).operandCount = static_cast<std::uint32_t>(operands.size()) - place(id).firstOperand;
    }

    void makeFlow() {
        std::vector<Index> indices(model_.nodeLimit(), none);
        for (const NodeId node : nodes_) {
            if (tree_.isDrawn(node)) {
                indices[node.index] = flow_.size();
                flow_.nodes.push_back(node);
            }
        }
        for (const NodeId node : flow_.nodes) {
            findOperands(node);
            for (const GroupTree::Operand& operand : tree_.operandsOf(node)) {
                const NodeId producer = model_[operand.value].producer;
                flow_.sources.push_back(producer ? indices[producer.index] : none);
            }
            flow_.firstSource.push_back(static_cast<Index>(flow_.sources.size()));
            flow_.computesShapes.push_back(dependences_[node.index] == Dependence::Shapes);
            flow_.signatures.push_back(grouping::signatureOf(model_, model_[node]));
        }
    }

    void makeGroups(grouping::Nesting& nesting) {
        std::vector<Group>& groups = tree_.groups_;
        groups.reserve(nesting.groups.size());
        groups.push_back({.last = flow_.size()});
        std::vector<std::size_t> drafts{nesting.groups.size() - 1};
        for (GroupId id{0}; id.index < groups.size(); ++id.index) {
            Group& group = groups[id.index];
            // Repeats and stretches come and go with edits, and the keys of the scopes in them must not.
            GroupId scope = id;
            while (nesting.groups[drafts[scope.index]].key.starts_with('@')) {
                scope = groups[scope.index].parent;
            }
            for (const grouping::Item& item : nesting.groups[drafts[id.index]].items) {
                if (item.group == none) {
                    group.members.push_back({tree_.order_[item.first], {}});
                    place(tree_.order_[item.first]).group = id;
                    continue;
                }
                grouping::Nesting::Draft& draft = nesting.groups[item.group];
                group.members.push_back({{}, GroupId{tree_.size()}});
                drafts.push_back(item.group);
                groups.push_back({.kind = draft.kind,
                                  .label = std::move(draft.label),
                                  .key = (draft.key.starts_with('@') ? group.key : tree_[scope].key) + "/" + draft.key,
                                  .parent = id,
                                  .depth = group.depth + 1,
                                  .repeats = draft.repeats,
                                  .first = item.first,
                                  .last = item.last});
            }
        }
    }

    void placeAbsorbed() {
        for (const NodeId node : nodes_) {
            if (tree_.isAbsorbed(node)) {
                const GroupTree::Place& host = place(place(node).host);
                place(node).group = host.group;
                place(node).position = host.position;
                tree_.groups_[host.group.index].absorbed.push_back(node);
            }
        }
        for (Group& group : std::views::reverse(tree_.groups_)) {
            group.nodeCount = static_cast<std::uint32_t>(group.absorbed.size());
            for (const Member& member : group.members) {
                group.nodeCount += member.node ? 1 : tree_[member.group].nodeCount;
            }
        }
    }

    /// The first and the last position at which a value is read.
    struct Reach {
        std::uint32_t first = UINT32_MAX;
        std::uint32_t last = 0;
    };

    std::vector<Reach> findReaches() const {
        std::vector<Reach> reaches(model_.valueLimit());
        for (std::uint32_t position = 0; position < tree_.order_.size(); ++position) {
            for (const GroupTree::Operand& operand : tree_.operandsOf(tree_.order_[position])) {
                Reach& reach = reaches[operand.value.index];
                reach = {std::min(reach.first, position), position};
            }
        }
        const auto leaveTree = [&](std::span<const ValueId> values) {
            for (const ValueId value : values) {
                if (value) {
                    reaches[value.index].last = UINT32_MAX;
                }
            }
        };
        leaveTree(model_[tree_.graph_].outputs);
        for (const NodeId node : nodes_) {
            if (!tree_.hostOf(node)) {
                leaveTree(model_[node].inputs);
            }
        }
        return reaches;
    }

    void findBorders() {
        const std::vector<Reach> reaches = findReaches();
        std::vector<GroupId> listedIn(model_.valueLimit());
        for (GroupId id{tree_.size()}; id.index-- > 0;) {
            Group& group = tree_.groups_[id.index];
            const auto addInput = [&](ValueId value) {
                if (!tree_.contains(id, model_[value].producer) && std::exchange(listedIn[value.index], id) != id) {
                    group.inputs.push_back(value);
                }
            };
            const auto addOutput = [&](ValueId value) {
                if (value && (reaches[value.index].first < group.first || reaches[value.index].last >= group.last)) {
                    group.outputs.push_back(value);
                }
            };
            for (const Member& member : group.members) {
                if (member.node) {
                    std::ranges::for_each(tree_.operandsOf(member.node), addInput, &GroupTree::Operand::value);
                } else {
                    std::ranges::for_each(tree_[member.group].inputs, addInput);
                }
                std::ranges::for_each(member.node ? model_[member.node].outputs : tree_[member.group].outputs,
                                      addOutput);
            }
        }
    }

    GroupTree& tree_;
    const Model& model_;
    const GroupingOptions& options_;
    std::vector<NodeId> nodes_;
    std::vector<Dependence> dependences_;
    std::vector<bool> absorbed_;
    grouping::Flow flow_;
};

GroupTree::GroupTree(const Model& model, GraphId graph, const GroupingOptions& options, Progress& progress)
    : graph_(graph) {
    GroupTreeBuilder(*this, model, options).build(progress);
}

bool GroupTree::contains(GroupId group, NodeId node) const {
    const std::uint32_t position = positionOf(node);
    return position >= (*this)[group].first && position < (*this)[group].last;
}

std::string_view GroupTree::captionOf(NodeId node) const {
    return captions_[place(node).caption];
}

std::span<const GroupTree::Operand> GroupTree::operandsOf(NodeId node) const {
    return std::span(operands_).subspan(place(node).firstOperand, place(node).operandCount);
}

std::vector<NodeId> GroupTree::nodesIn(GroupId group) const {
    std::vector<NodeId> nodes(order_.begin() + (*this)[group].first, order_.begin() + (*this)[group].last);
    for (std::vector<GroupId> pending{group}; !pending.empty();) {
        const Group& next = (*this)[pending.back()];
        pending.pop_back();
        nodes.insert(nodes.end(), next.absorbed.begin(), next.absorbed.end());
        for (const Member& member : next.members) {
            if (member.group) {
                pending.push_back(member.group);
            }
        }
    }
    return nodes;
}

std::string GroupTree::pathOf(GroupId group) const {
    std::string path = (*this)[group].label;
    for (GroupId outer = (*this)[group].parent; outer && outer != root; outer = (*this)[outer].parent) {
        if ((*this)[outer].kind == Group::Kind::Scope) {
            path.insert(0, (*this)[outer].label + "/");
        }
    }
    return path;
}

} // namespace graphloupe
