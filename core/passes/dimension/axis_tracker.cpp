#include "core/passes/dimension/axis_tracker.h"

#include "core/base/text.h"
#include "core/edit/wiring.h"
#include "core/ir/traversal.h"

namespace graphloupe::passes::dimension {
namespace {

Known knownFrom(const inference::Facts& facts) {
    Known known{facts.type.dtype};
    if (facts.type.isTensor() && facts.type.shape) {
        std::ranges::transform(*facts.type.shape, std::back_inserter(known.sizes.emplace()), &Dim::size);
    }
    const auto isNumber = [](const inference::Element& element) {
        return element.denominator == 1 && element.numerator.number();
    };
    if (facts.contents && isInteger(known.dtype) && std::ranges::all_of(*facts.contents, isNumber)) {
        std::ranges::transform(
            *facts.contents, std::back_inserter(known.numbers.emplace()),
            [](const inference::Element& element) { return element.numerator.number().value_or(0); });
    }
    return known;
}

std::vector<GraphId> graphsRunBy(const Model& model, NodeId node) {
    return model.contains(model[node].callee) ? std::vector{model[node].callee} : subgraphs(model, node);
}

} // namespace

bool isStandard(const Node& node, std::string_view operators) {
    return !node.callee && (node.domain.empty() || node.domain == "ai.onnx") && isAmong(node.op, operators);
}

bool Known::isComplete() const {
    return sizes && std::ranges::all_of(*sizes, [](std::int64_t size) { return size > 0; });
}

AxisTracker::AxisTracker(const Model& source, const Recording& earlier)
    : model(source), recording(source.valueLimit()), earlier_(earlier), traces_(source.valueLimit()) {}

const Trace& AxisTracker::operator[](ValueId value) const {
    static const Trace none;
    return value ? traces_[value.index] : none;
}

Known AxisTracker::earlierOf(ValueId value) const {
    const bool isRecorded =
        value.index < earlier_.size() && recording[value.index].size() < earlier_[value.index].size();
    return isRecorded ? earlier_[value.index][recording[value.index].size()] : Known();
}

void AxisTracker::meet(NodeId node, inference::NodeView&) {
    undecided_ = {};
    for (const GraphId graph : graphsRunBy(model, node)) {
        callers_[graph] = node;
    }
}

std::vector<ValueId> AxisTracker::sourcesOf(ValueId id) const {
    const Value& value = model[id];
    std::vector<ValueId> sources;
    if (value.producer) {
        for (const GraphId graph : graphsRunBy(model, value.producer)) {
            std::ranges::copy(model[graph].outputs, std::back_inserter(sources));
        }
        std::ranges::copy(model[value.producer].inputs, std::back_inserter(sources));
    } else if (const auto caller = callers_.find(value.graph);
               caller != callers_.end() && value.role == Value::Role::Input) {
        const std::vector<ValueId>& inputs = model[value.graph].inputs;
        const std::size_t slot = std::ranges::find(inputs, id) - inputs.begin();
        if (slot < model[caller->second].inputs.size()) {
            sources.push_back(model[caller->second].inputs[slot]);
        }
    }
    std::erase(sources, ValueId());
    return sources;
}

/// An axis keeps the make-up of a source's axis that changes as it does.
std::vector<Factor> AxisTracker::inheritedFactors(const Trace& trace, const std::vector<ValueId>& sources) const {
    std::vector<Factor> factors;
    for (std::int64_t axis = 0; axis < trace.rank(); ++axis) {
        const std::int64_t before = trace.size(axis);
        const std::int64_t after = (*trace.after.sizes)[axis];
        if (before <= 0 || after <= 0 || before == after) {
            continue;
        }
        const std::size_t count = factors.size();
        for (std::size_t i = 0; i < sources.size() && factors.size() == count; ++i) {
            const Trace& source = (*this)[sources[i]];
            const auto alike = std::ranges::find_if(source.factors, [&](const Factor& factor) {
                return source.size(factor.axis) == before && (*source.after.sizes)[factor.axis] == after;
            });
            for (const Factor& factor : source.factors) {
                if (alike != source.factors.end() && factor.axis == alike->axis) {
                    factors.push_back({axis, factor.inner, factor.before, factor.after});
                }
            }
        }
        if (factors.size() == count) {
            factors.push_back({axis, 1, before, after});
        }
    }
    return factors;
}

void AxisTracker::define(ValueId id, inference::Facts& facts) {
    const Value& value = model[id];
    const std::vector<ValueId> sources = sourcesOf(id);
    // libonnx leaves open what a loop carries. Its first iteration serves, and runs will tell where that misleads.
    const NodeId owner = model[value.graph].owner;
    if (!value.producer && owner && isStandard(model[owner], "Loop") && !sources.empty() && !facts.type.shape) {
        if (const Known& initial = (*this)[sources[0]].after; initial.sizes) {
            facts.type = Type::tensorOfSizes(initial.dtype, *initial.sizes);
        }
    }
    Trace trace{earlierOf(id), knownFrom(facts)};
    recording[id.index].push_back(trace.after);
    if (trace.rank() >= 0 && trace.before.sizes->size() != trace.after.sizes->size()) {
        trace.before.sizes.reset();
    }
    const auto expected = expected_.extract(id);
    trace.factors = expected && trace.rank() >= 0 ? expected.mapped() : inheritedFactors(trace, sources);
    const auto anySource = [&](bool Trace::* flag) {
        return std::ranges::any_of(sources, [&](ValueId source) { return (*this)[source].*flag; });
    };
    trace.followsAxis = !trace.factors.empty() || anySource(&Trace::followsAxis);
    trace.isUndecided = (value.producer && value.producer == undecided_) || anySource(&Trace::isUndecided);
    trace.isData =
        value.role == Value::Role::Input && value.graph == model.entry
            ? !value.constant
            : anySource(&Trace::isData) && !(value.producer && isStandard(model[value.producer], "Shape Size"));
    for (const Factor& factor : trace.factors) {
        changes_.emplace(trace.size(factor.axis), trace.after.sizes->at(factor.axis));
    }
    traces_[id.index] = std::move(trace);
}

bool AxisTracker::hasGrownLike(const Growth& growth, std::int64_t before) const {
    const std::optional<Sizes>& sizes = (*this)[growth.value].after.sizes;
    const auto first = changes_.lower_bound({before, 0});
    return first != changes_.end() && first->first == before &&
           changes_.contains({before, before * sizes->at(growth.axis) / growth.before});
}

std::optional<Growth> AxisTracker::inputAxisOfSize(GraphId graph, std::int64_t before) const {
    for (const ValueId input : model[edits::rootOf(model, graph)].inputs) {
        for (const Factor& factor : (*this)[input].factors) {
            if ((*this)[input].size(factor.axis) == before && factor.before == before) {
                return Growth{input, factor.axis, before};
            }
        }
    }
    return std::nullopt;
}

} // namespace graphloupe::passes::dimension
