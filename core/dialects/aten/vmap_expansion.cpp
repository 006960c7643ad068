#include "core/dialects/aten/vmap_expansion.h"

#include "core/base/error.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/dialects/aten/schemas/vmap_calls.h"
#include "core/edit/wiring.h"
#include "core/formats/torch_export/notes.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/lower/frontend.h"

#include <ranges>
#include <set>

namespace graphloupe::aten {
namespace {

/// A batched value gets an axis in front for each level up to its depth, of size 1 where it is not batched.
struct Batching {
    std::int64_t depth = 0;
    /// Of one slice.
    std::int64_t rank = 0;
};

class VmapExpander {
public:
    VmapExpander(Model& model, GraphId graph) : model_(model), graph_(graph) {}

    void expand() {
        const std::vector<NodeId> nodes = executionOrder(model_, graph_).sorted;
        for (const NodeId node : nodes) {
            current_ = node;
            lower::atNode(model_, node, [&] { expandNode(); });
        }
        model_.removeNodes(spent_);
    }

private:
    void expandNode() {
        const Node node = model_[current_];
        const VmapCall call = vmapCallOf(node.op);
        if (call == VmapCall::Begin && literalAt(1) == Datum::ofString("different")) {
            fail("its slices draw different random numbers");
        }
        if (call == VmapCall::AddAxis || call == VmapCall::RemoveAxis) {
            edits::replaceUses(model_, node.outputs.at(0),
                               call == VmapCall::AddAxis ? withAxisAdded() : withAxisRemoved());
        }
        const auto isUnused = [&](ValueId result) { return !result || model_[result].uses.empty(); };
        if (call != VmapCall::None || (takesBatched(node) && std::ranges::all_of(node.outputs, isUnused) &&
                                       model_.dialect().effectsOf(model_, current_).written.empty())) {
            spent_.push_back(current_);
        } else if (takesBatched(node) && !fx::isInlineArgument(node)) {
            broadcast(node);
        }
    }

    bool takesBatched(const Node& node) const {
        return std::ranges::any_of(node.inputs, [&](ValueId input) {
            const NodeId maker = input ? model_[input].producer : NodeId();
            return batched_.contains(input) ||
                   (maker && fx::isInlineArgument(model_[maker]) && takesBatched(model_[maker]));
        });
    }

    Datum literalAt(std::size_t slot) const {
        const Datum* literal =
            slot < model_[current_].inputs.size() ? constantOf(model_, model_[current_].inputs[slot]) : nullptr;
        if (!literal) {
            fail("its input {} must be a literal", slot);
        }
        return *literal;
    }

    Batching batchingOf(ValueId value) const {
        if (batched_.contains(value)) {
            return batched_.at(value);
        }
        if (!value || !model_[value].type.shape) {
            fail("within a vmap, the rank of every tensor must be declared");
        }
        return {0, std::ssize(*model_[value].type.shape)};
    }

    ValueId number(std::int64_t value) { return model_.addConstant(graph_, "", Datum::ofInt(value)); }

    ValueId add(std::string_view op, std::vector<ValueId> inputs, Type type = Type::of(Type::Kind::Tensor)) {
        const NodeId node = model_.addNode(
            graph_, {.op = std::string(op), .scope = model_[current_].scope, .inputs = std::move(inputs)});
        edits::moveBefore(model_, node, current_);
        return model_.addResult(node, "", std::move(type));
    }

    ValueId withOnes(ValueId value, std::int64_t axis, std::int64_t count) {
        for (; count > 0; --count) {
            value = add("aten.unsqueeze.default", {value, number(axis)});
        }
        return value;
    }

    ValueId moved(ValueId value, std::int64_t from, std::int64_t to, Batching batching) {
        const ValueId result = add("aten.movedim.int", {value, number(from), number(to)},
                                   Type::tensor(model_[model_[current_].inputs[0]].type.dtype));
        if (batching.depth > 0) {
            batched_[result] = batching;
        } else {
            model_.edit(result).type = model_[model_[current_].outputs[0]].type;
        }
        return result;
    }

    std::int64_t levelAt(std::size_t slot, std::int64_t lowest) const {
        constexpr std::int64_t mostLevels = 64;
        const std::int64_t level = literalAt(slot).asInt();
        if (level < std::max<std::int64_t>(lowest, 1) || level > mostLevels) {
            fail("vmap has no level {} here", level);
        }
        return level;
    }

    ValueId withAxisAdded() {
        const ValueId source = model_[current_].inputs.at(0);
        const auto [depth, rank] = batchingOf(source);
        const std::int64_t level = levelAt(2, depth + 1);
        const std::int64_t axis = literalAt(1).asInt();
        return moved(withOnes(source, depth, level - 1 - depth), level - 1 + axis + (axis < 0 ? rank : 0), level - 1,
                     {level, rank - 1});
    }

    ValueId withAxisRemoved() {
        const ValueId source = model_[current_].inputs.at(0);
        const auto [depth, rank] = batchingOf(source);
        const std::int64_t level = levelAt(1, depth);
        const std::int64_t axis = literalAt(3).asInt();
        std::vector<ValueId> sizes(level + rank, number(-1));
        sizes[level - 1] = model_[current_].inputs[2];
        const ValueId full =
            add("aten.expand.default",
                {withOnes(source, depth, level - depth),
                 add(fx::listOperator, sizes, Type::of(Type::Kind::List, {Type::of(Type::Kind::Int)}))});
        return moved(full, level - 1, level - 1 + axis + (axis < 0 ? rank + 1 : 0), {level - 1, rank + 1});
    }

    /// Lines the slices of the node's batched operands up with those of a result of this rank, and gives its depth.
    std::int64_t alignOperands(NodeId user, std::int64_t rank) {
        const std::vector<ValueId> operands = model_[user].inputs;
        std::int64_t depth = 0;
        for (const ValueId operand : operands) {
            depth = std::max(depth, batched_.contains(operand) ? batched_[operand].depth : 0);
        }
        for (std::size_t slot = 0; slot < operands.size(); ++slot) {
            if (batched_.contains(operands[slot])) {
                const Batching own = batched_[operands[slot]];
                model_.setInput(user, slot, withOnes(operands[slot], own.depth, depth - own.depth + rank - own.rank));
            }
        }
        return depth;
    }

    /// A slice of rank 0 takes part in choosing the result's dtype otherwise than the whole batch would.
    bool mixesDTypes(const Node& node) const {
        std::set<DType> dtypes;
        for (const ValueId operand : node.inputs) {
            dtypes.insert(operand && model_[operand].type.isTensor() ? model_[operand].type.dtype : DType::Bool);
        }
        dtypes.erase(DType::Bool);
        return dtypes.size() > 1;
    }

    /// Whether it picks one element along each of the first axes of a tensor that is the same for all slices.
    bool picksByNumbers(const Node& node) const {
        const NodeId list = node.op == "aten.index.Tensor" && !batched_.contains(node.inputs.at(0))
                                ? model_[node.inputs.at(1)].producer
                                : NodeId();
        return list && std::ranges::all_of(model_[list].inputs, [&](ValueId index) {
                   return isInteger(model_[index].type.dtype) && batchingOf(index).rank == 0;
               });
    }

    void broadcast(const Node& node) {
        static const std::set<std::string_view> elementwise{"to",      "_to_copy", "__and__", "__or__",
                                                            "__xor__", "detach",   "alias"};
        const std::string_view name = bareOperator(node.op);
        if (name == "new_ones" || name == "new_zeros" || name == "new_full") {
            return;
        }
        const bool isElementwise =
            (isPointwiseTorchOperator(model_, current_) || elementwise.contains(name)) && !mixesDTypes(node);
        if (node.outputs.size() != 1 || !(isElementwise || picksByNumbers(node)) ||
            !model_.dialect().effectsOf(model_, current_).written.empty()) {
            fail("it is inside a vmap, which has no rule for it; export the program after run_decompositions()");
        }
        const ValueId result = node.outputs[0];
        const std::int64_t rank = batchingOf(result).rank;
        const std::int64_t depth =
            isElementwise ? alignOperands(current_, rank) : alignOperands(model_[node.inputs[1]].producer, 0);
        batched_[result] = {depth, rank};
        model_.edit(result).type.shape.reset();
    }

    Model& model_;
    GraphId graph_;
    NodeId current_;
    std::unordered_map<ValueId, Batching> batched_;
    std::vector<NodeId> spent_;
};

} // namespace

void expandVmaps(Model& model) {
    for (const GraphId graph : model.graphs()) {
        if (std::ranges::any_of(model[graph].nodes,
                                [&](NodeId node) { return vmapCallOf(model[node].op) != VmapCall::None; })) {
            VmapExpander(model, graph).expand();
        }
    }
}

} // namespace graphloupe::aten
