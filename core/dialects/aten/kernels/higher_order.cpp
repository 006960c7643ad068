#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/kernels/kernels.h"
#include "core/dialects/aten/kernels/live_value.h"
#include "core/dialects/aten/kernels/registry.h"
#include "core/formats/torch_export/notes.h"

#include <ATen/ops/stack.h>

namespace graphloupe::libtorch {
namespace {

using OperandValues = std::span<const RunValue>;
using Graphs = std::vector<GraphId>;

const RunValue& operandAt(OperandValues operands, std::size_t slot) {
    if (slot >= operands.size()) {
        fail("it needs at least {} inputs, but has {}", slot + 1, operands.size());
    }
    return operands[slot];
}

/// Of the list in that slot.
RunValues itemsAt(OperandValues operands, std::size_t slot) {
    const IValue list = liveValueOf(operandAt(operands, slot));
    if (!list.isList() && !list.isTuple()) {
        fail("its input {} must be a list", slot);
    }
    return c10::fmap(list.isList() ? list.toListRef().vec() : list.toTupleRef().elements().vec(),
                     [](const IValue& item) { return makeLive(item); });
}

RunValues joined(RunValues first, const RunValues& second) {
    first.insert(first.end(), second.begin(), second.end());
    return c10::fmap(first, refreshed);
}

bool isTrue(const RunValue& condition) {
    const IValue value = liveValueOf(condition);
    return value.isTensor() ? value.toTensor().is_nonzero() : value.toScalar().toBool();
}

class WhileLoop : public Activation {
public:
    WhileLoop(const Graphs& graphs, OperandValues operands)
        : condition_(graphs[0]), body_(graphs[1]), carried_(itemsAt(operands, 0)), additional_(itemsAt(operands, 1)) {}

    Next resume(RunValues results) override {
        if (std::exchange(isTesting_, !isTesting_)) {
            return isTrue(operandAt(results, 0)) ? Next(call(body_, trip_++)) : Next(carried_);
        }
        if (trip_ > 0) {
            if (results.size() != carried_.size()) {
                fail("the loop's body gives {} values, but it carries {}", results.size(), carried_.size());
            }
            carried_ = std::move(results);
        }
        return call(condition_, trip_);
    }

private:
    GraphCall call(GraphId graph, std::int64_t trip) const {
        return {.graph = graph, .arguments = joined(carried_, additional_), .iteration = trip};
    }

    GraphId condition_;
    GraphId body_;
    RunValues carried_;
    RunValues additional_;
    std::int64_t trip_ = 0;
    bool isTesting_ = false;
};

/// Runs the body on each slice along the first axis. Its first results are carried on, and the others are stacked.
class Scan : public Activation {
public:
    Scan(GraphId body, RunValues carried, RunValues sliced, RunValues additional)
        : body_(body), carried_(std::move(carried)), sliced_(std::move(sliced)), additional_(std::move(additional)) {
        length_ = tensorOf(operandAt(sliced_, 0)).size(0);
        if (length_ == 0 ||
            !std::ranges::all_of(sliced_, [&](const RunValue& each) { return tensorOf(each).size(0) == length_; })) {
            fail("the tensors that it goes through must have the same first size, and not 0");
        }
    }

    Next resume(RunValues results) override {
        if (trip_ > 0) {
            gather(results);
        }
        if (trip_ < length_) {
            const RunValues slices =
                c10::fmap(sliced_, [&](const RunValue& each) { return makeLive(tensorOf(each).select(0, trip_)); });
            return GraphCall{
                .graph = body_, .arguments = joined(joined(carried_, slices), additional_), .iteration = trip_++};
        }
        return joined(carried_, c10::fmap(gathered_, [](const std::vector<at::Tensor>& slices) {
                          return slices.empty() ? RunValue() : makeLive(at::stack(slices));
                      }));
    }

private:
    static at::Tensor tensorOf(const RunValue& value) { return liveValueOf(value).toTensor(); }

    void gather(const RunValues& results) {
        if (results.size() < carried_.size()) {
            fail("its body gives {} values, but it carries {}", results.size(), carried_.size());
        }
        std::ranges::copy_n(results.begin(), std::ssize(carried_), carried_.begin());
        gathered_.resize(results.size() - carried_.size());
        for (std::size_t slot = 0; slot < gathered_.size(); ++slot) {
            if (const RunValue& result = results[carried_.size() + slot]; !result.datum.isNone()) {
                gathered_[slot].push_back(tensorOf(result));
            }
        }
    }

    GraphId body_;
    RunValues carried_;
    RunValues sliced_;
    RunValues additional_;
    std::vector<std::vector<at::Tensor>> gathered_;
    std::int64_t length_ = 0;
    std::int64_t trip_ = 0;
};

/// Gives libtorch's errors their plain message, and a node that keeps its results together their tuple.
class Guarded : public Activation {
public:
    Guarded(std::function<std::unique_ptr<Activation>()> begin, bool givesTuple)
        : begin_(std::move(begin)), givesTuple_(givesTuple) {}

    Next resume(RunValues results) override {
        try {
            inner_ = inner_ ? std::move(inner_) : begin_();
            Next next = inner_->resume(c10::fmap(results, refreshed));
            const RunValues* outputs = std::get_if<RunValues>(&next);
            return outputs && givesTuple_
                       ? RunValues{makeLive(c10::ivalue::Tuple::create(c10::fmap(*outputs, liveValueOf)))}
                       : next;
        } catch (const c10::Error& error) {
            throw Error(messageOf(error));
        }
    }

private:
    std::function<std::unique_ptr<Activation>()> begin_;
    std::unique_ptr<Activation> inner_;
    bool givesTuple_;
};

using Start = std::unique_ptr<Activation> (*)(const Graphs&, OperandValues);

std::unique_ptr<Activation> callOnce(GraphId graph, const RunValues& arguments) {
    return std::make_unique<SingleCall>(GraphCall{.graph = graph, .arguments = c10::fmap(arguments, refreshed)});
}

/// The graph gets all operands after the wrapper's own.
template <std::size_t Own>
std::unique_ptr<Activation> startWrapper(const Graphs& graphs, OperandValues operands) {
    const OperandValues arguments = operands.subspan(std::min(Own, operands.size()));
    return callOnce(graphs[0], {arguments.begin(), arguments.end()});
}

std::unique_ptr<Activation> startBranch(const Graphs& graphs, OperandValues operands) {
    return callOnce(graphs[isTrue(operandAt(operands, 0)) ? 0 : 1], itemsAt(operands, 1));
}

std::unique_ptr<Activation> startWhileLoop(const Graphs& graphs, OperandValues operands) {
    return std::make_unique<WhileLoop>(graphs, operands);
}

std::unique_ptr<Activation> startMap(const Graphs& graphs, OperandValues operands) {
    return std::make_unique<Scan>(graphs[0], RunValues(), itemsAt(operands, 0), itemsAt(operands, 1));
}

std::unique_ptr<Activation> startScan(const Graphs& graphs, OperandValues operands) {
    return std::make_unique<Scan>(graphs[0], itemsAt(operands, 0), itemsAt(operands, 1), itemsAt(operands, 2));
}

std::unique_ptr<Activation> startOnList(const Graphs& graphs, OperandValues operands) {
    return callOnce(graphs[0], itemsAt(operands, 0));
}

struct HigherOrderOperator {
    std::size_t graphCount;
    Start start;
};

} // namespace

std::shared_ptr<Kernel> higherOrderKernel(const Model& model, const Node& node) {
    static const std::unordered_map<std::string_view, HigherOrderOperator> operators{
        {"higher_order.cond", {2, startBranch}},
        {"higher_order.while_loop", {2, startWhileLoop}},
        {"higher_order.map_impl", {1, startMap}},
        {"higher_order.scan", {1, startScan}},
        {"higher_order.wrap_with_set_grad_enabled", {1, startWrapper<1>}},
        {"higher_order.wrap_with_autocast", {1, startWrapper<4>}},
        {"higher_order.invoke_subgraph", {1, startWrapper<1>}},
        {"higher_order.tag_activation_checkpoint", {1, startWrapper<0>}},
        {"higher_order.wrap", {1, startWrapper<0>}},
        {"higher_order.strict_mode", {1, startOnList}},
        {fx::moduleCallOperator, {1, startWrapper<0>}},
    };
    const auto found = operators.find(node.op);
    if (found == operators.end() || node.attribute("callee")) {
        return nullptr;
    }
    Graphs graphs;
    for (const Attribute& attribute : node.attributes) {
        if (attribute.value.is(Datum::Kind::Graph)) {
            graphs.push_back(attribute.value.graph());
        }
    }
    if (graphs.size() != found->second.graphCount) {
        fail("the graphs that it runs are not in this text; print(exported_program) shows them");
    }
    const bool hasKeywords =
        graphs.size() < node.attributes.size() ||
        std::ranges::any_of(fx::noteOf<fx::CallNote>(node).arguments, &fx::ArgumentNote::isKeyword);
    if (hasKeywords && node.op != "higher_order.tag_activation_checkpoint") {
        fail("Graphloupe runs {} only without keyword arguments", printable(node.op));
    }
    const bool givesTuple =
        node.outputs.size() == 1 && node.outputs[0] && model[node.outputs[0]].type.kind == Type::Kind::Tuple;
    return makeKernel("Graphloupe",
                      [graphs, givesTuple, start = found->second.start](const KernelCall& call) -> Kernel::Outcome {
                          const RunValues operands(call.inputs.begin(), call.inputs.end());
                          return std::make_unique<Guarded>([=] { return start(graphs, operands); }, givesTuple);
                      });
}

} // namespace graphloupe::libtorch
