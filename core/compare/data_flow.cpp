#include "core/compare/data_flow.h"

#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace graphloupe {
namespace {

constexpr int deepestWrapper = 64;
constexpr std::size_t mostItems = 4096;

bool holdsItems(const Type& type) {
    return type.kind == Type::Kind::List || type.kind == Type::Kind::Tuple;
}

bool mayHoldTensors(const Type& type) {
    return type.items.empty() ? !type.isKnown() || type.isTensor() || holdsItems(type)
                              : std::ranges::any_of(type.items, mayHoldTensors);
}

class FlowBuilder {
public:
    FlowBuilder(const Model& model, bool opensWrappers) : model_(model), opensWrappers_(opensWrappers) {}

    DataFlow build(GraphId graph) && {
        addNodes(graph, 0);
        for (const ValueId output : model_[graph].outputs) {
            for (DataFlow::Operand item : itemsOf(output)) {
                item.value = item.value ? item.value : output;
                flow_.outputs.push_back(add({.carriesData = true, .operands = {item}}));
            }
        }
        return std::move(flow_);
    }

private:
    using Operands = std::vector<DataFlow::Operand>;

    DataFlow::Index add(DataFlow::Step step) {
        const auto index = static_cast<DataFlow::Index>(flow_.steps.size());
        for (const Operands* operands : {&step.operands, &step.sideOperands}) {
            for (const DataFlow::Operand& operand : *operands) {
                std::vector<DataFlow::Index>& users = flow_.steps[operand.source].users;
                if (users.empty() || users.back() != index) {
                    users.push_back(index);
                }
            }
        }
        for (std::uint32_t slot = 0; slot < step.results.size(); ++slot) {
            items_[step.results[slot]] = {{step.results[slot], index, slot}};
        }
        flow_.steps.push_back(std::move(step));
        return index;
    }

    /// The computed tensors that the value is or holds. None for a constant.
    Operands itemsOf(ValueId value) {
        if (!value || constantIn(value)) {
            return {};
        }
        if (!items_.contains(value)) {
            add({.carriesData = mayHoldTensors(model_[value].type), .results = {value}});
        }
        return items_[value];
    }

    void addItems(ValueId container, std::span<const ValueId> values) {
        for (const ValueId value : values) {
            const Operands added = itemsOf(value);
            // Tuples of tuples could double it with each node.
            if (Operands& items = items_[container]; items.size() + added.size() <= mostItems) {
                items.insert(items.end(), added.begin(), added.end());
            }
        }
    }

    const Datum* constantIn(ValueId value) const {
        return model_[value].constant ? &*model_[value].constant : constantOf(model_, value);
    }

    const Tensor* weightIn(ValueId value) const {
        if (const Datum* constant = value ? constantIn(value) : nullptr) {
            return constant->isTensor() ? &constant->tensor() : nullptr;
        }
        const auto found = weights_.find(value);
        return !value || found == weights_.end() ? nullptr : found->second;
    }

    void standFor(ValueId value, ValueId original) {
        if (!value) {
            return;
        }
        Operands items = itemsOf(original);
        if (items.size() == 1 && !holdsItems(model_[value].type) && model_[value].producer) {
            items[0].value = value;
        }
        items_[value] = std::move(items);
        weights_[value] = weightIn(original);
    }

    void addNodes(GraphId graph, int depth) {
        for (const NodeId id : executionOrder(model_, graph).sorted) {
            const Node& node = model_[id];
            const auto isUsed = [&](ValueId result) { return result && !model_[result].uses.empty(); };
            if (model_.dialect().constantIn(node)) {
                continue;
            }
            const ValueId written = followMemory(id);
            if (!written && std::ranges::none_of(node.outputs, isUsed)) {
                continue;
            }
            const OperatorTraits& traits = traitsOf(model_, node);
            if (written && holdsItems(model_[node.inputs[0]].type)) {
                addItems(node.inputs[0], std::span(node.inputs).subspan(1));
            } else if (written) {
                const DataFlow::Index step = addStep(id, traits);
                items_[written] = {{written == node.inputs[0] ? node.outputs[0] : ValueId(), step}};
            } else if (const GraphId body = depth < deepestWrapper ? wrappedGraph(id) : GraphId()) {
                openWrapper(node, body, depth + 1);
            } else if (traits.role == OperatorRole::Container) {
                items_[node.outputs[0]] = {};
                addItems(node.outputs[0], node.inputs);
            } else if (traits.keepsShape && !node.inputs.empty()) {
                // Further results are scales and masks.
                for (const ValueId result : node.outputs) {
                    standFor(result, result == node.outputs[0] ? node.inputs[0] : ValueId());
                }
            } else if (!unpack(node)) {
                addStep(id, traits);
            }
        }
    }

    /// Notes whose memory the node's result shares. Gives the tensor or list that it writes to, also through a view.
    ValueId followMemory(NodeId id) {
        const Node& node = model_[id];
        if (!conventionsOf(model_).writesInPlace || node.inputs.empty() || !node.inputs[0] ||
            node.outputs.size() != 1 || !node.outputs[0] || operatorKind(model_, node) == OperatorKind::Control ||
            traitsOf(model_, node).role == OperatorRole::Container) {
            return {};
        }
        const NodeEffects effects = model_.dialect().effectsOf(model_, id);
        const ValueId owner = owners_.contains(node.inputs[0]) ? owners_[node.inputs[0]] : node.inputs[0];
        if (effects.shared == std::vector<std::size_t>{0}) {
            owners_[node.outputs[0]] = owner;
        }
        return effects.written == std::vector<std::size_t>{0} && !traitsOf(model_, node).keepsShape &&
                       !constantIn(owner)
                   ? owner
                   : ValueId();
    }

    /// The graph that the node runs just once on its last operands, and that no other node runs.
    GraphId wrappedGraph(NodeId id) {
        const Node& node = model_[id];
        const std::vector<GraphId> owned = subgraphs(model_, id);
        const GraphId body = node.callee ? node.callee : owned.size() == 1 ? owned[0] : GraphId();
        if (!opensWrappers_ || !model_.contains(body) || model_[body].outputs.size() != node.outputs.size()) {
            return {};
        }
        if (node.callee) {
            return isCalledOnce(body) && node.inputs.size() >= model_[body].inputs.size() ? body : GraphId();
        }
        // A wrapper takes its settings first, and what maps a graph over rows takes lists.
        const bool takesLists =
            std::ranges::any_of(node.inputs, [&](ValueId input) { return input && holdsItems(model_[input].type); });
        return node.inputs.size() > model_[body].inputs.size() && !takesLists ? body : GraphId();
    }

    bool isCalledOnce(GraphId function) {
        if (callCounts_.empty()) {
            for (NodeId node{0}; node.index < model_.nodeLimit(); ++node.index) {
                callCounts_[model_[node].callee] += model_.contains(node) ? 1 : 0;
            }
        }
        return callCounts_[function] == 1;
    }

    void openWrapper(const Node& node, GraphId body, int depth) {
        const std::vector<ValueId>& inputs = model_[body].inputs;
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            standFor(inputs[slot], node.inputs[node.inputs.size() - inputs.size() + slot]);
        }
        addNodes(body, depth);
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
            standFor(node.outputs[slot], model_[body].outputs[slot]);
        }
    }

    /// Whether the node only takes items out of a list or a tuple. They count as the results of what computed that.
    bool unpack(const Node& node) {
        const ValueId whole = node.inputs.empty() ? ValueId() : node.inputs[0];
        if (!whole || !holdsItems(model_[whole].type) || operatorKind(model_, node) != OperatorKind::Movement) {
            return false;
        }
        const Datum* position = node.inputs.size() == 2 && node.inputs[1] ? constantIn(node.inputs[1]) : nullptr;
        const bool takesOne = traitsOf(model_, node).role == OperatorRole::Arithmetic && position &&
                              position->is(Datum::Kind::Int) && position->asInt() >= 0 &&
                              !traitsOf(model_, node).keepsElements;
        const Operands items = itemsOf(whole);
        if (items.empty() || (!takesOne && node.inputs.size() != 1)) {
            return false;
        }
        for (std::size_t index = 0; index < node.outputs.size(); ++index) {
            const std::size_t slot = index + (takesOne ? position->asInt() : 0);
            DataFlow::Operand item = items[std::min(slot, items.size() - 1)];
            std::vector<ValueId>& results = flow_.steps[item.source].results;
            if (item.value == whole && slot < model_.valueLimit()) {
                results.resize(std::max(results.size(), slot + 1));
                results[slot] = node.outputs[index];
                item.slot = static_cast<std::uint32_t>(slot);
            }
            item.value = node.outputs[index];
            items_[item.value] = {item};
        }
        return true;
    }

    DataFlow::Index addStep(NodeId id, const OperatorTraits& traits) {
        const Node& node = model_[id];
        DataFlow::Step step{.node = id,
                            .kind = operatorKind(model_, node),
                            .op = std::hash<std::string>()(traits.commonName),
                            .results = node.outputs};
        const bool readsOnlySizes = traits.role == OperatorRole::ShapeOf || step.kind == OperatorKind::Constant;
        const std::vector<ValueId> inputs = readsOnlySizes                  ? std::vector<ValueId>()
                                            : subgraphs(model_, id).empty() ? node.inputs
                                                                            : dependencies(model_, id);
        for (const ValueId input : inputs) {
            if (const Tensor* weight = weightIn(input); weight && !weight->sizes.empty()) {
                ++step.weightCount;
                step.weight = !step.weight || sizeOf(*weight) > sizeOf(*step.weight) ? weight : step.weight;
            }
            for (const DataFlow::Operand& item : itemsOf(input)) {
                (flow_.steps[item.source].carriesData ? step.operands : step.sideOperands).push_back(item);
            }
        }
        step.carriesData = !step.operands.empty() && std::ranges::any_of(node.outputs, [&](ValueId result) {
            return result && mayHoldTensors(model_[result].type);
        });
        if (step.operands.empty()) {
            step.operands.swap(step.sideOperands);
        }
        if (!step.carriesData && step.kind == OperatorKind::Movement && !inputs.empty()) {
            weights_[node.outputs[0]] = weightIn(inputs[0]);
        }
        step.isLayer = step.carriesData && step.weight && step.weight->sizes.size() > 1 && step.operands.size() == 1 &&
                       (traits.product != ProductForm::None || traits.lookup != Lookup::None);
        return add(std::move(step));
    }

    /// Never throws, whatever sizes a damaged file gives.
    static double sizeOf(const Tensor& tensor) {
        return std::accumulate(tensor.sizes.begin(), tensor.sizes.end(), 1.0,
                               [](double count, std::int64_t size) { return count * static_cast<double>(size); });
    }

    const Model& model_;
    bool opensWrappers_;
    std::unordered_map<GraphId, int> callCounts_;
    std::unordered_map<ValueId, Operands> items_;
    std::unordered_map<ValueId, const Tensor*> weights_;
    std::unordered_map<ValueId, ValueId> owners_;
    DataFlow flow_;
};

} // namespace

DataFlow dataFlowOf(const Model& model, GraphId graph, bool opensWrappers) {
    return FlowBuilder(model, opensWrappers).build(graph);
}

std::string modulePath(const Node& node) {
    const std::string path = node.scope.empty() ? node.name.substr(0, node.name.rfind('/') + 1) : node.scope;
    std::string plain;
    std::string_view previous;
    for (std::size_t start = 0; start < path.size();) {
        const std::size_t end = std::min(path.find('/', start), path.size());
        const std::string_view level = std::string_view(path).substr(start, end - start);
        // PyTorch's exporter repeats a container's name in those of its items.
        const bool repeats = level.starts_with(previous) && level.substr(previous.size()).starts_with('.');
        plain += repeats ? level.substr(previous.size()) : level.empty() ? "" : "." + std::string(level);
        previous = level;
        start = end + 1;
    }
    return plain.empty() ? plain : plain.substr(1);
}

} // namespace graphloupe
