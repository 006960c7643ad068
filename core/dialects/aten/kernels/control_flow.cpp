#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/kernels/kernels.h"
#include "core/ir/elements.h"

namespace graphloupe::libtorch {
namespace {

using Inputs = std::span<const RunValue>;

constexpr auto interpreterName = "Graphloupe";

RunValues refreshedAll(Inputs values) {
    RunValues fresh;
    std::ranges::transform(values, std::back_inserter(fresh), refreshed);
    return fresh;
}

/// Old graphs have tensors where newer ones have bools and ints.
std::int64_t integerOf(const RunValue& value) {
    const Datum datum = refreshed(value).datum;
    if (!datum.isTensor()) {
        return datum.asInt();
    }
    if (datum.tensor().elementCount() != 1) {
        fail("a condition or a count must be one number, not a tensor of {}", sizesText(datum.tensor().sizes));
    }
    return toInts(datum.tensor())[0];
}

void requireInputs(Inputs inputs, std::size_t count) {
    if (inputs.size() < count) {
        fail("it needs at least {} inputs, but has {}", count, inputs.size());
    }
}

class Call : public SingleCall {
public:
    Call(GraphId graph, Inputs arguments) : SingleCall({.graph = graph, .arguments = refreshedAll(arguments)}) {}
    Next resume(RunValues results) override { return SingleCall::resume(refreshedAll(results)); }
};

/// The inputs are the most trips, the first condition and the carried values. The body takes the counter and the
/// carried values, and gives the next condition and the carried values.
class Loop : public Activation {
public:
    Loop(GraphId body, Inputs inputs)
        : body_(body), trips_(integerOf(inputs[0])), first_(inputs.begin() + 1, inputs.end()) {}

    Next resume(RunValues results) override {
        RunValues values = refreshedAll(trip_ == 0 ? first_ : results);
        if (values.size() != first_.size()) {
            fail("the loop's body gives {} values, but its condition and carried values are {}", values.size(),
                 first_.size());
        }
        if (trip_ >= trips_ || integerOf(values[0]) == 0) {
            values.erase(values.begin());
            return values;
        }
        values[0] = {Datum::ofInt(trip_)};
        return GraphCall{.graph = body_, .arguments = std::move(values), .iteration = trip_++};
    }

private:
    GraphId body_;
    std::int64_t trips_;
    std::int64_t trip_ = 0;
    RunValues first_;
};

std::shared_ptr<Kernel> branchKernel(std::vector<GraphId> branches) {
    if (branches.size() != 2) {
        fail("a branch needs two blocks, but this has {}", branches.size());
    }
    return makeKernel(interpreterName, [branches = std::move(branches)](const KernelCall& call) -> Kernel::Outcome {
        requireInputs(call.inputs, 1);
        return std::make_unique<Call>(branches[integerOf(call.inputs[0]) != 0 ? 0 : 1], Inputs());
    });
}

std::shared_ptr<Kernel> loopKernel(const std::vector<GraphId>& blocks) {
    if (blocks.size() != 1) {
        fail("a loop needs one block, but this has {}", blocks.size());
    }
    return makeKernel(interpreterName, [body = blocks[0]](const KernelCall& call) -> Kernel::Outcome {
        requireInputs(call.inputs, 2);
        return std::make_unique<Loop>(body, call.inputs);
    });
}

/// The graph gets the last of the node's inputs, as many as it takes.
std::shared_ptr<Kernel> callKernel(const Model& model, GraphId graph) {
    return makeKernel(interpreterName,
                      [graph, count = model[graph].inputs.size()](const KernelCall& call) -> Kernel::Outcome {
                          requireInputs(call.inputs, count);
                          return std::make_unique<Call>(graph, call.inputs.last(count));
                      });
}

bool runsItsFirstGraph(const Node& node, std::string_view op) {
    return node.attribute("Subgraph") || op == "prim::GradOf" || op == "torch.shape.calculate" ||
           op == "torch.dtype.calculate";
}

} // namespace

std::shared_ptr<Kernel> controlFlowKernel(const Model& model, const Node& node, const TorchName& name) {
    std::vector<GraphId> graphs;
    for (const Attribute& attribute : node.attributes) {
        if (attribute.value.is(Datum::Kind::Graph)) {
            graphs.push_back(attribute.value.graph());
        }
    }
    if (name.op == "prim::If") {
        return branchKernel(std::move(graphs));
    }
    if (name.op == "prim::Loop") {
        return loopKernel(graphs);
    }
    if (node.callee) {
        if (model[node.callee].nodes.empty() && model[node.callee].outputs.size() != node.outputs.size()) {
            fail("it calls '{}', which is declared here without a body", printable(model[node.callee].name));
        }
        return callKernel(model, node.callee);
    }
    return !graphs.empty() && runsItsFirstGraph(node, name.op) ? callKernel(model, graphs[0]) : nullptr;
}

} // namespace graphloupe::libtorch
