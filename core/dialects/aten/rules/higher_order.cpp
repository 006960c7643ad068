#include "core/dialects/aten/rules/higher_order.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/ir/traversal.h"

#include <QScopeGuard>

namespace graphloupe::aten {
namespace {

/// Autocast rounds their operands to its dtype, or those of the products that they are made of.
constexpr std::string_view lowPrecisionOperators =
    "_convolution _native_multi_head_attention addbmm addmm baddbmm bmm conv1d conv2d conv3d conv_transpose1d "
    "conv_transpose2d conv_transpose3d einsum linalg_vecdot linear matmul mm prelu scaled_dot_product_attention";

Operands concatenated(std::initializer_list<std::span<const Operand>> parts) {
    Operands all;
    for (const std::span<const Operand> part : parts) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

/// PyTorch lets no iteration change a carried tensor's shape, where ONNX's Loop would.
Operands shapedLike(Operands values, const Operands& initial) {
    for (std::size_t index = 0; index < initial.size(); ++index) {
        values[index] = initial[index].isNumber() ? values[index] : retyped(values[index], initial[index].type());
    }
    return values;
}

class HigherOrderCall {
public:
    HigherOrderCall(Walk& walk, NodeId node, const Operands& inputs)
        : walk_(walk), builder_(walk.builder), node_(node), inputs_(inputs), graphs_(subgraphs(walk.model, node)) {}

    Operands cond() const {
        require(2, 2);
        return lowerBranch(walk_, node_, {inputs_[0]}, heldList(1));
    }

    Operands whileLoop() const {
        require(2, 2);
        const Operands initial = list(0);
        const Operands additional = list(1);
        const auto goesOn = [&](const Operands& carried) {
            const Operands results = apply(graphs_[0], concatenated({carried, additional}));
            if (results.size() != 1) {
                fail("its condition gives {} results", results.size());
            }
            return results[0].rank() == 0 ? results[0] : reshape(builder_, results[0], integers({}));
        };
        const auto iteration = [&](const Operand&, const Operands& carried) {
            const Operands next = apply(graphs_[1], concatenated({shapedLike(carried, initial), additional}));
            return concatenated({Operands{goesOn(next)}, next});
        };
        const Operands last = shapedLike(builder_.loop({}, goesOn(initial), initial, iteration), initial);
        // A loop that never runs may give its very inputs.
        return held(last, walk_.storage.provenanceOf({inputs_[0]}));
    }

    Operands map() const {
        require(1, 2);
        return scanned({}, list(0), list(1));
    }

    Operands scan() const {
        require(1, 3);
        return scanned(list(0), list(1), list(2));
    }

    /// The graph's own arguments follow so many settings.
    Operands inlined(std::size_t settings) const {
        require(1, settings);
        return walk_.lowerGraph(graphs_[0], {inputs_.begin() + static_cast<std::ptrdiff_t>(settings), inputs_.end()});
    }

    /// After the device, the dtype, whether it is enabled, and whether it caches.
    Operands autocast() const {
        require(1, 4);
        const bool outside = std::exchange(walk_.isAutocast, walk_.isAutocast || inputs_[2].asBool());
        const auto leave = qScopeGuard([&] { walk_.isAutocast = outside; });
        return inlined(4);
    }

private:
    void require(std::size_t graphs, std::size_t inputs) const {
        if (graphs_.size() != graphs || inputs_.size() < inputs) {
            fail("it needs {} graphs and {} inputs, but has {} and {}", graphs, inputs, graphs_.size(), inputs_.size());
        }
    }

    Operands heldList(std::size_t slot) const {
        const Operand& list = inputs_[slot];
        return (list.object() ? walk_.storage.contentOf(*list.object()) : list).items();
    }

    Operands list(std::size_t slot) const { return walk_.storage.read(inputs_[slot]).items(); }

    Operands held(const Operands& results, const Storage::Provenance& provenance) const {
        return walk_.storage.add(Operand::tuple(walk_.resultsOf(node_, Operand::list(results))), {}, provenance)
            .items();
    }

    /// The graph as a function of values, which PyTorch demands it to be.
    Operands apply(GraphId graph, const Operands& values) const {
        Storage& storage = walk_.storage;
        const Storage::Region region(storage);
        const Operands arguments = storage.add(Operand::tuple(values), {}, {}).items();
        Operands results = storage.read(Operand::tuple(walk_.lowerGraph(graph, arguments))).items();
        for (const Operand& argument : arguments) {
            if (storage.holds(argument, Storage::Kind::Tensor) && storage.haveChanged(storage.elementsOf(argument))) {
                fail("its graph changes an input in place");
            }
        }
        builder_.setSource(walk_.model, node_);
        return results;
    }

    /// The graph takes the carried values, a row of each sequence and the rest. It gives the next carried values, and
    /// then rows to stack.
    Operands scanned(const Operands& initial, const Operands& sequences, const Operands& additional) const {
        if (sequences.empty()) {
            fail("it has no tensor to iterate over");
        }
        const auto iteration = [&](const Operand& counter, const Operands& carried) {
            Operands rows;
            for (const Operand& sequence : sequences) {
                rows.push_back(builder_.op("Gather", {sequence, counter}));
            }
            const Operands next = apply(graphs_[0], concatenated({shapedLike(carried, initial), rows, additional}));
            return concatenated({Operands{boolean(true)}, next});
        };
        const Operands results =
            builder_.loop(builder_.size(sequences[0], integer(0)), boolean(true), initial, iteration);
        return held(shapedLike(results, initial), {});
    }

    Walk& walk_;
    Builder& builder_;
    NodeId node_;
    const Operands& inputs_;
    std::vector<GraphId> graphs_;
};

using Lowering = Operands (*)(const HigherOrderCall&);

Lowering loweringOf(std::string_view name) {
    using In = const HigherOrderCall&;
    static const std::map<std::string_view, Lowering> lowerings{
        {"higher_order::cond", [](In call) { return call.cond(); }},
        {"higher_order::while_loop", [](In call) { return call.whileLoop(); }},
        {"higher_order::map_impl", [](In call) { return call.map(); }},
        {"higher_order::scan", [](In call) { return call.scan(); }},
        {"higher_order::wrap_with_set_grad_enabled", [](In call) { return call.inlined(1); }},
        {"higher_order::wrap_with_autocast", [](In call) { return call.autocast(); }},
    };
    const auto found = lowerings.find(name);
    return found == lowerings.end() ? nullptr : found->second;
}

/// Autocast leaves float64 as it is.
Operand withFloatsIn(Builder& builder, const Operand& operand, DType dtype) {
    if (operand.hasItems()) {
        Operands items = operand.items();
        for (Operand& item : items) {
            item = withFloatsIn(builder, item, dtype);
        }
        return withItems(operand, std::move(items));
    }
    const bool isCast = !operand.isNumber() && (isHalf(operand.dtype()) || operand.dtype() == DType::Float32);
    return isCast ? cast(builder, operand, dtype) : operand;
}

} // namespace

bool isHigherOrder(const Operator& op) {
    return loweringOf(op.name) != nullptr;
}

Operands lowerHigherOrder(Walk& walk, NodeId node, const Operands& inputs) {
    return loweringOf(walk.operatorAt(node).name)(HigherOrderCall(walk, node, inputs));
}

Operand applyWithAutocast(Walk& walk, NodeId node, Operands operands) {
    const Operator& op = walk.operatorAt(node);
    const std::vector<ValueId>& outputs = walk.model[node].outputs;
    const Type declared = walk.declaredType(outputs.empty() ? ValueId() : outputs[0]);
    if (!outputs.empty() && outputs[0] && !declared.isKnown()) {
        fail("the dtype that autocast gives it is not declared");
    }
    const bool isRaised = declared.dtype == DType::Float32 && !op.target && op.sharing == Operator::Sharing::None;
    if (declared.isTensor() && (isRaised || (isHalf(declared.dtype) && isAmong(op.name, lowPrecisionOperators)))) {
        operands = withFloatsIn(walk.builder, Operand::tuple(operands), declared.dtype).items();
    }
    Operand result = op.rule->apply(walk.builder, walk.model, node, std::move(operands));
    const DType dtype = result.hasItems() && !result.items().empty() ? result.items()[0].dtype() : result.dtype();
    if (declared.isTensor() && !op.target && isFloat(dtype) && dtype != declared.dtype) {
        fail("autocast makes it {}, in a way that has no rule", dtypeName(declared.dtype));
    }
    return result;
}

} // namespace graphloupe::aten
