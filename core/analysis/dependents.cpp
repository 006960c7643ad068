#include "core/analysis/dependents.h"

#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_map>

namespace graphloupe {

namespace {

class DependentSearch {
public:
    explicit DependentSearch(const Model& model) : model_(model), isReached_(model.nodeLimit()) {}

    ValueSet from(std::vector<ValueId> sources) {
        waiting_ = std::move(sources);
        while (!waiting_.empty() || !changedNodes_.empty()) {
            if (!changedNodes_.empty()) {
                const NodeId node = changedNodes_.back();
                changedNodes_.pop_back();
                followNode(node);
                continue;
            }
            const ValueId value = waiting_.back();
            waiting_.pop_back();
            for (const Use& use : model_[value].uses) {
                followUse(use);
            }
        }
        return std::move(found_);
    }

private:
    void add(const std::vector<ValueId>& values) {
        for (const ValueId value : values) {
            if (value && found_.insert(value).second) {
                waiting_.push_back(value);
            }
        }
    }

    void reach(NodeId node) {
        if (!isReached_[node.index]) {
            isReached_[node.index] = true;
            changedNodes_.push_back(node);
        }
    }

    void followUse(const Use& use) {
        if (const NodeId node = use.node ? use.node : model_[use.graph].owner) {
            reach(node);
        } else if (use.graph != model_.entry && returningFunctions_.insert(use.graph).second) {
            for (NodeId caller{0}; caller.index < model_.nodeLimit(); ++caller.index) {
                if (model_.contains(caller) && model_[caller].callee == use.graph) {
                    reach(caller);
                }
            }
        }
    }

    void followNode(NodeId node) {
        add(model_[node].outputs);
        for (const GraphId body : subgraphs(model_, node)) {
            add(model_[body].inputs);
        }
        if (conventionsOf(model_).writesInPlace) {
            followWrites(node);
        }
    }

    void followWrites(NodeId writer) {
        ValueSet written;
        addBases(model_, writtenValues(model_, writer), written);
        for (const ValueId value : written) {
            for (const Use& use : model_[value].uses) {
                const NodeId reader = use.node ? ancestorIn(model_, use.node, model_[writer].graph) : NodeId();
                if (!reader || positionOf(reader) > positionOf(writer)) {
                    followUse(use);
                }
            }
        }
    }

    std::size_t positionOf(NodeId node) {
        if (!positions_.contains(node)) {
            for (const NodeId sibling : model_[model_[node].graph].nodes) {
                positions_.emplace(sibling, positions_.size());
            }
        }
        return positions_.at(node);
    }

    const Model& model_;
    ValueSet found_;
    std::vector<ValueId> waiting_;
    std::vector<NodeId> changedNodes_;
    std::vector<bool> isReached_;
    std::unordered_set<GraphId> returningFunctions_;
    std::unordered_map<NodeId, std::size_t> positions_;
};

} // namespace

ValueSet dependentValues(const Model& model, const std::vector<ValueId>& sources) {
    return DependentSearch(model).from(sources);
}

} // namespace graphloupe
