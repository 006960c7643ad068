#include "core/passes/precision/switching.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/wiring.h"
#include "core/ir/elements.h"
#include "core/passes/added_nodes.h"

namespace graphloupe::passes::precision {
namespace {

class Switcher {
public:
    Switcher(const Ports& ports, const ConvertedWeights& weights, const Kept& kept)
        : ports_(ports), weights_(weights), kept_(kept), model_(ports.model), names_(model_), added_(model_, names_) {}

    Model run() {
        for (const ValueId value : ports_.values()) {
            switchValue(value);
        }
        added_.putInOrder();
        removeIdleCasts();
        return std::move(model_);
    }

private:
    void declare(ValueId value, DType dtype) {
        dtypes_[value] = dtype;
        if (model_[value].type.isTensor()) {
            model_.edit(value).type.dtype = dtype;
        }
    }

    void switchDefinition(ValueId value) {
        const DType to = ports_.change.to;
        const NodeId producer = model_[value].producer;
        if (ports_.weightIn(value)) {
            edits::replaceConstant(model_, value, Datum::ofTensor(weights_.at(value).tensor));
        } else if (const Attribute* setter = producer ? dtypeAttribute(ports_.model[producer]) : nullptr) {
            model_.edit(producer).setAttribute(
                setter->name, setter->value.isTensor() ? Datum::ofTensor(castTensor(setter->value.tensor(), to))
                                                       : Datum::ofInt(static_cast<std::int64_t>(to)));
        }
    }

    ValueId addValue(ValueId like, DType dtype) {
        const Value original = model_[like];
        const ValueId value =
            model_.addUndefined(original.graph, names_.forValue(original.name + '_' + dtypeName(dtype)), original.type);
        declare(value, dtype);
        return value;
    }

    void addCast(ValueId source, ValueId result, NodeId reader) {
        Node cast{.op = "Cast", .inputs = {source}, .outputs = {result}};
        cast.setAttribute("to", Datum::ofInt(static_cast<std::int64_t>(dtypes_.at(result))));
        if (const NodeId producer = model_[source].producer) {
            added_.addAfter(producer, std::move(cast));
        } else {
            added_.addFirst(model_[source].graph, reader, std::move(cast));
        }
    }

    void switchValue(ValueId value) {
        const DType held = ports_.held(value, kept_);
        const DType other = held == ports_.change.to ? ports_.change.from : ports_.change.to;
        if (held == ports_.change.to) {
            switchDefinition(value);
        }
        declare(value, held);
        std::vector<Use> suited;
        std::vector<Use> unsuited;
        for (const Use use : ports_.model[value].uses) {
            (ports_.takesAny(use) || ports_.wanted(use, kept_) == held ? suited : unsuited).push_back(use);
        }
        if (unsuited.empty()) {
            return;
        }
        if (std::ranges::any_of(unsuited, [&](Use use) { return !use.node && use.graph == model_.entry; })) {
            return castBeforeOutput(value, other, suited);
        }
        const ValueId twin = addValue(value, other);
        if (other == ports_.change.to && ports_.isSmallWeight(value) && model_[value].role != Value::Role::Input) {
            edits::defineConstant(model_, twin, Datum::ofTensor(weights_.at(value).tensor), names_);
        } else {
            addCast(value, twin, unsuited.front().node);
        }
        for (const Use use : unsuited) {
            model_.redirect(use, twin);
        }
    }

    /// Callers ask for an output by its name, so the Cast gives that, and the earlier definition gets another.
    void castBeforeOutput(ValueId output, DType dtype, const std::vector<Use>& earlierUses) {
        const ValueId earlier = addValue(output, dtypes_.at(output));
        if (model_[output].producer) {
            edits::replaceResult(model_, output, earlier);
        } else if (model_[output].role == Value::Role::Constant) {
            model_.defineAsConstant(earlier, model_.entry, Datum(*model_[output].constant));
            model_.undefine(output);
        } else {
            fail("'{}' is both an input with a default and an output", printable(model_[output].name));
        }
        declare(output, dtype);
        addCast(earlier, output, {});
        for (const Use use : earlierUses) {
            model_.redirect(use, earlier);
        }
    }

    DType dtypeOf(ValueId value) const {
        const auto changed = dtypes_.find(value);
        return changed == dtypes_.end() ? ports_.dtypeOf(value) : changed->second;
    }

    /// Those of the source that did something there, and nothing now.
    void removeIdleCasts() {
        std::vector<NodeId> idle;
        for (NodeId id{0}; id.index < ports_.model.nodeLimit(); ++id.index) {
            const Node& old = ports_.model[id];
            if (model_.contains(id) && old.op == "Cast" && ports_.takesAny({.node = id}) && old.inputs.size() == 1 &&
                old.outputs.size() == 1 && old.inputs[0] && old.outputs[0] && model_[id].outputs[0] &&
                ports_.dtypeOf(old.inputs[0]) != ports_.dtypeOf(old.outputs[0]) &&
                dtypeOf(model_[id].inputs[0]) == ports_.change.to &&
                dtypeOf(model_[id].outputs[0]) == ports_.change.to && bypass(id)) {
                idle.push_back(id);
            }
        }
        model_.removeNodes(idle);
    }

    /// Gives whether the node can go. Where its result is an output, the node before it takes that over.
    bool bypass(NodeId cast) {
        const ValueId source = model_[cast].inputs[0];
        const ValueId result = model_[cast].outputs[0];
        const auto isOutput = [&](ValueId value) {
            return std::ranges::any_of(model_[value].uses, [](Use use) { return !use.node; });
        };
        if (!isOutput(result)) {
            edits::replaceUses(model_, result, source);
            return true;
        }
        if (!model_[source].producer || model_[source].graph != model_[cast].graph || isOutput(source)) {
            return false;
        }
        model_.undefine(result);
        edits::replaceResult(model_, source, result);
        edits::replaceUses(model_, source, result);
        model_.removeValue(source);
        return true;
    }

    const Ports& ports_;
    const ConvertedWeights& weights_;
    const Kept& kept_;
    Model model_;
    edits::FreshNames names_;
    AddedNodes added_;
    std::unordered_map<ValueId, DType> dtypes_;
};

} // namespace

Model switchedModel(const Ports& ports, const ConvertedWeights& weights, const Kept& kept) {
    return Switcher(ports, weights, kept).run();
}

} // namespace graphloupe::passes::precision
